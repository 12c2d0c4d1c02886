"""The next step after `select`, `blend` and `release`."""

import math
import os
from dataclasses import replace

from fluinad_monitor.decisions.accepting import words_to_accept
from fluinad_monitor.decisions.limits import LEAST_SEGMENTS
from fluinad_monitor.decisions.verdict import SAME, WORSE
from fluinad_monitor.decisions.wording import listed
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.next_step import NextStep, fluinad_command, shown
from fluinad_monitor.next_steps.commands import harden_step, review_step
from fluinad_monitor.releasing.judgement import Judgement
from fluinad_monitor.releasing.rehearsing import prepare_step
from fluinad_monitor.releasing.request import ReleaseRequest
from fluinad_monitor.releasing.run_text import offered_text, sets_of
from fluinad_monitor.releasing.split import refuse_too_little, split
from fluinad_monitor.reporting.glossary import capitalised
from fluinad_monitor.run.choice import RELEASE, Decisions
from fluinad_monitor.run.recommended import released_model
from fluinad_monitor.run.run import Run
from fluinad_monitor.trainers import backend_of


def release_step(run: Run, request: ReleaseRequest) -> NextStep:
    """Suggest `fluinad release` after `select` or `blend`, or say how it ended if it has run."""
    decisions, last = Decisions.read(run.layout), run.history.records[-1].checkpoint
    released = released_model(run)
    if released and decisions.release and decisions.release.last_checkpoint == last:
        return NextStep(
            f"This run has been released already, so other commands now use {released.title}."
        )
    refusal = decisions.latest
    if refusal and refusal.name == RELEASE and refusal.last_checkpoint == last:
        return NextStep(
            f"The last release of this run was refused. {refusal.next_step}", refusal.next_command
        )
    command = request.command_line()
    if run.own_judge() and not request.judge:
        return NextStep(
            f"Run `fluinad release`, and name the run's judge, {run.own_judge()}, with --judge."
        )
    obstacle = _why_release_would_refuse(run, request)
    if obstacle:
        return NextStep(
            f"`fluinad release` writes the model to ship, but it would refuse now: {obstacle}."
        )
    if not command:
        return NextStep("`release` chooses the model to ship, and confirms it on other text.")
    return NextStep.running(command, "writes the model to ship, and confirms it on other text.")


def _why_release_would_refuse(run: Run, request: ReleaseRequest) -> str | None:
    """Look only for the causes that are quick to find: no toolkit, or too little unseen text."""
    try:
        sets = sets_of(run, request.dev_sets)
        offered = offered_text(run, request, backend_of(run.trainer, request.options))
        refuse_too_little(split(sets, offered, LEAST_SEGMENTS * 10), accepted=())
    except FluinadError as error:
        return str(error)
    is_seen = run.evaluation(run.history.records[-1]).in_training.get(MAIN)
    if is_seen and all(is_seen):
        return "the model was trained on its dev set; give a test set with --src and --ref"
    return None


def after_refusal(
    judgement: Judgement, run: Run, request: ReleaseRequest, checkpoint: int, can_forget_less: bool
) -> NextStep:
    """Suggest how to fix a model that `release` refused as worse, or how to ship it anyway.

    `checkpoint` is the one that was refused, or the best in the mixture that was.
    """
    sizes = words_to_accept(judgement.open_losses)
    accepting = replace(request, accept=[*request.accept, *sizes]).command_line()
    how = shown(accepting) if accepting else f"the same call, told to accept {listed(sizes)},"
    to_ship = f"{how} ships this model anyway, if you accept losses of that size."
    lost_sets = {loss.dev_set for loss in judgement.open_losses}
    if judgement.word == WORSE and MAIN in lost_sets:
        explain = fluinad_command("explain", request.model_dir, "--checkpoint", checkpoint)
        return NextStep(
            f"{shown(explain)} looks for the cause of the errors. Or {to_ship}", explain
        )
    forgotten = sorted((lost_sets - {MAIN, PROBES}) & judgement.forgetting.keys())
    if not forgotten:
        return NextStep(capitalised(to_ship), accepting)
    cure = prepare_step(run, request)
    sentences = [cure.advice] if cure else []
    command = request.command_line()
    if can_forget_less and command and not (cure and cure.command):
        for name in forgotten:
            half = max(math.floor(judgement.forgetting[name].points / 2), 1)
            command += ["--max-forgetting", f"{name}={half}"]
        sentences.append(
            f"{shown(command)} looks for other weights, which give up some of the gain to forget "
            "half as much."
        )
    advice = f"{' '.join(sentences)} Or {to_ship}" if sentences else capitalised(to_ship)
    return NextStep(advice, cure.command if cure and cure.command else accepting)


def after_shipping(
    judgement: Judgement, probed: Probed | None, run: Run, request: ReleaseRequest
) -> NextStep:
    """Suggest what to do after a release: `fluinad harden`, a larger test, or a human review."""
    hardening = None
    if probed:
        hardening = harden_step(run, request.model_dir, probed, request.segment, request.options)
    if hardening:
        return hardening
    if judgement.word == SAME and not judgement.verdict.is_identical:
        return NextStep(
            "The test found no difference between the two models. A larger test set, given with "
            "--src and --ref, may find one."
        )
    return review_step(run, [os.fspath(request.model_dir)])
