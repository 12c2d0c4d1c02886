"""Programs, command lines and runs from each earlier release keep working.

Each `versionN.surface.json` lists what that release's manual promised. Users read results and
never build them, so a result's documented members are listed, and its constructor is not.
"""

import inspect
import json
import shutil
import subprocess
from operator import attrgetter
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from tests.sockeye_runs import STOP_SOON, Run, finish
from tests.toy_task import curve, history

COMMITS = {1: "35f772a", 2: "a2db405", 3: "f096100"}  # By the version of their formats.
LASTING = ("checkpoint", "fi_percent", "fluent_percent", "inadequate_percent")
SURFACES = {
    version: json.loads(Path(__file__).with_name(f"version{version}.surface.json").read_text())
    for version in COMMITS
}


def each(part):
    return [(version, name) for version in SURFACES for name in SURFACES[version].get(part, ())]


@pytest.mark.parametrize("version", COMMITS)
def test_its_names_are_still_exported(version):
    assert set(SURFACES[version]["names"]) <= set(fluinad.__all__)


@pytest.mark.parametrize(("version", "call"), each("calls"))
def test_its_calls_take_the_same_arguments_and_need_no_more(version, call):
    parameters = inspect.signature(attrgetter(call)(fluinad)).parameters.values()
    now, then = (
        [[p.name, p.kind.name, p.default is not p.empty] for p in parameters],
        SURFACES[version]["calls"][call],
    )
    assert [parameter for parameter in now if parameter in then] == then
    assert all(optional for _, _, optional in (p for p in now if p not in then))
    positional = [parameter for parameter in then if parameter[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional


@pytest.mark.parametrize(("version", "result"), each("members"))
def test_its_results_have_the_members_that_the_manual_showed(version, result):
    kind = getattr(fluinad, result)
    fields = {name for base in kind.__mro__ for name in inspect.get_annotations(base)}
    assert set(SURFACES[version]["members"][result]) <= fields | set(dir(kind))


@pytest.mark.parametrize(("version", "command"), each("flags"))
def test_its_flags_are_still_offered(version, command, cli):
    offered = cli(command, "-h")[1].replace(",", " ").split()
    assert set(SURFACES[version]["flags"][command]) <= set(offered)


@pytest.mark.parametrize("version", [1, 2])  # Later archives hold the trainer's state too.
def test_a_sockeye_run_that_it_began_is_resumed_and_stopped(version, task, tmp_path, monkeypatch):
    git = ["git", "-C", Path(__file__).parents[2], "archive", "-o", tmp_path / "old.tar"]
    git.append(COMMITS[version])
    if not shutil.which("git") or subprocess.run(git, capture_output=True).returncode:
        pytest.skip("this copy of the project has no git history")
    shutil.unpack_archive(tmp_path / "old.tar", old := tmp_path / "old")
    (old / "hooks").rename(old / "fluinad_hooks")
    run = Run(task, tmp_path / "model", "--keep-last-params", 1)
    with monkeypatch.context() as release:
        release.chdir(old)
        run.monitored(2, "--threshold", "fluency=-9", "--threshold", "bleu=1", "--margin", 100)
        chosen = json.loads(
            finish([run.python, "-m", "fluinad_monitor", "select", run.folder, "--format", "json"])
        )
    before, selection = history(run.folder), fluinad.select(run.folder)
    assert selection.checkpoint == chosen["checkpoint"]
    assert selection.params.samefile(chosen["params"])

    assert "stopping at checkpoint 3" in run.monitored(5, *STOP_SOON, "--margin", 100)
    for now, then in zip(history(run.folder)[:2], before, strict=True):
        assert [now[key] for key in LASTING] == [then[key] for key in LASTING]
        assert now.get("bleu_folded", now["bleu"]) == then["bleu"]
    assert [step for step, _ in curve(run.folder)] == [1, 2, 3]
    assert sorted(fluinad.select(run.folder, top=2).top) == [2, 3]
