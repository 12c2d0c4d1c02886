"""`release`, on a toolkit that is one module: what is chosen, tested, written and advised."""

import json
import re
import shlex

import pytest
import sacrebleu

import fluinad_monitor as fluinad
from tests import tiny_toolkit
from tests.tiny_toolkit import DECODED, load
from tests.toy_task import read, snapshot, write


def run_next(cli, command, *more):
    assert command[0] == "fluinad"
    status, out, _ = cli(*command[1:], *more, "--format", "json")
    return status, json.loads(out)


def test_a_new_toolkit_is_released_and_the_figures_are_those_of_its_folder(shop, release):
    run = shop.adapt((0.5,), (0.9,))
    status, done = release(run, "--src", shop.test[0], "--ref", shop.test[1])
    assert (status, done["verdict"], done["against"]) == (0, "better", "the parent")
    assert done["weights"] == "checkpoint 2, Tiny's best"
    output = shop.output(run / "release/tiny.weights", "test")
    expected = sacrebleu.corpus_bleu(output, [read(shop.test[1])], force=True).score
    assert done["results"][""]["bleu"] == pytest.approx(expected)
    assert "could have missed" in " ".join(done["reasons"])
    assert re.search(r"not looked for: .*meaning \(there is no --judge", " ".join(done["reasons"]))


def test_a_folder_that_does_not_hold_the_chosen_weights_is_refused(shop, late_refusal, monkeypatch):
    run, export = shop.adapt((0.5,), (0.9,)), tiny_toolkit.TinyBackend.export
    untrained = [(shop.folder / "parent.weights", 1)]
    monkeypatch.setattr(
        tiny_toolkit.TinyBackend, "export", lambda self, _, folder: export(self, untrained, folder)
    )
    line = late_refusal(run, "--checkpoint", 2)
    assert re.search("does not translate as checkpoint 2 did.*with checkpoint 0", line)
    assert not list(run.glob("*release*")) + list(run.glob(".params*"))


def test_the_printed_command_ships_the_same_weights_and_no_larger_loss(shop, release, cli):
    run = shop.adapt((0.9, 0.3), (0.95, 0.3))
    status, refused = release(run, *shop.old_set, "--max-forgetting", "old=12")
    assert (status, refused["verdict"], refused["model"]) == (1, "mixed", None)
    assert "of the parent" in refused["weights"]
    decoded, command = DECODED.copy(), refused["next_command"]

    status, shipped = run_next(cli, command)
    assert (status, shipped["weights"]) == (0, refused["weights"])
    assert shipped["results"] == refused["results"]
    assert max(DECODED.values()) == max(decoded.values())

    accepted = command[command.index("--accept") + 1]
    assert accepted.startswith("old=")
    later = shop.adapt((0.95, 0), name="later")
    assert release(later, *shop.old_set, "--checkpoint", 1, "--accept", accepted)[0] == 1
    assert release(later, *shop.old_set, "--checkpoint", 1, "--accept", "old")[0] == 0


def test_an_average_that_has_kept_the_old_domain_beats_a_checkpoint_that_has_not(shop, release):
    run = shop.adapt((0.9, 1.2), (0.9, 0.92))  # The gain is too small to be significant.
    status, done = release(run, *shop.old_set)
    assert (status, done["weights"]) == (0, "the average of checkpoints 1, 2")
    assert "checkpoint 2 has forgotten" in " ".join(done["reasons"])


def test_an_average_that_can_ship_is_worth_the_margin_and_no_more(shop, release):
    run = shop.adapt((0.6, 1.6), (0.9, 0.4))
    status, refused = release(run, *shop.old_set)
    assert (status, refused["losses"]) == (1, ["old"])
    status, done = release(run, *shop.old_set, "--margin", 30)
    assert (status, done["verdict"]) == (0, "better")
    assert done["weights"] == "the average of checkpoints 1, 2"
    assert "That has a price: compared with checkpoint 2, BLEU fell" in " ".join(done["reasons"])


