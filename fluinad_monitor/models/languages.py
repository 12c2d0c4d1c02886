"""What the checks know of a profile's two languages, and of capitals in its target text.

The word lists are stored with the profile, so that a later release's lists change none of its
numbers.
"""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from fluinad_monitor.formats import Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.text.capitals import capitalised_words, letter_runs
from fluinad_monitor.text.language import language_of, word_lists
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.text.quantities import Quantities
from fluinad_monitor.text.verbatim import split_verbatim

log = logging.getLogger(__name__)

_FILE = "languages.json"
# A word is an ordinary one if at least this share of its uses inside a sentence are in lower case.
_ORDINARY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Language:
    """One language's word lists."""

    lists: Stored

    @property
    def code(self) -> str | None:
        return self.lists.get("code")

    def words(self, name: str) -> str:
        return str(self.lists.get(name, ""))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words that the training text has in lower case."""
        return frozenset(self.words("vocabulary").split())

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.lists)


@dataclass(frozen=True)
class Languages:
    """A profile's source and target language, and the names in its training text."""

    target: Language
    source: Language
    names: frozenset[str]  # Words that the target text has only, or nearly only, with a capital.
    mixture: dict[str, Language] = field(default_factory=dict)  # If there are several targets.

    @cached_property
    def shares(self) -> dict[str, float]:
        return {code: language.lists["share"] for code, language in self.mixture.items()}

    def into(self, code: str) -> "Languages":
        return replace(self, target=self.mixture[code])

    def may_be_name(self, word: str) -> bool:
        """Whether a capitalised word is no ordinary one. Lower-cased training text cannot tell."""
        if (lower := word.lower()) in self.target.quantities.calendar:
            return False
        return not self.names or lower in self.names or lower not in self.target.vocabulary


def _fit(fitting: Fitting) -> tuple[Languages, Stored]:
    rows, named, shares = fitting.text.rows, fitting.options.language, fitting.text.mixture
    target = language_code(named) if named else None
    if named and not target:
        log.warning(f"--language {named} is no language code, so it is left aside")
    if shares:
        log.info(f"the target languages are {', '.join(shares)}, and each gets its own thresholds")
    else:
        target = target or language_of([row[-1] for row in rows])
        log.info(f"the target language is {target or 'unknown'} (--language names it)")
    source = language_of([row[0] for row in rows]) if len(rows[0]) > 1 else None
    stored = {"target": word_lists(target), "source": word_lists(source)}
    stored["mixture"] = {
        code: word_lists(code) | {"share": share} for code, share in shares.items()
    }
    lower, capitalised = _count_words(row[-1] for row in rows)
    names = (w for w, n in capitalised.items() if lower[w] < _ORDINARY_SHARE * (n + lower[w]))
    stored["target"] |= {"vocabulary": " ".join(sorted(lower)), "names": " ".join(sorted(names))}
    if source:
        stored["source"]["vocabulary"] = " ".join(sorted(_count_words(row[0] for row in rows)[0]))
    write_json(fitting.folder / _FILE, stored)
    return _load(fitting.folder, {}, ""), {"target": "+".join(shares) or target, "source": source}


def _count_words(lines: Iterable[str]) -> tuple[Counter[str], Counter[str]]:
    """How often each is in lower case, and how often capitalised inside a sentence."""
    lower, capitalised = Counter[str](), Counter[str]()
    for line, _ in map(split_verbatim, map(tidy, lines)):
        lower.update(word for word in letter_runs(line) if word.islower())
        capitalised.update(w.text.lower() for w in capitalised_words(line) if not w.opens_sentence)
    return lower, capitalised


def _load(folder: Path, settings: Stored, device: str) -> Languages:
    """A format 1 profile has no such file, and so knows no language."""
    stored = read_json(folder / _FILE) if (folder / _FILE).exists() else {}
    target, source = (Language(stored.get(side, {})) for side in ("target", "source"))
    shared = {"vocabulary": target.words("vocabulary")}
    mixture = {code: Language(own | shared) for code, own in stored.get("mixture", {}).items()}
    return Languages(target, source, frozenset(target.words("names").split()), mixture)


LANGUAGES = ModelKind(
    "languages",
    "preparing the checks",
    _fit,
    _load,
    signature=lambda settings, files: settings.get("target") or "unknown",
)
