"""Releasing a Hugging Face run, and training a second round from it."""

import json
import shutil

import peft
import pytest
import transformers as hf

import fluinad_monitor as fluinad
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import trainer_of, translator_of
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace
from tests.hugging_face_runs import monitored, pairs, seq2seq
from tests.toy_task import history, read_jsonl, snapshot, write

LOAD = hf.AutoModelForSeq2SeqLM.from_pretrained


@pytest.fixture(scope="module")
def texts(task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    sources, references = zip(*pairs(task.folder, "dev")[40:80], strict=True)
    return {"src": write(folder / "src", sources), "ref": write(folder / "ref", references)}


@pytest.fixture(scope="module")
def first(task, profile, texts, tmp_path_factory):
    """A released run. Its parent is beside it, in `base`."""
    folder = tmp_path_factory.mktemp("rounds")
    untrained = seq2seq(task.folder, folder / "unused", 1)
    untrained.save_model(folder / "base")
    steps = {"eval_steps": 120, "save_steps": 120, "generation_num_beams": 2}
    run = monitored(
        seq2seq(task.folder, folder / "run1", 120, model=LOAD(folder / "base"), **steps), profile
    )
    assert fluinad.release(run, probes=0, **texts).model
    return run


def another_round(task, profile, model, output):
    return monitored(
        seq2seq(task.folder, output, 1, model=model, learning_rate=1e-4, eval_steps=1), profile
    )


def lora(model):
    config = peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["v_proj"])
    return peft.get_peft_model(model, config)


def outputs(translator, sources):
    return [one.text for one in translator.translate([(source,) for source in sources])]


def test_plain_transformers_translates_as_the_release_was_judged(first, task):
    model, words = LOAD(first / "release"), hf.AutoTokenizer.from_pretrained(first / "release")
    rows = read_jsonl(first / "fluinad/segments/00120.jsonl")[:10]
    sources = [row["source"] for row in rows]
    inputs = (words(f"Translate: {source}", return_tensors="pt") for source in sources)
    ids = (model.generate(one["input_ids"])[0] for one in inputs)
    plain = [words.decode(row, skip_special_tokens=True) for row in ids]
    assert plain == outputs(translator_of(first, ModelOptions()), sources)
    assert plain == [row["output"] for row in rows]
    assert model.generation_config.num_beams == 2


def test_a_model_like_the_parent_is_asked_as_the_parent_was(first):
    rows = read_jsonl(first / "fluinad/segments/00000.jsonl")[:10]
    translator = translator_of(first.with_name("base"), ModelOptions(like_run=first))
    assert outputs(translator, [row["source"] for row in rows]) == [row["output"] for row in rows]
    with pytest.raises(fluinad.FluinadError, match="needs a prompt"):
        translator_of("google-t5/t5-small", ModelOptions(like_run=first))


@pytest.mark.parametrize("under_lora", [False, True])
def test_a_second_release_is_compared_with_the_original_parent(
    under_lora, first, task, profile, texts, tmp_path, monkeypatch
):
    monkeypatch.chdir(first.parent)
    model = LOAD("run1/release" if under_lora else "run1/checkpoint-120")
    second = another_round(task, profile, lora(model) if under_lora else model, tmp_path / "run2")
    monkeypatch.chdir(tmp_path)
    release = fluinad.release(second, probes=0, **texts)
    assert any("the original parent (that of run1)" in line for line in release.reasons)


def test_an_adapter_that_is_trained_on_is_traced_to_its_run(first, task, profile, tmp_path):
    earlier = another_round(task, profile, lora(LOAD(first / "release")), tmp_path / "earlier")
    adapter = earlier / "checkpoint-1"
    model = peft.PeftModel.from_pretrained(LOAD(first / "release"), adapter, is_trainable=True)
    later = another_round(task, profile, model, tmp_path / "later")
    assert trainer_of(later).parent_origin().is_relative_to(earlier)
    assert trainer_of(earlier).parent_origin() == first / "_release"


def test_a_second_round_in_the_same_folder_loses_nothing(first, task, profile, texts, tmp_path):
    run = shutil.copytree(first, tmp_path / "run", symlinks=True)
    released, parent = snapshot(run / "_release"), snapshot(run / "_fluinad/parent")
    another_round(task, profile, lora(LOAD(run / "release")), run)
    trainer = trainer_of(run)
    assert trainer.best_step() == 1  # The first round's checkpoint-120 is still there.
    earlier = Run(HuggingFace(Layout(run, trainer.parent_origin())))
    assert [record.checkpoint for record in earlier.history.records] == [0, 120]
    weights = earlier.parent_weights(must_be_usable=True)
    assert list(snapshot(weights).values()) == list(parent.values())

    release = fluinad.release(run, probes=0, checkpoint=1, **texts)
    assert any("Compared with the original parent" in line for line in release.reasons)
    assert list(snapshot(run / "_release-1").values()) == list(released.values())
    backend = trainer.backend(ModelOptions())
    backend.export([(run / "checkpoint-1", 1)], tmp_path / "again")  # On the base that has moved.
    again, newest = (f / "model.safetensors" for f in (tmp_path / "again", run / "release"))
    assert again.read_bytes() == newest.read_bytes()


@pytest.mark.parametrize(
    ("key", "is_own"), [("bleu", True), ("bleu_folded", True), ("chrf", False)]
)
def test_a_checkpoint_is_known_by_either_bleu_in_its_log(key, is_own, first, tmp_path):
    run = shutil.copytree(first, tmp_path / "run", symlinks=True)
    entry = {"step": 120, "eval_fluinad_bleu": history(run)[-1][key]}
    (run / "checkpoint-120/trainer_state.json").write_text(json.dumps({"log_history": [entry]}))
    assert bool(trainer_of(run).saved_weights([120])) == is_own