def test_the_margin_is_not_spent_on_a_checkpoint_that_can_ship(shop, release):
    run = shop.adapt((0.6, 1.2), (0.9, 0.97))
    status, done = release(run, *shop.old_set, "--margin", 30)
    assert (status, done["weights"].split(",")[0]) == (0, "checkpoint 2")


def test_the_advice_to_forget_less_does_so_and_is_not_given_twice(shop, release, cli):
    run = shop.adapt((0.9, 0.2), (0.95, 0.2))
    refused = release(run, *shop.old_set)[1]
    forgotten = refused["forgetting"]["old"]
    assert forgotten["points"] == pytest.approx(abs(forgotten["before"] - forgotten["after"]))
    (limiting,) = (c for c in refused["next_step"].split("`")[1::2] if "--max-forgetting" in c)
    limiting = shlex.split(limiting)
    limited = run_next(cli, limiting)[1]
    assert limited["forgetting"]["old"]["points"] < 0.8 * forgotten["points"]
    assert limited["next_step"].count("--max-forgetting") <= 1


def test_a_limit_holds_on_the_confirming_text_and_a_bare_name_does_not_lift_it(shop, release):
    run = shop.adapt((0.95, 0.5))
    flags = [*shop.old_set, "--checkpoint", 1, "--max-forgetting", "old=2", "--accept", "old"]
    status, done = release(run, *flags)
    points = done["forgetting"]["old"]["points"]
    assert (status, points > 2) == (1, True)
    assert f"forgotten {points:.1f} points" in " ".join(done["reasons"])
    assert release(run, *flags, "--accept", f"old={points + 0.1}")[0] == 0


def test_a_worse_model_is_not_written_and_its_next_step_explains_it(shop, release, cli):
    run = shop.train("run", (0.3,), parent=shop.weights(shop.folder / "parent.weights", 0.9))
    status, done = release(run)
    assert (status, done["verdict"], done["model"]) == (1, "worse", None)
    assert done["next_command"][1] == "explain"
    assert run_next(cli, done["next_command"])[1]["checkpoint"] == 1
    assert fluinad.select(run).checkpoint == 0


def test_the_newest_release_has_the_plain_name_and_the_earlier_is_kept(shop, release, cli):
    run = shop.adapt((0.6,))
    assert run_next(cli, fluinad.select(run).next_command, "--probes", 0)[0] == 0
    assert fluinad.select(run).next_command is None
    first = snapshot(run / "release")
    shop.train("run", (0.95,), first=2)
    status, done = release(run)
    assert (status, done["model"]) == (0, str(run / "release"))
    assert load(run / "release/tiny.weights")["new"] == 0.95
    assert snapshot(run / "release-1") == first
    assert cli(*done["next_command"][1:])[0] == 0


def test_a_baseline_that_has_trained_on_is_translated_again(shop, release):
    other, run = shop.train("other", (0.2,)), shop.train("run", (0.6,))
    assert release(run, "--against", other)[1]["verdict"] == "better"
    shop.train("other", (1,), first=2)
    status, done = release(run, "--against", other)
    assert (status, done["verdict"], done["against"]) == (1, "worse", f"checkpoint 2 of {other}")


def test_a_parent_that_has_changed_is_refused(shop, release, refusal):
    run = shop.adapt((0.9,))
    moved = shop.weights(shop.folder / "moved.weights", 0.2)
    shop.weights(shop.folder / "parent.weights", 0)
    assert "has changed since" in refusal("release", run)
    assert release(run, "--parent", moved)[0] == 0


@pytest.mark.parametrize("output", [[], ["-o", "elsewhere"]])
def test_a_second_round_is_also_held_against_the_original_parent(shop, release, output):
    first = release(shop.adapt((0.6, 0.7)), "--checkpoint", 1, *output)[1]["model"]
    second = shop.train("second", (0.95, 0.7), parent=shop.folder / first / "tiny.weights")
    status, done = release(second, *shop.old_set, "--checkpoint", 1)
    assert (status, done["verdict"], done["losses"]) == (1, "mixed", ["old"])
    assert "Compared with the original parent (that of run), this model is mixed" in " ".join(
        done["reasons"]
    )


