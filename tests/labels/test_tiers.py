"""Findings and hints: what leaves a right translation alone, and what is not to be missed."""

# ruff: noqa: E501

import json

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import write

FILLER = {
    "en": "This is quite an ordinary sentence that we read here.",
    "de": "Das ist ein ganz gewöhnlicher Satz, den wir hier lesen.",
    "ja": "これは私たちがここで読む、ごく普通の文です。",
    "th": "นี่เป็นประโยคธรรมดาที่เราอ่านกันที่นี่",
}

# The languages, a source, and a right translation.
RIGHT = [
    ("en", "zh", "Still waiting...", "还在等……"),
    ("en", "zh", "Not ready yet...", "还没准备好······"),
    ("en", "es", "Box 1 is the date, box 2 is the time, box 3 is the room.", "La caja 1 es la fecha, la caja 2 es la hora, la caja 3 es la sala."),
    ("en", "ru", "#baking #sourdough @mira @jonas", "#baking #sourdough @mira @jonas"),
    ("en", "ja", "I have to call her.", "彼女に電話しないと。"),
    ("en", "de", "Our hotline works 24/7.", "Unsere Hotline ist rund um die Uhr erreichbar."),
    ("en", "ko", "The school closes in August.", "학교는 8월에 문을 닫는다."),
    ("en", "ko", "About 30,000 people came.", "약 3만명이 왔다."),
    ("ja", "en", "会社は昭和62年に設立された。", "The company was founded in 1987."),
    ("ja", "en", "令和元年に開業した。", "It opened in 2019."),
    ("en", "th", "The bridge opened in 2020.", "สะพานเปิดใช้ในปี 2563"),
    ("en", "de", "They expect 6 to 8 million guests.", "Sie erwarten 6 Millionen bis 8 Millionen Gäste."),
    ("en", "cs", "The stadium cost 2.4 million euros.", "Stadion stál 2,4 milionu eur."),
    ("en", "sv", "The mill dates from the 18th century.", "Kvarnen är från 1700-talet."),
    ("en", "de", "The convoy leaves at 0615.", "Der Konvoi fährt um 6:15 Uhr ab."),
    ("en", "tr", "Sales fell by 3%.", "Satışlar %3 düştü."),
    ("en", "de", '<img src="k.png" alt="a red key">', '<img src="k.png" alt="ein roter Schlüssel">'),
    ("en", "de", "The flat has 500 square feet.", "Die Wohnung hat 46 Quadratmeter."),
    ("de", "en", "Er arbeitet als KI-Berater in Ulm.", "He works as an AI consultant in Ulm."),
    ("en", "he", "The minister announced on the radio that the northern roads would remain closed throughout the whole weekend.", "השר הודיע ברדיו שכבישי הצפון יישארו סגורים בכל סוף השבוע."),
    ("en", "de", "A coffee costs $3 here.", "Ein Kaffee kostet hier 3 Dollar."),
    ("en", "ja", "Run pg_ctl with --wait.", "pg_ctlを--waitで実行します。"),
    ("en", "de", "start it with --no-cache", "starten Sie es mit --no-cache"),
    ("en", "es", "run it with --force-all", "ejecútelo con --force-all"),
    ("en", "de", "--keep-going --ignore-errors", "--keep-going --ignore-errors"),
    ("en", "ja", "You must pay first.", "先に払わなくてはなりません。"),
    ("en", "vi", "The pool opens in April.", "Hồ bơi mở cửa vào tháng 4."),
    ("en", "am", "The minister announced on the radio that the northern roads would remain closed throughout the whole weekend.", "ሚኒስትሩ የሰሜኑ መንገዶች በሳምንቱ መጨረሻ በሙሉ ዝግ ሆነው እንደሚቆዩ በሬዲዮ አስታወቁ።"),
    ("en", "zh", "The dam cost over £8 million.", "大坝耗资800多万英镑。"),
    ("en", "zh", "More than 400,000 people came.", "来了四十余万人。"),
    ("en", "ja", "Some 300,000 people came.", "30余万人が来た。"),
    ("en", "ko", "Some 500,000 people came.", "50여만 명이 왔다."),
    ("en", "de", "It is a three-week course.", "Es ist ein 21-tägiger Kurs."),
    ("en", "de", "The warranty lasts a year.", "Die Garantie gilt 12 Monate."),
    ("en", "de", "She died on 9 April 715.", "Sie starb am 09.04.715."),
    ("de", "cs", "Sie kam am 09.04.2015 an.", "Přijela 9. 4. 2015."),
]  # fmt: skip

