"""A worse model never passes, and neither does one that cannot be judged."""

import json
import re

import pytest
from scipy.stats import binomtest

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.system import System
from tests.toy_task import write

NAMES = ("present", "candidate")


def negated(lines, rows):
    return [f"never {line}" if row in rows else line for row, line in enumerate(lines)]


def gate_on(profile, references, *outputs, sources=None):
    scorer = fluinad.Scorer(profile, references, sources=sources)
    named = zip(NAMES, outputs, strict=True)
    return fluinad.gate([System(name, None, scorer.score(lines)) for name, lines in named])


@pytest.fixture
def gate_command(cli, tmp_path):
    def run(references, *outputs, flags=("--fail-if-worse",)):
        files = [write(tmp_path / name, lines) for name, lines in zip(NAMES, outputs, strict=True)]
        return cli("compare", *flags, "--ref", write(tmp_path / "ref", references), *files)

    return run


def test_seven_new_negations_are_a_loss_and_seven_mended_are_no_gain(profile, task):
    wrong = negated(task.references, range(7))
    gate = gate_on(profile, task.references, task.references, wrong)
    assert gate.verdicts == {"candidate": "worse"}
    (failure,) = (one for one in gate.failures if one.test == "negation")
    assert failure.p_value == pytest.approx(binomtest(7, 7, alternative="greater").pvalue)
    assert gate_on(profile, task.references, wrong, task.references).verdicts["candidate"] == "same"


def test_a_new_error_counts_in_a_segment_that_has_another_already(profile, task):
    numbered = [line.replace(" .", " 37 times .") for line in task.references[:7]]
    present = [*numbered, *task.references[7:]]
    gate = gate_on(profile, task.references, present, negated(present, range(7)))
    assert "negation" in [failure.test for failure in gate.failures]


def test_a_loss_is_found_however_many_candidates_stand_beside_it(profile, task):
    scorer = fluinad.Scorer(profile, task.references)
    outputs = [*[task.references] * 5, negated(task.references, range(7))]
    systems = [System(str(n), None, scorer.score(lines)) for n, lines in enumerate(outputs)]
    assert fluinad.gate(systems).verdicts["5"] == "worse"


@pytest.mark.parametrize("with_sources", [True, False])
def test_one_sentence_mended_forty_times_pays_for_nothing(profile, task, with_sources):
    references = [*task.references, *[task.references[-1]] * 39]
    sources = [*task.sources, *[task.sources[-1]] * 39] if with_sources else None
    present = [*references[:119], *[references[-1].replace(" .", " 37 times .")] * 40]
    candidate = negated(references, range(7))
    gate = gate_on(profile, references, present, candidate, sources=sources)
    assert gate.verdicts == {"candidate": "worse"}
    assert all(failure.after != failure.before for failure in gate.failures)
    mended = gate_on(profile, references, present, references, sources=sources)
    assert mended.verdicts == {"candidate": "same"}


def test_repeating_a_test_set_narrows_no_interval_and_changes_no_test(profile, task, tmp_path):
    def systems(times):
        outputs = task.output(wrong=12), task.output(wrong=8)
        files = [write(tmp_path / f"{n}", lines * times) for n, lines in enumerate(outputs)]
        return fluinad.compare(profile, files, ref=write(tmp_path / "ref", task.references * times))

    (_, once), (_, often) = systems(1), systems(10)
    assert (often.result.segments, often.result.repeated) == (1200, 1080)
    for key in ("fi_percent", "fi_low", "fi_high", "critical_low", "critical_high"):
        assert getattr(often.result, key) == pytest.approx(getattr(once.result, key))
    assert often.against_first == once.against_first


@pytest.mark.parametrize("change", [str.upper, str.lower])
def test_the_wrong_case_is_a_loss_even_with_closer_wording(task, change):
    references = [line.capitalize() for line in task.references]
    clumsy = [line.replace(" the ", " ") for line in references]
    gate = gate_on(None, references, clumsy, list(map(change, references)))
    assert "capitals" in [failure.test for failure in gate.failures]
    alone = gate_on(None, references, references, list(map(change, references)))
    assert alone.verdicts == {"candidate": "worse"}


def test_two_lower_case_systems_are_still_tested_against_cased_references(profile, task):
    references = [line.capitalize() for line in task.references]
    gate = gate_on(profile, references, task.references, negated(task.references, range(9)))
    assert "negation" in [failure.test for failure in gate.failures]


