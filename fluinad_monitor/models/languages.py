"""What the checks know of a profile's two languages, and of capitals in its target text.

The word lists are stored with the profile, since CLDR's take a while to put together. Those of an
earlier edition are replaced when it is loaded: the checks are written for today's.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from statistics import median

from fluinad_monitor.formats import Stored
from fluinad_monitor.linguistics.language import (
    can_identify,
    language_of,
    own_lists,
    surely_not_in,
    word_lists,
)
from fluinad_monitor.linguistics.quantities import Quantities
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.readers.training_text import MIN_LINES
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.text.capitals import capitalised_words, letter_runs
from fluinad_monitor.text.language_codes import language_code, script_of
from fluinad_monitor.text.length import size
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.text.verbatim import split_verbatim

log = logging.getLogger(__name__)

_FILE = "languages.json"
_EDITION = 4  # Of the word lists. Raise it with the version of the check that they change.
_LEARNED = ("vocabulary", "names", "share")  # From the training text.
_MANY_WORDS = 8_000
_PAIRS_FOR_RATIO = 2_000
_USUAL_SIZE = 1.1  # Of a translation of English text, where no word list says.
# Scripts that leave out vowels, or join them to the consonants, take fewer letters.
_SIZE_BY_SCRIPT = {"Hebr": 0.8, "Arab": 0.9, "Ethi": 0.65}
# A word is an ordinary one if at least this share of its uses inside a sentence are in lower case.
_ORDINARY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Language:
    """One language's word lists for the error checks, such as its negations and number words."""

    lists: Stored

    @property
    def code(self) -> str | None:
        return self.lists.get("code")

    def words(self, name: str) -> str:
        """The word list of this name, as one string. It is empty if the language has none."""
        return str(self.lists.get(name, ""))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words that the training text has in lower case."""
        return frozenset(self.words("vocabulary").split())

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.lists if "quantities" in self.lists else word_lists(self.code))


@cache
def _unprofiled(code: str | None) -> Language:
    return Language(own_lists(code))


@dataclass(frozen=True)
class Languages:
    """What the error checks know of a language pair: word lists, names and length ratio."""

    target: Language
    source: Language
    names: frozenset[str]  # Words that the target text has only, or nearly only, with a capital.
    mixture: dict[str, Language] = field(default_factory=dict)  # If there are several targets.
    length_ratio: float = 1  # The size of a typical target sentence, over that of its source.

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each target language's share of the text, if there are several."""
        return {code: language.lists["share"] for code, language in self.mixture.items()}

    @property
    def is_well_read(self) -> bool:
        """Whether the training text was enough for the absence of a word to mean something."""
        return len(self.target.vocabulary) >= _MANY_WORDS

    def into(self, code: str) -> "Languages":
        """The same, with one language of a mixture as the target."""
        return replace(self, target=self.mixture[code])

    def of_source(self, sentence: str) -> Language:
        """The profile's source language, unless the sentence is surely in another."""
        usual, words = self.source, letter_runs(sentence.lower())
        is_own_script = not (usual.vocabulary or sentence.isascii())  # One without capitals.
        if (
            not usual.code
            or is_own_script
            or 2 * sum(word in usual.vocabulary for word in words) > len(words)
        ):
            return usual
        other = can_identify(usual.code) and surely_not_in(sentence, usual.code)
        return _unprofiled(language_code(other)) if other else usual

    def may_be_name(self, word: str) -> bool:
        """Whether a capitalised word may be a name. After lower-cased training text, any may."""
        lower = word.lower()
        if lower in self.target.quantities.calendar:
            return False
        return not self.names or lower in self.names or lower not in self.target.vocabulary


