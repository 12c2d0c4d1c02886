"""Which language a text is in, and the words of that language that the checks look for."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import takewhile

import yaml

from fluinad_monitor.formats import Stored
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.tagged import Tagged

SURE = 15  # The lead, in nats, with which the identifier is hardly ever wrong about one sentence.
ENOUGH_LINES = 10
_LEAST_SHARE = 0.03
_PORTIONS = 20
_LEAST_PORTION = 40  # In characters.
_AGREEMENT = 0.7
_LINES_A_PORTION = 25
_CHARACTERS = 500
_FIGURES = re.compile(r"\d+")
# Groups of languages that the identifier cannot tell apart by one sentence. Only tags can.
_KIN = ("no nb nn da", "ms id jv", "bs hr sr", "es gl an", "hi mr ne", "bn as", "af nl", "cs sk")


@lru_cache(2**14)
def likelihoods(sentence: str) -> dict[str, float]:
    """The log-likelihood of a sentence under each language, the highest first."""
    from py3langid import rank

    return {code: float(value) for code, value in rank(_FIGURES.sub("", sentence[:_CHARACTERS]))}


@cache
def _kin_of(code: str) -> list[str]:
    return next((group.split() for group in _KIN if code in group.split()), [code])


def likelihood(sentence: str, code: str) -> float:
    """The log-likelihood that a sentence is in a given language or a closely related one.

    The highest of those languages' values counts.
    """
    return max(likelihoods(sentence).get(kin, -math.inf) for kin in _kin_of(code))


def can_identify(code: str) -> bool:
    """Whether the language identifier knows a language."""
    return code in likelihoods("")


def surely_not_in(sentence: str, code: str) -> str | None:
    """Identify a sentence's language if it is surely not the expected one, or else give None."""
    best, value = next(iter(likelihoods(sentence).items()))
    return best if value - likelihood(sentence, code) >= SURE else None


def likelier_than(sentence: str, code: str) -> list[str]:
    """List the languages that a sentence is more likely to be in than the language `code`.

    The likeliest comes first.
    """
    return list(takewhile(code.__ne__, likelihoods(sentence)))


def _surely_in(sentence: str) -> str | None:
    """The language of a sentence, or None if the identifier is not sure of it."""
    (best, value), *others = likelihoods(sentence).items()
    rival = next(other for code, other in others if code not in _kin_of(best))
    return best if value - rival >= SURE / 2 else None


def language_of(lines: Sequence[str]) -> str | None:
    """Identify the language of some lines, or give None if samples of the lines disagree."""
    count = max(min(_PORTIONS, sum(map(len, lines)) // _LEAST_PORTION), 1)
    portions = [lines[start::count][:_LINES_A_PORTION] for start in range(count)]
    from py3langid import classify

    votes = Counter(classify(" ".join(part))[0] for part in portions if part)
    code, most = votes.most_common(1)[0]
    return language_code(code) if most >= _AGREEMENT * votes.total() else None


def languages_in(lines: Sequence[str]) -> dict[str, float]:
    """Map each language found in some lines to its share of those lines.

    The lines' language tags decide if most lines have one, and else the language identifier does.
    """
    counts = Counter(line.language for line in lines if isinstance(line, Tagged))
    if 2 * counts.total() > len(lines):
        return {code: count / counts.total() for code, count in counts.most_common()}
    families: dict[str, Counter[str]] = {}
    for code in filter(None, map(_surely_in, lines)):
        families.setdefault(_kin_of(code)[0], Counter())[code] += 1
    counts = Counter({kin.most_common(1)[0][0]: kin.total() for kin in families.values()})
    least = max(ENOUGH_LINES, _LEAST_SHARE * counts.total())
    common = {code: count for code, count in counts.most_common() if count >= least}
    return {
        language_code(code) or code: count / sum(common.values()) for code, count in common.items()
    }


def identify(sentence: str, shares: Mapping[str, float]) -> str:
    """Pick a sentence's likeliest language among those of a multilingual text.

    `shares` has each language's share of that text. A language tag on the sentence comes first.
    """
    if isinstance(sentence, Tagged) and sentence.language in shares:
        return sentence.language
    known = likelihoods(sentence)
    return max(shares, key=lambda code: known.get(code, -math.inf) + math.log(shares[code]))


def own_lists(code: str | None) -> Stored:
    """Read the word lists that this package ships for a language, such as its negations.

    If there are none, the result holds only the language's code.
    """
    file = files(__package__).joinpath("word_lists").joinpath(f"{code}.yaml")
    lists = yaml.load(file.read_bytes(), yaml.BaseLoader) if file.is_file() else {}
    return {"code": code, **lists}


def word_lists(code: str | None) -> Stored:
    """A language's word lists for the error checks: this package's, plus CLDR's number words.

    CLDR gives the words for dates and units too.
    """
    from fluinad_monitor.linguistics.cldr import number_vocabulary

    lists = own_lists(code)
    return lists | {"quantities": number_vocabulary(code, lists)}
