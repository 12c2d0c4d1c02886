"""Any shell command as a translator."""

import json
import shlex
import sys
from contextlib import suppress

import psutil
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import translator_of
from tests.sockeye_runs import wait_for
from tests.toy_task import write


@pytest.fixture
def compare(task, profile):
    return ["compare", "--profile", profile.path, "--src", task.dev_src, "--ref", task.dev_trg]


def test_a_command_counts_where_it_stands_and_scores_as_its_output(compare, task, tmp_path, cli):
    file = write(tmp_path / "a file", task.output(12))
    command = f"cat {shlex.quote(str(file))}"
    out = cli(
        *compare, "--command", "cat", file, "--command", command, "--format", "json", "--probes", 0
    )[1]
    copied, read, piped = json.loads(out)["systems"]
    assert [one["name"] for one in (copied, read, piped)] == ["cat", str(file), command]
    assert (copied["critical_percent"], read["fi_percent"]) == (100, 10)
    assert piped | {"name": ""} == read | {"name": ""}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("head -n 7", "wrote 7 lines for the 120"),
        ("cat; echo more", "more than the 120 lines"),
        ("yes", "more than the 120 lines"),
        (
            "head -n 3; echo 'out of memory' >&2; exit 1",
            "exited with 1 after writing 3 of 120 lines: out of memory",
        ),
        ("kill -9 $$", "killed by signal 9"),
        ("no-such-translator", "exited with 127"),
        (r"printf '\377\n'", "not UTF-8"),
    ],
)
def test_a_command_that_fails_is_one_clear_error(compare, task, cli, command, cause):
    status, out, err = cli(*compare, task.dev_trg, "--command", command, "--fail-if-worse")
    assert (status, out) == (2, "")
    assert cause in err.splitlines()[-1]


def test_many_sets_take_one_start_and_text_stays_text(tmp_path):
    sets = {"a": [["$(touch made) `x`"], [""]], "b": [["größer\u2028als", "a factor"]]}
    command = fluinad.Command(f"cd {tmp_path}; echo start >> starts; cat")
    found = translator_of(command, ModelOptions()).translate_sets(sets)
    assert {n: [t.text for t in ts] for n, ts in found.items()} == {
        name: [source[0] for source in sources] for name, sources in sets.items()
    }
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("starts", "start\n")]


def test_a_plain_string_is_never_run(task, profile, tmp_path):
    with pytest.raises(fluinad.FluinadError, match="No such file"):
        fluinad.compare(profile, [f"touch {tmp_path}/made"], src=task.dev_src, ref=task.dev_trg)
    assert not list(tmp_path.iterdir())


def test_nothing_that_a_failed_command_started_goes_on(tmp_path):
    code = "import os, time; print(os.getpid(), 2, 3, sep='\\n', flush=True); time.sleep(600)"
    command = fluinad.Command(f"{shlex.join([sys.executable, '-c', code])}; true")
    answers = translator_of(command, ModelOptions()).decode([["one"]])
    child = psutil.Process(int(next(answers)[1].text))
    with pytest.raises(fluinad.FluinadError, match="more than"):
        next(answers)
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 10)


def lines_through(line, count=3, **more):
    translator = translator_of(fluinad.Command(line, **more), ModelOptions())
    return [one.text for one in translator.translate([[str(n)] for n in range(count)])]


def end(pid_file):
    psutil.Process(int(pid_file.read_text())).kill()


@pytest.mark.parametrize("answer", ["cat", r"printf '0\n1\n2'"])
def test_a_command_that_leaves_a_child_returns(tmp_path, answer):
    found = lines_through(f"sleep 600 & echo $! > {tmp_path}/child; {answer}", timeout=30)
    end(tmp_path / "child")
    assert found == ["0", "1", "2"]


def test_a_command_that_fails_and_leaves_a_child_is_not_waited_for(tmp_path):
    line = f"sleep 600 & echo $! > {tmp_path}/child; exit 3"
    with pytest.raises(fluinad.FluinadError, match="exited with 3"):
        lines_through(line, timeout=30)
    with suppress(psutil.NoSuchProcess):
        end(tmp_path / "child")


def test_a_child_may_write_the_last_lines():
    assert lines_through("echo 0; (sleep 1; echo 1; echo 2) &") == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sleep 600", "after 0 of 3 lines"),
        ("head -n 1; sleep 600", "after 1 of 3 lines"),
        ("cat; sleep 600", "after 3 of 3 lines"),
        ("cat; exec >&-; sleep 600", "after 3 of 3 lines"),
        ("while true; do echo retrying >&2; sleep 0.05; done", "timeout: retrying"),
    ],
)
def test_a_command_that_stalls_fails_and_is_ended(tmp_path, line, cause):
    with pytest.raises(fluinad.FluinadError, match=cause):
        lines_through(f"echo $$ > {tmp_path}/shell; {line}", timeout=0.3)
    assert not psutil.pid_exists(int((tmp_path / "shell").read_text()))


@pytest.mark.parametrize(
    "code",
    [
        "for n in range(30): time.sleep(0.1); print(n)",
        "while time.monotonic() < start + 3: pass\nprint(sys.stdin.read(), end='')",
        "for n in range(30): time.sleep(0.1); print(n, file=sys.stderr)\n"
        "print(sys.stdin.read(), end='')",
    ],
    ids=["writes", "computes", "logs"],
)
def test_a_slow_command_that_is_at_work_outlasts_the_timeout(code):
    program = f"import sys, time\nstart = time.monotonic()\n{code}"
    found = lines_through(shlex.join([sys.executable, "-c", program]), 30, timeout=2)
    assert found == [str(n) for n in range(30)]


def test_the_flag_sets_the_timeout_of_commands_and_of_the_segmenter(compare, task, tmp_path, cli):
    texts = ["--src", task.dev_src, "--ref", task.dev_trg]
    for arguments in (
        [*compare, "--command", "sleep 600"],
        ["probe", *texts, "--command", "sleep 600"],
        ["probe", *texts, "--segment", "sleep 600", "-o", tmp_path / "probes"],
    ):
        status, _, err = cli(*arguments, "--command-timeout", 0.2)
        assert (status, "for 0.2 seconds" in err) == (2, True)
