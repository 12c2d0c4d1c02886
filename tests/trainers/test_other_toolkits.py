"""The real Marian and Joey NMT, in the environments that `make test-toolkits` builds."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import trainer_of, translator_of
from fluinad_monitor.trainers.marian.served import ServedMarian
from tests.sockeye_runs import finish
from tests.toy_task import curve, history, read, read_jsonl, write

pytestmark = pytest.mark.toolkits
ROOT = Path(__file__).parents[2]
MARIAN = ROOT / ".venv-marian/bin"
WITH_MARIAN = os.pathsep.join(map(str, [Path(sys.executable).parent, MARIAN, os.environ["PATH"]]))


@pytest.fixture
def data(task, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", WITH_MARIAN)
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
    assert log.count("Marian gets the worst score") >= 2
    assert "new best" not in log
    assert (tmp_path / "model/model.iter200.npz").exists()
    assert not list(tmp_path.glob("model/*best*"))


@pytest.fixture(scope="module")
def adapted(task, tmp_path_factory):
    """A parent and its adaptation, trained with paths that hold only in the folder above them."""
    folder = tmp_path_factory.mktemp("with space")
    words = {w for file in task.folder.glob("*.train.*") for w in file.read_text("utf-8").split()}
    tokens = ["</s>", "<unk>", *sorted(words)]
    runs = {
        "parent": [task.folder / "general", "parent", "--after-batches", 300],
        "child": [task.folder / "medical", "child", "--valid-freq", 50, "--save-freq", 50],
    }
    runs["child"] += ["--pretrained-model", "parent/model.npz", "--beam-size", 3]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", WITH_MARIAN)
        patch.chdir(folder)
        for name, arguments in runs.items():
            write(folder / name / "vocab.yml", [f'"{t}": {n}' for n, t in enumerate(tokens)])
            finish([ROOT / "examples/marian.sh", *arguments])
    return folder / "parent", folder / "child"


def plain_marian(folder, source, output):
    finish(
        [
            MARIAN / "pymarian",
            "decode",
            "-c",
            folder / "decoder.yml",
            "--cpu-threads",
            1,
            "-i",
            source,
            "-o",
            output,
        ]
    )
    return read(output)


def test_marians_release_is_a_blend_that_plain_marian_decodes_as_judged(
    adapted, task, tmp_path, cli
):
    sides = [read(file)[:80] for file in task.files("medical")[2:]]
    old = ["--dev-set", "general", task.dev_src, task.dev_trg, "--max-forgetting", "general=30"]
    status, out, err = cli(
        *("release", adapted[1], "-o", tmp_path / "out", "--python", MARIAN / "python", *old),
        *("--accept", "general", "--probes", 5, "--export", "ctranslate2", "--format", "json"),
    )
    assert status == 0, err
    done = json.loads(out)
    assert (done["against"], "of the parent" in done["weights"]) == ("the parent", True)
    assert done["exports"] == {"ctranslate2": str(tmp_path / "out/ctranslate2")}

    folder = (tmp_path / "out").rename(tmp_path / "moved")
    assert {file.name for file in folder.glob("*.npz")} == {"model.npz"}
    outputs = plain_marian(folder, write(tmp_path / "src", sides[0]), tmp_path / "output")
    ours = translator_of(folder, ModelOptions(python=MARIAN / "python"))
    assert [one.text for one in ours.translate([[line] for line in sides[0]])] == outputs
    assert sum(a == b for a, b in zip(outputs, sides[1], strict=True)) > 40


def test_marian_decoder_serves_a_plain_folder_and_blend(adapted, task, tmp_path, cli, monkeypatch):
    script = ["#!/bin/sh", f'exec "{MARIAN}/pymarian" decode "$@"']
    write(tmp_path / "bin/marian-decoder", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    parent, child = adapted
    plain = shutil.copytree(
        parent, tmp_path / "plain", ignore=shutil.ignore_patterns("*fluinad", "*_best")
    )
    text = ["--src", task.dev_src, "--ref", task.dev_trg]
    assert " is worse: " in cli("compare", plain, child, *text, "--probes", 0)[1]
    assert "verbatim" in cli("probe", plain, *text, "--count", 5)[1]
    done = fluinad.release(child, tmp_path / "out", against=plain, probes=0)
    assert (done.verdict, done.against) == ("better", str(plain))
    blended = fluinad.blend(child, tmp_path / "blend")
    assert len(plain_marian(blended.folder, task.dev_src, tmp_path / "output")) == 120

    odd = ["", task.sources[0], " ".join(task.sources), ""]  # One is past the length limit.
    translations = translator_of(plain, ModelOptions()).translate([[line] for line in odd])
    assert [bool(one.text) for one in translations] == [False, True, True, False]
    (plain / "model.npz.best-translation.npz").write_bytes(b"no weights")
    with pytest.raises(fluinad.FluinadError, match="Marian cannot translate with"):
        translator_of(plain, ModelOptions()).translate([odd[1:2]])


def test_marian_is_adapted_by_the_command_that_prepare_ends_with(
    adapted, task, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    new = task.files("medical")
    more = {"parent": adapted[0], "python": MARIAN / "python", "src": new[2], "ref": new[3]}
    prepared = fluinad.prepare(*new[:2], tmp_path / "out", **more)
    assert prepared.old_share == pytest.approx(0.25, abs=0.01)
    finish([*prepared.next_command, "--after-batches", 500])
    source, reference = prepared.old_dev_sets["old"]
    old = [fluinad.DevSet("old", source, reference)]
    done = fluinad.release(tmp_path / "out/model", dev_sets=old, probes=0, python=MARIAN / "python")
    assert done.results[""].bleu > done.baseline[""].bleu + 30
    assert done.forgetting["old"].points < 15


def test_ctranslate2_computes_what_marian_does_with_sentencepiece(task, tmp_path):
    """The model is barely trained, so any difference in the arithmetic shows."""
    run, folder = tmp_path / "run", tmp_path / "model"
    run.mkdir()
    training = ["--model", run / "model.npz", "--train-sets", task.train_src, task.train_trg]
    training += ["--vocabs", run / "src.spm", run / "trg.spm", "--dim-vocabs", 150, 180]
    training += ["--type", "transformer", "--dim-emb", 32, "--transformer-dim-ffn", 64]
    training += ["--transformer-heads", 2, "--enc-depth", 1, "--dec-depth", 1, "--beam-size", 1]
    training += ["--cpu-threads", 1, "--workspace", 256, "--seed", 1, "--learn-rate", 0.003]
    finish([MARIAN / "pymarian", "train", *training, "--mini-batch", 32, "--after-batches", 250])
    backend = trainer_of(run).backend(ModelOptions(python=MARIAN / "python"))
    backend.export([(run / "model.npz", 1)], folder)
    expected = plain_marian(folder, task.dev_src, tmp_path / "output")
    with pytest.raises(fluinad.FluinadError, match="other subwords"):
        backend.load(folder).refuse_other_subwords([["so@@ fele ri@@ furo"]])

    ServedMarian.convert(folder, tmp_path / "served", None)
    shutil.rmtree(folder)
    served = ServedMarian(tmp_path / "served").translate([[line] for line in task.sources])
    assert len(set(expected)) > 60
    assert sum(one.text == line for one, line in zip(served, expected, strict=True)) >= 115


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
