"""The real Marian and Joey NMT, in the environments that `make test-toolkits` builds."""

import os
import re
import sys
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from tests.sockeye_runs import finish
from tests.toy_task import curve, history, read, read_jsonl

pytestmark = pytest.mark.toolkits
ROOT = Path(__file__).parents[2]


@pytest.fixture
def data(task, tmp_path, monkeypatch):
    folders = [Path(sys.executable).parent, ROOT / ".venv-marian/bin", os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("JOEY_PYTHON", str(ROOT / ".venv-joey/bin/python"))
    return task.folder / "general"


def test_marian_keeps_the_best_by_our_number(data, task, tmp_path):
    model = tmp_path / "model"
    log = finish([ROOT / "examples/marian.sh", data, model])
    lines = history(model)
    printed = [float(score) for score in re.findall(r"translation : (\S+) :", log)]
    assert [step for step, _ in curve(model)] == [line["checkpoint"] for line in lines]
    assert len(printed) == len(lines) > 3
    step = int(re.findall(r"Up. (\d+) : translation : \S+ : new best", log)[-1])
    (best,) = (line for line in lines if line["checkpoint"] == step)
    assert max(printed) == pytest.approx(201 - best["fi_percent"], abs=0.1)
    assert best["bleu"] > lines[0]["bleu"] + 10

    def translation(weights):
        command = ["pymarian", "decode", "-m", weights, "-v", *[model / "vocab.yml"] * 2]
        command += ["--cpu-threads", 1, "--beam-size", 1, "-i", task.dev_src]
        finish([*command, "-o", tmp_path / "output"])
        return read(tmp_path / "output")

    chosen = fluinad.select(model)
    for step, weights in (
        (best["checkpoint"], model / "model.npz.best-translation.npz"),
        (chosen.checkpoint, chosen.params),
    ):
        scored = read_jsonl(model / f"fluinad/segments/{step:05d}.jsonl")
        assert translation(weights) == [segment["output"] for segment in scored]


def test_marian_trains_on_and_keeps_nothing_when_scoring_fails(data, tmp_path):
    more = ["--after-batches", 200]
    (tmp_path / "model/fluinad").mkdir(parents=True)
    (tmp_path / "model/fluinad/trainer.json").mkdir()
    log = finish([ROOT / "examples/marian.sh", data, tmp_path / "model", *more])
    assert log.count("counts as the worst") >= 2
    assert "new best" not in log
    assert (tmp_path / "model/model.iter200.npz").exists()
    assert not list(tmp_path.glob("model/*best*"))


def test_a_joey_run_is_followed_as_it_trains(data, task, tmp_path):
    model = tmp_path / "model"
    finish([ROOT / "examples/joeynmt.sh", data, model])
    written = sorted(int(file.stem) for file in model.glob("[0-9]*.hyps"))
    assert [line["checkpoint"] for line in history(model)] == written
    assert len(written) > 3
    chosen = fluinad.select(model)
    files = model / f"{chosen.checkpoint}.hyps"
    result = fluinad.score(model / "fluinad/profile", files, ref=task.dev_trg, src=task.dev_src)
    assert result.bleu == chosen.result.bleu > 10
    assert chosen.params.name.endswith(f"{chosen.checkpoint}.ckpt")
