"""What a call of `release` asks for, and the command line that asks for the same."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fluinad_monitor.next_step import fluinad_command
from fluinad_monitor.next_steps.flags import addition_flags, flags_inside, word_for
from fluinad_monitor.options import NONE, AnyJudge, Command, DevSet, SelectPolicy
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.readers.lines import Paths, path_list
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath

PROBES_OF_EACH_KIND = 50


@dataclass(frozen=True, kw_only=True)
class ReleaseRequest:
    """The arguments of one call of `release`. That function's docstring describes them."""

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
    judge: AnyJudge | None = None
    glossary: StrPath | None = None
    verbatim: Sequence[str] = ()
    options: ModelOptions = field(default_factory=ModelOptions)

    @property
    def additions(self) -> Additions:
        """The judge, glossary and patterns to add to the run's profile."""
        return Additions(self.judge, self.glossary, self.verbatim)

    def command_line(self) -> list[str] | None:
        """Return the words of the `fluinad release` command that makes the same request.

        None means that flags cannot say all of it, or that the judge's address may hold a secret.
        """
        additions = addition_flags(self.additions)
        if additions is None:
            return None
        words = fluinad_command("release", self.model_dir)
        for flag, *values in self._flags():
            if None not in values:
                words += [f"--{flag}", *map(word_for, values)]
        inside = flags_inside([self.src, self.ref, self.segment, self.options.command])
        return [*words, *additions, *inside]

    def _flags(self) -> Iterator[tuple[object, ...]]:
        """Each flag with its values. A flag that was not given has the value None."""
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
                map(word_for, path_list(side)) for side in (dev_set.source, dev_set.references)
            )
            yield "dev-set", dev_set.name, *map(",".join, sides)
        yield from self._policy_flags()

    def _policy_flags(self) -> Iterator[tuple[object, ...]]:
        given = dict(self.policy.arguments) if self.policy else {}
        yield from ((name, given.get(name)) for name in ("rate", "margin"))
        if given.get("max_forgetting") == {}:
            yield "max-forgetting", NONE
        for name, points in given.get("max_forgetting", {}).items():
            yield "max-forgetting", f"{name}={NONE if math.isinf(points) else format(points, 'g')}"
