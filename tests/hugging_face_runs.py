"""Real Hugging Face trainers of tiny models. As a script, it is one rank of a torchrun."""

import sys
from pathlib import Path

import torch
import transformers as hf
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

import fluinad_monitor as fluinad
from tests.toy_task import read

CHAT = (
    "{% for m in messages %}<{{ m.role }}> {{ m.content }} <end> {% endfor %}"
    "{% if add_generation_prompt %}<assistant> {% endif %}"
)


def pairs(folder, part, domain="general", most=None):
    sides = (read(folder / f"{domain}.{part}.{end}") for end in ("src", "trg"))
    return list(zip(*sides, strict=True))[:most]


def tokenizer(folder, *, ends):
    words = Tokenizer(models.WordLevel(unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    special = ["<pad>", "</s>", "<unk>", "<user>", "<assistant>", "<end>"]
    text = [" ".join(pair) for pair in pairs(folder, "train")] + ["Translate: English:"]
    words.train_from_iterator(text, trainers.WordLevelTrainer(special_tokens=special))
    if ends:
        words.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    names = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    return hf.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=CHAT, **names)


def arguments(output, steps, **more):
    return {
        **{"output_dir": str(output), "max_steps": steps, "learning_rate": 5e-3, "use_cpu": True},
        **{"eval_strategy": "steps", "eval_steps": 20, "save_steps": 20, "report_to": "none"},
        **{"per_device_train_batch_size": 32, "per_device_eval_batch_size": 20},
        **{"disable_tqdm": True, "lr_scheduler_type": "constant", **more},
    }


def seq2seq(folder, output, steps, *, model=None, domains=("general",), **more):
    """The first domain is trained on. Labels are padded with -100 beforehand, as people do."""
    words = tokenizer(folder, ends=True)

    def dataset(rows):
        sources, targets = zip(*rows, strict=True)
        labels = [ids + [-100] * (16 - len(ids)) for ids in words(list(targets))["input_ids"]]
        return Dataset.from_dict({**words([f"Translate: {s}" for s in sources]), "labels": labels})

    hf.set_seed(1)
    size = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    size = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in size.items()}
    size |= {"d_model": 32, "max_position_embeddings": 32, "init_std": 0.1}
    ids = {"pad_token_id": 0, "decoder_start_token_id": 1, "eos_token_id": 1}
    config = hf.BartConfig(vocab_size=len(words), forced_eos_token_id=None, **ids, **size)
    model = model or hf.BartForConditionalGeneration(config)
    dev = {domain: dataset(pairs(folder, "dev", domain, 40)) for domain in domains}
    return hf.Seq2SeqTrainer(
        model,
        hf.Seq2SeqTrainingArguments(**arguments(output, steps, **more)),
        hf.DataCollatorForSeq2Seq(words),
        dataset(pairs(folder, "train", domains[0])),
        dev if len(dev) > 1 else dev[domains[0]],
        processing_class=words,
    )


def decoder(words):
    hf.set_seed(1)
    size = {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 64}
    return hf.GPT2LMHeadModel(
        hf.GPT2Config(vocab_size=len(words), bos_token_id=1, eos_token_id=1, **size)
    )


def files_with(folder, sentences):
    """The files under a folder, hidden ones too, that hold any of these sentences."""
    wanted = [sentence.encode() for sentence in sentences]
    contents = ((path, path.read_bytes()) for path in folder.rglob("*") if path.is_file())
    return [path for path, content in contents if any(text in content for text in wanted)]


def small_trainer(words, output, train, dev, *, steps=2, model=None, **more):
    """A tiny encoder-decoder on rows that are tokenised already."""
    hf.set_seed(1)
    size = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = hf.T5Config(vocab_size=len(words), decoder_start_token_id=0, **size)
    settings = {"eval_steps": 2, "save_steps": 2, "generation_max_length": 8, **more}
    return hf.Seq2SeqTrainer(
        model or hf.T5ForConditionalGeneration(config),
        hf.Seq2SeqTrainingArguments(**arguments(output, steps, **settings)),
        hf.DataCollatorForSeq2Seq(words),
        train,
        dev,
        processing_class=words,
    )


def monitored(trainer, *profile, resume=None, **options):
    trainer.add_callback(fluinad.HuggingFaceCallback(*profile, **options))
    trainer.train(resume)
    return Path(trainer.args.output_dir)


def dev_set(folder):
    sides = (read(folder / f"fluinad/dev.{side}") for side in ("source", "reference"))
    return list(zip(*sides, strict=True))


def weights(trainer):
    return {name: tensor.numpy().tobytes() for name, tensor in trainer.model.state_dict().items()}


if __name__ == "__main__":
    task, output, profile = map(Path, sys.argv[1:])
    trainer = seq2seq(task, output, 200, metric_for_best_model="fi_percent", ddp_backend="gloo")
    stop = fluinad.StopPolicy(rules="target", target=100, patience=2, warmup=0)
    trainer.add_callback(fluinad.HuggingFaceCallback(profile, stop=stop, probes=True))
    trainer.train()
    print(f"rank ended at {trainer.state.global_step} with {trainer.state.best_metric};")
    trainer.accelerator.wait_for_everyone()
    torch.distributed.destroy_process_group()  # Or gloo's threads can abort the exit.
