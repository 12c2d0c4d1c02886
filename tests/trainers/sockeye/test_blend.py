"""`blend`, and `compare` and `explain` on model folders, with the real Sockeye 3."""

import json
import math
import re
import shutil
import sys

import pytest
import torch
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import trainer_of
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from fluinad_monitor.trainers.sockeye.translator import device_arguments
from tests.pages import show
from tests.sockeye_runs import Run, finish
from tests.toy_task import history, read, snapshot, write


@pytest.fixture(scope="module")
def parent(task, profile, tmp_path_factory):
    run = Run(task, tmp_path_factory.mktemp("parent") / "model")
    run.monitored(6, "--profile", profile.path)
    return run


@pytest.fixture(scope="module")
def child(task, parent, tmp_path_factory):
    run = Run(
        task, tmp_path_factory.mktemp("child") / "m", *parent.parent_arguments(), domain="medical"
    )
    run.monitored(3, "--dev-set", "general", task.dev_src, task.dev_trg)
    return run


def assert_is_mean(params, shares):
    parts = [(torch.load(path), share) for path, share in shares.items()]
    mixed = torch.load(params)
    assert mixed.keys() == parts[0][0].keys()
    for name, tensor in mixed.items():
        expected = sum(share * tensors[name].double() for tensors, share in parts)
        assert tensor.dtype == torch.float32
        assert torch.allclose(tensor.double(), expected, atol=1e-6)


def test_the_blend_is_the_mixture_that_was_scored_and_plain_sockeye_loads_it(
    parent, child, tmp_path, cli, page
):
    before = snapshot(child.folder)
    command = ["blend", child.folder, "--top", 2, "--margin", 100, "--format", "json"]
    done = json.loads(cli(*command)[1])
    assert snapshot(child.folder).items() >= before.items()
    share, lines = done["parent_share"], history(child.folder)
    best = sorted(lines[1:], key=lambda line: line["bleu"])[-2:]
    assert done["checkpoints"] == sorted(line["checkpoint"] for line in best)
    shares = {child.folder / f"params.{n:05d}": (1 - share) / 2 for n in done["checkpoints"]}
    assert_is_mean(done["params"], shares | {parent.folder / "params.best": share})

    tried = {mixture["name"]: mixture for mixture in done["mixtures"]}
    assert tried["the parent"]["result"]["bleu"] == pytest.approx(lines[0]["bleu"], abs=0.5)
    assert len({one["dev_sets"]["general"]["bleu"] for one in tried.values()}) > 4
    (chosen,) = (one for one in tried.values() if one["parent_share"] == share)
    source, reference = (child.folder / f"decode.{side}.0" for side in ("source", "target"))
    command = [sys.executable, "-m", "sockeye.translate", "--use-cpu", "-m", child.folder / "blend"]
    finish([*command, "-i", source, "-o", tmp_path / "output"])
    scorer = fluinad.Scorer(child.folder / "fluinad/profile", read(reference), sources=read(source))
    scored = scorer.score(read(tmp_path / "output"))
    assert scored.result.bleu == pytest.approx(chosen["result"]["bleu"], abs=0.5)

    moved = shutil.copytree(child.folder, tmp_path / "moved", symlinks=True)
    summary = show(page, fluinad.report(moved, tmp_path / "page.html")).locator("#summary")
    expect(summary.locator(".headline")).to_have_text(fluinad.select(moved).advice)
    expect(summary).to_contain_text("A blend was written to moved/blend. It was not confirmed")
    expect(page.locator("main")).to_contain_text("Adapting against forgetting general")
    expect(page.locator("main")).to_contain_text("(chosen)")
    assert len(list(child.folder.glob("fluinad/decodes/*"))) <= 6


def test_without_a_parent_it_averages_and_never_replaces(parent, tmp_path, cli, refusal):
    folder = shutil.copytree(parent.folder, tmp_path / "model", symlinks=True)
    theirs = write(folder / "blend/params.best", ["someone's weights"])
    assert "never replaced" in refusal("blend", folder, "-o", theirs.parent)
    (folder / "params.00006").write_bytes((folder / "params.00001").read_bytes())
    shutil.rmtree(folder / "fluinad/weights")
    status, out, _ = cli("blend", folder, "--top", 9, "--margin", 100)
    assert status == 0
    assert "the average of 5 checkpoints (chosen)" in out
    assert "% of the parent" not in out
    assert read(theirs) == ["someone's weights"]
    shares = {folder / f"params.{n:05d}": 1 / 5 for n in range(1, 6)}
    assert_is_mean(folder / "blend-2/params.best", shares)
    size = (folder / "params.00001").stat().st_size  # Tied tables are stored once.
    assert (folder / "blend-2/params.best").stat().st_size == pytest.approx(size, rel=0.02)


