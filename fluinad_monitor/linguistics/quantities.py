"""The numbers, dates, times and amounts in a sentence, however they are written."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from math import inf

import numpy as np

from fluinad_monitor.formats import Stored
from fluinad_monitor.linguistics.eras import ERAS, gregorian_years
from fluinad_monitor.linguistics.numerals import (
    Value,
    compose,
    compound_value,
    in_ascii,
    is_scale,
    readings,
)
from fluinad_monitor.linguistics.quantity import Quantity
from fluinad_monitor.linguistics.units import UNITS
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.scripts import has_syllables, has_unspaced

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff〇"
# All but spaces, digits, marks and signs, since `\w` leaves out the vowels of Indian scripts.
_LETTER = rf"[^\s\d!-@\[-`{{-¿\u2000-\u303f।،{_UNSPACED}]"
_LETTERS = re.compile(rf"{_LETTER}+(?:'[яюєї]{_LETTER}*)?")
_PIECE = re.compile(
    r"(?P<date>\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(?:\d{4}|\d\d)"
    # With spaces, or with a year of three digits, the day and the month must be possible ones.
    r"|(?:0?[1-9]|[12]\d|3[01])\.( ?)(?:0?[1-9]|1[0-2])\.\4[1-9]\d{2,3})(?![\d]|[.,]\d)"
    r"|(?P<time>[012]?\d(?: ?: ?| ?h ?)[0-5]\d)(?!\d)"
    r"|(?P<figure>[1-9]\d{0,2}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|(?:(?<![\w.])\.)?\d+(?:[.,٫٬]\d+)*)"
    rf"|[{_UNSPACED}]|{_LETTERS.pattern}|\S"
)
# A stretch is a row of words around a number. Each word has a role: it is a number (n), may lead
# one (l), or may follow one (f).
_STRETCH = re.compile(b"l?n[nlf]*")
_LEADING_MARKS, _FOLLOWING_MARKS = {"-", "−", "/"}, {":", ",", ".", "h", "s", "月", "월"}
_HAN_DIGITS = re.compile("[〇零一二三四五六七八九]{3,}")
_AS_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")
_MONTH_SIGNS = ("月", "월")  # After the month's number, as in 3月5日.
_MONTH_SIGN_AHEAD = "tháng"  # Before the month's number, in Vietnamese.
# Chinese, Japanese and Korean put `more than` or `about` between a figure and its scale: 600多万.
_APPROXIMATION_MARKS = "多余餘来來几幾数數여"
_ALWAYS_OPEN = re.compile(r"(?<![\d/])24 ?[/x×] ?7(?![\d/])")
_FIRST_YEAR = re.compile(f"({'|'.join(ERAS)}) ?元")
_LISTS = ("number_joiners", "decimal_point", "minus", "minus_or_less", "ambiguous_months")
_MINUTES = re.compile(r"([0-5]?\d)[分분]|[半반]")
_HALF_DAY = 720  # In minutes.
_ERA_LETTERS = 2
_LONGEST_NAME = 8  # In pieces.
_LONGEST_NUMBER = 24  # In words.
_MOST_SCALES = 2  # As in `2 thousand million`.
_SCALE_STEM = 5  # In letters.
_LEAST_FIRM_WORD = 3  # A translation may put `a` for `one`, and `both` for `two`.


class _Names:
    """A table of words and phrases with their meanings, found by their pieces."""

    def __init__(self, entries: Iterable[tuple[str, Hashable]]) -> None:
        self._meanings: defaultdict[tuple[str, ...], set[Hashable]] = defaultdict(set)
        for name, meaning in entries:
            pieces = tuple(match[0] for match in _PIECE.finditer(name.replace("_", " ")))
            self._meanings[pieces].add(meaning)
        self._firsts = {pieces[0] for pieces in self._meanings if pieces}
        self.pieces = {piece for pieces in self._meanings for piece in pieces}

    def at(self, pieces: list[str], start: int) -> tuple[set[Hashable], int]:
        """The meanings of the longest name that starts at the piece `start`, and where it ends."""
        if start < len(pieces) and pieces[start] in self._firsts:
            for end in range(min(start + _LONGEST_NAME, len(pieces)), start, -1):
                meanings = self._meanings.get(tuple(pieces[start:end]))
                if meanings:
                    return meanings, end
        return set(), start


class Quantities:
    """A parser that finds the numbers, dates, times and amounts in normalised text.

    It works with a language's word lists, or with none.
    `read(text)` lists them. Text is first cut into pieces: figures, words and marks.
    """

    def __init__(self, lists: Stored) -> None:
        words = lists.get("quantities", {})
        self._cardinals: dict[str, float] = dict(words.get("cardinals", {}))
        self._scales: dict[str, float] = words.get("scales", {})
        self._values = words.get("ordinals", {}) | self._cardinals
        self.calendar = {
            name: (part, number)
            for part in ("months", "weekdays")
            for name, number in words.get(part, {}).items()
        }
        self._code = lists.get("code")
        self._decimal = words.get("decimal")
        self._lists = {name: set(lists.get(name, "").split()) for name in _LISTS}
        signs = [(sign, code) for code, sign in words.get("signs", ())]
        symbols = [
            (symbol, name) for name, unit in UNITS.items() for symbol in unit.symbols.split()
        ]
        named = [
            (word, name) for name, spellings in words.get("units", {}).items() for word in spellings
        ]
        self._units = _Names([*signs, *symbols, *named])
        self._leading = _Names(signs)
        self._degrees = _Names((word, "degree") for word in ("°", *words.get("degrees", ())))
        clock = [
            (word, half)
            for half, spellings in lists.get("clock", {}).items()
            for word in spellings.split()
        ]
        periods = words.get("day_periods", {}).items()
        self._clock = _Names([*clock, *periods])
        self._periods_ahead = _Names(pair for pair in periods if has_syllables(pair[0]))
        self._months = set(words.get("months", ()))
        self._starters = {*self._values, *self._months}
        self._parts = words.get("parts") and self._cardinals | words["parts"]
        self._hundreds = re.compile("|".join(map(re.escape, words.get("parts", ()))) or "(?!)")
        self._is_unspaced = any(map(has_unspaced, self._cardinals))
        self.knows_words = bool(self._cardinals)
        self._leaders = _LEADING_MARKS | self._leading.pieces | self._periods_ahead.pieces
        self._leaders |= {*"".join(ERAS), _MONTH_SIGN_AHEAD}
        self._leaders |= self._lists["minus"] | self._lists["minus_or_less"]
        self._followers = (
            _FOLLOWING_MARKS | self._units.pieces | self._clock.pieces | {*self._scales}
        )
        self._followers |= self._lists["number_joiners"] | self._lists["decimal_point"]
        self._followers |= self._degrees.pieces | set(_APPROXIMATION_MARKS)
        self._scale_stems = {
            word if has_syllables(word) else word[:_SCALE_STEM]: value
            for word, value in (self._cardinals | self._scales).items()
            if is_scale(value) and (len(word) >= _SCALE_STEM or has_syllables(word))
        }
        # Stretches recur, and reading them is most of the cost of the check.
        self.read = lru_cache(2**15)(self._read)

    def stretches(self, sentences: Interned) -> list[list[str]]:
        """Cut out the parts of each sentence that hold numbers, each to be given to `read`."""
        roles, ids = sentences.each(self._role, "S1"), sentences.ids
        marked = np.insert(roles, ids.starts[1:], b" ").tobytes()  # So that none spans two rows.
        places = np.insert(np.arange(len(roles)), ids.starts[1:], 0)
        spans = [(match.start(), match.end() - 1) for match in _STRETCH.finditer(marked)]
        firsts, lasts = places[np.array(spans, int).reshape(-1, 2).T]
        words = sentences.types.take(ids.values).tolist()
        stretches: list[list[str]] = [[] for _ in range(len(ids))]
        for row, first, last in np.column_stack([ids.rows[firsts], firsts, lasts]).tolist():
            stretches[row].append(" ".join(words[first : last + 1]))
        return stretches

    def units_named(self, word: str) -> frozenset[str]:
        """The units and currencies that one normalised word can name."""
        return frozenset(map(str, self._units.at([word], 0)[0]))

    def _role(self, word: str) -> str:
        """A word's role in a stretch: `n`, `l` or `f`, or a space if it can have no part in one."""
        matches = [] if word.isascii() and word.isalpha() else list(_PIECE.finditer(word))
        pieces = [match[0] for match in matches] or [word]
        if any(match.lastgroup for match in matches) or any(map(self._is_starter, pieces)):
            return "n"
        if self._is_unspaced and _FIRST_YEAR.search(word):
            return "n"
        if pieces[-1] in self._leaders:
            return "l"
        return "f" if pieces[0] in self._followers or self._inflected_scale(pieces[0]) else " "

    def _inflected_scale(self, word: str) -> float | None:
        """The value of the scale that a word is a form of, as `milionového` and `만명` are."""
        word = word.lstrip(_APPROXIMATION_MARKS)  # Korean joins the mark to the scale: 20여만.
        return self._scale_stems.get(word[:_SCALE_STEM]) or self._scale_stems.get(word[:1])

    def _is_starter(self, piece: str) -> bool:
        """Whether a quantity can start with this word.

        A number that is written as one word joins the vocabulary when it is first met.
        """
        is_new = self._parts and piece not in self._starters and self._hundreds.search(piece)
        value = compound_value(piece, self._parts) if is_new else None
        if value:
            self._cardinals[piece] = self._values[piece] = value
            self._starters.add(piece)
        return piece in self._starters

    def _read(self, text: str) -> list[Quantity]:
        if _ALWAYS_OPEN.search(text):  # An idiom, which a translation may well put in words.
            idiom = [Quantity(str(number), {number}, firm=False) for number in (24, 7)]
            return [*idiom, *self._read(_ALWAYS_OPEN.sub(" ", text))]
        if self._is_unspaced:
            text = _HAN_DIGITS.sub(lambda match: match[0].translate(_AS_DIGITS), text)
            text = _FIRST_YEAR.sub(r"\g<1>1", text)
        matches = list(_PIECE.finditer(text))
        pieces, quantities, place = [match[0] for match in matches], [], 0
        for start, match in enumerate(matches):
            if start < place or not (match.lastgroup or self._is_starter(match[0])):
                continue
            if match.lastgroup == "date":
                quantities += _date(in_ascii(match[0]))
            elif match[0] in self._months and match[0] not in self._values:
                quantities += self._month(matches, start)
            else:
                quantity, first, place = self._amount(matches, pieces, start)
                quantity.text = text[matches[first].start() : matches[place - 1].end()]
                quantities.append(quantity)
        return quantities

    def _month(self, matches: list[re.Match[str]], place: int) -> Iterator[Quantity]:
        """The month that is named at `place`. An ambiguous name such as `may` needs a date."""
        name = matches[place][0]
        in_date = any(match.lastgroup for match in matches[max(place - 1, 0) : place + 3])
        if in_date or not (name in self._lists["ambiguous_months"] or len(name) <= 3):
            yield Quantity(name, {self.calendar[name]}, firm=False)

    def _amount(
        self, matches: list[re.Match[str]], pieces: list[str], start: int
    ) -> tuple[Quantity, int, int]:
        """Read the quantity whose number is at `start`, and give its first piece and its end."""
        match = matches[start]
        before = match.string[max(match.start() - 2, 0) : match.start()]
        if match.lastgroup == "time":
            return self._clock_time(pieces, start)
        values, firm, end = self._number(match, pieces, start, before)
        quantity, first = Quantity("", set(values), firm), start
        if isinstance(values[0], str):
            return quantity, first, end
        if self._as_year_of_era(quantity, values[0], pieces, start, end):
            return quantity, start - _ERA_LETTERS, end + 1
        if self._as_month(quantity, values[0], pieces, start, end):
            return quantity, first, end
        currencies, _ = self._leading.at(pieces, start - 1) if start else (set(), 0)
        if currencies:
            first -= 1
        numbers = [value for value in values if isinstance(value, float)]
        numbers, end = self._scaled(quantity, numbers, pieces, end, has_currency=bool(currencies))
        previous = pieces[start - 1] if start else None
        is_range = start > 1 and matches[start - 2].lastgroup  # As in `3 -5`.
        has_sign = re.fullmatch(r"[\s(]?[-−]", before)
        if (has_sign and not is_range) or previous in self._lists["minus"]:
            numbers, first = [-number for number in numbers], first - 1
        # Tokenising leaves a sign and a dash alike, and `menos` is also in `al menos`.
        elif has_sign or before in ("- ", "− ") or previous in self._lists["minus_or_less"]:
            quantity.loose |= {-number for number in numbers}
        quantity.keys, quantity.number = set(map(_round, numbers)), numbers[0]
        after_time = None if currencies else self._as_time(quantity, numbers[0], pieces, start, end)
        if after_time:
            return quantity, first, after_time
        return quantity, first, self._qualify(quantity, numbers[0], currencies, pieces, end)

    def _clock_time(self, pieces: list[str], start: int) -> tuple[Quantity, int, int]:
        """Read a time such as `15:30`, and give its first piece and its end."""
        hour, minute = map(int, re.findall(r"\d+", pieces[start]))
        halves, end = self._half_of_day(pieces, start, start + 1)
        loose: set[Hashable] = {hour, minute, hour % 12 or 12, _round(hour + minute / 100)}
        return Quantity("", _times(hour, minute, halves), True, loose), start, end

    def _as_year_of_era(
        self, quantity: Quantity, number: float, pieces: list[str], start: int, end: int
    ) -> bool:
        """Read the number as a year of an era, as in 平成23年. Returns whether it is one."""
        era = ERAS.get("".join(pieces[max(start - _ERA_LETTERS, 0) : start]))
        if era and pieces[end : end + 1] == ["年"]:
            quantity.keys, quantity.loose = {era + number}, {number}
            quantity.number, quantity.firm = era + number, True
            return True
        return False

    def _as_month(
        self, quantity: Quantity, number: float, pieces: list[str], start: int, end: int
    ) -> bool:
        """Read the number as the name of a month, as in 6月. Returns whether it is one."""
        if not 1 <= number <= 12:
            return False
        has_sign_ahead = start > 0 and pieces[start - 1] == _MONTH_SIGN_AHEAD
        if has_sign_ahead or "".join(pieces[end : end + 1]).startswith(_MONTH_SIGNS):
            quantity.keys, quantity.loose, quantity.firm = {("months", number)}, {number}, False
            return True
        return False

    def _number(
        self, match: re.Match[str], pieces: list[str], start: int, before: str
    ) -> tuple[Sequence[float | str], bool, int]:
        """The readings of the figure or words at `start`, whether they are firm, and their end."""
        if match.lastgroup:
            values = readings(in_ascii(match[0]), self._decimal)
            # A figure inside a code, as in CO2, may well be spelt out of it.
            return values, values != [1] and not re.search(r"[a-z]-?$", before), start + 1
        value, end = self._spelt(pieces, start)
        firm = value >= _LEAST_FIRM_WORD and pieces[end - 1] in self._cardinals
        firm &= not (self._is_unspaced or (is_scale(value) and end == start + 1))
        return [value], firm, end

    def _spelt(self, pieces: list[str], start: int) -> tuple[float, int]:
        """The value of the number that is spelt out from `start` on, and where it ends."""
        places, gaps = [start], {"-", *self._lists["number_joiners"]}
        while pieces[places[-1]] in self._cardinals and len(places) < _LONGEST_NUMBER:
            following = places[-1] + 1
            if following < len(pieces) and pieces[following] in gaps:
                following += 1
            if following >= len(pieces) or pieces[following] not in self._values:
                break
            places.append(following)
        values = [self._values[pieces[place]] for place in places]
        value, taken = compose(values, counts_tens=self._is_unspaced)
        if 17 <= value <= 20 and values[taken:]:  # It may be a year: nineteen eighty-four.
            year, words_of_year = compose(values[taken:])
            if 10 <= year <= 99:
                value, taken = 100 * value + year, taken + words_of_year
        return self._with_fraction(value, pieces, places[taken - 1] + 1)

    def _with_fraction(self, whole: float, pieces: list[str], end: int) -> tuple[float, int]:
        """Take in a fraction that is spelt out, as in `one point five`. Returns the new end too."""
        if end >= len(pieces) or pieces[end] not in self._lists["decimal_point"]:
            return whole, end
        following = pieces[end + 1 : end + _LONGEST_NUMBER]
        digits = list(takewhile(lambda piece: self._cardinals.get(piece, inf) < 100, following))
        if not digits:
            return whole, end
        fraction = "".join(str(int(self._cardinals[digit])) for digit in digits)
        return float(f"{int(whole)}.{fraction}"), end + 1 + len(digits)

    def _scaled(
        self,
        quantity: Quantity,
        numbers: list[float],
        pieces: list[str],
        end: int,
        *,
        has_currency: bool,
    ) -> tuple[list[float], int]:
        """Take in a scale such as `million`. A lone letter, as in `5m`, may be a unit instead."""
        if end + 1 < len(pieces) and self._leads_to_scale(pieces[end], pieces[end + 1]):
            end += 1
        for word in pieces[end : end + _MOST_SCALES]:
            scale = self._scales.get(word) or self._cardinals.get(word, 0)
            if not is_scale(scale):
                inflected = self._inflected_scale(word)
                quantity.loose |= {_round(number * inflected) for number in numbers if inflected}
                break
            if len(word) == 1 and word.isascii() and not has_currency:
                quantity.loose |= {_round(number * scale) for number in numbers}
                break
            numbers, end, quantity.firm = [number * scale for number in numbers], end + 1, True
            quantity.scale *= scale
            rest, end_of_rest = self._rest(pieces, end) if has_syllables(word) else (inf, end)
            if rest < scale:
                return [number + rest for number in numbers], end_of_rest
        return numbers, end

    def _leads_to_scale(self, mark: str, word: str) -> bool:
        """Whether a mark stands between a number and its scale, as in `6-million` and 600多万."""
        if mark == "-":
            return word in self._scales
        is_approximate = len(mark) == 1 and mark in _APPROXIMATION_MARKS
        return is_approximate and bool(self._inflected_scale(word))

    def _rest(self, pieces: list[str], start: int) -> tuple[float, int]:
        """The value and the end of what follows the first scale in `2万4千` or `473万1205`.

        The value is infinite if nothing follows.
        """
        values: list[float] = []
        for piece in pieces[start : start + _LONGEST_NUMBER]:
            scale = self._scales.get(piece) or self._cardinals.get(piece, 0)
            figure = piece.replace(",", "")
            if figure.isdecimal() and len(figure) <= 4:
                values.append(float(figure))
            elif values and is_scale(scale) and has_syllables(piece):
                values.append(scale)
            else:
                break
        value, taken = compose(values)
        return value if values else inf, start + taken

    def _half_of_day(self, pieces: list[str], start: int, end: int) -> tuple[set[Hashable], int]:
        """What the words around a number say of the time of day, and where they end."""
        halves, after = self._clock.at(pieces, end)
        if halves == {"either"}:
            more, after = self._clock.at(pieces, after)
            halves = halves | more
        if not (halves or ":" in pieces[start]):
            return halves, after
        for first in range(max(start - 2, 0), start):
            halves_ahead, end_of_period = self._periods_ahead.at(pieces, first)
            if end_of_period == start:
                return halves | halves_ahead, after
        return halves, after

    def _as_time(
        self, quantity: Quantity, number: float, pieces: list[str], start: int, end: int
    ) -> int | None:
        """Read the number as a time if the words around it say so. Returns their end, or None."""
        hour, minute = divmod(round(100 * number), 100)
        if not (0 <= hour <= 24 and minute < 60):
            return None
        halves, after = self._half_of_day(pieces, start, end)
        if not halves or self._units.at(pieces, end)[1] >= after:
            quantity.loose |= _times(hour, minute, set())
            return None
        following = "".join(pieces[after : after + 2]) if "either" in halves else ""
        minutes = _MINUTES.match(following)
        if minutes:
            minute, after = int(minutes[1] or 30), after + 1 + bool(minutes[1])
        quantity.loose, quantity.keys = quantity.keys | {minute}, _times(hour, minute, halves)
        return after

    def _qualify(
        self,
        quantity: Quantity,
        number: float,
        currencies: set[Hashable],
        pieces: list[str],
        end: int,
    ) -> int:
        """Take in the number's unit, and note what else it may mean. Returns the new end."""
        after_hyphen = end + (pieces[end : end + 1] == ["-"])
        units, after_unit = self._units.at(pieces, after_hyphen)
        if 1 <= number <= 12 and "/" in pieces[max(end - 2, 0) : end + 1]:  # As in 3/5.
            quantity.loose.add(("months", number))
        if (1900 < number < 2100 and not (units or currencies)) or pieces[end : end + 1] == ["年"]:
            quantity.loose.add(number % 100)  # As in the 90s, and 1950-53.
        if not (units or currencies):
            quantity.loose |= self._other_meanings(number, pieces[end : end + 1] == ["s"])
        quantity.in_degrees = bool(self._degrees.at(pieces, after_hyphen)[0])
        quantity.units = frozenset(map(str, currencies or units))
        for unit in filter(None, map(UNITS.get, quantity.units)):
            quantity.keys.add((unit.measures, _round(unit.amount(number))))
        return after_unit if units and not currencies else end

    def _other_meanings(self, number: float, is_plural: bool) -> set[Hashable]:
        """What else a bare figure may be: a time (`0430`), a century or another calendar's year."""
        meanings: set[Hashable] = {*gregorian_years(number, self._code)}
        hundreds, rest = divmod(number, 100)
        if 1 <= hundreds <= 24 and rest in range(60):
            meanings |= _times(int(hundreds), int(rest), set())
        if (is_plural or not rest) and 1000 <= number <= 2100:
            meanings.add(hundreds + 1)
        return meanings


