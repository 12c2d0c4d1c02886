"""What a call of `release` asks for, and the command line that asks for the same."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fluinad_monitor.next_step import fluinad_command
from fluinad_monitor.options import NONE, Bilingual, Command, DevSet, OwnJudge, SelectPolicy
from fluinad_monitor.readers.lines import Paths, path_list
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath

PROBES_OF_EACH_KIND = 50


@dataclass(frozen=True, kw_only=True)
class ReleaseRequest:
    """The arguments of `release`, which describes them."""

    model_dir: StrPath
    output: StrPath | None = None
    against: StrPath | None = None
    src: StrPath | None = None
    ref: StrPath | None = None
    accept: Sequence[str] = ()
    policy: SelectPolicy | None = None
    checkpoint: int | None = None
    parent: StrPath | None = None
    dev_sets: Sequence[DevSet] = ()
    probes: int = PROBES_OF_EACH_KIND
    segment: str | Command | None = None
    src_factors: Paths = None
    export: Sequence[str] = ()
    judge: OwnJudge | None = None
    options: ModelOptions = field(default_factory=ModelOptions)

    def command_line(self) -> list[str] | None:
        """None if no flag can say all of it, as for a judge that is a Python object."""
        if self.judge and not isinstance(self.judge.judge, str):
            return None
        words = fluinad_command("release", self.model_dir)
        for flag, *values in self._flags():
            if None not in values:
                words += [f"--{flag}", *map(_as_word, values)]
        return words

    def _flags(self) -> Iterator[tuple[object, ...]]:
        """Each flag with its values. One of them is None if the flag was not given."""
        for name in ("output", "against", "src", "ref", "checkpoint", "parent", "segment"):
            yield name, getattr(self, name)
        for name in ("python", "device", "prompt", "command"):
            yield name, getattr(self.options, name)
        if self.options.languages:
            yield "languages", *self.options.languages
        if self.probes != PROBES_OF_EACH_KIND:
            yield "probes", self.probes
        yield from (("src-factor", file) for file in path_list(self.src_factors))
        yield from (("export", form) for form in self.export)
        yield from (("accept", loss) for loss in self.accept)
        for dev_set in self.dev_sets:
            sides = (
                map(_as_word, path_list(side)) for side in (dev_set.source, dev_set.references)
            )
            yield "dev-set", dev_set.name, *map(",".join, sides)
        yield from self._policy_flags()
        yield from self._flags_inside_objects()

    def _policy_flags(self) -> Iterator[tuple[object, ...]]:
        given = dict(self.policy.arguments) if self.policy else {}
        yield from ((name, given.get(name)) for name in ("rate", "margin"))
        if given.get("max_forgetting") == {}:
            yield "max-forgetting", NONE
        for name, points in given.get("max_forgetting", {}).items():
            yield "max-forgetting", f"{name}={NONE if math.isinf(points) else format(points, 'g')}"

    def _flags_inside_objects(self) -> Iterator[tuple[object, ...]]:
        if self.judge:
            yield "judge", self.judge.judge
            yield "judge-model", self.judge.model
            if self.judge.timeout != OwnJudge.timeout:
                yield "judge-timeout", self.judge.timeout
        pairs = [file.languages for file in (self.src, self.ref) if isinstance(file, Bilingual)]
        yield from (("pair", *pair) for pair in pairs[:1])
        commands = [one for one in (self.segment, self.options.command) if isinstance(one, Command)]
        timeouts = [one.timeout for one in commands if one.timeout != Command.timeout]
        yield "command-timeout", max(timeouts, default=None)


def _as_word(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
