"""What users stored under format 3 opens whole and resumes, also once a check has changed."""

import os
import shutil
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.checks.numbers import NUMBERS
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.trainers.sockeye.trainer import Sockeye
from tests import format_3
from tests.toy_task import curve, discarded, history, read, write

_LASTING = ("checkpoint", "fi_percent", "fluent_percent", "inadequate_percent", "output")
# For Sockeye's scorer, which is a process of its own.
_RAISE_THE_VERSION = """
import sys
if "fluinad_monitor.trainers.sockeye.service" in sys.orig_argv:
    from fluinad_monitor.checks.numbers import NUMBERS
    vars(NUMBERS)["version"] += 1
"""


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(format_3.unpack(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture(params=[False, True], ids=["same checks", "a check has changed"])
def checks_differ(request, tmp_path, monkeypatch):
    if request.param:
        monkeypatch.setitem(vars(NUMBERS), "version", NUMBERS.version + 1)
        site = Path(os.environ["PYTHONPATH"], "sitecustomize.py")
        write(tmp_path / "site/sitecustomize.py", [site.read_text(), _RAISE_THE_VERSION])
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    return request.param


def findings_of_fi(line):
    """What no later release may change in a stored line of history."""
    further = {name: result["fi_percent"] for name, result in line["dev_sets"].items()}
    return [*(line[key] for key in _LASTING), line["flags"]["fi"], further]


def assert_went_on(run, before, step, checks_differ):
    """The earlier steps are all still there, and compare with the one that was added."""
    *kept, added = history(run)
    assert list(map(findings_of_fi, kept)) == list(map(findings_of_fi, before))
    assert added["checkpoint"] == step
    assert added["dev_sets"].keys() == before[-1]["dev_sets"].keys()
    assert bool(added["probes"]) == bool(before[-1]["probes"])
    assert added["thresholds"] == pytest.approx(before[-1]["thresholds"])
    assert all(line in before for line in discarded(run))  # A line that is scored again is kept.
    assert Settings.read(Layout(run)) == Settings(*format_3.POLICIES[run.name])
    assert not checks_differ or added["signature"] != before[-1]["signature"]
    assert curve(run, "critical_percent")[-1][0] == step
    assert fluinad.select(run).checkpoint in [line["checkpoint"] for line in history(run)]


@pytest.mark.parametrize(
    ("name", "selected"), [("sockeye", 2), ("huggingface", 80), ("loop", 60), ("watched", 2)]
)
def test_each_run_is_selected_from_reported_on_and_reviewed(runs, name, selected, checks_differ):
    run, before = runs / name, history(runs / name)
    selection = fluinad.select(run)
    (line,) = (line for line in before if line["checkpoint"] == selection.checkpoint)
    assert selection.result.fi_percent == line["fi_percent"]
    assert selection.result.critical_percent == line["critical_percent"]
    assert selection.checkpoint == selected
    if name != "watched":
        assert selection.params.samefile(run / "params.fi_best")
    page = fluinad.report(run, "report.html").read_text("utf-8")
    assert f"heckpoint {selected}" in page
    if name in ("sockeye", "huggingface"):
        assert "The loss on old is accepted" in page
    assert fluinad.review(run, "review.xlsx", riskiest=5, sample=5).stat().st_size
    assert list(map(findings_of_fi, history(run))) == list(map(findings_of_fi, before))


# Sockeye's parent is a run too, and its text is searched as well.
@pytest.mark.parametrize(("name", "training_pairs"), [("sockeye", 212), ("huggingface", 104)])
def test_each_adaptation_is_explained_and_released_again(runs, name, training_pairs, checks_differ):
    run = runs / name
    first = {file.name: file.read_bytes() for file in (run / "release").iterdir()}
    assert fluinad.explain(run).training_pairs == training_pairs
    # Half of the dev set is too little for a verdict, so these differ from it by their last word.
    unseen = [f"{line} {line.split()[-1]}" for line in read(runs / "data/new.dev.src")]
    texts = {"src": write(runs / "unseen.src", unseen), "ref": "data/new.dev.trg"}
    release = fluinad.release(run, "again", **texts, probes=2, accept=["old", "probes"])
    assert (release.verdict, release.model) == ("mixed", Path("again"))
    assert {file.name: file.read_bytes() for file in (run / "release").iterdir()} == first


def test_the_sockeye_run_trains_on(runs, checks_differ):
    before = history(runs / "sockeye")
    old = fluinad.DevSet("old", "data/old.dev.src", "data/old.dev.trg")
    options = fluinad.TrainOptions(profile="profile", recalibrate=True, dev_sets=[old])
    assert fluinad.train(format_3.sockeye_arguments("sockeye", 3), options) == 0
    assert_went_on(runs / "sockeye", before, 3, checks_differ)


def test_the_hugging_face_run_trains_on(runs, checks_differ):
    before, trainer = history(runs / "huggingface"), format_3.hugging_face_trainer(runs)
    trainer.add_callback(fluinad.HuggingFaceCallback("profile", recalibrate=True, probes=2))
    trainer.train(resume_from_checkpoint=True)
    assert_went_on(runs / "huggingface", before, 120, checks_differ)


def test_the_monitor_goes_on(runs, checks_differ):
    before = history(runs / "loop")
    sources, new, old = (
        read(runs / f"data/{name}") for name in ("new.dev.src", "new.dev.trg", "old.dev.trg")
    )
    with fluinad.Monitor("loop", "profile", new, sources=sources, dev_sets={"old": old}) as monitor:
        monitor.update(70, new, dev_sets={"old": old}, weights="loop/model.txt")
    assert_went_on(runs / "loop", before, 70, checks_differ)
    assert len(list((runs / "loop/fluinad/weights").iterdir())) == 7


def test_the_watched_run_goes_on(runs, checks_differ):
    run, before = runs / "watched", history(runs / "watched")
    shutil.copy(run / "decode.output.0.00002", run / "decode.output.0.00003")
    fluinad.watch(run, profile="profile", once=True)
    assert_went_on(run, before, 3, checks_differ)


@pytest.mark.parametrize("mend", ["--apply", "--undo", "train", "watch"])
def test_an_applied_run_gets_its_own_best_weights_back(runs, cli, monkeypatch, mend):
    best = runs / "applied/params.best"
    assert "plain Sockeye would reload it" in cli("select", "applied")[2]
    if mend == "train":  # It has no update left to make, so Sockeye links no new best.
        assert fluinad.train(format_3.sockeye_arguments("applied", 2)) == 0
    elif mend == "watch":
        has_ended = iter([False, True])
        monkeypatch.setattr(Sockeye, "has_ended", lambda _: next(has_ended))
        fluinad.watch("applied", interval=0.01)
    else:
        assert cli("select", "applied", mend)[0] == 0
    assert os.readlink(best) == "params.00002"
    assert (runs / "applied/fi_selected").exists() == (mend == "--apply")
    assert "would reload" not in cli("select", "applied")[2]