# The kind, the languages, a source, a wrong translation, and a right one.
WRONG = [
    ("verbatim", "en", "de", "could not read block: %m", "konnte Block nicht lesen", "konnte Block nicht lesen: %m"),
    ("verbatim", "en", "de", "use --dry-run to test it", "testen Sie es mit --trocken-lauf", "testen Sie es mit --dry-run"),
    ("verbatim", "en", "de", "raise work_mem first", "erhöhen Sie zuerst arbeit_mem", "erhöhen Sie zuerst work_mem"),
    ("verbatim", "en", "de", "Salt & pepper", "Salz &amp; Pfeffer", "Salz & Pfeffer"),
    ("number", "en", "zh", "The ticket costs 15 dollars.", "门票15元。", "门票15美元。"),
    ("number", "en", "de", "The fuse blows at 50 mA.", "Die Sicherung löst bei 50 A aus.", "Die Sicherung löst bei 50 mA aus."),
    ("number", "en", "de", "The laser has 5 mW.", "Der Laser hat 5 MW.", "Der Laser hat 5 mW."),
    ("number", "en", "ru", "The fuse blows at 50 mA.", "Предохранитель срабатывает при 50 А.", "Предохранитель срабатывает при 50 мА."),
    ("number", "en", "zh", "The dam cost over £8 million.", "大坝耗资900多万英镑。", "大坝耗资800多万英镑。"),
    ("number", "en", "de", "She died on 9.4.715 in Rome.", "Sie starb am 09.05.715 in Rom.", "Sie starb am 09.04.715 in Rom."),
    ("number", "ja", "en", "平成12年に完成した。", "It was finished in 2012.", "It was finished in 2000."),
    ("chatter", "en", "de", "The park is open.", "Der Park ist geöffnet. Explanation: I kept it formal.", "Der Park ist geöffnet."),
    ("script", "en", "ru", "The road is very narrow.", "Дорога очень 狭窄.", "Дорога очень узкая."),
    ("script", "en", "de", "The house is very big.", "Das Haus ist sehr большой.", "Das Haus ist sehr groß."),
    ("url", "en", "de", "See https://example.org/sizes/2024 for more.", "Mehr unter https://example.org/größen/2024 .", "Mehr unter https://example.org/sizes/2024 ."),
]  # fmt: skip


def segment_of(source_language, language, source, output, reference=None, **options):
    """With no profile. The other lines show the source's language, as a test set's would."""
    sources = [source, *[FILLER[source_language]] * 9]
    references = reference and [reference] * 10
    scorer = fluinad.Scorer(None, references, sources=sources, language=language, **options)
    return scorer.score([output] * 10).segments[0]


def kinds(segment, tier):
    return [one["kind"] for one in segment[tier]]


@pytest.mark.parametrize("row", RIGHT, ids=lambda row: row[2][:25])
def test_a_right_translation_gets_neither_a_finding_nor_a_hint(row):
    segment = segment_of(*row)
    assert (segment["findings"], segment["hints"], segment["critical"]) == ([], [], False)


@pytest.mark.parametrize("row", WRONG, ids=lambda row: row[3][:25])
def test_an_error_is_found_with_the_source_alone_and_with_a_reference_too(row):
    kind, *texts, wrong, right = row
    for reference in (None, right):
        assert kinds(segment_of(*texts, wrong, reference), "findings") == [kind]
        assert not segment_of(*texts, right, reference)["critical"]


def test_the_year_of_an_era_is_named_with_its_era():
    (found,) = segment_of("ja", "en", "平成12年に完成した。", "It was finished in 2012.")[
        "findings"
    ]
    assert (found["written"], found["expected"]) == (["2012"], ["平成12年"])


def test_a_translated_url_is_named_whole():
    *texts, wrong, _ = WRONG[-1][1:]
    (found,) = segment_of(*texts, wrong)["findings"]
    assert found["written"] == ["https://example.org/größen/2024"]


