import json
import math
import unicodedata

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import fluinad_monitor as fluinad
from fluinad_monitor.cli.toy.language import _foreign
from fluinad_monitor.evaluation import files, scorer
from fluinad_monitor.metrics.sacrebleu_scores import SENTENCE_SCORES
from tests.toy_task import read, read_jsonl, write

REFERENCE = "the farmer feeds a hungry goat in the barn after lunch ."
WORDS = ["after lunch", "the", "farmer", "barn", "in", "a", "hungry", "goat", "feeds"]
SOURCE = " ".join([*map(_foreign, WORDS), "."])


@pytest.fixture
def one(profile):
    def score(output, reference=REFERENCE, source=SOURCE):
        return fluinad.Scorer(profile, [reference], sources=[source]).score([output]).segments[0]

    return score


def test_fluent_unrelated_sentences_are_flagged_and_no_others(profile, task):
    scored = fluinad.Scorer(profile, task.references).score(task.output(wrong=30))
    assert [segment["line"] for segment in scored.segments if segment["fi"]] == list(range(1, 31))
    assert scored.result.fi_low < scored.result.fi_percent == 25 < scored.result.fi_high


def test_folded_corpus_scores_equal_sacrebleu_on_desegmented_lower_case_text(profile, task):
    output = task.output(wrong=30)
    pieces = [line.title().replace("er ", "@@ er ") for line in output]
    result = fluinad.Scorer(profile, task.references).score(pieces).result
    bleu = sacrebleu.corpus_bleu(output, [task.references])
    chrf = sacrebleu.corpus_chrf(output, [task.references], word_order=2)
    assert (result.bleu_folded, result.chrf_folded) == pytest.approx((bleu.score, chrf.score))


def test_scores_do_not_depend_on_batching_or_neighbours(profile, task, tmp_path, monkeypatch):
    output = task.output(wrong=40)
    whole = fluinad.Scorer(profile, task.references, sources=task.sources).score(output)
    for module in (files, scorer):
        monkeypatch.setattr(module, "BATCH_SIZE", 7)
    assert (
        fluinad.Scorer(profile, task.references, sources=task.sources).score(output).segments
        == whole.segments
    )
    hyp, segments = write(tmp_path / "hyp", output), tmp_path / "segments.jsonl"
    streamed = fluinad.score(profile, hyp, ref=task.dev_trg, src=task.dev_src, segments=segments)
    assert read_jsonl(segments) == whole.segments
    assert streamed.means == pytest.approx(whole.result.means)
    assert (streamed.bleu, streamed.test_set) == (whole.result.bleu, whole.result.test_set)


def test_unicode_variants_score_like_the_clean_line(one):
    clean = one("the café cook bakes a pie .", "the cook bakes a pie in the café .")
    messy = unicodedata.normalize("NFD", "the\u00a0café\u2028cook\x0cbakes\u0085a pie .  ")
    scored = one(messy, "the cook bakes a pie in the café .")
    # sacreBLEU's own scores are of the text as it stands, and sacreBLEU does not normalise it.
    assert scored | {name: clean[name] for name in SENTENCE_SCORES} == clean


def test_an_empty_output_is_inadequate_and_not_fluent(one):
    segment = one("")
    assert (segment["inadequate"], segment["fluent"], segment["kind"]) == (
        True,
        False,
        "content dropped",
    )
    assert all(math.isfinite(value) for value in segment.values() if isinstance(value, float))


def test_an_empty_reference_is_left_out_and_counted(profile, task):
    references = ["", *task.references[1:4]]
    scored = fluinad.Scorer(profile, references).score(task.output(wrong=2)[:4])
    assert (scored.result.segments, scored.result.empty_references) == (3, 1)
    assert scored.result.fi_percent == pytest.approx(100 / 3)
    assert [segment["line"] for segment in scored.segments] == [2, 3, 4]
    with pytest.raises(fluinad.FluinadError, match="every reference line is empty"):
        fluinad.Scorer(profile, ["", " "]).score(["a", "b"])


def test_unk_is_never_shared_meaning(one):
    segment = one("<unk> <unk>", "<unk> <unk>")
    assert [segment[name] for name in ("bleu", "chrf", "bvss", "mam")] == [0, 0, 0, 0]


def test_unknown_words_and_copies_are_not_fluent_under_any_threshold(lenient, task):
    sources = [SOURCE, task.references[5], "the goat"]
    references = [REFERENCE, REFERENCE, "the goat"]
    scored = fluinad.Scorer(lenient, references, sources=sources).score(
        ["xyzzy plugh qux .", *sources[1:]]
    )
    assert [segment["fluent"] for segment in scored.segments] == [False, False, True]
    assert [segment["copied"] for segment in scored.segments] == [False, True, False]