def _fit(fitting: Fitting) -> tuple[Languages, Stored]:
    rows, named, shares = fitting.text.rows, fitting.options.language, fitting.text.mixture
    target = language_code(named) if named else None
    if named and not target:
        log.warning(f"--language {named} is not a language code such as de, so it is ignored")
    if shares:
        log.info(f"the target languages are {', '.join(shares)}, and each gets its own thresholds")
    else:
        target = target or language_of([row[-1] for row in rows])
        log.info(
            f"the target language is {target or 'unknown'} (to set it yourself, give --language)"
        )
    source = language_of([row[0] for row in rows]) if len(rows[0]) > 1 else None
    stored = _learned(rows, target, source, shares)
    for lists in (stored["target"], stored["source"], *stored["mixture"].values()):
        lists |= word_lists(lists["code"])
    write_json(fitting.folder / _FILE, stored | {"edition": _EDITION})
    return _load(fitting.folder, {}, ""), {"target": "+".join(shares) or target, "source": source}


def _learned(
    rows: Sequence[Sequence[str]],
    target: str | None,
    source: str | None,
    shares: Mapping[str, float],
) -> Stored:
    """What the checks take from the text itself. Each row has a source, if any, and a target."""
    lower, capitalised = _count_words(row[-1] for row in rows)
    names = (w for w, n in capitalised.items() if lower[w] < _ORDINARY_SHARE * (n + lower[w]))
    known = {"vocabulary": " ".join(sorted(lower)), "names": " ".join(sorted(names))}
    in_source = _count_words(row[0] for row in rows)[0] if source else ()
    return {
        "target": {"code": target, **known},
        "source": {"code": source, "vocabulary": " ".join(sorted(in_source))},
        "mixture": {code: {"code": code, "share": share} for code, share in shares.items()},
        "length_ratio": length_ratio_of(rows) if source and not shares else None,
    }


def length_ratio_of(pairs: Sequence[Sequence[str]]) -> float | None:
    """The median ratio of target length to source length, or None if the pairs are too few."""
    sizes = ([size(split_verbatim(tidy(x))[0]) for x in pair] for pair in pairs[:_PAIRS_FOR_RATIO])
    ratios = [target / max(source, 1) for source, target in sizes if target]
    return round(median(ratios), 3) if len(ratios) >= MIN_LINES else None


def _usual_size(language: Language) -> float:
    """The usual size of a translation from English into this language, over its source's."""
    by_script = _SIZE_BY_SCRIPT.get(script_of(language.code or "") or "", _USUAL_SIZE)
    return float(language.lists.get("size_beside_english", by_script))


def _count_words(lines: Iterable[str]) -> tuple[Counter[str], Counter[str]]:
    """Count each word in lower case, and each that is capitalised inside a sentence."""
    lower, capitalised = Counter[str](), Counter[str]()
    for line, _ in map(split_verbatim, map(tidy, lines)):
        lower.update(word for word in letter_runs(line) if word.islower())
        capitalised.update(w.text.lower() for w in capitalised_words(line) if not w.opens_sentence)
    return lower, capitalised


def _load(folder: Path, settings: Stored, device: str) -> Languages:
    """A format 1 profile has no such file, and so knows no language."""
    return _languages(read_json(folder / _FILE) if (folder / _FILE).exists() else {})


def languages_of(
    rows: Sequence[Sequence[str]], target: str | None, source: str | None
) -> Languages:
    """Gather a language pair's word lists and length ratio from a few rows of text.

    The error checks use these when there is no scoring profile.
    So little text cannot say what is a name, so the dictionary is asked.
    """
    learned = _learned(rows, target, source, {})
    return _languages(learned | {"target": learned["target"] | {"names": ""}})


def _languages(stored: Stored) -> Languages:
    def language(lists: Stored) -> Language:
        if stored.get("edition") == _EDITION:
            return Language(lists)
        return Language(
            own_lists(lists.get("code")) | {n: lists[n] for n in _LEARNED if n in lists}
        )

    target, source = (language(stored.get(side, {})) for side in ("target", "source"))
    shared = {"vocabulary": target.words("vocabulary")}
    mixture = {
        code: language(of_language | shared)
        for code, of_language in stored.get("mixture", {}).items()
    }
    names = frozenset(target.words("names").split())
    length_ratio = stored.get("length_ratio") or _usual_size(target) / _usual_size(source)
    return Languages(target, source, names, mixture, length_ratio)


LANGUAGES = ModelKind(
    "languages",
    "preparing the checks",
    _fit,
    _load,
    signature=lambda settings, files: settings.get("target") or "unknown",
)