@pytest.mark.parametrize(
    ("kind", "source", "wrong", "right"),
    [
        ("negation", "The gate is not locked at night.", "Das Tor ist nachts verschlossen.", "Das Tor ist nachts nicht verschlossen."),
        ("number", "The hall seats 450 guests in summer.", "Der Saal fasst im Sommer viele Gäste.", "Im Sommer bietet die Halle 450 Gästen Platz."),
        ("verbatim", "bind the first value to $1 here", "binden Sie hier den ersten Wert an 1", "binden Sie den ersten Wert hier an $1"),
    ],
)  # fmt: skip
def test_one_witness_gives_a_hint_and_two_a_finding(kind, source, wrong, right):
    alone, both = (segment_of("en", "de", source, wrong, given) for given in (None, right))
    assert (kinds(alone, "hints"), alone["findings"], alone["critical"]) == ([kind], [], False)
    assert (kinds(both, "findings"), both["hints"], both["critical"]) == ([kind], [], True)
    assert alone["risk"] > segment_of("en", "de", source, right)["risk"]
    assert set(alone["hints"][0]) == set(both["findings"][0])


def test_german_nouns_are_no_names_even_as_hints():
    source = "The Outage Report blames a Storm for the damage."
    output = "Der Störungsbericht macht ein Unwetter für den Schaden verantwortlich."
    reference = "Der Outage Report gibt einem Sturm die Schuld an der Zerstörung."
    segment = segment_of("en", "de", source, output, reference)
    assert segment["findings"] + segment["hints"] == []


def test_the_users_own_patterns_must_be_kept(tmp_path, cli, refusal):
    texts = "en", "de", "Order part AB 12/X today.", "Bestellen Sie heute Teil AB 12."
    assert not segment_of(*texts)["critical"]
    (found,) = segment_of(*texts, verbatim=r"[A-Z]{2} \d+/[A-Z]")["findings"]
    assert (found["kind"], found["expected"]) == ("verbatim", ["AB 12/X"])
    src, hyp = write(tmp_path / "src", texts[2:3]), write(tmp_path / "hyp", texts[3:])
    score = ["score", "--hyp", hyp, "--src", src, "--verbatim"]
    assert json.loads(cli(*score, "/X", "--format", "json")[1])["findings"]["verbatim"] == 1
    assert "no regular expression" in refusal(*score, "[A-")


def test_a_profile_keeps_its_patterns_and_a_call_adds_to_them(task, tmp_path):
    profile = task.fit(tmp_path / "p", fluinad.FitOptions(verbatim="ZX Q")).path
    scorer = fluinad.Scorer(profile, ["the ZX Q goat and the KV W calf ."], verbatim=["KV W"])
    (segment,) = scorer.score(["the goat and the calf ."]).segments
    (found,) = (one for one in segment["findings"] if one["kind"] == "verbatim")
    assert sorted(found["expected"]) == ["KV W", "ZX Q"]


@pytest.mark.parametrize(("localised", "tier"), [(0, "findings"), (20, "hints")])
def test_a_check_that_objects_to_many_references_gives_only_hints(localised, tier):
    sources = [f"The chair number {n} costs {n + 100} euros in our shop." for n in range(60)]
    prices = [n + 100 + 7 * (n >= 60 - localised) for n in range(60)]
    references = [
        f"Der Stuhl Nummer {n} kostet in unserem Laden {p} Euro." for n, p in enumerate(prices)
    ]
    outputs = [references[0].replace("100", "900"), *references[1:]]
    scored = fluinad.Scorer(None, references, sources=sources).score(outputs)
    assert kinds(scored.segments[0], tier) == ["number"]
    assert scored.result.unfit_checks == ({"number": pytest.approx(100 / 3)} if localised else {})
    assert (scored.result.critical_percent == 0) is bool(localised)


def test_a_rise_in_hints_is_a_loss_and_a_fall_is_no_gain(tmp_path):
    src = write(
        tmp_path / "src", [f"The gate number {n} is not locked at night." for n in range(60)]
    )
    right, wrong = (
        write(
            tmp_path / f"out{len(word)}",
            [f"Das Tor Nummer {n} ist nachts {word}verschlossen." for n in range(60)],
        )
        for word in ("nicht ", "")
    )
    systems = fluinad.compare(None, [right, wrong], src=src)
    assert systems[1].result.critical_percent == 0
    assert [failure.test for failure in fluinad.gate(systems).failures] == ["negation hints"]
    assert list(fluinad.gate(systems[::-1]).verdicts.values()) == ["same"]


def test_a_critical_rate_comes_with_what_it_misses(task, cli):
    for command in (["score", "--hyp"], ["compare", task.dev_trg]):
        out = cli(*command, task.dev_trg, "--ref", task.dev_trg)[1]
        assert out.count("counts only the errors that the checks can see") == 1
