"""Flags that a translator would agree with, whatever the output is set against."""

# ruff: noqa: E501

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import write

# The languages, a source, a right translation, and a reference that words it otherwise.
RIGHT = [
    ("es", "At least 75 houses were destroyed.", "Al menos 75 casas quedaron destruidas.", "Se destruyeron 75 casas como mínimo."),
    ("ja", "The town has 36,000 residents.", "町の住民は3万6千人です。", "町には36,000人が住んでいます。"),
    ("pt", "The bridge is safe, according to the mayor.", "A ponte é segura, segundo o prefeito.", "De acordo com o prefeito, a ponte é segura."),
    ("es", "The team flew to London.", "El equipo voló a Londres.", "El equipo voló a London."),
    ("de", "The train does not leave until noon.", "Der Zug fährt erst am Mittag.", "Der Zug fährt nicht vor dem Mittag."),
    ("fr", "It was built in the 18th century, on 40 hectares.", "Il fut bâti au XVIIIe siècle, sur 40 hectares.", "Il fut bâti au 18e siècle, sur 40 hectares."),
    ("en", "Bei einigen Gemeinderatsmitgliedern löst der Vorschlag, die Brücke zu schließen, Bestürzung aus.", "Some councillors are dismayed at the plan to close the bridge.", "The proposal to close the bridge is causing dismay among some councillors."),
    ("de", "%s owns %d boats.", "%2$d Boote besitzt %1$s.", "%s besitzt %d Boote."),
    ("de", "Press <Shift> to go on.", "Drücken Sie <Umschalt>, um fortzufahren.", "Zum Fortfahren <Shift> drücken."),
    ("de", "%d kHz", "%d kHz", "%d kHz"),
    ("fr", "OK", "OK", "D'accord"),
    ("de", "{title} {name}", "{title} {name}", "{title} {name}"),
    ("de", "He sold his car to a friend.", "Er verkaufte seinen Wagen an einen Freund.", "Er verkaufte sein Auto an einen Bekannten."),
    ("en", "Sie lief 2,5 Kilometer.", "She ran 2.5 kilometres.", "She covered two and a half kilometres."),
    ("en", "Er kommt um 21 Uhr.", "He comes at 9 p.m.", "He is coming at 21:00."),
    ("en", "5 Kinder sangen, und 12 Eltern hörten zu.", "12 parents listened and 5 children sang.", "5 children sang and 12 parents listened."),
    ("de", "Read [the guide](help/guide.md).", "Lesen Sie [die Anleitung](help/guide.md).", "Lies [den Leitfaden](help/guide.md)."),
]  # fmt: skip

# The kind, the language, a source, a wrong translation, and a right one.
WRONG = [
    ("number", "en", "Die Dose enthält 2,750 g Salz.", "The tin holds 2,750 g of salt.", "The tin holds 2.75 g of salt."),
    ("number", "en", "7 Hotels brannten, 31 Restaurants wurden geschlossen.", "31 hotels burned and 7 restaurants were closed.", "7 hotels burned and 31 restaurants were closed."),
    ("number", "sv", "The ticket costs 450 euros.", "Biljetten kostar 450 kronor.", "Biljetten kostar 450 euro."),
    ("number", "en", "電車は午前7時に出発します。", "The train leaves at 7 p.m.", "The train leaves at 7 a.m."),
    ("number", "en", "Der Markt öffnet am Montag.", "The market opens on Friday.", "The market opens on Monday."),
    ("country", "en", "Sie zog nach Schweden.", "She moved to Switzerland.", "She moved to Sweden."),
    ("omission", "en", "Der Hafen ist offen. Die Fähren fahren heute wieder pünktlich.", "The port is open.", "The port is open. The ferries run on time again today."),
    ("untranslated", "de", "WHY IS THE KITCHEN FLOODED AGAIN?", "WARUM IST DIE KITCHEN FLOODED AGAIN?", "WARUM IST DIE KÜCHE WIEDER ÜBERSCHWEMMT?"),
    ("language", "uk", "What are you reading today?", "Что ты сегодня читаешь?", "Що ти сьогодні читаєш?"),
    ("placeholder", "de", "The file %s was saved.", "Die Datei % s wurde gespeichert.", "Die Datei %s wurde gespeichert."),
    ("placeholder", "de", "The shop %s sold %d books.", "%d Bücher verkaufte der Laden %s.", "Der Laden %s verkaufte %d Bücher."),
    ("placeholder", "de", "{n, plural, one{One day} other{{n} days}}", "{n, plural, one{Ein Tag} other{{Anzahl} Tage}}", "{n, plural, one{Ein Tag} other{{n} Tage}}"),
    ("tag", "de", "That is <i>new</i>.", "Das ist </i>neu<i>.", "Das ist <i>neu</i>."),
    ("url", "de", "Read [the guide](help/guide.md).", "Lesen Sie [die Anleitung](Hilfe/Anleitung.md).", "Lesen Sie [die Anleitung](help/guide.md)."),
]  # fmt: skip


