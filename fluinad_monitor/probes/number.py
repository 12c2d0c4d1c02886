"""A number that both sides have becomes a new one. The output must have its value."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, partial
from random import Random

from babel.numbers import format_decimal

from fluinad_monitor.linguistics.cldr import locale_of
from fluinad_monitor.linguistics.language import word_lists
from fluinad_monitor.linguistics.quantities import Quantities
from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair, Trial
from fluinad_monitor.probes.style import Style, digits, months
from fluinad_monitor.text.capitals import letter_runs
from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.verbatim import split_verbatim

_FIGURE = re.compile(r"\d+")
# A count or an amount: no part of a larger number, a time, a range, a date, an ordinal or a code.
_ALONE = re.compile(
    r"(?<![\d\-–/:.,'’A-Za-z#第])(?<!\d )(?<!\d [-–/:.,] )\d+"
    r"(?![\d\-–/:'’A-Za-zºª°月日号號時时点년월일시]| ?[.,] ?\w| [-–/:]? ?\d| ?[ap]\.?m\b| Uhr)"
)
_YEARS = range(1000, 2100)
_LAST_DAY = 31
_TRIES = 20
_SCALES = {"百백": 100, "千천": 1000, "万萬만": 10_000}  # As in 473万1205.


def is_for_probes(figure: str) -> bool:
    """Whether a number is reserved for test sentences, so that added training pairs avoid it."""
    return sum(map(int, digits(figure))) % 3 == 0


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    (pair,), styles = pairs, (context.source, context.target)
    for old in _FIGURE.findall(pair.source):
        if not all(_stands_alone(old, *side) for side in zip(pair, styles, strict=True)):
            continue
        for _ in range(_TRIES):
            value, is_grouped = _draw(int(old), all(locale_of(s.language) for s in styles), random)
            if _suits(value, int(old), context):
                new = [_spelt(value, style, is_grouped) for style in styles]
                source, target = (_with(*side, old) for side in zip(pair, new, strict=True))
                return Edit(
                    source, target, f"the number {old} was changed to {new[0]}", str(value), old
                )
    return None


def _with(sentence: str, new: str, old: str) -> str:
    return _FIGURE.sub(lambda match: new if match[0] == old else match[0], sentence)


def _stands_alone(figure: str, sentence: str, style: Style) -> bool:
    if not (figure.isascii() and figure[0] != "0" and len(figure) < 7 and figure != "1"):
        return False
    if _FIGURE.findall(sentence).count(figure) != 1:
        return False
    if int(figure) <= _LAST_DAY and months(style.language) & set(letter_runs(sentence.lower())):
        return False
    return figure in _ALONE.findall(split_verbatim(sentence)[0])


def _draw(old: int, has_locales: bool, random: Random) -> tuple[Decimal, bool]:
    """Draw a new value, and whether to write it with separators between its thousands.

    A year stays a year. One separator, or three decimals, could be read in two ways.
    """
    if old in _YEARS:
        return Decimal(random.randrange(1100, 1900)), False
    form = random.choice(("long", "decimal", "grouped") if has_locales else ("long",))
    if form == "decimal":
        return Decimal(random.randrange(1001, 99_999)) / 100, False
    least = 10**6 if form == "grouped" else 10**4
    return Decimal(random.randrange(least, 100 * least)), form == "grouped"


def _suits(value: Decimal, old: int, context: Context) -> bool:
    """Whether a value is new to the text, and the words around the old one still agree with it."""
    locales = filter(None, (locale_of(s.language) for s in (context.source, context.target)))
    return (
        is_for_probes(str(value)) != context.for_training
        and not str(value).endswith("0")
        and digits(str(value)) not in context.source.figures
        and digits(str(value)) not in context.target.figures
        and all(locale.plural_form(value) == locale.plural_form(old) for locale in locales)
    )


def _spelt(value: Decimal, style: Style, is_grouped: bool) -> str:
    locale = locale_of(style.language)
    if not locale:
        return str(value)
    return " ".join(format_decimal(value, locale=locale, group_separator=is_grouped).split())


@cache
def _reader(language: str | None) -> Quantities:
    return Quantities(word_lists(language))


def has_value(text: str, number: str, language: str | None) -> bool:
    """Whether `text` contains `number`, written in any digits, with any separators, or in words.

    >>> [has_value(text, "47.31", "de") for text in ("47,31 m", "47 . 31", "4731", "147,31")]
    [True, True, False, False]
    """
    whole, _, part = number.partition(".")
    plain = re.sub(r"\d", lambda digit: str(int(digit[0])), normalize(text))
    for marks, scale in _SCALES.items():
        counted = rf"(\d[\d,]*) ?[{marks}] ?(\d*(?:,\d{{3}})?)"
        plain = re.sub(counted, partial(_in_figures, scale), plain)
    places = (
        f"{n}(?: ?[.,'٬]? ?)" if left in (3, 5, 6, 7) else n for left, n in enumerate(whole[::-1])
    )
    figure = "".join(reversed(list(places))) + (f" ?[.,٫·] ?{part}0*" if part else "")
    if re.search(rf"(?<!\d)(?<!\d[.,]){figure}(?![.,]?\d)", plain):
        return True
    return any(float(number) in quantity.keys for quantity in _reader(language).read(plain))


def _in_figures(scale: int, match: re.Match[str]) -> str:
    return str(int(digits(match[1])) * scale + int(digits(match[2]) or 0))


def _fault(trial: Trial) -> str | None:
    is_kept = has_value(trial.output, trial.inserted, trial.language)
    return None if is_kept else f"the number {trial.inserted} is missing from the output"


NUMBER = Kind(
    name="number",
    edit=_edit,
    fault=_fault,
    needs="a number in figures that both sides have",
    weight=2,
    is_fair=lambda trial: has_value(trial.before[0], trial.replaced, trial.language),
)