def test_a_very_short_wrong_segment_cannot_be_flagged(one):
    segment = one("Yes .", "No .")
    assert (segment["bleu"], segment["inadequate"]) == (pytest.approx(50), False)


@pytest.mark.parametrize(
    ("output", "reference", "kind"),
    [
        (REFERENCE, REFERENCE, None),
        ("our sailor ties this wet rope near the pier tonight .", REFERENCE, "unrelated"),
        ("goat barn", REFERENCE, "content dropped"),
        (REFERENCE, "goat barn", "reworded"),
        ("the farmer feeds a goat feeds a goat feeds a goat", REFERENCE, "looping"),
        ("no no no no no", "no no no no no", None),
        (SOURCE, REFERENCE, "source copied"),
    ],
)
def test_the_likely_kind_is_named(one, output, reference, kind):
    segment = one(output, reference)
    assert segment["kind"] == kind
    assert kind in (None, "reworded") or segment["risk"] > one(reference, reference)["risk"] + 0.4


def test_a_line_of_ten_thousand_tokens_is_cut_with_a_warning(profile):
    line = " ".join(f"w{i}" for i in range(10_000))
    scored = fluinad.Scorer(profile, [line, REFERENCE]).score([line, REFERENCE])
    assert (scored.result.truncated, scored.segments[0]["length"]) == (1, 1000)
    assert any("1,000 tokens" in warning for warning in scored.result.warnings)


def test_any_of_several_references_can_clear_a_segment(profile, task):
    output = task.output(wrong=10)
    second = [*output[:4], *[""] * 116]
    result = fluinad.Scorer(profile, [task.references, second]).score(output).result
    assert (result.fi_percent, result.segments) == (5, 120)
    assert result.signature.endswith("refs:2")


def test_thresholds_that_are_kept_for_another_domain_are_warned_of(profile, task):
    medical = read(task.files("medical")[3])
    assert (
        "pass the fluency threshold"
        in fluinad.Scorer(profile, medical, recalibrate=False).score(medical).result.warnings[0]
    )


def test_without_references_the_lexicon_gives_the_rate_and_says_when_it_is_weak(
    profile, task, tmp_path, cli
):
    hyp = write(tmp_path / "hyp", task.output(wrong=60))
    status, out, _ = cli(
        "score", "--profile", profile.path, "--hyp", hyp, "--src", task.dev_src, "--format", "json"
    )
    result = json.loads(out)
    assert (status, result["bleu"]) == (0, None)
    assert result["fi_percent"] >= 49
    assert "adequacy:lexicon" in result["signature"]

    unrelated = write(tmp_path / "shuffled", sorted(read(task.train_src)))
    fluinad.fit(task.train_trg, tmp_path / "weak", source=unrelated)
    assert (
        "too weak"
        in cli("score", "--profile", tmp_path / "weak", "--hyp", hyp, "--src", task.dev_src)[2]
    )


def test_output_of_nothing_but_blank_lines_does_not_pass_for_clean(profile, task):
    result = fluinad.Scorer(profile, task.references).score([""] * 120).result
    assert result.inadequate_percent == 100
    assert "no good news" in result.warnings[0]


@pytest.mark.parametrize(
    "container", [iter, tuple, np.array, lambda lines: pd.Series(lines[::-1]).iloc[::-1]]
)
def test_any_iterable_of_strings_is_read_in_its_own_order(profile, task, container):
    def score(wrap, references):
        scorer = fluinad.Scorer(profile, references, sources=wrap(task.sources))
        return scorer.score(wrap(task.output(6))).segments

    expected = score(list, task.references)
    assert score(container, container(task.references)) == expected
    assert score(container, iter([container(task.references)])) == expected


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (["a", None], "number 2 is NoneType"),
        (pd.Series(["a", np.nan]), "number 2 is NaN"),
        ([b"a", b"b"], "number 1 is bytes"),
        ([["a", "b"], ["c"]], "is list|whole sentences"),
        (["a", "b\udcff"], "raw bytes"),
        ({"a", "b"}, "not set"),
        ({"a": "b", "c": "d"}, "not dict"),
        ("ab", "not one string"),
        (7, "not int"),
    ],
)
def test_what_is_not_sentences_is_refused(profile, bad, cause):
    good = ["a", "b"]
    for references, sources, output in [(bad, good, good), (good, bad, good), (good, good, bad)]:
        with pytest.raises(fluinad.FluinadError, match=cause):
            fluinad.Scorer(profile, references, sources=sources).score(output)
