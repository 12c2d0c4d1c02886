"""The arguments of a Python call as the flags of a command line, for a next step to repeat."""

import os
from collections.abc import Iterable
from pathlib import Path

from fluinad_monitor.options import AnyJudge, Bilingual, Command, OwnJudge, as_judge
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath


def flags(**arguments: object) -> list[str]:
    """Turn keyword arguments into flags. None gives no flag, and a list repeats its flag.

    >>> flags(src_factor=["a", "b"], python=None, checkpoint=0)
    ['--src-factor', 'a', '--src-factor', 'b', '--checkpoint', '0']
    """
    words = []
    for name, given in arguments.items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None:
                words += [f"--{name.replace('_', '-')}", word_for(value)]
    return words


def word_for(value: object) -> str:
    """Turn a path or another value into one command-line argument, with no shell quoting."""
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def model_flags(options: ModelOptions) -> list[str]:
    """Give the flags that say how to run a model, such as `--python` and `--prompt`."""
    words = flags(python=options.python, device=options.device, prompt=options.prompt)
    if options.languages:
        words += ["--languages", *options.languages]
    return words


def judge_flags(judge: AnyJudge | None) -> list[str] | None:
    """Turn a judge, a model that rates translations, into `--judge` and its related flags.

    Returns None for a judge that is a Python object, or whose URL may hold a password or a key.
    """
    judge = as_judge(judge)
    if not isinstance(judge, OwnJudge):
        return flags(judge=judge)
    if not isinstance(judge.judge, str) or "@" in judge.judge or "?" in judge.judge:
        return None
    timeout = None if judge.timeout == OwnJudge.timeout else judge.timeout
    return flags(
        judge=judge.judge, judge_model=judge.model, judge_timeout=timeout, judge_python=judge.python
    )


def addition_flags(additions: Additions) -> list[str] | None:
    """Give the command-line flags for the user's glossary, verbatim patterns and judge.

    The result is None if no flag can name the judge.
    """
    judge = judge_flags(additions.judge)
    if judge is None:
        return None
    return [*flags(glossary=additions.glossary, verbatim=list(additions.verbatim)), *judge]


def flags_inside(values: Iterable[object]) -> list[str]:
    """Give the `--pair` and `--command-timeout` flags for `Bilingual` and `Command` arguments."""
    pair: list[str] = []
    timeouts = []
    for value in values:
        if isinstance(value, Bilingual):
            pair = ["--pair", *value.languages]
        elif isinstance(value, Command) and value.timeout != Command.timeout:
            timeouts.append(value.timeout)
    return [*pair, *flags(command_timeout=max(timeouts, default=None))]


def short_path(path: StrPath) -> str:
    """Write a path relative to the working directory if it lies inside, and otherwise in full."""
    whole = Path(path).absolute()
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)
