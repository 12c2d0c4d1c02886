"""`fluinad probe`, with scripted translators that have one known fault or none."""

import json
import random
import re
import shlex
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.probing import ProbeRate
from fluinad_monitor.evaluation.system import Comparison
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.judging import TOO_LONG, outcomes
from fluinad_monitor.probes.kind import Trial
from fluinad_monitor.probes.number import has_value
from fluinad_monitor.probes.suite import SuiteMaker
from fluinad_monitor.text.translation import Limits, Translation
from tests import scripted
from tests.toy_task import read

NAMES = [kind.name for kind in KINDS]
BPE = shlex.join(
    [
        sys.executable,
        "-c",
        r"import re, sys; print(re.sub(r'(\w{3})(?=\w{2})', r'\1@@ ', sys.stdin.read()), end='')",
    ]
)


def in_subwords(line):
    return re.sub(r"(\w{3})(?=\w{2})", r"\1@@ ", line)


def failed(probed):
    return {kind: rate.failed for kind, rate in probed.kinds.items() if rate.failed}


def edited(suite, kind):
    return [suite.rows[probe.line] for probe in suite.probes if probe.kind == kind]


@pytest.mark.parametrize("fault", NAMES)
def test_each_kind_finds_its_own_fault_and_no_other_does(dev, command, fault):
    (probed,) = fluinad.probe(command(fault), **dev, count=40)
    assert (list(probed.kinds), probed.off) == (NAMES, {})
    assert list(failed(probed)) == [fault]
    assert probed.kinds[fault].percent > 25


@pytest.mark.parametrize(
    ("scripts", "off"),
    [(("latin", "latin"), []), (("cyrillic", "latin"), []), (("latin", "han"), ["name"])],
)
@pytest.mark.parametrize("seed", [1, 2])
def test_a_sound_translator_fails_none_in_any_script(files, command, scripts, off, seed):
    dev = files(scripted.pairs(200, seed, *scripts))
    sound, faulty = fluinad.probe(
        [command(f, *scripts) for f in ("none", "joined")], **dev, seed=seed
    )
    assert (failed(sound), list(sound.off)) == ({}, off)
    assert min(rate.probes for rate in sound.kinds.values()) > 60
    assert faulty.against_first["joined"].broken == faulty.kinds["joined"].probes


def test_a_source_without_case_or_spaces_has_those_kinds_off():
    suite = SuiteMaker([pair[::-1] for pair in scripted.pairs(99, target="han")], 1, None).suite(9)
    assert list(suite.off) == ["capitals", "typo"]
    assert all(re.fullmatch("[^。 ]+。[^。 ]+。", row[0]) for row in edited(suite, "joined"))


def test_the_command_prints_rates_and_failures_and_compares(dev, command, cli):
    texts = ["--src", dev["src"], "--ref", dev["ref"], "--count", 20]
    faulty = ["--command", command("joined")]
    status, out, _ = cli("probe", *faulty, *texts)
    assert (status, "the second sentence is missing" in out, "before:" in out) == (0, True, True)
    assert "Next step: Hardened training text is known to cure the failures of joined" in out
    found = json.loads(cli("probe", *faulty, *texts, "--format", "json")[1])
    assert found["next_command"] is None  # Nothing tells what a command was trained on.
    expected = {
        "probes": 20,
        "failed": 20,
        "percent": 100,
        "low": pytest.approx(83.887, 1e-4),
        "high": 100,
    }
    assert {key: found["kinds"]["joined"][key] for key in expected} == expected
    first = found["failures"][0]
    assert (first["kind"], first["output"]) == (
        "joined",
        scripted.translate(first["source"], "joined"),
    )
    assert re.search(
        r"joined +0 +20 +p < 0.001", cli("probe", "--command", command(), *faulty, *texts)[1]
    )


def test_a_weak_model_gets_no_rate(dev, command):
    for probed in fluinad.probe([command("junk"), fluinad.Command("cat")], **dev):
        assert (probed.kinds, list(probed.off)) == ({}, NAMES)
        assert "does not translate the unedited sentences" in probed.off["fragment"]


def test_a_source_that_the_tokenizer_spoilt_is_edited_only_for_want_of_others():
    rows = [(f"{'<unk> ' * (n % 2)}{a}", b) for n, (a, b) in enumerate(scripted.pairs(200))]
    few, many = (SuiteMaker(rows, 1, None).suite(count) for count in (10, 200))
    assert not [row for row in edited(few, "capitals") if "<UNK>" in row[0]]
    assert [row for row in edited(many, "capitals") if "<UNK>" in row[0]]


