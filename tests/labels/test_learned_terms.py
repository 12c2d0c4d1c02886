"""Terms that are learned from the training text."""

# ruff: noqa: E501

import json
import random

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import curve, read, write

TERMS = {
    **{
        "subscription": "Subskription",
        "cursor": "Zeiger",
        "column": "Spalte",
        "backup": "Sicherung",
    },
    **{
        "request": "Anfrage",
        "folder": "Ordner",
        "record": "Datensatz",
        "permission": "Berechtigung",
    },
}
VERBS = {"delete": ["löschen", "entfernen"], "check": ["prüfen", "kontrollieren"]}


def pairs(count, seed):
    rng = random.Random(seed)
    for number in range(count):
        (first, second), verb = rng.sample(sorted(TERMS), 2), rng.choice(sorted(VERBS))
        yield (
            f"please {verb} the {first} with the {second} {seed}{number}",
            f"bitte die {TERMS[first]} mit der {TERMS[second]} {seed}{number} {rng.choice(VERBS[verb])}",
        )


SOURCES, REFERENCES = map(list, zip(*pairs(80, 2), strict=True))
DEPARTING = [line.replace("Subskription", "Abonnement") for line in REFERENCES]
DUE = sum("subscription" in line for line in SOURCES)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    source, target = map(write, (folder / "en", folder / "de"), zip(*pairs(300, 1), strict=True))
    return fluinad.fit(target, folder / "profile", source=source).path


def scored(profile, outputs, references=REFERENCES, **options):
    return fluinad.Scorer(profile, references, sources=SOURCES, **options).score(outputs)


def test_terms_are_learned_beside_a_freely_translated_old_domain(tmp_path):
    rng = random.Random(1)
    words = ["".join(rng.choices("bdfgklmnprstaeiou", k=7)) for _ in range(200)]
    free = [[" ".join(rng.sample(words, 6)) for _ in "st"] for _ in range(400)]
    sides = zip(*pairs(120, 1), *free, strict=True)
    source, target = map(write, (tmp_path / "en", tmp_path / "de"), sides)
    profile = fluinad.fit(target, tmp_path / "profile", source=source)
    assert scored(profile, DEPARTING).result.hints["term"] == DUE


def test_a_departure_is_a_hint_and_lowers_the_terms_kept(learned):
    done = scored(learned, DEPARTING)
    hints = [(one["kind"], *one["expected"]) for s in done.segments for one in s["hints"]]
    assert hints == [("term", "Subskription")] * DUE
    result, total = done.result, sum(segment["terms_due"] for segment in done.segments)
    assert (result.critical_percent, result.hints["term"], total >= 2 * 80) == (0, DUE, True)
    assert result.terms_kept_percent == pytest.approx(100 * (1 - DUE / total))
    missed = {"source": "subscription", "target": "Subskription", "due": DUE, "missed": DUE}
    assert result.missed_terms == [missed]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Subskription", "Subskriptionen"),
        ("Spalte", "Tabellenspalte"),
        ("Datensatz", "Datensätze"),
        ("löschen", "tilgen"),  # The training text has two words for it.
    ],
)
def test_another_form_or_a_freely_translated_word_is_no_departure(learned, old, new):
    outputs = [line.replace(old, new) for line in REFERENCES]
    assert scored(learned, outputs).result.terms_kept_percent == 100


def test_a_term_that_the_reference_does_without_is_not_due(learned):
    outputs = [line.replace("Subskription", "Bestellung") for line in REFERENCES]
    assert scored(learned, outputs, DEPARTING).result.hints["term"] == 0


def test_the_list_is_written_as_a_glossary_which_then_takes_its_place(learned, tmp_path):
    profile, file = fluinad.Profile.load(learned), tmp_path / "terms.tsv"
    assert profile.write_glossary(file) == len(read(file)) - 1
    assert {f"{source}\t{target}" for source, target in TERMS.items()} < set(read(file))
    assert scored(learned, DEPARTING, glossary=file).result.findings["term"] == DUE
    with pytest.raises(fluinad.FluinadError, match="edits"):
        profile.write_glossary(file)
    write(file, [*read(file), "subscription\tAbonnement"])
    result = scored(learned, DEPARTING, glossary=file).result
    assert (result.findings["term"], result.hints["term"], result.terms_kept_percent) == (0, 0, 100)


def test_the_verdict_and_the_tables_have_the_terms(learned, tmp_path, cli):
    right, wrong = write(tmp_path / "right", REFERENCES), write(tmp_path / "wrong", DEPARTING)
    texts = ["--ref", right, "--src", write(tmp_path / "src", SOURCES)]
    out = cli("compare", wrong, right, "--profile", learned, *texts)[1]
    assert "share of terms kept rose" in out
    assert (
        "subscription → Subskription"
        in cli("score", "--hyp", wrong, "--profile", learned, *texts)[1]
    )
    glossary = write(tmp_path / "terms.csv", ["subscription,Subskription"])
    out = cli("compare", right, wrong, *texts, "--glossary", glossary, "--format", "json")[1]
    assert {"term", "terms kept"} <= {one["test"] for one in json.loads(out)["gate"]["failures"]}
    assert "--glossary" in json.loads(out)["next_command"]


def test_a_run_has_the_curve_and_writes_its_terms(learned, tmp_path, cli):
    with fluinad.Monitor(tmp_path / "run", learned, REFERENCES, sources=SOURCES) as monitor:
        monitor.update(1, DEPARTING)
        monitor.update(2, REFERENCES)
    (_, before), (_, after) = curve(tmp_path / "run", "terms_kept_percent")
    assert before < after == 100
    assert cli("explain", tmp_path / "run", "--write-glossary", tmp_path / "terms.tsv")[0] == 0
    assert "cursor\tZeiger" in read(tmp_path / "terms.tsv")


def test_a_term_without_spaces_is_learned_whole(tmp_path):
    words = {
        "printer": "打印机",
        "battery": "电池",
        "screen": "屏幕",
        "keyboard": "键盘",
        "cable": "线缆",
    }
    rng = random.Random(1)
    chosen = [rng.sample(sorted(words), 2) for _ in range(200)]
    source = write(tmp_path / "en", (f"{a} , {b} {n}" for n, (a, b) in enumerate(chosen)))
    target = write(
        tmp_path / "zh", (f"{words[a]}，{words[b]} {n}" for n, (a, b) in enumerate(chosen))
    )
    profile = fluinad.fit(
        target, tmp_path / "p", source=source, options=fluinad.FitOptions(language="zh")
    )
    profile.write_glossary(tmp_path / "terms.tsv")
    assert dict(line.split("\t") for line in read(tmp_path / "terms.tsv")[1:]) == words
