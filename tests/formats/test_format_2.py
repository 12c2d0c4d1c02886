"""What users stored under format 2 opens whole and resumes."""

import json
import shutil

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.settings import Settings
from tests import format_2
from tests.toy_task import curve, figures, history, read, read_jsonl, snapshot, write


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(format_2.unpack(tmp_path))
    return tmp_path


def assert_holds(now, then):
    """Each stored figure is still there. What was `bleu` and `chrf` has "_folded" in its name."""
    for key, value in figures(then).items():
        found = now[f"{key}_folded"] if f"{key}_folded" in now else now[key]
        if isinstance(value, dict):
            assert_holds(found, value)
        else:
            assert found == pytest.approx(value, abs=1e-5), key


def test_its_profile_gives_the_scores_that_it_gave(runs):
    run = runs / "sockeye"
    texts = {"ref": [run / "decode.target.0"] * 2, "src": run / "decode.source.0"}
    profile = fluinad.Profile.load(run / "fluinad/profile")
    result = fluinad.score(profile, run / "decode.output.0.00002", **texts, segments="now")
    assert profile.signature == json.loads((profile.path / "profile.json").read_text())["signature"]
    assert set(history(run)[2]["signature"].split("|")) <= set(result.signature.split("|"))
    stored = read_jsonl(run / "fluinad/segments/00002.jsonl")
    for now, then in zip(read_jsonl(runs / "now"), stored, strict=True):
        assert then.keys() <= now.keys()
        assert_holds(now | {"dev_line": 0}, then | {"dev_line": 0})


@pytest.mark.parametrize("name", ["sockeye", "huggingface", "marian"])
def test_each_run_is_read_with_its_settings_and_loses_only_its_training_text(runs, name):
    run, before = runs / name, snapshot(runs / name)
    selection = fluinad.select(run)
    (line,) = (line for line in history(run) if line["checkpoint"] == selection.checkpoint)
    result = selection.result.to_dict()
    assert_holds(result, {key: value for key, value in line.items() if key in result})
    assert result["critical_percent"] == line["critical_percent"]
    # In Sockeye's run no checkpoint is significantly better than its own best.
    weights = "params.best" if name == "sockeye" else "params.fi_best"
    assert checksum_of(selection.params) == checksum_of(run / weights)
    assert "folded BLEU" in selection.explanation[0]
    assert Settings.read(Layout(run)).select.margin == 100
    page = fluinad.report(run, "report.html").read_text("utf-8")
    if name != "marian":
        blend = json.loads((run / "fluinad/blend.json").read_text())
        assert blend["explanation"][0] in page
    after = snapshot(run)
    changed = {path.name for path in before | after if before.get(path) != after.get(path)}
    assert (
        changed
        == {
            "sockeye": {"explanation.json"},
            "huggingface": {
                "training.source",
                "training.target",
                "sample.json",
                "fingerprints.npz",
            },
            "marian": set(),
        }[name]
    )


def test_the_sockeye_run_goes_on(runs):
    run, before = runs / "sockeye", history(runs / "sockeye")
    for name in ("decode.output.0", "fluinad/dev/other/output"):
        shutil.copy(run / f"{name}.00002", run / f"{name}.00003")
    fluinad.watch(run, once=True)
    *kept, added = map(figures, history(run))
    for now, then in zip(kept, before, strict=True):
        assert_holds(now, then)
    assert added == kept[2] | {"checkpoint": 3}
    assert [step for step, _ in curve(run, "critical_percent")] == [0, 1, 2, 3]


def test_the_hugging_face_run_goes_on_and_is_translated_with(runs):
    run, before = runs / "huggingface", history(runs / "huggingface")
    trainer = format_2.hugging_face_trainer(runs)
    trainer.add_callback(fluinad.HuggingFaceCallback(select=fluinad.SelectPolicy(margin=100)))
    trainer.train(True)
    # It had stored its sources without their first word, so it is scored again with that.
    assert read_jsonl(run / "fluinad/rescored/1/history.jsonl") == before
    for now, then in zip(history(run), before, strict=False):
        assert (now["output"], now["fi_percent"]) == (then["output"], then["fi_percent"])
    assert read(run / "fluinad/dev.source") == read(runs / "data/dev.src")
    assert [step for step, _ in curve(run, "critical_percent")] == [0, 40, 80, 120]
    assert fluinad.explain(run).training_pairs == len(read(runs / "data/train.src"))
    texts = {"src": run / "fluinad/dev.source", "ref": run / "fluinad/dev.reference"}
    models = [run / "fluinad/parent", run / "checkpoint-80"]
    systems = fluinad.compare(run / "fluinad/profile", models, **texts)
    assert [system.result.bleu for system in systems] == [before[0]["bleu"], before[2]["bleu"]]
    assert fluinad.blend(run, top=1).mixtures[-1].result.bleu == before[0]["bleu"]


def test_the_marian_run_goes_on_and_its_waiting_records_are_completed(runs):
    run, before = runs / "marian", history(runs / "marian")
    assert [(line["pending"], line["critical_percent"]) for line in before] == [(True, None)] * 2
    fluinad.marian(write(run / "valid.180.out", read(runs / "data/dev.trg")))
    fluinad.watch(run, once=True)
    assert [line["fi_percent"] for line in history(run)] == [*(x["fi_percent"] for x in before), 0]
    assert [step for step, _ in curve(run, "critical_percent")] == [60, 120, 180]
