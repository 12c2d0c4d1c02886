"""Importing a user's judge function, calling it, and reading its verdicts."""

import math
import os
import pkgutil
import sys
from collections.abc import Iterable, Sequence
from numbers import Real

from fluinad_monitor.errors import FluinadError, describe, printable
from fluinad_monitor.models.slow import Answer, Question
from fluinad_monitor.options import JudgeFunction

GAP = -1.0  # In the place of a score, where the judge gave no usable reply.
_MOST_WORDS = 8
_LONGEST_WORDS = 200


def imported(name: str) -> JudgeFunction:
    """Import the user's function for rating translations, named as `module:function`.

    The working directory is searched too.
    """
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        function: JudgeFunction = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise FluinadError(f"cannot import the judge {name}: {describe(error)[:300]}") from error
    if not callable(function):
        raise FluinadError(f"the judge {name} is not a function")
    return function


def call_judge(function: JudgeFunction, name: str, batch: Sequence[Question]) -> list[Answer]:
    """Call the user's rating function on a batch of translations, and validate its results.

    They are converted to the answers that every judge gives.
    """
    sources = [source or None for source, _, _ in batch]
    outputs = [output for _, output, _ in batch]
    references = [reference or None for _, _, reference in batch]
    try:
        verdicts = list(function(sources, outputs, references))
    except (Exception, SystemExit) as error:
        raise FluinadError(f"the judge {name} failed: {describe(error)[:300]}") from error
    if len(verdicts) != len(batch):
        raise FluinadError(
            f"the judge {name} gave {len(verdicts)} verdicts on {len(batch)} segments"
        )
    return [_read(verdict, name) for verdict in verdicts]


def answer_from_words(errors: Iterable[str] | None) -> Answer:
    """Turn a judge's list of wrong words into a score (1 if none, else 0) and those words.

    If the list is None, the answer marks a gap: the judge gave no verdict.
    """
    if errors is None:
        return (GAP,)
    words = [printable(error[:_LONGEST_WORDS]) for error in errors][:_MOST_WORDS]
    return (0.0 if words else 1.0, *words)


def _read(verdict: object, name: str) -> Answer:
    if isinstance(verdict, Real) and not isinstance(verdict, bool):
        score = float(verdict)
        if math.isnan(score):
            return (GAP,)
        if not -1 <= score <= 2:  # A learned metric strays a little past the ends of its scale.
            raise FluinadError(f"the judge {name} gave {score:g} as a score; scale it from 0 to 1")
        return (min(max(score, 0), 1),)
    if verdict is None or (
        isinstance(verdict, list | tuple) and all(isinstance(word, str) for word in verdict)
    ):
        answer = answer_from_words(verdict)
        if answer == (1.0,):  # A list of no errors must not be taken for a score.
            return (1.0, "")
        return answer
    raise FluinadError(
        f"the judge {name} gave a {type(verdict).__name__}; a verdict is a score from 0 "
        "to 1, a list of the wrong words, or None"
    )