def _round(number: float) -> Value:
    return number if number == int(number) else float(f"{number:.12g}")


def _times(hour: int, minute: int, halves: set[Hashable]) -> set[Hashable]:
    """The minutes since midnight that a time can mean."""
    morning = 60 * (hour % 12) + minute
    if hour > 12 or not hour:
        return {("time", (60 * hour + minute) % (2 * _HALF_DAY))}
    shifts = [shift for half, shift in (("am", 0), ("pm", _HALF_DAY)) if half in halves] or [
        0,
        _HALF_DAY,
    ]
    return {("time", morning + shift) for shift in shifts}


def _date(text: str) -> list[Quantity]:
    """A date's day, month and year. With slashes or hyphens, day and month may be either way."""
    parts = re.split(r"\D+", text)
    day, month, year = map(int, parts[::-1] if len(parts[0]) == 4 else parts)
    is_certain = len(parts[0]) == 4 or "." in text
    years: set[Hashable] = {year, 1900 + year, 2000 + year} if year < 100 else {year}
    keys: list[set[Hashable]] = [{day}, {("months", month)}, years]
    if not is_certain or month > 12:
        keys[0].add(("months", day))
        keys[1].add(month)
    parts_of_date = [Quantity(text, of_part, firm=True) for of_part in keys]
    if " " in text:  # Without its year, as in `9. 4.`, such a date is read as two plain numbers.
        parts_of_date[1].loose.add(month)
    return parts_of_date
