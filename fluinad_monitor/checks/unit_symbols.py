"""A figure whose SI symbol has changed, as from `20 mA` to `20 A`.

These are read from the text with its case, which is all that tells `mW` from `MW`.
"""

import re
from collections.abc import Iterable

_SYMBOL = re.compile(
    r"\d(?<![0-9A-Za-z.,]\d)[\d.,]{0,20} ?"
    r"(?P<symbol>[kMGmµμn]?(?:Ah|Wh|VA|Hz|Pa|Sv|mol|[AVWJNΩ])"
    r"|(?:мк|[кМГмн])?(?:ВА|Вт|Гц|Па|Зв|Дж|Ом|[АВН]))(?![A-Za-zÀ-žА-џ])"
)
# The international form of each part of a symbol that has another. Longer parts come first.
_INTERNATIONAL = {
    **{"Вт": "W", "Гц": "Hz", "Па": "Pa", "Зв": "Sv", "Дж": "J", "Ом": "Ω", "мк": "μ", "µ": "μ"},
    **{"А": "A", "В": "V", "Н": "N", "к": "k", "М": "M", "Г": "G", "м": "m", "н": "n"},
}
_LOCAL_PART = re.compile("|".join(_INTERNATIONAL))


def _international(symbol: str) -> str:
    return _LOCAL_PART.sub(lambda part: _INTERNATIONAL[part[0]], symbol)


def _amounts(text: str) -> dict[tuple[str, str], str]:
    """Each amount as it is written, by its digits and its symbol."""
    return {
        (re.sub(r"\D", "", match[0]), _international(match["symbol"])): match[0]
        for match in _SYMBOL.finditer(text)
    }


def changed_symbol(output: str, witnesses: Iterable[str]) -> tuple[str, str] | None:
    """Find a number whose SI unit symbol in the output differs from the source or reference.

    >>> changed_symbol("Bis 20 A.", ["Up to 20 mA."]), changed_symbol("Bis 2 A.", ["Up to 20 mA."])
    (('20 A', '20 mA'), None)
    """
    if not _SYMBOL.search(output) or output.isupper():
        return None
    ours = _amounts(output)
    cased = (text for text in witnesses if not text.isupper())
    theirs = {key: amount for text in cased for key, amount in _amounts(text).items()}
    lost = {key[0]: amount for key, amount in theirs.items() if key not in ours}
    changed = (key for key in ours if key not in theirs and key[0] in lost)
    return next(((ours[key], lost[key[0]]) for key in changed), None)
