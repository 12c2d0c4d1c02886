"""What users stored under each released format version opens whole. The fixtures never change."""

import shutil
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import history, read_jsonl


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "run")


def test_a_version_1_profile_gives_the_scores_that_it_gave(run, tmp_path):
    texts = {"ref": [run / "decode.target.0"] * 2, "src": run / "decode.source.0"}
    output, segments = run / "decode.output.0.00001", tmp_path / "segments.jsonl"
    result = fluinad.score(run / "fluinad/profile", output, **texts, segments=segments)
    assert result.signature == history(run)[1]["signature"]
    stored = read_jsonl(run / "fluinad/segments/00001.jsonl")
    for now, then in zip(read_jsonl(segments), stored, strict=True):
        assert {name: now[name] for name in then} == pytest.approx(then, abs=1e-5)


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
    assert added["dev_sets"]["other"]["signature"] == before[2]["dev_sets"]["other"]["signature"]
