"""Averaging a run's best checkpoints, and mixing some of its parent back in."""

import logging
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.decisions.reasons import Baseline, blend_reasons, recipe
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.segment import worst
from fluinad_monitor.evaluation.significance import paired_changes
from fluinad_monitor.next_step import NextStep
from fluinad_monitor.options import DevSet, OwnJudge, SelectPolicy, check_range
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.releasing.advice import release_step
from fluinad_monitor.releasing.request import ReleaseRequest
from fluinad_monitor.releasing.search import CHECKPOINTS_TO_AVERAGE, Mixtures, Search
from fluinad_monitor.releasing.trials import Candidate, Trials
from fluinad_monitor.releasing.verification import verify
from fluinad_monitor.run.blends import Blend, Mixture, StoredBlend, store_blend
from fluinad_monitor.run.choice import BLEND, Decision, store_decision
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.run.new_folder import NewFolder
from fluinad_monitor.run.settings import Settings, selection_policy
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run
from fluinad_monitor.trainers.lineage import note_origin

log = logging.getLogger(__name__)


@public
def blend(
    model_dir: StrPath,
    output: StrPath | None = None,
    *,
    policy: SelectPolicy | None = None,
    top: int = CHECKPOINTS_TO_AVERAGE,
    parent: StrPath | None = None,
    dev_sets: Sequence[DevSet] = (),
    python: StrPath | None = None,
    device: str | None = None,
    judge: OwnJudge | None = None,
) -> Blend:
    """Write the best mixture of a run's `top` checkpoints and its parent to a new model folder.

    The policy is by default the run's own, and so are the parent's weights. `dev_sets` adds to
    the run's own dev sets. `python` is the interpreter that has the trainer. `device`
    is where the mixtures translate, and where an encoder or a judge runs. A `judge` of your own
    is asked only if it is named here.
    """
    check_range("top", top, 1)
    layout = scored_run(model_dir).trainer.for_writing().layout
    folder = NewFolder(model_dir, layout, output, "blend")
    with Lock(layout):  # A monitor would delete kept weights.
        run, options = scored_run(model_dir), ModelOptions(python=python, device=device)
        same_flags = ReleaseRequest(
            model_dir=model_dir,
            policy=policy,
            parent=parent,
            dev_sets=dev_sets,
            judge=judge,
            options=options,
        )
        step = release_step(run, same_flags)
        policy = selection_policy(layout, policy)
        trials = Trials(run, dev_sets, options, Additions(judge))
        _check(trials, policy, judge)
        exam = trials.exam()
        search = Search(trials, policy, exam, parent)
        mixtures = search.mix(top, always_blend=True)
        if mixtures.best_share is None:
            raise FluinadError(search.why_none(list(mixtures.by_share.values())))
        for ingredient in (search.default()[1], search.parent):
            if ingredient and ingredient.record:
                with trials.translator(ingredient) as translator:
                    verify(trials, translator, ingredient, exam.parts[MAIN])
        chosen = mixtures.by_share[mixtures.best_share]
        with folder.draft() as draft:
            trials.backend.export(chosen.shares, draft)
            weights = folder.path / trials.backend.weights_in(draft).relative_to(draft)
            note_origin(draft, folder.path, run)
            folder.move_into_place(draft)
        return _account(trials, search, mixtures, policy.rate, (folder.path, weights), step)


def _check(trials: Trials, policy: SelectPolicy, judge: OwnJudge | None) -> None:
    if trials.backend.why_no_translator or not trials.backend.can_average:
        cause = trials.backend.why_no_translator or "its toolkit cannot average weights"
        raise FluinadError(f"{trials.run.layout.model_dir} cannot be blended: {cause}")
    Settings(select=policy).check_dev_sets(trials.sets)
    if trials.run.own_judge() and not judge:
        log.warning(
            f"the run's judge, {trials.run.own_judge()}, is not asked about these mixtures; to ask "
            "it, name it with --judge"
        )


def _account(
    trials: Trials,
    search: Search,
    mixtures: Mixtures,
    rate: str,
    written: tuple[Path, Path],
    step: NextStep,
) -> Blend:
    """Say what was tried and chosen, and store that for the report."""
    assert mixtures.best_share is not None
    chosen = mixtures.by_share[mixtures.best_share]
    record, evaluation = search.record(chosen), search.evaluation(chosen)

    def row(name: str, share: float | None, candidate: Candidate) -> Mixture:
        scored = search.record(candidate)
        return Mixture(
            name=name, parent_share=share, result=scored.result, dev_sets=scored.dev_sets
        )

    def baseline(title: str, candidate: Candidate) -> Baseline:
        before = search.record(candidate)
        change = paired_changes(before.flags, record.flags).get(rate)
        return Baseline(title, before, change, search.verdict(record, before))

    others = dict([search.default()])
    if search.parent:
        others[search.parent.name] = search.parent
    baselines = [baseline(title, candidate) for title, candidate in others.items()]
    first, *last = (row(title, None, candidate) for title, candidate in others.items())
    tried = [row(mix.name, share, mix) for share, mix in sorted(mixtures.by_share.items())]
    made_of = recipe(mixtures.checkpoints, mixtures.best_share)
    done = Blend(
        folder=written[0],
        params=written[1],
        checkpoints=mixtures.checkpoints,
        parent_share=mixtures.best_share,
        mixtures=[first, *tried, *last],
        rate=rate,
        against_rival=baselines[0].change,
        explanation=blend_reasons(made_of, record, baselines, rate),
        verdict=baselines[0].verdict.word,
        next_step=step.advice,
        next_command=step.command,
    )
    layout, newest = trials.run.layout, trials.run.history.records[-1].checkpoint
    store_blend(StoredBlend(done, worst(evaluation.segments[MAIN]), newest), layout)
    decision = Decision(
        name=BLEND,
        made_of=made_of,
        folder=done.folder,
        weights=done.params,
        verdicts=[
            (other.verdict.word, other.verdict.lines(BLEND, other.title)) for other in baselines
        ],
        summary=done.explanation[:1],
        results=evaluation.results,
        segments=evaluation.segments,
        last_checkpoint=newest,
    )
    store_decision(decision, layout)
    return done