def test_probes_follow_the_seed_and_not_the_order_of_the_lines():
    rows = list(scripted.pairs(200))
    suite = SuiteMaker(rows, 1, None).suite(20)
    assert suite == SuiteMaker(random.Random(1).sample(rows, 200), 1, None).suite(20)
    loose = [(source.replace(" ", "\xa0", 1), f"{target} ") for source, target in rows]
    assert SuiteMaker(loose, 1, None).suite(20) == suite != SuiteMaker(rows, 2, None).suite(20)
    text = " ".join(source for source, _ in rows)
    assert all(p.inserted not in text for p in suite.probes if p.kind in ("name", "number"))


def test_subwords_need_the_users_segmenter_for_new_words(files, command, refusal):
    dev = files(tuple(map(in_subwords, pair)) for pair in scripted.pairs(200))
    model = fluinad.Command(f"sed 's/@@ //g' | {command('joined')} | {BPE}")
    (without,), (full,) = (fluinad.probe(model, **dev, count=30, segment=s) for s in (None, BPE))
    assert list(without.kinds) == ["joined", "punctuation"]
    assert all("--segment" in why for why in without.off.values())
    assert (list(full.kinds), failed(full)) == (NAMES, failed(without))
    assert "@@" not in str(full.failures)
    texts = ["--src", dev["src"], "--ref", dev["ref"], "--command", "cat"]
    assert "does not cut words" in refusal("probe", *texts, "--segment", "cat")


@pytest.mark.parametrize(
    "front", [">>deu<< ", "<2de> ", "deu_Latn ", "translate this to German: ", "<law> "]
)
def test_a_tag_or_a_prompt_stays_in_front_once_and_factors_grow(front):
    def factor(line):
        return " ".join("N" if token.isdigit() else "W" for token in line.split())

    rows = [(front + s, factor(front + s), t) for s, t in scripted.pairs(100)]
    suite = SuiteMaker(rows, 1, None).suite(20)
    assert not suite.off
    for source, factors, _ in suite.rows:
        assert (source.startswith(front), source.lower().count(front.lower())) == (True, 1)
        assert len(factors.split()) == len(source.split())
    assert all(row[1] == factor(row[0]) for row in edited(suite, "joined"))


def test_new_text_is_tokenised_and_escaped_as_the_rest_is():
    moses = MosesTokenizer()
    rows = [
        [moses.tokenize(f"{line} It's", return_str=True) + " ." for line in pair]
        for pair in scripted.pairs(99)
    ]
    new = edited(SuiteMaker(list(map(tuple, rows)), 1, None).suite(60), "verbatim")
    assert any(source.endswith(" &lt; / b &gt;") for source, _ in new)
    assert not any(re.search(r"<|\S[/:@]", source) for source, _ in new)


def test_plain_sources_are_cut_for_a_model_that_takes_subwords(dev, command, profile, tmp_path):
    model = fluinad.Command(f"tee {tmp_path}/got | sed 's/@@ //g' | {command()}")
    (system,) = fluinad.compare(profile, [model], **dev, segment=BPE, probes=10)
    assert (system.result.bleu, failed(system.probes)) == (pytest.approx(100), {})
    assert all(in_subwords(line.replace("@@ ", "")) == line for line in read(tmp_path / "got"))


def test_sentences_for_different_languages_are_never_joined():
    rows = [
        (f"<2{'de' if n % 2 else 'fr'}> {s}", f"{n % 2} {t}")
        for n, (s, t) in enumerate(scripted.pairs(99))
    ]
    joined = edited(SuiteMaker(rows, 1, None).suite(20), "joined")
    assert len(joined) == 20
    assert all(len(set(re.findall(r"(\d) The", row[1]))) == 1 for row in joined)


def test_the_limits_faults_are_told_from_the_models():
    class Small(Limits):
        def fits(self, source, target):
            return source.count(". ") == 0 or "@" in source or "/" in source

        def unknown(self, source):
            return re.findall("[<{]", source)

    suite = SuiteMaker(list(scripted.pairs(100)), 1, None).suite(30)
    found = [Translation(re.sub("[<{]", "", scripted.translate(row[0]))) for row in suite.rows]
    cut, looping = (p.line for p in suite.probes if p.kind == "typo" and p.line % 30 < 2)
    found[cut] = Translation("The", is_cut_off=True)
    found[looping] = Translation(found[looping].text * 5, is_cut_off=True)
    judged = {one.probe.line: one for one in outcomes(suite, found, Small())}
    assert (judged.pop(cut).void, judged.pop(looping).fault) == (
        TOO_LONG,
        "the output runs on to more than twice the length that it should have",
    )
    assert {one.void for one in judged.values() if one.probe.kind == "joined"} == {TOO_LONG}
    assert {tuple(one.unknown) for one in judged.values() if one.fault} == {("<",), ("{",)}


