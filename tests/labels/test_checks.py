"""Negation, names, things to copy and terms."""

from importlib.resources import files

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import write

# A statement, its denial, and another way to deny it.
NEGATIONS = {
    "en": ("It is safe.", "It isn't safe.", "It is unsafe."),
    "de": ("Das ist ein Risiko.", "Das ist kein Risiko.", "Das ist nicht ein Risiko."),
    "fr": ("Il est venu.", "Il n'est pas venu.", "Il n’est jamais venu."),
    "es": ("Ella vino.", "Ella no vino nunca.", "Ella nunca vino."),
    "it": ("Ho visto qualcosa.", "Non ho visto niente.", "Non ho visto alcunché."),
    "pt": ("É possível.", "Não é possível.", "É impossível."),
    "nl": ("Het is mogelijk.", "Het is niet mogelijk.", "Het is onmogelijk."),
    "sv": ("Det är möjligt.", "Det är inte möjligt.", "Det är omöjligt."),
    "ru": ("Он приходил.", "Он никогда не приходил.", "Он не приходил."),
    "uk": ("Це можливо.", "Це не можливо.", "Це неможливо."),
    "pl": ("To możliwe.", "To nie jest możliwe.", "To niemożliwe."),
    "cs": ("On pracuje.", "On nepracuje.", "On vůbec nepracuje."),
    "zh": ("他来了。", "他没有来。", "他未曾来。"),
    "ja": ("彼は来ます。", "彼は来ません。", "彼は来ない。"),
}


def test_each_word_list_is_tried():
    lists = files("fluinad_monitor.linguistics").joinpath("word_lists").iterdir()
    assert {file.name for file in lists} == {f"{code}.yaml" for code in NEGATIONS}


@pytest.mark.parametrize("language", NEGATIONS)
def test_a_negation_that_is_added_or_lost_is_found_and_a_reworded_one_is_not(findings, language):
    plain, denied, reworded = NEGATIONS[language]
    for pair in ((plain, denied), (denied, plain), (reworded, plain)):
        assert [kind for kind, *_ in findings(*pair, language=language)] == ["negation"]
    assert findings(denied, reworded, language=language) == []
    assert findings(reworded, denied, language=language) == []


@pytest.mark.parametrize(
    ("output", "reference", "words"),
    [
        ("he did n't come", "he came", ["didn't"]),
        ("take it with food", "take it without food", ["with", "without"]),
        ("he failed to come", "he did not come", None),
        ("he is unable to come", "he cannot come", None),
        ("not only red but also blue", "both red and blue", None),
        ("room no. 5", "room 5", None),
        ("it is not unsafe", "it is safe", None),
    ],
)
def test_english_negation(findings, output, reference, words):
    assert findings(output, reference) == ([("negation", *words)] if words else [])


def test_without_references_negation_is_set_against_the_source(findings):
    source = "es ist nicht sicher"
    assert findings("it is safe", source=source, hints=True) == [("?negation", "nicht")]
    assert findings("it is not safe", source=source, hints=True) == []


def test_a_negation_in_other_wording_and_a_dropped_name_are_hints(findings):
    texts = "the index does not include it", "the total includes it"
    assert findings(*texts, hints=True) == [("?negation", "not")]
    texts = "We met him.", "We met Lindqvist.", "Wir trafen Lindqvist."
    assert findings(*texts, hints=True) == [("?name", "Lindqvist")]


@pytest.mark.parametrize(
    ("output", "reference", "source", "words"),
    [
        ("Maria took it.", "Anna took it.", None, ["Maria", "Anna"]),
        ("We met Okonkwo.", "We met Lindqvist.", None, ["Okonkwo", "Lindqvist"]),
        ("We left Iran.", "We left Iraq.", None, ["Iran", "Iraq"]),
        ("We met him.", "We met Lindqvist.", "Wir trafen ihn.", None),
        ("We met Obama.", "We met Barack Obama.", "Wir trafen Barack Obama.", None),
        ("We saw Koeln.", "We saw Cologne.", "Wir sahen Köln.", None),
        ("We met Zelenskiy in Zurich.", "We met Zelensky in Zürich.", None, None),
        ("We left the United States.", "We left the USA.", None, None),
        ("Physicians agree.", "Doctors agree.", None, None),
        ("We met anna.", "We met Anna.", "Wir trafen Anna.", None),
    ],
)
def test_names(findings, output, reference, source, words):
    assert findings(output, reference, source) == ([("name", *words)] if words else [])


def test_german_nouns_are_no_names_unless_the_source_has_them(findings):
    assert findings("Der Doktor kam.", "Der Arzt kam.", "The doctor came.", "de") == []
    assert findings("Dann kam Otto.", "Dann kam Hugo.", "Then Hugo came.", "de") == [
        ("name", "Otto", "Hugo")
    ]


