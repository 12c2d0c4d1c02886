"""`select` gives one answer, and never weights that are worse than the trainer's best."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fluinad_monitor as fluinad
from benchmarks.stopping import made_up_result
from fluinad_monitor.decisions.accepting import Accepted, words_to_accept
from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.forgetting import forgetting_between
from fluinad_monitor.evaluation.evaluation_set import PROBES, EvaluationSet
from fluinad_monitor.readers.subword_fit import refuse_misfit
from fluinad_monitor.releasing.split import split


def watched(task, profile, folder, *outputs):
    """Sockeye prefers the last checkpoint."""
    task.decode_folder(folder, outputs)
    for number in range(1, len(outputs) + 1):
        (folder / f"params.{number:05d}").write_text(f"weights {number}")
    fluinad.watch(folder, profile=profile.path, once=True)
    return folder


def answers(run, cli):
    """The weights that each way of asking gives."""
    chosen = json.loads(cli("select", run, "--margin", 100, "--apply", "--format", "json")[1])
    files = (chosen["params"], run / "fi_selected/params.best", run / "params.fi_best")
    return {f"weights {chosen['checkpoint']}", *(run.joinpath(file).read_text() for file in files)}


def test_the_lowest_fi_with_new_negations_is_never_selected(task, profile, tmp_path, cli):
    negated = [f"never {line}" if row >= 108 else line for row, line in enumerate(task.references)]
    run = watched(task, profile, tmp_path, negated, task.output(wrong=3))
    assert answers(run, cli) == {"weights 2"}
    policy = fluinad.SelectPolicy(margin=100)
    selection = fluinad.select(run, policy, top=2)
    assert list(selection.top) == [2, 1]
    assert selection.explanation[-1].startswith("Compared with checkpoint 2, checkpoint 1 is ")
    assert "negation rose" in cli("select", run, "--margin", 100)[1]


def test_a_difference_within_chance_leaves_the_trainers_best(task, profile, tmp_path, cli):
    run = watched(task, profile, tmp_path, task.output(wrong=3), task.output(wrong=4))
    assert answers(run, cli) == {"weights 2"}


def test_a_checkpoint_that_is_shown_to_be_better_is_selected(task, profile, tmp_path, cli):
    run = watched(task, profile, tmp_path, task.output(wrong=3), task.output(wrong=30))
    assert answers(run, cli) == {"weights 1"}


def test_if_the_trainers_best_is_lost_nothing_worse_takes_its_place(task, profile, tmp_path):
    run = watched(task, profile, tmp_path, task.output(wrong=30), task.output(wrong=3))
    for file in run.glob("**/params.00002"):
        file.unlink()
    selection = fluinad.select(run)
    assert (selection.checkpoint, selection.params) == (2, None)


def test_forgetting_sees_a_loss_of_bleu_as_well_as_new_errors():
    def result(bleu, critical):
        rates = {"inadequate_percent": 1, "fluent_percent": 95, "fi_percent": 1}
        rates |= {"fi_low": 0, "fi_high": 2}
        return made_up_result(bleu=bleu, chrf=60, critical_percent=critical, **rates)

    assert str(forgetting_between(result(100, 0), result(84, 0))) == "BLEU fell from 100.0 to 84.0"
    assert forgetting_between(result(30, 2), result(29, 9)).points == 7


@given(st.lists(st.tuples(st.sampled_from(["", "old", PROBES]), st.floats(0.01, 90)), min_size=1))
def test_the_printed_sizes_accept_those_losses_and_no_larger_ones(rows):
    losses = [Difference("number", name, 1, 1 + points, 0) for name, points in rows]
    accepted = Accepted.parse(words_to_accept(losses))
    assert all(map(accepted.covers, losses))
    for name in {name for name, _ in rows}:
        largest = max(points for own, points in rows if own == name)
        assert not accepted.covers(Difference("number", name, 1, 1.2 + largest, 0))


@pytest.mark.parametrize(("sampled", "offered"), [(40, 40), (40, 45), (40, 100), (40, 10)])
def test_no_source_is_both_chosen_and_confirmed_on(sampled, offered):
    def text(size):
        lines = [f"sentence {n // 2}" for n in range(size)]
        return EvaluationSet.of(lines, lines)

    parts = split({"": text(sampled), "old": text(20)}, text(offered), 1_000)
    for name, chosen in parts.to_choose_on.items():
        assert set(chosen.text.sentences).isdisjoint(parts.to_confirm_on[name].text.sentences)
    assert len(parts.to_choose_on[""].text) == (40 if offered == 100 else 20)


@pytest.mark.parametrize(
    ("line", "fits"),
    [
        ("the lan@@ tern", True),
        ("the ü lan@@ tern", True),
        ("the lantern", False),
        ("th@@ e lan@@ tern", False),
    ],
)
def test_text_in_other_subwords_is_refused(line, fits):
    vocabulary = {"the", "th@@", "e", "lan@@", "tern"}
    if fits:
        refuse_misfit("the model", vocabulary, [line])
    else:
        with pytest.raises(fluinad.FluinadError, match="other subwords"):
            refuse_misfit("the model", vocabulary, [line])
