"""Finding the entries of a word list in lower-case text."""

import re
from collections.abc import Iterable
from functools import cache

from fluinad_monitor.text.pipeline import is_unspaced


@cache
def phrase_pattern(entries: str) -> re.Pattern[str]:
    """For entries separated by spaces, where `_` joins a phrase and `*` stands for any letters.

    >>> phrase_pattern("no_one *n't fail*").findall("no one failed, nothing didn't")
    ['no one', 'failed', "didn't"]
    """
    spaced, unspaced = [], []
    for entry in sorted(entries.split(), key=len, reverse=True):
        if is_unspaced(entry):
            unspaced.append(" ?".join(map(re.escape, entry)))
        else:
            pattern = re.escape(entry).replace("_", " ").replace(r"\*", r"\w*")
            spaced.append(
                pattern + r"(?!\w)" * entry[-1].isalnum() if entry[-1] != "*" else pattern
            )
    return re.compile(_either([rf"(?<!\w)(?:{_either(spaced)})"] * bool(spaced) + unspaced))


def _either(patterns: Iterable[str]) -> str:
    return "|".join(patterns) or "(?!)"
