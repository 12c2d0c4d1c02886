"""The judge that a user named for a run, kept so that `release` can ask it again.

It is kept in the user's data directory, since a run's folder may come from someone else and must
not be able to name a program to run. A server is never kept: text goes only where a call sends it.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.formats import Format
from fluinad_monitor.judges.brought_judge import BroughtJudge
from fluinad_monitor.options import OwnJudge
from fluinad_monitor.run import data_directory
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.run import Run

_FORMAT = Format(remedy="delete it, and name the judge with --judge")


@dataclass(frozen=True)
class _JudgeFlags:
    """The values of `--judge`, `--judge-model` and `--judge-python`."""

    judge: str
    model: str | None
    python: str | None


def _file(layout: Layout, judge_name: str) -> Path:
    key = os.fsencode(layout.model_dir.resolve()) + b"\0" + judge_name.encode()
    return (
        data_directory.folder().with_name("judges") / f"{hashlib.sha256(key).hexdigest()[:32]}.json"
    )


def remember_judge(layout: Layout, judge: BroughtJudge) -> None:
    """Save how to load the user's translation-rating model, so that `release` can use it again.

    That is done only for a judge that runs on this machine and can be imported by name.
    """
    given = judge.given
    if given.is_server or not isinstance(given.judge, str) or given.judge.startswith("__main__:"):
        return
    is_path = given.model and os.path.exists(given.model)
    model = os.path.abspath(given.model) if given.model and is_path else given.model
    with suppress(OSError):  # Then `release` asks for the judge.
        flags = _JudgeFlags(given.judge, model, given.python)
        _FORMAT.write(_file(layout, judge.name), flags)


def remembered_judge(run: Run) -> OwnJudge | None:
    """Give the user's translation-rating model that scored a run, or None if it was not saved.

    It is found only if this user named it for this folder on this machine.
    """
    name = run.own_judge()
    if not (name and _file(run.layout, name).is_file()):
        return None
    flags = _FORMAT.read(_file(run.layout, name), _JudgeFlags)
    return OwnJudge(flags.judge, flags.model, python=flags.python)
