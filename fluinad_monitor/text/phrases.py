"""Finding the entries of a word list in lower-case text."""

import re
from collections.abc import Iterable
from functools import cache

from fluinad_monitor.text.interned import remembered
from fluinad_monitor.text.scripts import has_unspaced


class Phrases:
    """A list of words and phrases, with wildcards, to search for in lower-case text.

    Entries are separated by spaces; `_` joins a phrase, and `*` stands for any letters.

    >>> Phrases("no_one *n't fail*").find("no one failed, nothing didn't")
    ['no one', 'failed', "didn't"]
    """

    def __init__(self, entries: str) -> None:
        listed = sorted(entries.split(), key=len, reverse=True)
        self.pattern = _pattern(listed)
        first_words = _pattern([entry.partition("_")[0] for entry in listed])
        # Asking about each word once is far quicker than searching every sentence.
        self.may_start_in = remembered(
            lambda word: has_unspaced(word) or bool(first_words.search(word))
        )

    def find(self, text: str) -> list[str]:
        """List the stretches of a lower-case text that match an entry."""
        return self.pattern.findall(text) if any(map(self.may_start_in, text.split())) else []


phrases = cache(Phrases)


def _pattern(entries: Iterable[str]) -> re.Pattern[str]:
    """One pattern for all entries. Those in a script with spaces match only whole words."""
    spaced, unspaced = [], []
    for entry in entries:
        if has_unspaced(entry):
            unspaced.append(" ?".join(map(re.escape, entry)))
        else:
            pattern = re.escape(entry).replace("_", " ").replace(r"\*", r"\w*")
            if entry[-1].isalnum():
                pattern += r"(?!\w)"
            spaced.append(pattern)
    whole_words = [rf"(?<!\w)(?:{'|'.join(spaced)})"] if spaced else []
    return re.compile("|".join(whole_words + unspaced) or "(?!)")
