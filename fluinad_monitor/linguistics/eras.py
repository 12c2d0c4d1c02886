"""Years in other calendars than the Gregorian. Babel leaves these out of its copy of CLDR."""

# For each era that is named before its years, the Gregorian year before its first.
ERAS = {
    **{"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018},
    **{"民国": 1911, "民國": 1911},
}

# Calendars whose years are written with no era: the likely years, and what to add to make one
# Gregorian. A year that does not begin in January overlaps two Gregorian years.
_BUDDHIST = (range(2300, 2700), (-543,))
_SOLAR_HIJRI = (range(1200, 1500), (621, 622))
_CALENDARS = {
    **dict.fromkeys(("th", "lo", "km"), _BUDDHIST),
    **dict.fromkeys(("fa", "ps"), _SOLAR_HIJRI),
    **dict.fromkeys(("am", "ti"), (range(1800, 2100), (7, 8))),
    "ne": (range(1900, 2200), (-57, -56)),
}


def gregorian_years(number: float, language: str | None) -> set[float]:
    """The Gregorian years that a number may stand for in a language's own calendar.

    >>> gregorian_years(2567, "th"), gregorian_years(2567, "en")
    ({2024}, set())
    """
    years, shifts = _CALENDARS.get(language or "", (range(0), ()))
    return {number + shift for shift in shifts} if number in years else set()
