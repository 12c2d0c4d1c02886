"""Units, under CLDR's names, with the symbols that every language uses for them."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A unit of measure."""

    measures: str
    size: float = 1  # Two units of one measure convert by their sizes, so 1 g is 1000 mg.
    symbols: str = ""
    is_metric: bool = True  # Translators convert the others, and round the result.
    zero: float = 0  # How far its zero lies above that of its measure.

    def amount(self, number: float) -> float:
        """Convert a number of this unit to the base unit of what it measures."""
        return (number + self.zero) * self.size


UNITS = {
    "percent": Unit("percent", 1, "%"),
    "permille": Unit("percent", 0.1, "‰"),
    "microgram": Unit("mass", 1e-6, "μg"),
    "milligram": Unit("mass", 1e-3, "mg"),
    "gram": Unit("mass", 1, "g"),
    "kilogram": Unit("mass", 1e3, "kg"),
    "pound": Unit("mass", 453.59237, "lb", is_metric=False),
    "ounce": Unit("mass", 28.349523125, "oz", is_metric=False),
    "millimeter": Unit("length", 1e-3, "mm"),
    "centimeter": Unit("length", 1e-2, "cm"),
    "meter": Unit("length", 1, "m"),
    "kilometer": Unit("length", 1e3, "km"),
    "inch": Unit("length", 0.0254, is_metric=False),
    "foot": Unit("length", 0.3048, "ft", is_metric=False),
    "yard": Unit("length", 0.9144, "yd", is_metric=False),
    "mile": Unit("length", 1609.344, is_metric=False),
    "hectare": Unit("area", 1),
    "square-meter": Unit("area", 1e-4, "m2"),
    "square-kilometer": Unit("area", 100, "km2"),
    "square-foot": Unit("area", 9.290304e-6, "sq_ft sqft", is_metric=False),
    "square-mile": Unit("area", 258.998811, is_metric=False),
    "acre": Unit("area", 0.40468564, is_metric=False),
    "kilometer-per-hour": Unit("speed", 1, "km/h kph"),
    "mile-per-hour": Unit("speed", 1.609344, "mph", is_metric=False),
    "milliliter": Unit("volume", 1e-3, "ml"),
    "liter": Unit("volume", 1, "l"),
    "gallon": Unit("volume", 3.785411784, is_metric=False),
    "millisecond": Unit("duration", 1e-3, "ms"),
    "second": Unit("duration", 1),
    "minute": Unit("duration", 60, "min"),
    "hour": Unit("duration", 3_600),
    "day": Unit("duration", 86_400),
    "week": Unit("duration", 604_800),
    "month": Unit("months", 1),
    "year": Unit("months", 12),
    "celsius": Unit("temperature", 1, "°c", zero=273.15),
    "fahrenheit": Unit("temperature", 5 / 9, "°f", is_metric=False, zero=459.67),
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
# Each symbol stands for every currency whose English name ends in one of these words.
CURRENCY_SYMBOLS = {
    **{"$": "dollar peso real", "€": "euro", "£": "pound", "¥": "yen yuan", "rmb": "yuan"},
    **{"₽": "ruble", "₹": "rupee", "₩": "won", "₴": "hryvnia", "₺": "lira"},
}
# The ISO codes that are no ordinary words, and so can be taken for a currency before a number too.
CURRENCY_CODES = (
    "USD EUR GBP JPY CNY CHF RUB INR KRW MXN AUD CAD NZD HKD SGD BRL SEK NOK DKK PLN CZK"
)
