import json
import random

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.text.pipeline import tidy
from tests.toy_task import history, write


def undone(*lines, scheme=None):
    return list(map(tidy, Reader().expecting(scheme).text(lines, "the file")))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hel@@ lo wor@@", "hello wor"),
        ("rid￭ ing a skate￭ board ￭.", "riding a skateboard."),
        ("▁a ▁caf <0xC3> <0xA9> .", "a café."),
        ("▁a ▁caf <0xc3><0xa9> .", "a café."),
        ("a caf&lt;0xC3&gt;&lt;0xA9&gt;.", "a café."),
        ("__en__ A man is riding.</s>", "A man is riding."),
        (">>deu<< Ein Mann.", "Ein Mann."),
        ("<2en> A man. <eos>", "A man."),
        ("▁A ▁man . </s> en_XX", "A man."),
        ("A ⁇ with a [UNK] and <<unk>>", "A <unk> with a <unk> and <unk>"),
        ("｟mrk_case_modifier_C｠ paris is big", "Paris is big"),
        ("A|DET man|NOUN", "A man"),
    ],
)
def test_marks_are_undone(line, expected):
    assert undone(line) == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "Press <br> and [sic] a|b now.",
        "See the ##hashtag here.",
        "The UNK team won.",
        "<em> is a tag",
        "12\tmen",
    ],
)
def test_a_scheme_belongs_to_a_file_and_not_to_a_line(line):
    plain = [f"This is plain line {number}." for number in range(60)]
    assert undone(*plain, line, "riding a ▁skateboard")[-2:] == [tidy(line), "riding a skateboard"]


def test_a_line_without_the_mark_is_undone_like_the_rest_of_its_file():
    assert undone("▁a ▁man", "▁a ▁dog", "sk ate")[-1] == "skate"


def test_naming_a_scheme_finds_it_where_it_is_rare_and_none_leaves_all(refusal, profile, task):
    lines = ["skate ##board", *(f"line {number}" for number in range(99))]
    assert undone(*lines)[0] == "skate ##board"
    assert undone(*lines, scheme="wordpiece")[0] == "skateboard"
    assert undone("hel@@ lo", scheme="none") == ["hel@@ lo"]
    files = "--hyp", task.dev_trg, "--ref", task.dev_trg
    assert "wordpiece" in refusal("score", "--profile", profile.path, *files, "--scheme", "word")


def fairseq(lines):
    yield "2024-01-01 | INFO | fairseq_cli.generate | loading model(s)"
    for n, line in sorted(enumerate(lines), key=lambda pair: len(pair[1])):
        yield from (f"S-{n}\tsource", f"H-{n}\t-0.5\tx y", f"D-{n}\t-0.5\t{line}", f"P-{n}\t-0.1")


def each(template):
    return lambda lines: [template.format(n=n, line=line) for n, line in enumerate(lines)]


WRAPPINGS = {
    "json": lambda lines: [
        json.dumps({"score": 0.2, "translation": x.replace("er ", "@@ er ")}) for x in lines
    ],
    "json n-best": lambda lines: [json.dumps({"translations": [x, "no"]}) for x in lines],
    "score": each("0.250000\t{line}"),
    "benchmark": each(
        "input=x\toutput={line}\tinput_tokens=1\toutput_tokens=2\ttranslation_time=0.1"
    ),
    "marian n-best": each("{n} ||| {line} ||| F0= -1.2 ||| -0.3\n{n} ||| no ||| F0= -9 ||| -2"),
    "marian alignments": each("{line} ||| 0-0 1-1"),
    "opennmt score": each("{line}\t-1.25"),
    "fairseq": fairseq,
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrapped_output_scores_as_the_translations_in_it(wrapping, profile, task, tmp_path, cli):
    plain = write(tmp_path / "plain", task.output(9))
    wrapped = write(tmp_path / "wrapped", WRAPPINGS[wrapping](task.output(9)))
    expected, result = (fluinad.score(profile, f, ref=task.dev_trg) for f in (plain, wrapped))
    assert result.schemes
    assert result.to_dict() == expected.to_dict() | {"schemes": result.schemes}
    status, table, _ = cli(
        "compare", "--profile", profile.path, "--ref", task.dev_trg, plain, wrapped
    )
    assert status == 0 and f"read as {result.schemes[0]}" in table


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        (["[", '"A man.",', "]"], "a JSON document"),
        (['{"de": "Ein Mann.", "en": "A man."}'], "no single translation among its keys"),
        (['{"translation": "A."}', '{"translation": "B'], "line 2 is not valid"),
        (["0.25", "1.5"] * 2, "scores without translations"),
        (['<seg id="1">A man.</seg>'] * 3, "SGML"),
    ],
)
def test_what_cannot_be_unwrapped_is_refused_by_name(lines, named):
    with pytest.raises(fluinad.FluinadError, match=named):
        undone(*lines)


def test_a_run_keeps_its_scheme_and_is_never_refused_for_what_it_writes(profile, task, tmp_path):
    pieces = [f"▁{line.replace(' ', ' ▁')}" for line in task.references]
    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        assert monitor.update(1, ["0.25"] * len(pieces)).result.inadequate_percent == 100
        assert monitor.update(2, pieces).result.bleu == 100
    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        monitor.update(3, pieces[:20] + ["far mer"] * 100)
    assert history(tmp_path)[-1]["schemes"] == ["sentencepiece"]


def test_a_mark_that_no_table_knows_is_shown(profile, task):
    scorer = fluinad.Scorer(profile, task.references)
    for mark, spoil in {
        "'+'": lambda line: line.replace("er ", "+ er "),
        "'eol'": lambda line: f"{line} EOL",
        r"'\t'": lambda line: f"{line}\t{line}",
    }.items():
        warning, *_ = scorer.score(map(spoil, task.references)).result.warnings
        assert warning.startswith(f"the output has {mark} in")
    assert not scorer.score(f"<unk> {line}" for line in task.references).result.warnings


@pytest.mark.parametrize("seed", range(4))
def test_a_lost_line_is_noticed_and_placed(seed, profile, task):
    output, lost = task.output(5), random.Random(seed).randrange(10, 110)
    del output[lost - 1]
    (warning,) = fluinad.Scorer(profile, task.references).score([*output, ""]).result.warnings
    assert f"do not line up, from line {lost} on" in warning
    assert f"reference line {lost + 1})" in warning


def test_sorted_output_is_misaligned_and_a_bad_models_is_not(profile, task):
    scorer, training = (
        fluinad.Scorer(profile, task.references),
        task.train_trg.read_text().split("\n"),
    )
    (warning,) = scorer.score(sorted(task.output(20), key=len)).result.warnings
    assert "do not line up" in warning
    for bad in (training[:120], task.references[:1] * 120, task.output(120)):
        result = scorer.score(bad).result
        assert result.inadequate_percent > 70
        assert not any("line up" in warning for warning in result.warnings)
