"""Runs of commit a2db405 resume, although their thresholds are worked out again at each start.

`loop` is a `Monitor` with a further dev set, and `watched` is `watch --recalibrate`. The archive
never changes.
"""

import shutil
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import history, read


@pytest.fixture
def runs(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("version2.recalibrated.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_monitor_with_a_further_dev_set_goes_on(runs):
    def further_rates():
        return [line["dev_sets"]["new"]["fi_percent"] for line in history(runs / "loop")]

    before = further_rates()
    sources, old, new = (
        read(runs / f"data/{name}") for name in ("old.dev.src", "old.dev.trg", "new.dev.trg")
    )
    with fluinad.Monitor("loop", "profile", old, sources=sources, dev_sets={"new": new}) as monitor:
        monitor.update(3, old, dev_sets={"new": new[5:] + new[:5]})
    assert further_rates() == [*before, before[0]]
    assert before[0] > 0


def test_a_recalibrated_watch_goes_on(runs):
    run = runs / "watched"
    before = [line["fi_percent"] for line in history(run)]
    shutil.copy(run / "decode.output.0.00000", run / "decode.output.0.00002")
    fluinad.watch(run, profile="profile", recalibrate=True, once=True)
    assert [line["fi_percent"] for line in history(run)] == [*before, before[0]]
    assert before[0] > 0
