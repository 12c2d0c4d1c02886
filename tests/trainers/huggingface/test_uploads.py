"""`push_to_hub` sends none of the monitor's files. The hub's own client chooses what to send."""

import shutil
from types import SimpleNamespace

import pytest
from huggingface_hub import HfApi, constants

import fluinad_monitor as fluinad
from fluinad_monitor.run.recommended import model_of
from fluinad_monitor.trainers import scored_run
from tests import format_2
from tests.hugging_face_runs import seq2seq
from tests.toy_task import history

THE_TRAINERS_OWN = {
    "chat_template.jinja",
    *("README.md", "config.json", "generation_config.json", "model.safetensors"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "training_args.bin"),
}


@pytest.fixture
def uploaded(monkeypatch):
    """The names in each commit. Only the last step, the request itself, is left out."""
    names = set()

    def commit(self, *, operations, **_):
        names.update(operation.path_in_repo for operation in operations)

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    monkeypatch.setattr(HfApi, "create_repo", lambda *_, **__: SimpleNamespace(repo_id="me/model"))
    monkeypatch.setattr(HfApi, "_validate_yaml", lambda *_, **__: None)
    monkeypatch.setattr(HfApi, "create_commit", commit)
    return names


def test_nothing_of_ours_goes_up_during_training_or_from_a_later_program(task, tmp_path, uploaded):
    trainer = seq2seq(task.folder, tmp_path, 40, push_to_hub=True)
    trainer.add_callback(fluinad.HuggingFaceCallback())
    trainer.train()
    assert "model.safetensors" in uploaded
    assert fluinad.blend(tmp_path, top=1).folder.samefile(tmp_path / "blend")
    seq2seq(task.folder, tmp_path, 40).push_to_hub()
    assert "README.md" in uploaded <= THE_TRAINERS_OWN


@pytest.mark.parametrize("way", ["push", "train", "watch"])
def test_an_earlier_releases_folder_is_hidden_first_and_stays_whole(tmp_path, uploaded, way):
    run = format_2.unpack(tmp_path) / "huggingface"
    before = fluinad.select(run).checkpoint, history(run)[2]["bleu"]
    trainer = format_2.hugging_face_trainer(tmp_path, push_to_hub=True)
    if way == "watch":
        fluinad.watch(run, once=True)
    else:
        trainer.add_callback(fluinad.HuggingFaceCallback(select=fluinad.SelectPolicy(margin=100)))
    if way == "train":
        trainer.train(True)
    trainer.push_to_hub()
    assert "model.safetensors" in uploaded <= THE_TRAINERS_OWN
    assert history(run)[2]["bleu"] == before[1]
    assert model_of(scored_run(run), before[0]).weights.is_dir()
    assert (run / "blend/model.safetensors").exists()


def test_a_run_needs_no_links_and_survives_a_copy_that_follows_them(
    task, profile, tmp_path, uploaded
):
    trainer = seq2seq(task.folder, tmp_path / "a", 20)
    trainer.add_callback(fluinad.HuggingFaceCallback(profile))
    trainer.train()
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (tmp_path / "a/fluinad").unlink()
    for name in "ab":
        trainer = seq2seq(task.folder, tmp_path / name, 40, push_to_hub=True)
        trainer.add_callback(fluinad.HuggingFaceCallback())
        trainer.train(True)
        assert [line["checkpoint"] for line in history(tmp_path / name)] == [0, 20, 40]
    assert "model.safetensors" in uploaded <= THE_TRAINERS_OWN
