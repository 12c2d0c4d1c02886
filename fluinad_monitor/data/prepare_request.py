"""What a call of `prepare` asks for, and the command line that asks for the same."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from fluinad_monitor.data.pair_filter import SAMPLE_PAIRS
from fluinad_monitor.data.rehearsal import MOST_OLD_SHARE
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.next_step import fluinad_command
from fluinad_monitor.next_steps.flags import flags, flags_inside, model_flags
from fluinad_monitor.options import Command, DevSet, check_jobs, check_range
from fluinad_monitor.readers.lines import Paths, path_list
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath


@dataclass(frozen=True, kw_only=True)
class PrepareRequest:
    """The checked arguments of one call of `prepare`, which builds text to adapt a model on."""

    source: StrPath
    target: StrPath | None
    output: StrPath
    parent: StrPath | None
    old_source: StrPath | None
    old_target: StrPath | None
    old_share: float | None
    dev: int
    src: StrPath | None
    ref: StrPath | None
    dev_sets: Sequence[DevSet]
    segment: str | Command | None
    source_factors: Paths
    src_factors: Paths
    old_source_factors: Paths
    encoder: StrPath | None
    seed: int
    jobs: int
    options: ModelOptions = field(default_factory=ModelOptions)

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, 2**32 - 1)
        check_range("dev", self.dev, 0, SAMPLE_PAIRS // 10)
        check_range("old-share", self.old_share or 0, 0, MOST_OLD_SHARE)
        check_jobs(self.jobs)
        if self.dev and (self.src or self.ref):
            raise FluinadError("--dev sets a dev set apart, and --src names yours; give only one")

    @property
    def inputs(self) -> list[StrPath]:
        """Every file that the user has named."""
        named = [self.source, self.target, self.old_source, self.old_target, self.src, self.ref]
        lists = [self.source_factors, self.src_factors, self.old_source_factors]
        lists += [side for dev in self.dev_sets for side in (dev.source, dev.references)]
        return [*filter(None, named), *(file for files in lists for file in path_list(files))]

    def command_line(self) -> list[str]:
        """The same call from any working directory, but without `-o` and `--old-share`."""
        files = {
            name: list(map(os.path.abspath, path_list(getattr(self, name))))
            for name in ("source", "target", "old_source", "old_target", "src", "ref")
        }
        for name in ("source_factor", "src_factor", "old_source_factor"):
            files[name] = list(map(os.path.abspath, path_list(getattr(self, f"{name}s"))))
        words = flags(**files, parent=_from_anywhere(self.parent), dev=self.dev or None)
        for dev_set in self.dev_sets:
            sides = (
                map(os.path.abspath, path_list(s)) for s in (dev_set.source, dev_set.references)
            )
            words += ["--dev-set", dev_set.name, *map(",".join, sides)]
        words += flags(segment=self.segment, encoder=_from_anywhere(self.encoder))
        words += flags(seed=None if self.seed == 1 else self.seed)
        words += [*model_flags(self.options), *flags_inside([*self.inputs, self.segment])]
        return fluinad_command("prepare", *words)


def _from_anywhere(model: StrPath | None) -> StrPath | None:
    """A model's absolute path, or its name on the hub as it is."""
    return os.path.abspath(model) if model and os.path.exists(model) else model