@pytest.mark.parametrize(
    ("kind", "wrong", "right"),
    [
        ("url", "https://example.org/ab", "https://example.org/a"),
        ("url", "www . sample . org", "www . example . org"),
        ("email", "joe@example.org", "jo@example.org"),
        ("placeholder", "{nom}", "{name}"),
        ("placeholder", "{{ user }}", "{{ count }}"),
        ("placeholder", "%2$s", "%1$s"),
        ("placeholder", "%d", "%s"),
        ("tag", "<i>", "<b>"),
        ("tag", '<a href="y">', '<a href="x">'),
    ],
)
def test_what_must_be_copied_is_found_changed_dropped_or_invented(findings, kind, wrong, right):
    bad, good, bare = (f"Then see {item} here." for item in (wrong, right, "it"))
    assert findings(bad, good)[0][:2] == (kind, wrong)
    assert findings(bare, good) == findings(good, bare) == [(kind, right)]
    assert findings(bare, source=f"Siehe {right} hier.") == [(kind, right)]
    assert findings(good.upper(), good) == []


def test_tokenising_and_a_models_marks_break_nothing_that_is_copied(findings):
    raw = "See <b>https://example.org/v2</b>, {name}, 5%d or jo@example.org."
    split = "see &lt; b &gt; https : / / example . org / v2 < / b > , { name } , 5 % d or "
    split += "jo @ example . org . </s>"
    assert findings(split, raw) == findings(raw, split) == []
    assert findings("a <unk> is < 3 and > 2", "a cat is under 3 and over 2") == []


@pytest.fixture(scope="module")
def term(findings, tmp_path_factory):
    lines = [
        "Tablette,tablet",
        "Tablette,pill",
        "Blut,blood",
        "Blut Druck,hypertension",
        "Bank,bank",
    ]
    glossary = write(tmp_path_factory.mktemp("terms") / "terms.csv", lines)
    return lambda *texts, **more: findings(*texts, **more, glossary=glossary)


def test_terms(term):
    source, reference = "Nimm die Tabletten.", "Take the tablets."
    assert term("Take the capsules.", reference, source) == [("term", "tablet")]
    assert term("Take the capsules.", reference) == [("term", "tablet")]
    assert term("Take the capsules.", source=source) == [("term", "pill", "tablet")]
    assert term("Take the PILLS.", reference, source) == term("Take the pills.", reference) == []
    assert term("Sit on the seat.", "Sit on the bench.", "Setz dich auf die Bank.") == []
    assert term("It is hypertension.", source="Es ist Blut Druck.") == []


@pytest.mark.parametrize(
    "content",
    [
        "Tablette\ttablet\nBlut, frisch\tblood\n",
        '\ufeffSource term,Target,Note\r\nTablette,tablet,x\r\n"Blut, frisch", blood\r\n,,\r\n',
        "sep=;\nOur terms\n;source;target\n;Tablette ;tablet\n;Blut, frisch;blood",
    ],
)
def test_a_glossary_reads_alike_however_it_is_saved(tmp_path, content):
    from fluinad_monitor.models.glossary import read_terms

    (tmp_path / "terms").write_bytes(content.encode())
    assert read_terms(tmp_path / "terms") == [["Blut, frisch", "blood"], ["Tablette", "tablet"]]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["just words"], "a tab, comma"),
        (["a,b", "c,"], "line 2 of"),
        (["source,target"], "no terms"),
    ],
)
def test_a_bad_glossary_is_refused(task, tmp_path, refusal, lines, cause):
    glossary = write(tmp_path / "terms.csv", lines)
    assert cause in refusal(
        "fit", "--target", task.train_trg, "--glossary", glossary, "-o", tmp_path / "p"
    )


@pytest.mark.parametrize(
    ("language", "text", "kind", "why"),
    [
        ("en", "it is anna", "name", "capital letters"),
        ("de", "Es ist Anna", "name", "needs the source"),
        ("fi", "Se on Anna", "negation", "no list of negation words for Finnish"),
        ("en", "It is Anna", "term", "--glossary"),
        ("en", "It is Anna", "meaning", "--judge"),
    ],
)
def test_a_check_that_cannot_run_is_off_and_never_zero(profile_for, language, text, kind, why):
    result = fluinad.Scorer(profile_for(language), [text]).score([text]).result
    assert (result.findings[kind], result.findings["number"]) == (None, 0)
    assert why in result.checks_off[kind]


@pytest.mark.parametrize(
    "lines",
    [
        ["Target,Source", "tablet,Tablette"],
        ["id;source term;note;translation", "1;Tablette;;tablet"],
        [",Tablette,,tablet"],
    ],
)
def test_a_glossarys_columns_are_those_that_its_header_names_or_that_are_in_use(tmp_path, lines):
    from fluinad_monitor.models.glossary import read_terms

    assert read_terms(write(tmp_path / "terms", lines)) == [["Tablette", "tablet"]]
