"""Units and currencies, under CLDR's names, with the symbols that every language uses for them."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A unit of measure."""

    measures: str
    size: float = 1  # Two units of one measure convert by their sizes, so 1 g is 1000 mg.
    symbols: str = ""


class Currency(NamedTuple):
    """A currency, by its ISO code."""

    code: str
    symbols: str
    # A currency of the same name whose country has a longer one, so the name is its shortest word.
    namesake: str = ""


UNITS = {
    "percent": Unit("percent", 1, "%"),
    "permille": Unit("percent", 0.1, "‰"),
    "microgram": Unit("mass", 1e-6, "μg"),
    "milligram": Unit("mass", 1e-3, "mg"),
    "gram": Unit("mass", 1, "g"),
    "kilogram": Unit("mass", 1e3, "kg"),
    "pound": Unit("pound", 1, "lb"),
    "ounce": Unit("ounce", 1, "oz"),
    "millimeter": Unit("length", 1e-3, "mm"),
    "centimeter": Unit("length", 1e-2, "cm"),
    "meter": Unit("length", 1, "m"),
    "kilometer": Unit("length", 1e3, "km"),
    "inch": Unit("inch"),
    "foot": Unit("foot", 1, "ft"),
    "mile": Unit("mile"),
    "kilometer-per-hour": Unit("kilometer-per-hour", 1, "km/h kph"),
    "mile-per-hour": Unit("mile-per-hour", 1, "mph"),
    "milliliter": Unit("volume", 1e-3, "ml"),
    "liter": Unit("volume", 1, "l"),
    "gallon": Unit("gallon"),
    "millisecond": Unit("duration", 1e-3, "ms"),
    "second": Unit("duration", 1),
    "minute": Unit("duration", 60, "min"),
    "hour": Unit("duration", 3_600),
    "day": Unit("duration", 86_400),
    "week": Unit("duration", 604_800),
    "month": Unit("months", 1),
    "year": Unit("months", 12),
    "celsius": Unit("celsius", 1, "°c"),
    "fahrenheit": Unit("fahrenheit", 1, "°f"),
    "kilobyte": Unit("bytes", 1e3, "kb"),
    "megabyte": Unit("bytes", 1e6, "mb"),
    "gigabyte": Unit("bytes", 1e9, "gb"),
    "terabyte": Unit("bytes", 1e12, "tb"),
    "watt": Unit("power", 1),
    "kilowatt": Unit("power", 1e3, "kw"),
    "megawatt": Unit("power", 1e6, "mw"),
    "volt": Unit("volt"),
    "hertz": Unit("frequency", 1, "hz"),
    "megahertz": Unit("frequency", 1e6, "mhz"),
    "gigahertz": Unit("frequency", 1e9, "ghz"),
}
CURRENCIES = {
    "dollar": Currency("USD", "$ usd", "CAD"),
    "euro": Currency("EUR", "€ eur"),
    "pound_sterling": Currency("GBP", "£ gbp"),
    "yen": Currency("JPY", "¥ jpy"),
    "yuan": Currency("CNY", "¥ cny rmb"),
    "franc": Currency("CHF", "chf", "DJF"),
    "ruble": Currency("RUB", "₽ rub", "BYN"),
    "rupee": Currency("INR", "₹ inr", "PKR"),
    "won": Currency("KRW", "₩ krw"),
    "peso": Currency("MXN", "$ mxn", "COP"),
}
