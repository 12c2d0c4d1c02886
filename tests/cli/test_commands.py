import bz2
import gzip
import inspect
import json
import lzma
import subprocess
import sys
from pathlib import Path

import click
import pytest

import fluinad_monitor as fluinad
from tests.toy_task import read, read_jsonl, write


def test_score_prints_the_promised_keys(profile, task, tmp_path, cli):
    command = ["score", "--profile", profile.path, "--ref", task.dev_trg]
    command += ["--hyp", write(tmp_path / "hyp", task.output(wrong=6))]
    status, out, _ = cli(*command, "--format", "json", "--segments", tmp_path / "s.jsonl")
    rates = {"segments", "fi_percent", "fi_low", "fi_high", "fluent_percent", "inadequate_percent"}
    assert status == 0
    assert json.loads(out).keys() >= rates | {"bleu", "signature"}
    labels = {"line", "fi", "fluent", "inadequate", "word_lp_mid", "bleu", "risk", "mam", "fm"}
    assert read_jsonl(tmp_path / "s.jsonl")[0].keys() >= labels | {
        "bvss",
        "bvss_reference",
        "bvss_system",
        "amfm",
    }
    assert "5.0  (95% interval 2.3 to 10.5)" in cli(*command)[1]


def test_mistakes_are_one_line_and_lose_nothing(profile, task, tmp_path, refusal):
    kept = write(tmp_path / "kept.jsonl", ["earlier results"] * 120)
    command = ["score", "--profile", profile.path, "--segments", kept]
    against = [*command, "--ref", task.dev_trg, "--hyp"]
    assert "short has 3" in refusal(*against, write(tmp_path / "short", task.references[:3]))
    assert "nothing is empty" in refusal(*against, write(tmp_path / "nothing", []))
    assert "absent: No such file" in refusal(*against, tmp_path / "absent")
    assert "also an input" in refusal(*against, kept)
    assert "--ref" in refusal(*command, "--hyp", task.dev_trg)
    assert "did you mean --format" in refusal(*against, task.dev_trg, "--fromat", "json")
    assert read(kept) == ["earlier results"] * 120


def test_fit_says_how_to_use_its_profile_and_keeps_the_signature_for_json(task, tmp_path, cli):
    command = ["fit", "--target", task.train_trg, "-o", tmp_path / "p"]
    text, printed = cli(*command)[1], json.loads(cli(*command, "--format", "json")[1])
    signature = fluinad.Profile.load(tmp_path / "p").signature
    assert printed == {"profile": str(tmp_path / "p"), "signature": signature}
    assert f"`--profile {tmp_path / 'p'}`" in text
    assert signature not in text


def test_scoring_without_references_needs_a_bilingual_profile(task, tmp_path, refusal):
    fluinad.fit(task.train_trg, tmp_path / "p")
    line = refusal(
        "score", "--profile", tmp_path / "p", "--hyp", task.dev_trg, "--src", task.dev_src
    )
    assert "--source" in line


def test_compare_tests_each_system_against_the_first(profile, task, tmp_path, cli):
    outputs = [
        task.output(wrong=30),
        task.output(wrong=10, start=25),
        task.output(wrong=30, start=1),
    ]
    hyps = [write(tmp_path / f"system{n}", lines) for n, lines in enumerate(outputs)]
    command = ["compare", "--profile", profile.path, "--ref", task.dev_trg, *hyps]
    first, better, same = json.loads(cli(*command, "--format", "json")[1])["systems"]
    assert first["against_first"] is None
    assert [better["against_first"][count] for count in ("fixed", "broken")] == [25, 5]
    assert better["against_first"]["p_value"] < 0.001 < same["against_first"]["p_value"]
    assert "p < 0.001" in cli(*command)[1]


def test_help_loads_nothing_heavy_and_scoring_no_deep_learning_library(profile, task):
    def modules(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "fluinad_monitor", *arguments]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in lines.splitlines()}

    assert not modules("--help") & {"numpy", "sacrebleu"}
    loaded = modules(
        "score", "--profile", profile.path, "--hyp", task.dev_trg, "--ref", task.dev_trg
    )
    assert "kenlm" in loaded
    assert not loaded & {"torch", "sockeye", "mxnet", "sklearn", "matplotlib"}


@pytest.mark.parametrize("name", fluinad.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(fluinad, name).__name__ == name
    assert f"`{name}" in (Path(__file__).parents[2] / "docs/python.md").read_text()


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
@pytest.mark.parametrize("damage", ["cut", "garbled"])
def test_a_damaged_archive_is_no_failed_gate(profile, task, tmp_path, refusal, library, damage):
    packed = library.compress(task.dev_trg.read_bytes())
    file = tmp_path / f"hyp.{ {gzip: 'gz', bz2: 'bz2', lzma: 'xz'}[library] }"
    file.write_bytes(packed[:300] + (b"\xff" * 50 + packed[350:]) * (damage == "garbled"))
    command = ["compare", "--profile", profile.path, "--ref", task.dev_trg, "--fail-if-worse"]
    assert file.name in refusal(*command, task.dev_trg, file)


@pytest.mark.parametrize("fault", [ZeroDivisionError("two\nlines"), MemoryError(), click.Abort()])
def test_a_fault_of_any_kind_is_one_line_and_status_2(tmp_path, refusal, monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(fluinad, "report", fail)
    assert type(fault).__name__ in refusal("report", tmp_path, "-o", tmp_path / "page.html")


def test_a_list_for_a_path_is_named(profile, task, tmp_path):
    files, out = [task.dev_trg], tmp_path / "out"
    calls = {
        "hyp": lambda: fluinad.score(profile, files, ref=files),
        "profile": lambda: fluinad.Scorer(files, task.references),
        "target": lambda: fluinad.fit(files, out),
        "source": lambda: fluinad.clean(files, task.dev_trg, out),
        "model_dir": lambda: fluinad.select([tmp_path]),
        "sheet": lambda: fluinad.read_review(files),
        "a path": lambda: fluinad.score(profile, task.dev_trg, ref=[files]),
    }
    for name, call in calls.items():
        with pytest.raises(fluinad.FluinadError, match=f"^{name} "):
            call()


@pytest.mark.parametrize(
    "name",
    ["train", "watch", "marian", "fit", "clean", "release", "probe", "compare", "blend", "harden"],
)
def test_the_help_gives_the_default_device_of_the_call(name, cli):
    call = fluinad.TrainOptions if name == "train" else getattr(fluinad, name)
    default = inspect.signature(call).parameters["device"].default
    text = " ".join(cli(name, "--help")[1].split())
    assert ("[default: cpu]" in text) == (default == "cpu")
    assert ("on a GPU if there is one" in text) == (default is None)


@pytest.mark.parametrize("name", ["train", "watch", "marian", "select", "blend", "compare"])
def test_the_help_says_where_the_runs_own_rate_is_the_default(name, cli):
    text = " ".join(cli(name, "--help")[1].split())
    default = "fi" if name == "compare" else "the run's own, or else fi"
    assert f"[default: {default}]" in text
