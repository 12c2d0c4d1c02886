"""Unrelated output is found with a profile and without one."""

import json
import random

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import write

HOTEL = "Ein Hotel in Granada zum besten Preis, jetzt buchen."
# A source, its reference, and a right translation in other words.
GERMAN = [
    (
        "The council approved the budget for the new library on Monday evening.",
        "Der Stadtrat hat am Montagabend den Haushalt für die neue Bibliothek gebilligt.",
        "Das Budget der neuen Bücherei wurde Montag am Abend vom Rat genehmigt.",
    ),
    (
        "Heavy rain flooded several cellars in the old town.",
        "Starker Regen überflutete mehrere Keller in der Altstadt.",
        "In der Altstadt liefen nach heftigen Regenfällen einige Keller voll.",
    ),
    (
        "The goalkeeper injured his shoulder during training.",
        "Der Torwart verletzte sich beim Training an der Schulter.",
        "Im Training zog sich der Keeper eine Schulterverletzung zu.",
    ),
]
CHINESE = [
    (
        GERMAN[0][0],
        "市议会周一晚上批准了新图书馆的建设预算。",
        "周一晚间，新图书馆的预算获得议会通过。",
    ),
    (GERMAN[1][0], "暴雨淹没了老城区好几户人家的地下室。", "老城区有几处地下室被大雨灌满了水。"),
    (GERMAN[2][0], "这名守门员在训练过程中肩膀受了伤。", "门将训练时不慎弄伤了自己的肩部。"),
]
JAPANESE = [
    (
        GERMAN[0][0],
        "市議会は月曜の夜、新しい図書館の予算を承認した。",
        "月曜夜に新図書館の予算案が議会で可決された。",
    ),
    (
        GERMAN[1][0],
        "大雨で旧市街の地下室がいくつも浸水しました。",
        "旧市街では豪雨のため複数の地下室が水につかった。",
    ),
    (
        GERMAN[2][0],
        "ゴールキーパーは練習中に肩をひどく痛めている。",
        "キーパーがトレーニングで肩を負傷した。",
    ),
]


def scored(output, reference=None, source=None, profile=None):
    scorer = fluinad.Scorer(profile, reference and [reference], sources=source and [source])
    (segment,) = scorer.score([output]).segments
    return segment


