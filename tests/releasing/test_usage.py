"""The code in RELEASE.md is run as it stands, and translates as the model's test did."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.releasing.usage import usage_of
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import trainer_of, translator_of
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend
from tests import format_3, tiny_toolkit
from tests.releasing.test_exports import pieces, untrained  # noqa: F401
from tests.toy_task import read, write
from tests.trainers.test_marian_models import run as marian_run  # noqa: F401

pytestmark = pytest.mark.slow


def translated_by(code, folder, sources, programs=Path(sys.executable).parent):
    write(folder / "source.txt", sources)
    path = os.pathsep.join([str(programs), os.defpath])
    subprocess.run(["sh", "-ec", code], cwd=folder, env=os.environ | {"PATH": path}, check=True)
    return read(folder / "translation.txt")


def as_tested(folder, sources):
    with translator_of(folder, ModelOptions(device="cpu")) as translator:
        return [output.text for output in translator.translate([[line] for line in sources])]


@pytest.mark.parametrize("family", ["t5", "nllb", "m2m", "mbart50", "mbart25", "gpt2", "llama"])
def test_transformers_lines(family, pieces, task, tmp_path, monkeypatch, capsys):  # noqa: F811
    model, words, how = untrained(family, pieces, task)
    checkpoint, folder, sources = tmp_path / "weights", tmp_path / "model", task.sources[:12]
    for save in (model.save_pretrained, words.save_pretrained, how.write):
        save(checkpoint)
    backend = HuggingFaceBackend(Layout(tmp_path), ModelOptions())
    backend.export([(checkpoint, 1)], folder)
    expected = as_tested(folder, sources)
    assert len(set(expected)) > 3

    usage = usage_of(backend, folder, ModelOptions(), [], 0)
    assert (usage.language, "fluinad" in usage.code) == ("python", False)
    monkeypatch.chdir(write(folder / "source.txt", sources).parent)
    capsys.readouterr()
    exec(usage.code, {})
    assert capsys.readouterr().out.splitlines() == expected


def test_the_line_for_sockeye(tmp_path):
    runs = format_3.unpack(tmp_path)
    folder, sources = runs / "sockeye/release", read(runs / "data/new.dev.src")[:8]
    backend = trainer_of(runs / "sockeye").backend(ModelOptions())
    usage = usage_of(backend, folder, ModelOptions(), ["bpe", "moses"], 0)
    assert "subwords (bpe)" in usage.advice
    expected = as_tested(folder, sources)
    assert all(expected)
    assert translated_by(usage.code, folder, sources) == expected


def test_the_line_for_marian_names_the_folders_own_configuration(marian_run, tmp_path):  # noqa: F811
    """Marian itself takes 600 MB, so a script stands in, which writes out the file that it gets."""
    backend, folder = trainer_of(marian_run).backend(ModelOptions()), tmp_path / "model"
    backend.export([(marian_run / "model.npz", 1)], folder)
    script = ["#!/bin/sh", '[ "$1" = --config ] && cat "$2" -']
    write(tmp_path / "bin/marian-decoder", script).chmod(0o755)
    code = usage_of(backend, folder, ModelOptions(), [], 0).code
    written = translated_by(code, folder, ["low"], tmp_path / "bin")
    assert written == [*read(folder / "decoder.yml"), "low"]


def test_release_md_has_the_users_own_command_wherever_the_folder_is_moved(shop):
    phrases = write(shop.folder / "phrases", [json.dumps(shop.phrases)])
    script = shlex.join([sys.executable, tiny_toolkit.__file__])
    command = f"cat | {script} '{{weights}}' {phrases} # ```"
    done = fluinad.release(shop.adapt((0.9,)), command=command, probes=0, checkpoint=1)
    folder = done.model.rename(shop.folder / "a new place")
    block = re.search(r"(?ms)^(`{3,})sh\n(.*?)^\1$", (folder / "RELEASE.md").read_text("utf-8"))
    expected = shop.output(folder / "tiny.weights", "test")
    assert translated_by(block[2], folder, read(shop.test[0])) == expected
