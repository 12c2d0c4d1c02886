import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

SAME = {
    "en": [
        (
            "1,000.5",
            "1.000,5",
            "1 000,5",
            "1000.50",
            "1'000.5",
            "١٬٠٠٠٫٥",
            "१०००.५",
            "１０００．５",
        ),
        ("1,000", "1.000", "1 000", "a thousand", "one thousand", "1k"),
        ("1,500,000", "1.5 million", "one point five million", "15,00,000", "1.5m"),
        ("241", "two hundred and forty-one", "two hundred forty one"),
        ("21st", "twenty-first"),
        ("1984", "nineteen eighty-four"),
        ("0.5", ".5", "0,50"),
        ("5%", "5 %", "five percent", "5 per cent"),
        ("$5m", "5 million dollars", "$ 5,000,000", "USD 5 million"),
        ("£20", "20 pounds", "20 GBP"),
        ("2 g", "2000 mg", "two grams"),
        ("2 hours", "120 minutes"),
        ("two weeks", "14 days"),
        ("2 years", "24 months"),
        ("a year", "12 months"),
        ("-5 °C", "minus 5 degrees Celsius", "−5°C"),
        ("15:30", "3:30 pm", "3.30 p.m.", "15h30", "15 : 30", "3:30"),
        ("3 pm", "15:00", "three o'clock", "3 in the afternoon"),
        ("5 March 2020", "March 5th, 2020", "2020-03-05", "5.3.2020", "03/05/20", "Mar. 5, 2020"),
        ("12 eggs", "a dozen eggs"),
        ("1 tablet", "a tablet", "one tablet"),
        ("2 sides", "two sides"),
        ("the 1990s", "the 90s"),
        ("pages 5-10", "pages 5 to 10", "pages 5–10"),
        ("CO2", "carbon dioxide"),
    ],
    "de": [
        ("2,5 Mio. Euro", "2.500.000 €"),
        ("120", "hundertzwanzig"),
        ("243", "zweihundertdreiundvierzig"),
        ("15 Uhr", "15:00 Uhr", "15.00 Uhr"),
        ("11.5.648", "11.05.648", "11. 5. 648", "11. Mai 648"),
        ("9. 4. 2015", "9. 4. im Jahr 2015"),
    ],
    "cs": [("dva týdny", "čtrnáct dní", "14 dnech", "dvou týdnech")],
    "fr": [("97", "quatre-vingt-dix-sept"), ("71", "soixante et onze"), ("15 h 30", "15:30")],
    "ru": [("2000", "две тысячи", "двух тысяч"), ("5 марта 2020", "05.03.2020")],
    "zh": [
        ("35000", "三万五千", "3.5万"),
        ("2020年", "二〇二〇年"),
        ("20%", "百分之二十"),
        ("600多万", "600万", "六百余万", "600 多 万"),
    ],
}
CHANGED = {
    "en": [
        ("20 mg", "2 mg"), ("2.5", "25"), ("1,500", "1.5"), ("five", "two"), ("two", "one"),
        ("7", "1"), ("2 billion", "2 million"), ("5", "-5"), ("15%", "50%"),
        ("2 g", "2 mg"), ("5 miles", "5 km"), ("€5", "$5"), ("5 euros", "5 dollars"),
        ("3 weeks", "3 days"), ("40 °F", "40 °C"), ("3 am", "3 pm"), ("15:30", "15:45"),
        ("July", "June"), ("Friday", "Monday"), ("third", "second"), ("4.2.1", "4.2.7"),
        ("2020-04-05", "2020-03-05"), ("12345678901234567891", "12345678901234567892"),
    ],
    "de": [("drei", "zwei"), ("5 Stunden", "5 Minuten"), ("2 Milliarden", "2 Millionen")],
    "ru": [("пяти", "двух"), ("5 рублей", "5 долларов")],
    "tr": [("üç", "iki")],
    "zh": [("三十", "二十"), ("5美元", "5欧元")],
}  # fmt: skip


