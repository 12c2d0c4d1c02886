"""Averaging a run's best checkpoints, and mixing some of its parent back in."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from fluinad_monitor.actions.mixtures import Search
from fluinad_monitor.actions.trials import Trials
from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.options import DevSet, SelectPolicy, check_range
from fluinad_monitor.runs.blends import Blend, store_blend
from fluinad_monitor.runs.layout import Layout, link_plain_name
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.ranking import quality
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.scoring.significance import paired_changes
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run


@naming_file_errors()
def blend(
    model_dir: StrPath,
    output: StrPath | None = None,
    *,
    policy: SelectPolicy | None = None,
    top: int = 5,
    parent: StrPath | None = None,
    dev_sets: Sequence[DevSet] = (),
    python: StrPath | None = None,
    device: str = "cpu",
) -> Blend:
    """Write the best mixture of a run's `top` checkpoints and its parent to a new model folder.

    The policy is by default the run's own, and so are the parent's weights. `dev_sets` adds to
    those that the run followed. `python` is the interpreter that has the trainer.
    """
    check_range("top", top, 1)
    layout = scored_run(model_dir).trainer.for_writing().layout
    folder = _new_folder(Path(model_dir), output, layout)
    with Lock(layout), _scratch_beside(folder) as scratch:  # A monitor would delete kept weights.
        run = scored_run(model_dir)
        settings = Settings(select=policy or Settings.read(layout).select)
        bench, origin = run.trainer.workbench(python), _parent_weights(run, parent)
        best = _best_weights(run, top)
        trials = Trials(run, bench, dev_sets, scratch / "dev", device)
        settings.check_dev_sets(trials.sources)
        search = Search(run, bench, trials, scratch / "model", settings.select)
        chosen, checkpoints = search.run(best, origin)
        params = bench.mix(search.shares[chosen], scratch / "model")
        done = Blend(
            folder=folder,
            params=folder / params.relative_to(scratch / "model"),
            checkpoints=checkpoints,
            parent_share=search.mixtures[chosen].parent_share or 0,
            mixtures=list(search.mixtures.values()),
            rate=(rate := settings.select.rate),
            against_rival=paired_changes(search.rival.flags, chosen.flags).get(rate),
            explanation=search.reasons(chosen, checkpoints),
            _worst=search.worst[chosen],
            _last_checkpoint=run.history.records[-1].checkpoint,
        )
        _new_folder(Path(model_dir), folder, layout)
        (scratch / "model").rename(folder)
        if layout.is_hidden and not output:
            link_plain_name(folder)
        store_blend(done, layout)
    return done


def _new_folder(model_dir: Path, output: StrPath | None, layout: Layout) -> Path:
    if output and os.path.lexists(output):
        raise FluinadError(f"{output} exists, and weights are never replaced; name a new folder")
    names = (f"blend-{n}" if n > 1 else "blend" for n in count(1))
    free = (n for n in names if not any(map(os.path.lexists, (model_dir / n, layout.top(n)))))
    return Path(output) if output else model_dir / layout.top(next(free)).name


@contextmanager
def _scratch_beside(folder: Path) -> Iterator[Path]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".tmp", ".params.", folder.parent) as scratch:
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