@pytest.mark.parametrize(
    ("number", "language", "right", "wrong"),
    [
        (
            "4731205",
            "de",
            ["4.731.205", "4 731 205", "4'731'205", "4 , 731 , 205"],
            ["4.731.250", "731.205"],
        ),
        ("4731205", "ja", ["473万1205人", "４７３１２０５"], ["47万1205人"]),
        ("4731205", "hi", ["47,31,205", "४७३१२०५"], ["47,31,20"]),
        ("47.31", "ar", ["٤٧٫٣١", "47,31"], ["4731", "47"]),
        ("1347", "en", ["one thousand three hundred forty-seven", "1,347"], ["13470", "134.7"]),
    ],
)
def test_a_number_may_be_written_in_any_way_that_keeps_its_value(number, language, right, wrong):
    assert [t for t in (*right, *wrong) if has_value(f"x {t} y", number, language)] == right


@pytest.mark.parametrize(
    ("kind", "inserted", "output", "is_sound"),
    [
        ("name", "Wałęsa", "Rozmawiał z Wałęsą.", True),
        ("name", "Lindqvist", "Lindqvistin talo", True),
        ("name", "Dvořák", "Er traf Dvoák.", False),
        ("verbatim", "<b> </b>", "&lt; b &gt; Text &lt; / b &gt;", True),
        ("verbatim", "{orders}", "{Orders}: Text", False),
        ("fragment", "420", "four hundred twenty", True),
        ("fragment", "420", "<unk> 420 .", True),
        ("fragment", "420", "420 people died.", False),
    ],
)
def test_what_is_no_failure(kind, inserted, output, is_sound):
    trial = Trial(inserted, "", ["a"], ["a"], output, "en")
    assert (KINDS[NAMES.index(kind)].fault(trial) is None) == is_sound


def test_a_short_sentence_that_is_reworded_is_not_missing():
    before = [
        "Er brauchte eine Notoperation und zwei Eingriffe.",
        "Meine erste Wahl war, in der Armee zu gehen.",
    ]
    for rest, is_sound in ((" Ich habe mich zuerst für die Armee entschieden.", True), ("", False)):
        trial = Trial("", "", before, before, before[0] + rest, "de")
        assert (KINDS[0].fault(trial) is None) == is_sound


def test_the_gate_fails_a_model_that_is_worse_only_on_probes(dev, command, profile, cli):
    gate = [
        "compare",
        "--profile",
        profile.path,
        "--src",
        dev["src"],
        "--ref",
        dev["ref"],
        "--fail-if-worse",
    ]
    sound, faulty = (["--command", command(fault)] for fault in ("none", "joined"))
    status, out, _ = cli(*gate, *sound, *faulty)
    assert status == 1
    (failure,) = re.findall("FAIL: .*", out)
    assert "a second sentence on the same line" in failure
    assert [
        cli(*gate, *more)[0] for more in ([*faulty, *sound], [*sound, *faulty, "--probes", 0])
    ] == [0, 0]


def test_equal_models_seldom_fail_on_probes(dev, profile):
    (system,) = fluinad.compare(profile, [dev["ref"]], ref=dev["ref"])
    rng = random.Random(1)

    def model():
        marks = {kind: "".join(rng.choices(".x-", (5, 3, 1), k=50)) for kind in NAMES}
        figures = dict.fromkeys(
            ("probes", "failed", "percent", "low", "high", "fluent", "vocabulary"), 0
        )
        kinds = {k: ProbeRate(**figures, unknown=[], outcomes=m) for k, m in marks.items()}
        probed = fluinad.Probed(kinds=kinds, off={}, signature="")
        return replace(system, _comparison=Comparison(probes=probed))

    # The probes have a fifth of the gate's 5%.
    assert sum(not fluinad.gate([model(), model()]).passed for _ in range(1000)) <= 10


def test_mistakes_are_named(dev, refusal, tmp_path):
    texts = ["--src", dev["src"], "--ref", dev["ref"]]
    assert "no model" in refusal("probe", *texts)
    assert "no model folder" in refusal("probe", dev["ref"], *texts)
    assert "give --src and --ref" in refusal("probe", "--command", "cat")
    assert "--count" in refusal("probe", "--command", "cat", *texts, "--count", 0)
    assert "go with --probes" in refusal("train", "--segment", "cat", "--", "-o", tmp_path)


SENTENCES = (
    st.text("aA İß中。.,?:-<>/@▁1٣ \u0301", max_size=40).map("Some words {}".format) | st.text()
)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), max_size=8))
def test_in_any_text_the_edited_reference_itself_fails_no_probe(odd):
    suite = SuiteMaker([*odd, *scripted.pairs(3)], 1, None).suite(8)
    judged = outcomes(suite, [Translation(row[-1]) for row in suite.rows], Limits())
    assert judged
    assert [one for one in judged if one.fault] == []