def test_the_report_says_when_its_blend_is_gone_or_out_of_date(task, lenient, tmp_path, page):
    run = Run(task, tmp_path / "model")
    run.monitored(2, "--profile", lenient.path)

    def summary():
        return show(page, fluinad.report(run.folder, tmp_path / "page.html")).locator("#summary")

    done = fluinad.blend(run.folder, top=1)
    expect(summary()).not_to_contain_text("moved or deleted")
    done.folder.rename(tmp_path / "released")
    expect(summary()).to_contain_text(
        re.compile("A blend was written.*moved or deleted", re.DOTALL)
    )
    run.monitored(3)
    later = summary()
    expect(later).to_contain_text(f"Use checkpoint {fluinad.select(run.folder).checkpoint}")
    expect(later).to_contain_text("The blend dates from checkpoint 2")
    expect(later.locator(".headline")).not_to_contain_text("blend")


def test_a_refused_blend_leaves_nothing(child, task, tmp_path, refusal):
    command = ["blend", child.folder, "-o", tmp_path / "blend"]
    before = snapshot(child.folder)
    assert "no --dev-set does" in refusal(*command, "--max-forgetting", "news=1")
    assert "cannot run --python" in refusal(*command, "--python", tmp_path / "absent")
    assert "no such weights" in refusal(*command, "--parent", tmp_path / "absent")
    torch.save({"layer": torch.ones(3)}, other := task.folder / "other.params")
    with pytest.raises(fluinad.FluinadError, match="another kind of model"):
        fluinad.blend(child.folder, tmp_path / "blend", top=1, parent=other)
    assert snapshot(child.folder) == before
    assert not snapshot(tmp_path)


def test_compare_translates_with_model_folders(parent, child, tmp_path, cli):
    own = write(tmp_path / "own", parent.translate())
    source, reference = (parent.folder / f"decode.{side}.0" for side in ("source", "target"))
    command = ["compare", own, parent.folder, child.folder, "--src", source, "--ref", reference]
    status, out, _ = cli(*command, "--fail-if-worse", "--format", "json")
    (plain, decoded, adapted), gate = (json.loads(out)[key] for key in ("systems", "gate"))
    assert (decoded["name"], decoded["bleu"]) == (str(parent.folder), plain["bleu"])
    assert adapted["bleu"] < plain["bleu"]
    assert (status, {failure["system"] for failure in gate["failures"]}) == (1, {adapted["name"]})


def test_explain_finds_the_training_text_of_the_run_and_of_its_parent(child, task):
    sizes = [len(read(task.files(domain)[0])) for domain in ("general", "medical")]
    assert fluinad.explain(child.folder).training_pairs == sum(sizes)


def test_one_process_translates_many_sets_and_knows_what_it_cut_off(parent, task):
    sources = [[line] for line in read(parent.folder / "decode.source.0")]
    with trainer_of(parent.folder).backend(ModelOptions()).load(parent.folder) as translator:
        first, process = translator.translate(sources), translator._process
        again = translator.translate([[""], *sources[:3]])
        assert translator._process is process
    assert [one.text for one in first] == parent.translate()
    assert [one.text for one in again] == ["", *(one.text for one in first[:3])]
    config = (parent.folder / "config").read_text()
    mean, std = (float(re.search(f"length_ratio_{x}: (.*)", config)[1]) for x in ("mean", "std"))
    for (source,), one in zip(sources, first, strict=True):
        limit = math.ceil((mean + 2 * std) * (len(source.split()) + 1))  # With the end token.
        has_met_limit = len(one.text.split()) + 1 == limit
        assert one.is_cut_off == (has_met_limit and not one.text.endswith("."))
    assert process.poll() is not None


@pytest.mark.parametrize(
    ("device", "expected"),
    [(None, "--device-id 2"), ("cuda:1", "--device-id 1"), ("cpu", "--use-cpu")],
)
def test_a_model_translates_on_the_device_that_it_was_trained_on(tmp_path, device, expected):
    write(tmp_path / "args.yaml", ["device_id: 2", "use_cpu: false"])
    write(tmp_path / "version", ["3.1.34"])
    assert device_arguments(SockeyeFolder(tmp_path), device) == expected.split()
