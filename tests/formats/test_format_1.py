"""What users stored under format 1 opens whole and resumes. The fixtures never change."""

import shutil
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.run.blends import stored_blend
from fluinad_monitor.run.layout import Layout
from tests.toy_task import figures, history, read, read_jsonl


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "run")


def signs_alike(now, then):
    """Version 1 began a signature with its number."""
    return set(then.split("|")) - set(now.split("|")) == {"fluinad:1"}


def test_a_version_1_profile_gives_the_scores_that_it_gave(run, tmp_path):
    texts = {"ref": [run / "decode.target.0"] * 2, "src": run / "decode.source.0"}
    output, segments = run / "decode.output.0.00001", tmp_path / "segments.jsonl"
    result = fluinad.score(run / "fluinad/profile", output, **texts, segments=segments)
    assert signs_alike(result.signature, history(run)[1]["signature"])
    stored = read_jsonl(run / "fluinad/segments/00001.jsonl")
    for now, then in zip(read_jsonl(segments), stored, strict=True):
        assert {name: now[name] for name in figures(then)} == pytest.approx(figures(then), abs=1e-5)


def test_a_version_1_run_is_selected_from_reported_on_and_continued(run, tmp_path):
    before = history(run)
    selection = fluinad.select(run)
    assert selection.checkpoint == 1  # Its stored limit on forgetting rules out checkpoint 2.
    assert selection.against_parent.fixed == before[1]["against_parent"]["fixed"] > 0
    assert "Checkpoint 1 is selected" in fluinad.report(run, tmp_path / "r.html").read_text("utf-8")

    shutil.copy(run / "decode.output.0.00002", run / "decode.output.0.00003")
    shutil.copy(run / "fluinad/dev/other/output.00002", run / "fluinad/dev/other/output.00003")
    fluinad.watch(run, once=True)
    *kept, added = history(run)
    assert kept == before
    assert added["fi_percent"] == before[2]["fi_percent"]
    assert signs_alike(*(line["dev_sets"]["other"]["signature"] for line in (added, before[2])))


def test_a_version_1_blend_is_reported_on(run, tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("version1.blend.json"), run / "fluinad/blend.json")
    monkeypatch.chdir(tmp_path)
    page = fluinad.report("run", "r.html").read_text("utf-8")
    assert "with 10% parent (chosen)" in page
    assert "Use the blend" not in page  # It was never confirmed, so it is not the recommendation.
    assert stored_blend(Layout(run)).blend.folder == run / "blend"


def test_a_monitor_takes_up_a_version_1_history_only_with_what_it_was_scored_with(run):
    sources, references = read(run / "decode.source.0"), [read(run / "decode.target.0")] * 2
    lifted = fluinad.SelectPolicy(max_forgetting={})  # This monitor lacks the further dev set.
    same = {"profile": run / "fluinad/profile", "references": references, "select": lifted}
    with pytest.raises(fluinad.FluinadError, match="differ in src"):
        fluinad.Monitor(run, **same)
    with fluinad.Monitor(run, **same, sources=sources) as monitor:
        monitor.update(3, references[0])
    assert [line["format"] for line in history(run)] == [1, 1, 1, 4]
    assert history(run)[3]["against_parent"]["fixed"] == 4


def test_a_version_1_profile_keeps_xam_and_says_which_checks_it_cannot_run(run):
    sources, references = read(run / "decode.source.0"), read(run / "decode.target.0")
    assert "adequacy:xam" in fluinad.Scorer(run / "fluinad/profile", sources=sources).signature
    result = (
        fluinad.Scorer(run / "fluinad/profile", [f"2 {references[0]}"])
        .score([f"3 {references[0]}"])
        .result
    )
    assert (result.critical_percent, result.findings["number"], result.findings["negation"]) == (
        100,
        1,
        None,
    )
    with pytest.raises(fluinad.FluinadError, match="earlier release"):
        fluinad.select(run, fluinad.SelectPolicy(rate="critical"))
