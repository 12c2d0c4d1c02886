"""Probes that a user appends to a trainer's own dev set. Each trainer's tests cover the rest."""

import random

import pytest
from playwright.sync_api import expect
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import fluinad_monitor as fluinad
from tests import scripted
from tests.toy_task import curve, history, read, write


@pytest.fixture
def own(files, tmp_path):
    training = files(scripted.pairs(400, seed=3), "train")
    return {"source": training["src"], "target": training["ref"]}


@pytest.fixture
def validation(dev, tmp_path, cli):
    assert (
        cli("probe", "--src", dev["src"], "--ref", dev["ref"], "--count", 20, "-o", tmp_path / "v")[
            0
        ]
        == 0
    )
    return tmp_path / "v/dev.src", tmp_path / "v/dev.ref"


def translated(src, fault):
    return [scripted.translate(line, fault) for line in read(src)]


def without_probes(folder):
    return [line | {"probes": 0, "time": 0, "seconds": 0} for line in history(folder)]


def test_watch_scores_them_apart_and_warns_of_a_kind_that_the_parent_did_better(
    dev, validation, own, tmp_path, caplog, page
):
    for name, (src, ref) in {"with": validation, "without": dev.values()}.items():
        for step, fault in enumerate(["none", "none", "joined"]):
            write(tmp_path / f"{name}/{step}.out", translated(src, fault))
        pattern = tmp_path / name / "{step}.out"
        fluinad.watch(tmp_path / name, outputs=pattern, src=src, references=ref, once=True, **own)
    run = tmp_path / "with"
    assert without_probes(run) == without_probes(tmp_path / "without")
    assert caplog.text.count("probes are worse than the parent's") == 1
    assert "at checkpoint 2 the joined probes are worse" in caplog.text

    write(run / "3.out", translated(validation[0], "verbatim"))
    fluinad.watch(run, once=True)
    assert curve(run, "probes/joined") == [(0, 0), (1, 0), (2, 100), (3, 0)]
    events = EventAccumulator(str(run / "tensorboard/fluinad")).Reload()
    assert (
        b"is missing or changed"
        in events.Tensors("fluinad/text/probes")[-1].tensor_proto.string_val[4]
    )

    page.goto(fluinad.report(run, tmp_path / "report.html").as_uri())
    expect(page.locator("#probes")).to_contain_text("checkpoint 0 (parent, selected)")
    expect(page.locator("#probes tr", has_text="joined")).to_contain_text("0 of 20")


def test_marians_number_is_that_of_the_dev_set_alone(dev, validation, own, tmp_path):
    scores = [
        fluinad.marian(
            write(tmp_path / f"{n}/valid.5.out", translated(src, "fragment")),
            src=src,
            references=ref,
            **own,
        )
        for n, (src, ref) in enumerate((validation, dev.values()))
    ]
    assert scores[0] == scores[1]
    assert curve(tmp_path / "0", "probes/fragment") == [(5, 100)]


def test_they_are_found_in_sockeyes_shuffled_sample(validation, own, tmp_path):
    rows = list(zip(*map(read, validation), strict=True))
    sources, references = zip(*random.Random(1).sample(rows, len(rows) - 20), strict=True)
    run = tmp_path / "run"
    write(run / "decode.target.0", references)
    write(
        run / "decode.output.0.00001", translated(write(run / "decode.source.0", sources), "name")
    )
    write(
        run / "args.yaml",
        [f"validation_source: {validation[0]}", f"validation_target: {validation[1]}"],
    )
    result = fluinad.watch(run, once=True, **own)[1]
    assert 180 <= result.segments < 200
    rates = history(run)[0]["probes"]["kinds"]
    assert [kind for kind, rate in rates.items() if rate["failed"]] == ["name"]


def test_a_comparisons_report_shows_failures_as_text(dev, command, profile, tmp_path, page):
    systems = fluinad.compare(
        profile,
        [command(), fluinad.Command(f"{command()} | sed 's/<.*/<img src=x onerror=alert(1)>/'")],
        **dev,
    )
    page.goto(fluinad.comparison_report(systems, tmp_path / "report.html").as_uri())
    page.locator("#probes summary").click()
    expect(page.locator("#probes dd", has_text="<img src=x").first).to_be_visible()