def test_text_that_was_trained_on_confirms_nothing(shop, release, refusal):
    run, seen = shop.adapt((0.9,)), shop.files("train", shop.folder / "seen")
    line = refusal("release", run, "--src", seen[0], "--ref", seen[1])
    assert "80 of its segments are in the training text" in line
    both = [
        write(a.with_stem("both"), read(a) + read(b)) for a, b in zip(seen, shop.test, strict=True)
    ]
    done = release(run, "--src", both[0], "--ref", both[1])[1]
    assert done["results"][""]["segments"] == 100
    assert "80 segments of the test text are in the training text" in " ".join(done["reasons"])


def test_a_run_that_trained_on_its_dev_set_gets_no_verdict(shop, refusal):
    shop.text["train"] = shop.text["new"]
    run = shop.adapt((1,))
    selection = fluinad.select(run)
    assert (selection.verdict, selection.next_command) == ("undecided", None)
    assert "cannot be judged" in refusal("release", run)


def test_a_small_old_domain_is_no_proof_that_nothing_was_forgotten(shop, release, refusal):
    run = shop.adapt((0.9, 0.97))
    done = release(run, *shop.old_set, "--checkpoint", 1)[1]
    assert re.search(
        r"'old', but with 80 segments the test could have missed .* BLEU", " ".join(done["reasons"])
    )
    assert (
        done["could_miss"]["old"]["BLEU"]
        >= done["baseline"]["old"]["bleu"] - done["results"]["old"]["bleu"]
    )
    tiny = ["--dev-set", "old", *(write(file, read(file)[:20]) for file in shop.old)]
    assert "--accept old" in refusal("release", run, *tiny)
    assert release(run, *tiny, "--accept", "old")[0] == 0


def test_select_offers_no_release_that_would_lack_text(shop):
    shop.text["new"] = shop.text["new"][:40]
    selection = fluinad.select(shop.adapt((0.9,)))
    assert selection.next_command is None
    assert "20 different segments left" in selection.next_step


def disapprove_of_right_ones(sources, outputs, references):
    return [float(ours != theirs) for ours, theirs in zip(outputs, references, strict=True)]


def break_down(sources, outputs, references):
    raise RuntimeError("out of memory")


def test_the_runs_judge_is_used_or_its_absence_refused(shop, release, refusal):
    run = shop.adapt((0.9,))
    (run / "fluinad").rename(run / "unjudged")
    options = fluinad.FitOptions(judge=disapprove_of_right_ones)
    fluinad.watch(run, profile=shop.profile.path, once=True, options=options)
    assert "give it again" in refusal("release", run)
    done = fluinad.release(run, probes=0, judge=options.own_judge)
    assert (done.model, "meaning" in done.losses, done.next_command) == (None, True, None)
    with pytest.raises(fluinad.FluinadError, match="the judge did not answer"):
        fluinad.release(run, probes=0, judge=fluinad.OwnJudge(break_down))
    status, done = release(run, "--accept", "meaning")
    assert (status, done["results"][""]["findings"]["meaning"]) == (0, None)


def test_a_judge_with_a_name_is_asked_again_without_the_flag(shop, release):
    run = shop.adapt((0.9,))
    (run / "fluinad").rename(run / "unjudged")
    options = fluinad.FitOptions(judge=f"{__name__}:disapprove_of_right_ones")
    fluinad.watch(run, profile=shop.profile.path, once=True, options=options)
    status, done = release(run)
    assert (status, "meaning" in done["losses"]) == (1, True)


def test_a_glossary_and_patterns_can_be_given_to_one_release(shop, release, tmp_path):
    source, target = shop.text["new"][0]
    glossary = tmp_path / "terms.csv"
    glossary.write_text(f"{max(source.split(), key=len)},{max(target.split(), key=len)}\n")
    _, done = release(shop.adapt((0.9,)), "--glossary", glossary, "--verbatim", "X+")
    signature = done["results"][""]["signature"]
    assert ("|glossary:" in signature, "|verbatim:" in signature) == (True, True)
