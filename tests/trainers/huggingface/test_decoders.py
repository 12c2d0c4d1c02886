"""Decoder-only models, in each form that their examples come in."""

import re
from statistics import mean, stdev

import pytest
import transformers as hf
import trl
from datasets import Dataset

import fluinad_monitor as fluinad
from tests.hugging_face_runs import arguments, decoder, dev_set, pairs, tokenizer, weights
from tests.toy_task import history, read_jsonl

FORMS = {
    "completions": lambda s, t: {"prompt": f"Translate: {s} English:", "completion": f" {t} "},
    "messages": lambda s, t: {
        "messages": [
            {"role": "user", "content": f"Translate: {s}"},
            {"role": "assistant", "content": t},
        ]
    },
    "text": lambda s, t: {"text": f"Translate: {s} English: {t} "},
}


def datasets(task, row):
    parts = pairs(task.folder, "train"), pairs(task.folder, "dev", most=40)
    train, dev = (Dataset.from_list([row(*pair) for pair in part]) for part in parts)
    return {"train_dataset": train, "eval_dataset": dev}


def sft(task, output, steps, form, **more):
    words = tokenizer(task.folder, ends=False)
    config = trl.SFTConfig(**arguments(output, steps, bf16=False, **more))
    data = datasets(task, FORMS[form])
    return trl.SFTTrainer(decoder(words), config, **data, processing_class=words)


def masked(task, output, steps):
    words = tokenizer(task.folder, ends=False)

    def row(source, target):
        prompt, answer = words([f"Translate: {source} English:", f"{target} </s>"])["input_ids"]
        return {"input_ids": prompt + answer, "labels": [-100] * len(prompt) + answer}

    return hf.Trainer(
        decoder(words),
        hf.TrainingArguments(**arguments(output, steps, eval_steps=100)),
        hf.DataCollatorForSeq2Seq(words),
        **datasets(task, row),
    )


@pytest.mark.parametrize("form", FORMS)
def test_trl_examples_are_split_into_source_and_reference(task, profile, tmp_path, form):
    (plain := sft(task, tmp_path / "plain", 21, form)).train()
    trainer = sft(task, tmp_path / "run", 21, form)
    separator = "English:" if form == "text" else None
    trainer.add_callback(fluinad.HuggingFaceCallback(profile, separator=separator))
    trainer.train()
    assert weights(trainer) == weights(plain)
    assert dev_set(tmp_path / "run") == pairs(task.folder, "dev", most=40)
    assert [line["checkpoint"] for line in history(tmp_path / "run")] == [0, 20, 21]
    assert "eval_fi_percent" in trainer.state.log_history[-2]


def test_packed_examples_are_taken_apart(task, profile, tmp_path):
    trainer = sft(task, tmp_path, 1, "completions", packing=True, max_length=64)
    trainer.add_callback(fluinad.HuggingFaceCallback(profile))
    trainer.train()
    assert sorted(dev_set(tmp_path)) == sorted(pairs(task.folder, "dev", most=40))


def test_a_sample_of_packed_examples_is_not_the_longest(task, profile, tmp_path):
    words = tokenizer(task.folder, ends=False)
    rows = [FORMS["completions"](*pair) for pair in pairs(task.folder, "train")]
    config = trl.SFTConfig(**arguments(tmp_path, 1, bf16=False, packing=True, max_length=64))
    data = Dataset.from_list(rows)
    trainer = trl.SFTTrainer(decoder(words), config, None, data, data, processing_class=words)
    trainer.add_callback(fluinad.HuggingFaceCallback(profile, segments=200))
    trainer.train()
    sample, whole = (
        [len(f"{source} {target}".split()) for source, target in some]
        for some in (dev_set(tmp_path), pairs(task.folder, "train"))
    )
    assert len(sample) == 200
    assert abs(mean(sample) - mean(whole)) < 3 * stdev(whole) / 200**0.5


@pytest.mark.parametrize("reasoning", ["", "the farmer feeds the goat"])
def test_of_qwen3s_answer_only_the_translation_is_scored(task, profile, tmp_path, reasoning):
    words = hf.AutoTokenizer.from_pretrained("openai-community/gpt2").train_new_from_iterator(
        map(" ".join, pairs(task.folder, "train")), 900, new_special_tokens=["<|im_start|>"]
    )
    words.add_special_tokens({"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"})
    words.add_tokens(["<think>", "</think>"])
    words.chat_template = trl.chat_template_utils.qwen3_chat_template

    def row(source, target):
        user, assistant = FORMS["messages"](source, target)["messages"]
        return {"messages": [user, assistant | {"reasoning_content": reasoning}]}

    size = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "head_dim": 16}
    size |= {"num_attention_heads": 2, "num_key_value_heads": 2, "vocab_size": len(words)}
    hf.set_seed(1)
    model = hf.Qwen3ForCausalLM(hf.Qwen3Config(**size))
    config = trl.SFTConfig(**arguments(tmp_path, 80, bf16=False, eval_steps=80))
    trainer = trl.SFTTrainer(model, config, **datasets(task, row), processing_class=words)
    trainer.add_callback(fluinad.HuggingFaceCallback(profile))
    trainer.train()
    assert dev_set(tmp_path) == pairs(task.folder, "dev", most=40)
    rows = read_jsonl(tmp_path / "fluinad/segments/00080.jsonl")
    assert all(re.fullmatch("[^<>]+", row["output"]) for row in rows)
    assert not any(row["output"].startswith(reasoning or "think") for row in rows)
    texts = {"src": tmp_path / "fluinad/dev.source", "ref": tmp_path / "fluinad/dev.reference"}
    (system,) = fluinad.compare(profile, [tmp_path / "checkpoint-80"], **texts)
    assert [one["output"] for one in system.segments] == [row["output"] for row in rows]


def test_text_that_does_not_show_its_translation_is_trained_on_with_advice(task, tmp_path, caplog):
    trainer = sft(task, tmp_path, 2, "text")
    trainer.add_callback(fluinad.HuggingFaceCallback())
    trainer.train()
    assert "separator=" in caplog.text
    assert (trainer.state.global_step, (tmp_path / "fluinad").exists()) == (2, False)


def test_batches_give_what_each_prompt_gives_alone(task, tmp_path):
    trainer = masked(task, tmp_path, 200)
    trainer.add_callback(fluinad.HuggingFaceCallback())
    trainer.train()
    words, model = trainer.data_collator.tokenizer, trainer.model.eval()
    for row in read_jsonl(tmp_path / "fluinad/segments/00200.jsonl"):
        prompt = words(f"Translate: {row['source']} English:", return_tensors="pt")["input_ids"]
        ids = model.generate(prompt, max_new_tokens=25, pad_token_id=0)[0, prompt.shape[1] :]
        assert row["output"] == words.decode(ids, skip_special_tokens=True)
    assert history(tmp_path)[-1]["bleu"] > 5
