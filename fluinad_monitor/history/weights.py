"""Finding each checkpoint's scored weights, and keeping them from Sockeye's pruning."""

import os
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.history.layout import Layout
from fluinad_monitor.history.sockeye_folder import SockeyeFolder, checkpoint_of
from fluinad_monitor.storage import link_or_copy, point_link, replacing

APPLIED = "params.fi_selected"


def _numbered(folder: Path) -> dict[int, Path]:
    files = {checkpoint_of(file): file for file in folder.glob("params.*") if file.is_file()}
    return {checkpoint: file for checkpoint, file in files.items() if checkpoint is not None}


def scored_weights(layout: Layout) -> dict[int, Path]:
    """The files that exist and hold exactly the weights behind a checkpoint's decode."""
    own = _numbered(layout.model_dir)
    for checkpoint in SockeyeFolder(layout.model_dir).reloaded_checkpoints():
        own.pop(checkpoint, None)
    return _numbered(layout.weights) | own


def keep_weights(layout: Layout, wanted: Sequence[tuple[int, Path]], scored_up_to: int) -> None:
    """Hold on to `wanted`, let go of other scored checkpoints, and name the first as the best."""
    kept = _numbered(layout.weights)
    for checkpoint, file in wanted:
        if checkpoint not in kept:
            with replacing(layout.weights / file.name) as draft:
                link_or_copy(file, draft)
    if wanted:
        best = layout.weights / wanted[0][1].name
        point_link(layout.fi_best, str(best.relative_to(layout.model_dir)))
    else:
        layout.fi_best.unlink(missing_ok=True)
    for checkpoint in kept.keys() - dict(wanted).keys():
        if checkpoint <= scored_up_to:
            kept[checkpoint].unlink()


def drop_weights_from(layout: Layout, first: int) -> None:
    for checkpoint, file in _numbered(layout.weights).items():
        if checkpoint >= first:
            file.unlink()


def is_applied(folder: SockeyeFolder) -> bool:
    return folder.best.is_symlink() and os.readlink(folder.best) == APPLIED


def apply_weights(folder: SockeyeFolder, params: Path) -> None:
    """Point `params.best` at `params`, setting aside what it was."""
    if not is_applied(folder):
        folder.set_aside_best.unlink(missing_ok=True)
        if folder.best.is_symlink():
            point_link(folder.set_aside_best, os.readlink(folder.best))
        elif folder.best.exists():
            link_or_copy(folder.best, folder.set_aside_best)
    with replacing(folder.path / APPLIED) as draft:
        link_or_copy(params, draft)
    point_link(folder.best, APPLIED)


def restore_weights(folder: SockeyeFolder) -> bool:
    """Undo `apply_weights`. False if there was nothing to undo."""
    if not is_applied(folder):
        return False
    if os.path.lexists(folder.set_aside_best):
        folder.set_aside_best.replace(folder.best)
    else:
        folder.best.unlink()
    (folder.path / APPLIED).unlink(missing_ok=True)
    return True