@pytest.fixture(scope="module")
def findings(findings):
    """The words around each amount are English, whatever the language."""
    return lambda *texts, **more: [f for f in findings(*texts, **more) if f[0] != "language"]


def rows(table):
    return [(language, row) for language, some in table.items() for row in some]


def said(amount):
    return f"it is {amount} today ."


@pytest.mark.parametrize(("language", "forms"), rows(SAME), ids=lambda row: row[0])
def test_one_amount_in_any_form_is_no_finding(findings, language, forms):
    pairs = [(output, reference) for output in forms for reference in forms]
    assert [p for p in pairs if findings(*map(said, p), language=language)] == []


@pytest.mark.parametrize(("language", "pair"), rows(CHANGED), ids=lambda row: row[0])
def test_a_changed_amount_is_found_with_its_words(findings, language, pair):
    assert findings(*map(said, pair), language=language) == [("number", *map(str.lower, pair))]


def test_a_dropped_or_invented_number_and_a_swapped_day_and_month(findings):
    assert findings("take the tablets .", "take the 30 tablets .") == [("number", "30")]
    assert findings("take twelve tablets .", "take the tablets .") == [("number", "twelve")]
    assert findings("on 3 May", "on 5 March") == [("number", "3", "may", "5", "march")]
    assert len(findings("5 mg for 2 days", "2 mg for 5 days")) == 2
    assert findings("it may rain", "it could rain") == []


@pytest.mark.parametrize(
    ("language", "output", "reference"),
    [
        ("cs", "patnáct dní", "dva týdny"),
        ("cs", "14 týdnech", "dva týdny"),
        ("en", "14 apples", "2 apples"),
        ("en", "24 days", "2 years"),
    ],
)
def test_a_multiple_is_the_same_duration_only_in_the_unit_that_makes_it_so(
    findings, language, output, reference
):
    assert [f[0] for f in findings(said(output), said(reference), language=language)] == ["number"]


def test_the_source_clears_what_a_reference_converts_and_so_does_another_reference(findings):
    assert findings(said("16 km"), said("10 miles"), "Es sind 16 km.") == []
    assert findings(said("61 km"), said("10 miles"), "Es sind 16 km.") != []
    assert findings(said("16 km"), [said("10 miles"), said("16 km")]) == []


def test_bare_numbers_convert_as_temperatures_only_in_degrees(findings):
    assert findings(said("30 degrees"), said("86 degrees")) == []
    assert findings(said("30"), said("86")) == [("number", "30", "86")]


def test_without_references_the_source_is_read_in_its_own_language(findings):
    assert findings("take 2.5 mg for twelve days", source="2,5 mg für zwölf Tage") == []
    assert findings("take 25 mg for 12 days", source="2,5 mg für zwölf Tage") == [
        ("number", "25 mg", "2,5 mg")
    ]


def test_where_number_words_are_unknown_only_changed_figures_count(findings):
    assert findings(said("kumi"), said("10"), language="qaa") == []
    assert findings(said("11"), said("10"), language="qaa") == [("number", "11", "10")]


@pytest.mark.parametrize("language", ["en", "es", "fr", "pt", "ru", "pl", "uk"])
@given(number=st.integers(3, 999_999), step=st.integers(1, 50))
def test_numbers_spelt_by_another_library_equal_their_figures(findings, language, number, step):
    words = said(num2words(number, lang=language).replace(",", ""))
    figures = [said(format_decimal(n, locale=language)) for n in (number, number + step)]
    assert [bool(findings(words, one, language=language)) for one in figures] == [False, True]


@given(
    st.lists(st.sampled_from([*"0192.,:-/ %$h'٣²½", "million", " hundred ", "9" * 40]), max_size=30)
)
def test_any_text_agrees_with_itself(findings, pieces):
    assert findings(said("".join(pieces)), said("".join(pieces))) == []


def test_a_loop_of_number_words_is_read_to_its_end(findings):
    for loop in ("2" + " million" * 900, "nine " * 900, "one point" + " nine" * 900):
        assert findings(loop, "it is 7", hints=True)[0][0].endswith("number")