def test_an_inadequate_output_that_only_becomes_disfluent_is_not_fixed(profile, task, tmp_path):
    unrelated = task.output(wrong=40)
    salad = [" ".join(line.split()[::-1]) for line in unrelated[:40]] + unrelated[40:]
    files = [write(tmp_path / name, lines) for name, lines in (("a", unrelated), ("b", salad))]
    systems = fluinad.compare(profile, files, ref=task.dev_trg)
    change, still_inadequate = systems[1].against_first, systems[1].result.inadequate_percent
    assert change.points < -30
    assert change.fixed <= 40 - round(1.2 * still_inadequate) < 3
    assert not change.significant
    assert fluinad.gate(systems).verdicts[str(files[1])] != "better"


@pytest.mark.parametrize("size", [5, 29])
def test_too_little_text_never_passes(gate_command, task, size):
    references = task.references[:size]
    status, out, err = gate_command(references * 20, references * 20, references * 20)
    assert status == 2
    assert f"30 different segments, and there are {size}" in err
    assert "PASS:" not in out
    status, out, _ = gate_command(references, references, references, flags=("--format", "json"))
    gate = json.loads(out)["gate"]
    assert (status, gate["passed"], list(gate["verdicts"].values())) == (0, False, ["undecided"])


def test_blank_output_fails_on_little_text_once_that_proves_the_loss(gate_command, task):
    assert gate_command(task.references[:5], task.references[:5], [""] * 5)[0] == 2
    assert gate_command(task.references[:12], task.references[:12], [""] * 12)[0] == 1


@pytest.mark.parametrize("shifted_side", [0, 1])
def test_lines_out_of_step_get_no_verdict(gate_command, cli, task, tmp_path, shifted_side):
    outputs = [task.references, task.references]
    outputs[shifted_side] = [*task.references[:40], *task.references[41:], ""]
    status, out, err = gate_command(task.references, *outputs)
    assert (status, out) == (2, "")
    assert f"{NAMES[shifted_side]} cannot be compared" in err
    assert (
        "from line 41 on"
        in cli("score", "--hyp", tmp_path / NAMES[shifted_side], "--ref", task.dev_trg)[2]
    )
    gate = gate_on(None, task.references, *outputs)
    assert (gate.passed, gate.failures) == (False, [])
    assert "do not line up" in gate.undecided["candidate"]


@pytest.mark.parametrize(("every", "passed"), [(1, False), (10, False), (60, True)])
def test_a_judge_that_does_not_answer_passes_nothing(profile, task, every, passed):
    silent_on = set(task.references[::every])

    def judge(sources, outputs, references):
        return [None if line in silent_on else 1.0 for line in references]

    scorer = fluinad.Scorer(profile, task.references, judge=fluinad.OwnJudge(judge))
    gate = fluinad.gate([System(name, None, scorer.score(task.references)) for name in NAMES])
    assert gate.passed == passed
    assert f"no usable reply for {len(silent_on)} " in " ".join(gate.reasons["candidate"])


def approve(sources, outputs, references):
    return [1.0] * len(outputs)


def test_a_profiles_judge_that_is_not_named_passes_nothing(task, tmp_path):
    task.fit(tmp_path / "profile", fluinad.FitOptions(judge=approve))
    gate = gate_on(tmp_path / "profile", task.references, task.references, task.references)
    assert "approve, was not asked" in gate.undecided["candidate"]


def test_better_also_says_what_loss_it_could_miss_and_never_more_than_there_is(profile, task):
    gate = gate_on(profile, task.references, task.output(wrong=110), task.references)
    assert gate.verdicts == {"candidate": "better"}
    baseline = fluinad.Scorer(profile, task.references).score(task.output(wrong=110)).result
    assert 0 < gate.could_miss["candidate"]["BLEU"] <= baseline.bleu
    # BLEU and the critical rate are shown to be better, so no loss in those is spoken of.
    assert gate.reasons["candidate"][-1].endswith("missed a rise in a rare kind of error.")


def test_the_sentence_on_what_could_be_missed_has_the_figures_of_the_json(profile, task):
    gate = gate_on(profile, task.references, task.output(wrong=3), task.output(wrong=4, start=9))
    said = re.search(r"a rise of up to ([\d.]+) .* ([\d.]+) in BLEU", gate.reasons["candidate"][1])
    figures = {"critical": float(said[1]), "BLEU": float(said[2])}
    assert gate.could_miss["candidate"] == pytest.approx(figures, abs=0.05)
