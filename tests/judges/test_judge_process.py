"""Where a judge function runs in a training run, and that the trainer's state stays its own."""

import functools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor import OwnJudge
from fluinad_monitor.judges.portable import packed
from tests import unruly_judge
from tests.sockeye_runs import wait_for
from tests.toy_task import history, write

PAIR = ["a goat sleeps .", "a calf sleeps ."]
WORD = "goat"
WORDS = ["goat"]


def monitor_of(folder, profile, judge, **options):
    judging = fluinad.Profile.load(profile.path, judge=OwnJudge(judge))
    return fluinad.Monitor(folder / "run", judging, PAIR, **options)


def meanings(folder):
    return [None if line["pending"] else line["findings"]["meaning"] for line in history(folder)]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_only_a_function_without_state_is_packed():
    lock = threading.Lock()
    loaded = functools.cache(lambda: WORD)
    assert packed(lambda: (WORD, os.sep, psutil.Process, Path, loaded()))
    loaded()
    for function in (
        lambda: [word for _ in WORD for word in WORDS],
        lambda: lock,
        lambda: unruly_judge.judge,
        lambda words=WORDS: words,
        lambda: loaded(),
        functools.partial(print, WORDS),
        WORDS.append,
    ):
        assert packed(function) is None


def test_a_slow_function_runs_apart_and_holds_up_no_update(profile, tmp_path, monkeypatch):
    monkeypatch.setitem(globals(), "WORD", "sleeps")
    monkeypatch.setenv("RANK", "0")
    gate, here = tmp_path / "gate", os.getpid()

    @functools.cache
    def load():
        while not gate.exists():
            time.sleep(0.01)
        return WORD

    def judge(sources, outputs, references):
        assert os.getpid() != here and "RANK" not in os.environ
        return [[load()] if load() in output else [] for output in outputs]

    with monitor_of(tmp_path, profile, judge, judge_wait=0.05) as monitor:
        assert monitor.update(1, PAIR).result.critical_percent is None
        gate.touch()
    assert meanings(tmp_path / "run") == [2]


@pytest.mark.parametrize(("judge_wait", "at_once"), [(30, [2, 2]), (0, [None, None])])
def test_one_with_state_runs_here_while_the_trainer_waits(profile, tmp_path, judge_wait, at_once):
    calls, state = [], unruly_judge.global_state()
    unruly_judge._model.cache_clear()

    def judge(*texts):
        calls.append(texts)
        return unruly_judge.judge(*texts)

    with monitor_of(tmp_path, profile, judge, judge_wait=judge_wait) as monitor:
        monitor.update(1, PAIR)
        monitor.update(2, PAIR[::-1])
        assert (meanings(tmp_path / "run"), unruly_judge.global_state()) == (at_once, state)
    assert (meanings(tmp_path / "run"), len(calls)) == ([2, 2], 2)
    assert unruly_judge.global_state() == state


def test_after_ctrl_c_the_state_is_restored_before_the_program_goes_on(profile, tmp_path):
    main, state = threading.main_thread(), unruly_judge.global_state()

    def judge(sources, outputs, references):
        unruly_judge.disturb()
        signal.pthread_kill(main.ident, signal.SIGINT)
        time.sleep(0.2)
        return [1] * len(outputs)

    with monitor_of(tmp_path, profile, judge) as monitor:
        with pytest.raises(KeyboardInterrupt):
            monitor.update(1, PAIR)
        assert unruly_judge.global_state() == state


def test_one_that_relies_on_this_process_comes_back_to_it(profile, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "set_by_the_program", 0.0, raising=False)
    with monitor_of(tmp_path, profile, lambda *texts: [os.set_by_the_program] * 2) as monitor:
        assert monitor.update(1, PAIR).result.findings["meaning"] == 2


def test_importing_one_changes_nothing_until_a_plain_score_calls_it(profile, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("JUDGE_SETTING", "1")
    lines = ["import os, random", "random.seed(7)", "os.environ['JUDGE_SETTING'] = '0'"]
    lines += ["judge = lambda *texts: [int(os.environ['JUDGE_SETTING'])] * 2"]
    write(tmp_path / "seeds_at_import.py", lines)
    state = unruly_judge.global_state()
    judging = fluinad.Profile.load(profile.path, judge=OwnJudge("seeds_at_import:judge"))
    assert (unruly_judge.global_state(), os.environ["JUDGE_SETTING"]) == (state, "1")
    assert fluinad.Scorer(judging, PAIR).score(PAIR).result.findings["meaning"] == 2


def test_a_crash_spares_the_trainer_and_is_asked_again(profile, tmp_path, caplog):
    crashed = tmp_path / "crashed"

    def judge(sources, outputs, references):
        if not crashed.exists():
            crashed.touch()
            os._exit(3)
        return [0] * len(outputs)

    with monitor_of(tmp_path, profile, judge) as monitor:
        monitor.update(1, PAIR)
    assert meanings(tmp_path / "run") == [2]
    assert "ended with status 3" in caplog.text


SCRIPT = """
import os, pathlib, sys, time
import fluinad_monitor as fluinad

def judge(sources, outputs, references):
    pathlib.Path("draft").write_text(str(os.getpid()))
    os.rename("draft", "pid")
    time.sleep(600)

print("started", flush=True)
profile = fluinad.Profile.load(sys.argv[1], judge=fluinad.OwnJudge(judge))
monitor = fluinad.Monitor("run", profile, ["a goat ."], judge_wait=0)
monitor.update(1, ["a goat ."])
sys.stdin.read()
"""


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_stuck_judge_ends_with_the_script_which_runs_once(profile, tmp_path, is_killed):
    (tmp_path / "train.py").write_text(SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [sys.executable, "train.py", profile.path]
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as script:
        wait_for((tmp_path / "pid").exists)
        if is_killed:
            script.kill()
        assert script.communicate(timeout=120)[0].count(b"started") == 1
    wait_for(lambda: is_gone(int((tmp_path / "pid").read_text())))
