"""Whether a `params.N` is whole, and holds the weights that checkpoint N was decoded with.

Sockeye 1 and 2 save before they decode, so there both are sure. Sockeye 3 saves last, and when
its plateau scheduler lowers the learning rate it first goes back to the best weights. The hook
sees that, records it, and saves the decoded weights itself.
"""

import zipfile
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from fluinad_monitor.formats import Format
from fluinad_monitor.run.checksums import looks_whole
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import Saved
from fluinad_monitor.storage import read_json
from fluinad_monitor.trainers.sockeye.folder import Metrics, SockeyeFolder, params_name

_FORMAT = Format()
_UNKNOWN = (
    "Whether Sockeye went back to earlier weights before it saved these is not known, because it "
    "was not run by `fluinad train` and those weights are gone. Decode with them to make sure."
)


def saved_params(layout: Layout, checkpoints: Collection[int]) -> dict[int, Saved]:
    """Map each checkpoint to an intact file of the weights that made its dev translations.

    A checkpoint that has no such file is left out.
    """
    reloads, saved = _Reloads(layout), {}
    for checkpoint in checkpoints:
        kept, sockeyes = (f / params_name(checkpoint) for f in (layout.weights, layout.model_dir))
        if looks_whole(kept) and not (sockeyes.exists() and sockeyes.samefile(kept)):
            saved[checkpoint] = Saved(kept)
        elif looks_whole(sockeyes):
            reloaded = reloads.at(checkpoint)
            if not reloaded:
                saved[checkpoint] = Saved(sockeyes, _UNKNOWN if reloaded is None else None)
    return saved


def _tensors(params: Path) -> list[tuple[int, int]] | None:
    """The size and CRC of each tensor in an archive, which is known without reading them."""
    try:
        with zipfile.ZipFile(params) as archive:
            return [(m.file_size, m.CRC) for m in archive.infolist() if "/data/" in m.filename]
    except (OSError, zipfile.BadZipFile):
        return None


class _Reloads:
    """The checkpoints at which Sockeye 3 went back to its best weights."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._folder = layout, SockeyeFolder(layout.model_dir)

    def at(self, checkpoint: int) -> bool | None:
        """Whether Sockeye went back at this checkpoint, or None if that cannot be known.

        The hook's record decides, or else what the files prove.
        """
        if str(checkpoint) in self._recorded:
            return self._recorded[str(checkpoint)]
        if not checkpoint or not self._are_possible:
            return False
        if checkpoint not in self._best_so_far:
            return True  # `metrics` is being rewritten. Until it is back, offer nothing.
        best = self._best_so_far[checkpoint]
        if best == checkpoint:
            return False
        for folder in (self._layout.weights, self._folder.path):
            earlier = _tensors(folder / params_name(best))
            if earlier:
                return earlier == _tensors(self._folder.path / params_name(checkpoint))
        # `metrics` shows a lower rate at the checkpoint after the one that lowered it.
        now, then = (self._metrics.get(checkpoint + n, {}).get("learning-rate") for n in (0, 1))
        return None if now is None or then is None else then < now

    @cached_property
    def _recorded(self) -> dict[str, bool]:
        path = self._layout.reloads
        return dict(_FORMAT.upgrade(read_json(path), path)["checkpoints"]) if path.exists() else {}

    @cached_property
    def _are_possible(self) -> bool:
        given = self._folder.arguments()
        return bool(
            not self._folder.version.startswith(("1.", "2."))
            and given.get("learning_rate_scheduler_type") == "plateau-reduce"
            and given.get("learning_rate_reduce_factor", 0) < 1
            and not given.get("no_reload_on_learning_rate_reduce")
        )

    @cached_property
    def _best_so_far(self) -> dict[int, int]:
        return self._folder.best_so_far()

    @cached_property
    def _metrics(self) -> Metrics:
        return self._folder.metrics()
