"""Averaging a run's best checkpoints, and mixing some of its parent back in."""

import logging
from collections.abc import Sequence

from fluinad_monitor.actions.mixtures import MOST_DECODES, Search
from fluinad_monitor.actions.trials import Candidate, Trials
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.options import DevSet, OwnJudge, SelectPolicy, check_range
from fluinad_monitor.runs.blends import Blend, Mixture, StoredBlend, store_blend
from fluinad_monitor.runs.choice import Choice, store_choice
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.new_folder import NewFolder
from fluinad_monitor.runs.reasons import blend_reasons, recipe
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.segment import worst
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run

log = logging.getLogger(__name__)


@public
def blend(
    model_dir: StrPath,
    output: StrPath | None = None,
    *,
    policy: SelectPolicy | None = None,
    top: int = 5,
    parent: StrPath | None = None,
    dev_sets: Sequence[DevSet] = (),
    python: StrPath | None = None,
    device: str | None = None,
    judge: OwnJudge | None = None,
) -> Blend:
    """Write the best mixture of a run's `top` checkpoints and its parent to a new model folder.

    The policy is by default the run's own, and so are the parent's weights. `dev_sets` adds to
    those that the run followed. `python` is the interpreter that has the trainer. `device`
    is where the mixtures translate, and where an encoder or a judge runs. A `judge` of your own
    is asked only if it is named here.
    """
    check_range("top", top, 1)
    layout = scored_run(model_dir).trainer.for_writing().layout
    folder = NewFolder(model_dir, layout, output, "blend")
    with Lock(layout):  # A monitor would delete kept weights.
        run, options = scored_run(model_dir), ModelOptions(python=python, device=device)
        settings = Settings(select=policy or Settings.read(layout).select)
        trials = Trials(run, dev_sets, options, MOST_DECODES, judge)
        if run.own_judge() and not judge:
            log.warning(
                f"the run's judge, {run.own_judge()}, is not asked about these mixtures, since "
                "--judge does not name it"
            )
        settings.check_dev_sets(trials.sets)
        search = Search(trials, settings.select)
        origin, (title, rival) = search.parent(parent), search.rival()
        checkpoints, share = search.mix(top, origin, always=True)
        if share is None:
            raise FluinadError(search.why_none(origin))
        chosen, rate = search.mixtures[share], settings.select.rate
        with folder.draft() as draft:
            params = run.trainer.mix(chosen.shares, draft, options).relative_to(draft)

        def row(name: str, part: float | None, one: Candidate) -> Mixture:
            got = search.record(one)
            return Mixture(name=name, parent_share=part, result=got.result, dev_sets=got.dev_sets)

        others = {title: rival} | ({origin.name: origin} if origin else {})
        rivals = [search.against(name, one, chosen) for name, one in others.items()]
        first, *last = (row(name, None, one) for name, one in others.items())
        tried = [row(one.name, part, one) for part, one in sorted(search.mixtures.items())]
        step = search.steps[chosen]
        done = Blend(
            folder=folder.path,
            params=folder.path / params,
            checkpoints=checkpoints,
            parent_share=share,
            mixtures=[first, *tried, *last],
            rate=rate,
            against_rival=rivals[0].change,
            explanation=blend_reasons(recipe(checkpoints, share), step.record, rivals, rate),
            verdict=rivals[0].verdict.word,
        )
        newest = run.history.records[-1].checkpoint
        store_blend(StoredBlend(done, worst(step.scored[MAIN].segments), newest), layout)
        choice = Choice(
            name="the blend",
            folder=done.folder,
            weights=done.params,
            verdicts=[(r.verdict.word, r.verdict.lines("the blend", r.title)) for r in rivals],
            summary=done.explanation[:1],
            results=step.record.results,
            segments=step.evaluation.segments,
            last_checkpoint=newest,
        )
        store_choice(choice, layout)
    return done
