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
# The identifier cannot tell these apart by one sentence. Only tags can.
_KIN = ("no nb nn da", "ms id jv", "bs hr sr", "es gl an", "hi mr ne", "bn as", "af nl", "cs sk")


@lru_cache(2**14)
def likelihoods(sentence: str) -> dict[str, float]:
    """Each language's log-likelihood, the highest first."""
    from py3langid import rank

    return {code: float(value) for code, value in rank(_FIGURES.sub("", sentence[:_CHARACTERS]))}


@cache
def _kin_of(code: str) -> list[str]:
    return next((group.split() for group in _KIN if code in group.split()), [code])


def likelihood(sentence: str, code: str) -> float:
    """That of the language or its closest kin."""
    return max(likelihoods(sentence).get(kin, -math.inf) for kin in _kin_of(code))


def can_identify(code: str) -> bool:
    return code in likelihoods("")


def surely_not_in(sentence: str, code: str) -> str | None:
    """The language that it is in, if that is surely another."""
    best, value = next(iter(likelihoods(sentence).items()))
    return best if value - likelihood(sentence, code) >= SURE else None


def likelier_than(sentence: str, code: str) -> list[str]:
    """The languages that suit it better than this one, the likeliest first."""
    return list(takewhile(code.__ne__, likelihoods(sentence)))


def _surely_in(sentence: str) -> str | None:
    (best, value), *others = likelihoods(sentence).items()
    rival = next(other for code, other in others if code not in _kin_of(best))
    return best if value - rival >= SURE / 2 else None


def language_of(lines: Sequence[str]) -> str | None:
    """The language that most portions of the text get."""
    count = max(min(_PORTIONS, sum(map(len, lines)) // _LEAST_PORTION), 1)
    portions = [lines[start::count][:_LINES_A_PORTION] for start in range(count)]
    from py3langid import classify

    votes = Counter(classify(" ".join(part))[0] for part in portions if part)
    code, most = votes.most_common(1)[0]
    return language_code(code) if most >= _AGREEMENT * votes.total() else None


def languages_in(lines: Sequence[str]) -> dict[str, float]:
    """The languages of some text with their shares, by its tags or else by the identifier."""
    counts = Counter(line.language for line in lines if isinstance(line, Tagged))
    if 2 * counts.total() > len(lines):
        return {code: count / counts.total() for code, count in counts.most_common()}
    families: dict[str, Counter[str]] = {}
    for code in filter(None, map(_surely_in, lines)):
        families.setdefault(_kin_of(code)[0], Counter())[code] += 1
    counts = Counter({kin.most_common(1)[0][0]: kin.total() for kin in families.values()})
    least = max(ENOUGH_LINES, _LEAST_SHARE * counts.total())
    found = {code: count for code, count in counts.most_common() if count >= least}
    return {language_code(code) or code: n / sum(found.values()) for code, n in found.items()}


def identify(sentence: str, shares: Mapping[str, float]) -> str:
    """Which of a mixture's languages a sentence is in."""
    if isinstance(sentence, Tagged) and sentence.language in shares:
        return sentence.language
    known = likelihoods(sentence)
    return max(shares, key=lambda code: known.get(code, -math.inf) + math.log(shares[code]))


def own_lists(code: str | None) -> Stored:
    """Our own word lists for the language, if it has any."""
    file = files(__package__).joinpath("word_lists").joinpath(f"{code}.yaml")
    own = yaml.load(file.read_bytes(), yaml.BaseLoader) if file.is_file() else {}
    return {"code": code, **own}


def word_lists(code: str | None) -> Stored:
    """Those, and CLDR's words for numbers and units."""
    from fluinad_monitor.linguistics.cldr import number_vocabulary

    return (own := own_lists(code)) | {"quantities": number_vocabulary(code, own)}