def invented_sentences(count):
    """Sentences of made-up words, of which a few are common and most are rare, as in real text."""
    draw = random.Random(0)
    syllables = [first + second for first in "bdfgklmprstvz" for second in "aeiou"]
    words = ["".join(draw.choices(syllables, k=1 + min(n // 10, 3))) for n in range(3_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(draw.choices(words, weights, k=draw.randint(10, 25))) for _ in range(count)]


def with_words_changed(sentence, every):
    words = sentence.split()
    return " ".join(word[::-1] if n % every == 0 else word for n, word in enumerate(words))


@pytest.mark.parametrize("rows", [GERMAN, CHINESE, JAPANESE], ids=["de", "zh", "ja"])
@pytest.mark.parametrize("has_source", [True, False])
def test_another_sentence_is_unrelated_and_a_rewording_is_not(rows, has_source):
    sources, references, reworded = zip(*rows, strict=True)
    scorer = fluinad.Scorer(None, references, sources=sources if has_source else None)
    wrong = scorer.score([*references[1:], references[0]])
    assert [(s["critical"], s["kind"]) for s in wrong.segments] == [(True, "unrelated")] * 3
    figures = wrong.result.to_dict()
    assert (figures["unrelated_percent"], figures["inadequate_percent"]) == (100, None)
    assert "unrelated" not in wrong.result.checks_off
    assert scorer.score(reworded).result.to_dict()["unrelated_percent"] == 0


@pytest.mark.parametrize(
    ("reference", "source"), [("Toll.", "Great."), ("Toll.", None), (None, "Great.")]
)
@pytest.mark.parametrize("has_profile", [True, False])
def test_a_long_answer_to_a_short_source_is_unrelated(profile_for, has_profile, reference, source):
    profile = profile_for("de") if has_profile else None
    segment = scored(HOTEL, reference, source, profile)
    assert (segment["critical"], segment["kind"]) == (True, "unrelated")
    assert not scored("Super.", reference, source, profile)["critical"]


@pytest.mark.parametrize(
    ("output", "reference", "source"),
    [
        ("Haut-Commissariat des Nations unies pour les réfugiés", None, "UNHCR"),
        ("Das ist mir vollkommen egal.", "Es kümmert mich nicht.", "I don't care."),
        ("=" * 80, "-" * 80, None),
        ("Der Stadtrat hat", GERMAN[0][1], None),
        ("", GERMAN[0][1], None),
        (GERMAN[0][0], GERMAN[0][1], GERMAN[0][0]),
        ("I'm sorry, but I cannot translate this text for you.", GERMAN[0][1], GERMAN[0][0]),
        # The reference belongs to another line, and the source shows it.
        (
            "Maria Kowalska parkt in der Jupiterstraat.",
            GERMAN[1][1],
            "Maria Kowalska parks in Jupiterstraat.",
        ),
    ],
)
def test_what_is_right_or_wrong_in_another_way_is_not_unrelated(output, reference, source):
    assert not scored(output, reference, source)["unrelated"]


def test_any_one_reference_clears_an_output():
    (_, first, _), (_, second, output), _ = GERMAN
    assert scored(output, first)["unrelated"]
    (segment,) = fluinad.Scorer(None, [[first], [second]]).score([output]).segments
    assert not segment["unrelated"]


def test_references_of_one_template_do_not_make_a_wrong_number_unrelated():
    lines = [
        f"Der Arzt hat gestern {n} Patienten in der Klinik untersucht." for n in range(100, 200)
    ]
    outputs = [f"Gestern sah der Arzt in der Praxis {n} Patienten." for n in range(300, 400)]
    assert fluinad.Scorer(None, lines).score(outputs).result.to_dict()["unrelated_percent"] == 0


def test_without_references_the_result_says_how_little_is_looked_for():
    result = fluinad.Scorer(None, sources=["Great."]).score(["Toll."]).result
    assert "far longer than its source" in result.checks_off["unrelated"]


def test_a_candidate_that_is_unrelated_in_every_tenth_line_is_not_better(tmp_path):
    references = invented_sentences(200)
    baseline = [with_words_changed(line, 2) for line in references]
    candidate = [references[n - 1] if n % 10 == 0 else line for n, line in enumerate(references)]
    files = [write(tmp_path / "baseline", baseline), write(tmp_path / "candidate", candidate)]
    first, second = fluinad.compare(None, files, ref=write(tmp_path / "ref", references))
    assert second.result.chrf > first.result.chrf
    assert not any(segment["unrelated"] for segment in first.segments)
    flagged = [segment["line"] for segment in second.segments if segment["unrelated"]]
    assert len(flagged) >= 18
    assert all(line % 10 == 1 for line in flagged)
    assert fluinad.gate([first, second]).verdicts[second.name] in ("mixed", "worse")


def test_a_stream_with_any_number_of_jobs_agrees_with_a_scorer(tmp_path):
    """Blank lines count among the first thousand, from which both learn."""
    blanks, sentences = [""] * 960, invented_sentences(400)
    references, others = blanks + sentences[:200], blanks + sentences[200:]
    # From none of the reference to much of it, so that some lines are close to the limit.
    outputs = [
        f"{own[: n % 60]} {other}"
        for n, (own, other) in enumerate(zip(references, others, strict=True))
    ]
    expected = [s["unrelated"] for s in fluinad.Scorer(None, references).score(outputs).segments]
    assert 20 < sum(expected) < 180
    hyp, ref = write(tmp_path / "hyp", outputs), write(tmp_path / "ref", references)
    for jobs in (1, 2):
        fluinad.score(None, hyp, ref=ref, segments=tmp_path / "segments", jobs=jobs)
        rows = map(json.loads, (tmp_path / "segments").read_text("utf-8").splitlines())
        assert [row["unrelated"] for row in rows] == expected
