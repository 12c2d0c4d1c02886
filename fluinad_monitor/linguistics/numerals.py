"""The values that digits, or a row of number words, can stand for."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([., '])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})")
_ARABIC_MARKS = str.maketrans("٫٬", ".'")
_MAX_DIGITS = 15  # A float holds no more. Longer ones, such as account numbers, compare as text.
_LONGEST_WORD = 80

Value = float | str


def in_ascii(figure: str) -> str:
    """Rewrite a number written in any script's digits with ASCII digits and separators."""
    if figure.isascii():
        return figure
    return "".join(
        str(unicodedata.decimal(digit, digit)) for digit in figure.translate(_ARABIC_MARKS)
    )


def readings(figure: str, decimal: str | None) -> list[Value]:
    """List the values that digits such as `1.500` can stand for, the likeliest first.

    `decimal` is the language's decimal mark.

    >>> readings("1,000.5", "."), readings("1.000,5", "."), readings("1 000,5", ".")
    ([1000.5], [1000.5], [1000.5])
    >>> readings("1,500", "."), readings("1.500", "."), readings("4.2.1", ".")
    ([1500.0], [1.5, 1500.0], ['4.2.1'])
    """
    digits = re.sub(r"\D", "", figure)
    if len(digits) > _MAX_DIGITS:
        return [digits]
    if digits == figure:
        return [float(figure)]
    values: list[Value] = [float(digits)] if _GROUPED.fullmatch(figure) else []
    whole, mark, fraction = re.split(r"(\D)(?=\d*$)", figure)
    is_whole = not whole or whole.isdecimal() or (mark not in whole and _GROUPED.fullmatch(whole))
    if mark in ".," and is_whole and (not values or decimal in (mark, None)):
        values.insert(0, float(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}"))
    return values or [figure]


def is_scale(value: float) -> bool:
    """Whether a value is a power of ten from 100 up, such as a thousand or a million."""
    return value >= 100 and str(int(value)).rstrip("0") == "1"


def compose(values: Sequence[float], *, counts_tens: bool = False) -> tuple[float, int]:
    """Combine the values of number words into a number, and say how many words that took.

    >>> compose([2, 100, 40, 1, 1000, 7]), compose([4, 20, 10, 7]), compose([2, 3])
    ((241007.0, 6), (97.0, 4), (2.0, 1))
    """
    parts: list[float] = []
    for taken, value in enumerate(values):
        multiplies = (
            is_scale(value) or (counts_tens and value == 10) or (value == 20 and parts[-1:] == [4])
        )
        if multiplies and parts[-1:] != [value]:
            smaller = [part for part in parts if part < value]
            parts = [*parts[: len(parts) - len(smaller)], (sum(smaller) or 1) * value]
        elif not parts or value < _room_after(parts[-1]):
            parts.append(value)
        else:
            return float(sum(parts)), taken
    return float(sum(parts)), len(values)


def compound_value(word: str, parts: Mapping[str, float]) -> float | None:
    """The value of a number that is written as one word.

    >>> compound_value("zweihundertdrei", {"zwei": 2, "hundert": 100, "drei": 3})
    203.0
    """
    values, start = [], 0
    while start < len(word) <= _LONGEST_WORD:
        end = next((end for end in range(len(word), start, -1) if word[start:end] in parts), None)
        if end is None:
            return None
        values.append(parts[word[start:end]])
        start = end
    value, taken = compose(values)
    return value if taken == len(values) and value >= 100 else None


def _room_after(part: float) -> float:
    """The limit on what may follow a part: 10 after `twenty`, and 100 after `two hundred`."""
    if part in (60, 80):  # French goes on to `soixante-dix-neuf`.
        return 20
    digits = str(int(part))
    zeros = len(digits) - len(digits.rstrip("0"))
    return 10**zeros if zeros and part else 0


def in_roman(number: float | None) -> list[str]:
    """The Roman numerals for a number from 2 to 39, in lower case, as for a century or a king.

    A single letter could be anything, and is left out.

    >>> in_roman(19)
    ['xix', 'xixe', 'xixème']
    """
    if number not in range(2, 40):
        return []
    tens, ones = divmod(int(number or 0), 10)
    numeral = "x" * tens + ["", *"i ii iii iv v vi vii viii ix".split()][ones]
    return [numeral + end for end in ("", "e", "ème") if len(numeral + end) > 1]
