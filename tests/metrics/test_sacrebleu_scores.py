"""A result's BLEU and chrF are the figures that sacreBLEU prints for the same files."""

import json
import subprocess
import sys

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import fluinad_monitor as fluinad
from fluinad_monitor.metrics import sacrebleu_scores
from fluinad_monitor.metrics.sacrebleu_scores import ReferenceNgrams
from tests.toy_task import write

REFERENCES = [
    "Die Datei »%s« konnte nicht geöffnet werden: %m",
    "",
    "Option --no-sync benötigt einen Wert zwischen 1-10 (Standard: 2,5).",
    "Der Server ist nicht mehr erreichbar – bitte später erneut versuchen.",
]
OUTPUT = [
    'die Datei "%s" konnte nicht geöffnet werden: %m',
    "Diese Zeile hat keine Referenz.",
    "Option --no-sync benötigt einen WERT zwischen 1 - 10 (Standard: 2.5).",
    "Der Server ist nicht mehr erreichbar - bitte später erneut versuchen.",
]
pieces = ["a", "A", "ab", " ", " ", "\u00a0", ".", ",", "-", "1", "„", "&amp;", "<unk>", "猫", "の"]
lines = st.lists(st.sampled_from(pieces), max_size=14).map("".join)


@pytest.mark.parametrize("tokenizer", ["13a", "zh", "char", "ja-mecab"])
@given(st.integers(2, 3).flatmap(lambda n: st.lists(st.tuples(*[lines] * n), min_size=1)))
def test_any_text_gets_sacrebleus_scores(tokenizer, rows):
    output, *references = map(list, zip(*rows, strict=True))
    counts = ReferenceNgrams(references, tokenizer).count(output)
    metrics = {"bleu": sacrebleu.BLEU(tokenize=tokenizer, force=True), "chrf": sacrebleu.CHRF()}
    expected = {key: one.corpus_score(output, references).score for key, one in metrics.items()}
    assert counts.corpus_scores() == pytest.approx(expected)
    each = [sacrebleu.sentence_bleu(h, refs, tokenize=tokenizer).score for h, *refs in rows]
    assert counts.sentence_scores()["bleu_cased"] == pytest.approx(each)


def test_the_command_gives_the_figures_and_signatures_of_sacrebleus_own(tmp_path, cli):
    hyp, ref = write(tmp_path / "hyp", OUTPUT), write(tmp_path / "ref", REFERENCES)
    command = [sys.executable, "-m", "sacrebleu", ref, "-i", hyp, "-m", "bleu", "chrf", "-w", "6"]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = json.loads(cli("score", "--hyp", hyp, "--ref", ref, "--format", "json")[1])
    for key, own in zip(("bleu", "chrf"), theirs, strict=True):
        assert ours[key] == pytest.approx(own["score"], abs=1e-5)
        assert ours[f"{key}_signature"] == own["signature"]
        assert own["signature"] in cli("score", "--hyp", hyp, "--ref", ref)[1]
    assert ours["bleu_folded"] > ours["bleu"] + 5


def test_subwords_are_undone_and_nothing_else():
    cut = [line.replace("ei", "@@ ei").replace(" @@ ", " ") for line in OUTPUT]
    result = fluinad.Scorer(None, REFERENCES).score(cut).result
    assert result.bleu == pytest.approx(sacrebleu.corpus_bleu(OUTPUT, [REFERENCES]).score)


@pytest.mark.parametrize(
    ("language", "reference", "output"),
    [
        ("zh", "博物馆今天下午五点关门，请明天再来。", "博物馆今天五点关门，请你明天再来。"),
        ("ja", "博物館は今日の午後五時に閉まります。", "博物館は今日の五時に閉まるそうです。"),
    ],
)
def test_the_tokenizer_is_the_one_that_sacrebleu_picks(language, reference, output):
    metric = sacrebleu.BLEU(trg_lang=language)
    expected = metric.corpus_score([output], [[reference]]).score
    result = fluinad.Scorer(None, [reference]).score([output]).result
    assert (result.bleu, result.bleu_signature) == (
        pytest.approx(expected),
        str(metric.get_signature()),
    )


def test_without_mecab_the_signature_and_a_warning_name_the_stand_in(monkeypatch):
    installed = sacrebleu_scores._metric
    monkeypatch.setattr(sacrebleu_scores, "_metric", lambda n: "mecab" not in n and installed(n))
    line = "博物館は今日の午後五時に閉まります。"
    result = fluinad.Scorer(None, [line]).score([line]).result
    assert "|tok:char|" in result.bleu_signature
    assert any("the 'ja' extra" in warning for warning in result.warnings)