def segment_of(output, reference, source, language):
    """With no profile. The other lines show the source's language, as a test set's would."""
    others = {
        "en": [
            "Das ist ein ganz gewöhnlicher Satz, den wir hier lesen.",
            "This is quite an ordinary sentence that we read here.",
        ]
    }.get(language, ["This is quite an ordinary sentence that we read here."] * 2)
    sources, references = [source, *others[:1] * 9], [reference, *others[1:] * 9]
    scorer = fluinad.Scorer(None, reference and references, sources=sources, language=language)
    return scorer.score([output, *references[1:]]).segments[0]


@pytest.mark.parametrize(("language", "source", "output", "reference"), RIGHT)
def test_a_right_translation_is_not_flagged(language, source, output, reference):
    for given in (None, reference):
        segment = segment_of(output, given, source, language)
        assert (segment["findings"], segment["critical"]) == ([], False)


@pytest.mark.parametrize(("kind", "language", "source", "output", "right"), WRONG)
def test_an_error_is_found_from_the_source_and_a_reference_hides_none(
    kind, language, source, output, right
):
    for given in (None, right):
        found = segment_of(output, given, source, language)["findings"]
        assert kind in [one["kind"] for one in found], given
        assert not segment_of(right, given, source, language)["critical"]


def test_an_omission_names_the_missing_words():
    *_, source, output, right = next(row for row in WRONG if row[0] == "omission")
    (found,) = segment_of(output, right, source, "en")["findings"]
    assert "The ferries run on time again today" in " ".join(found["expected"])
    assert "port" not in " ".join(found["expected"])


@pytest.mark.parametrize(
    ("output", "is_found"),
    [
        ("Die Fahrräder sind neu.", False),
        ("Die Fahrradklingeln sind neu.", False),
        ("Die Roller sind neu.", True),
    ],
)
def test_a_term_may_be_inflected_or_in_a_compound(findings, tmp_path, output, is_found):
    glossary = write(tmp_path / "terms.csv", ["bicycle,Fahrrad"])
    found = findings(output, source="The bicycle is new.", language="de", glossary=glossary)
    assert (("term", "Fahrrad") in found) is is_found


def test_a_paraphrase_that_its_source_supports_is_inadequate_and_not_critical(profile, task):
    """A wrong reference stands in for a free one."""
    scorer = fluinad.Scorer(profile, task.output(20), sources=task.sources)
    segments = scorer.score(task.references).segments[:20]
    assert sum(one["fi"] for one in segments) > 15
    assert {one["kind"] for one in segments if one["fi"]} == {"reworded"}
    unrelated = fluinad.Scorer(profile, task.references, sources=task.sources).score(
        task.output(20)
    )
    assert sum(one["critical"] for one in unrelated.segments) > 15


def test_without_a_profile_the_checks_run_and_fi_is_off_with_the_reason(task, tmp_path, cli):
    lines = [f"not {line}" if row < 30 else line for row, line in enumerate(task.references)]
    hyp, texts = write(tmp_path / "hyp", lines), ["--ref", task.dev_trg, "--src", task.dev_src]
    for _ in range(2):  # Its own file may be replaced.
        status, out, _ = cli("score", "--hyp", hyp, *texts, "--segments", tmp_path / "s.jsonl")
        assert status == 0
    assert "`fluinad fit`" in out
    assert "nan" not in out
    figures = fluinad.score(None, hyp, ref=task.dev_trg, src=task.dev_src).to_dict()
    assert (figures["fi_percent"], figures["findings"]["negation"]) == (None, 30)
    page = tmp_path / "page.html"
    status, out, _ = cli("compare", task.dev_trg, hyp, *texts, "--fail-if-worse", "-o", page)
    assert (status, "negation" in out, "nan" in out) == (1, True, False)
    assert page.exists()
