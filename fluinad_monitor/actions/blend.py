"""Averaging a run's best checkpoints, and mixing some of its parent back in."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from fluinad_monitor.actions.mixtures import Search
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.monitor.evaluator import Evaluator
from fluinad_monitor.options import DevSet, SelectPolicy, check_range
from fluinad_monitor.profiles.profile import as_fitted
from fluinad_monitor.runs.blends import Blend, StoredBlend, store_blend
from fluinad_monitor.runs.evaluation_sets import (
    calibrated_sample_of,
    further_sets,
    main_set,
    read_decoded,
)
from fluinad_monitor.runs.layout import Layout, link_plain_name
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.ranking import quality
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.scoring.significance import paired_changes
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run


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
) -> Blend:
    """Write the best mixture of a run's `top` checkpoints and its parent to a new model folder.

    The policy is by default the run's own, and so are the parent's weights. `dev_sets` adds to
    those that the run followed. `python` is the interpreter that has the trainer. `device`
    is where the mixtures translate, and where an encoder or a judge runs.
    """
    check_range("top", top, 1)
    layout = scored_run(model_dir).trainer.for_writing().layout
    folder = _new_folder(Path(model_dir), output, layout)
    with (
        Lock(layout),
        _scratch_beside(folder, layout) as scratch,
    ):  # A monitor would delete kept weights.
        run = scored_run(model_dir)
        settings = Settings(select=policy or Settings.read(layout).select)
        options = ModelOptions(python=python, device=device)
        run.trainer.translator(options)  # Whatever can be refused is refused before the slow part.
        origin, best = _parent_weights(run, parent), _best_weights(run, top)
        evaluator = _evaluator(run, dev_sets, device or "cpu")
        settings.check_dev_sets(evaluator.scorers)
        search = Search(run, evaluator, scratch / "model", settings.select, options)
        chosen, checkpoints = search.run(best, origin)
        params = run.trainer.mix(search.shares[chosen], scratch / "model", options)
        done = Blend(
            folder=folder,
            params=folder / params.relative_to(scratch / "model"),
            checkpoints=checkpoints,
            parent_share=search.mixtures[chosen].parent_share or 0,
            mixtures=list(search.mixtures.values()),
            rate=(rate := settings.select.rate),
            against_rival=paired_changes(search.rival.flags, chosen.flags).get(rate),
            explanation=search.reasons(chosen, checkpoints),
        )
        _new_folder(Path(model_dir), folder, layout)
        (scratch / "model").rename(folder)
        if layout.is_hidden and not output:
            link_plain_name(folder)
        last = run.history.records[-1].checkpoint
        store_blend(StoredBlend(done, search.worst[chosen], last), layout)
    return done


def _evaluator(run: Run, more: Sequence[DevSet], device: str) -> Evaluator:
    """Of the run's own evaluation sets, and `more` that it was trained without."""
    evaluator = Evaluator(run, as_fitted(run.layout.profile, device))
    main, sets = main_set(run.trainer, read_decoded(run.trainer)), further_sets(run.layout)
    sets |= {one.name: calibrated_sample_of(one, len(main), evaluator.profile) for one in more}
    factors = len(run.trainer.decoded_factors())
    for name, text in sets.items():
        if text.sources and len(text.sources[0]) != 1 + factors:
            raise FluinadError(f"the dev set {name} needs {factors} source factor files")
    evaluator.use([main, *sets.values()])
    return evaluator


def _new_folder(model_dir: Path, output: StrPath | None, layout: Layout) -> Path:
    if output and os.path.lexists(output):
        raise FluinadError(f"{output} exists, and weights are never replaced; name a new folder")
    names = (f"blend-{n}" if n > 1 else "blend" for n in count(1))
    free = (n for n in names if not any(map(os.path.lexists, (model_dir / n, layout.top(n)))))
    return Path(output) if output else model_dir / layout.top(next(free)).name


@contextmanager
def _scratch_beside(folder: Path, layout: Layout) -> Iterator[Path]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    is_inside = folder.parent.samefile(
        layout.model_dir
    )  # Then a kill leaves it where none uploads.
    place = layout.root if is_inside and layout.is_hidden else folder.parent
    with tempfile.TemporaryDirectory(".tmp", ".params.", place) as scratch:
        yield Path(scratch)


def _parent_weights(run: Run, given: StrPath | None) -> Path | None:
    if given:
        if not os.path.exists(given):
            raise FluinadError(f"--parent {given}: there are no such weights")
        return Path(given)
    if (record := run.history.get(PARENT)) and (saved := run.weights.find(record)):
        return saved.path
    if (named := run.trainer.parent_weights()) and not named.exists():
        raise FluinadError(f"the run started from {named}, which is not there; give --parent")
    return named


def _best_weights(run: Run, top: int) -> dict[int, Path]:
    """By BLEU alone: a single checkpoint's error rate is noisier, and averaging evens that out."""
    found: dict[int, Path] = {}
    for record in sorted(run.history.records, key=quality, reverse=True):
        if record.checkpoint != PARENT and len(found) < top and (saved := run.weights.find(record)):
            found[record.checkpoint] = saved.path
    if not found:
        raise FluinadError(f"no checkpoint of {run.layout.model_dir} still has its scored weights")
    return found
