"""Which losses stand in the way of a release, given those that the user accepts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.forgetting import Forgetting
from fluinad_monitor.decisions.pairing import HINTS
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import PROBES

OVER_THE_LIMIT = "forgetting"  # The measure of a loss that is over `--max-forgetting`.
_ALL_PROBES = "probes"


@dataclass(frozen=True)
class Accepted:
    """The regressions that the user allows in a release with `--accept`, by name and size."""

    of_any_size: frozenset[str]
    up_to_points: Mapping[str, float]

    @classmethod
    def parse(cls, words: Iterable[str]) -> "Accepted":
        """Read the values of `--accept`, each a name or NAME=POINTS.

        >>> Accepted.parse(["general=3.5", "probes"])
        Accepted(of_any_size=frozenset({'probes'}), up_to_points={'general': 3.5})
        """
        bare_names, points = set(), dict[str, float]()
        for word in words:
            name, has_size, size = word.partition("=")
            if has_size:
                points[name] = max(_size(word, size), points.get(name, 0))
            else:
                bare_names.add(name)
        return cls(frozenset(bare_names), points)

    def covers(self, loss: Difference) -> bool:
        """Whether the user has accepted this loss.

        A loss over `--max-forgetting` is accepted only with a stated size, and never by a bare
        name.
        """
        names = {loss.name, loss.group}
        if loss.dev_set == PROBES:
            names.add(_ALL_PROBES)
        # To accept a kind of error is to accept its hints.
        names.add(loss.group.removesuffix(HINTS))
        if names & self.of_any_size and loss.measure != OVER_THE_LIMIT:
            return True
        sizes = (self.up_to_points[name] for name in names & self.up_to_points.keys())
        return any(loss.points <= size + 1e-9 for size in sizes)


def _size(word: str, size: str) -> float:
    try:
        if 0 <= float(size) <= 100:
            return float(size)
    except ValueError:
        pass
    raise FluinadError(f"--accept takes NAME, or NAME=POINTS from 0 to 100, and not {word!r}")


def over_the_limits(
    forgetting: Mapping[str, Forgetting], limits: Mapping[str, float]
) -> list[Difference]:
    """List a regression for each dev set on which a model forgot more than `limits` allows.

    It need not be significant.
    """
    return [
        Difference(OVER_THE_LIMIT, name, 0, forgetting[name].points, p_value=0)
        for name, limit in limits.items()
        if name in forgetting and forgetting[name].points > limit + 1e-9
    ]


def words_to_accept(losses: Sequence[Difference]) -> list[str]:
    """Give the smallest `--accept NAME=POINTS` values that allow the given regressions."""
    largest: dict[str, float] = {}
    for loss in losses:
        largest[loss.group] = max(loss.points, largest.get(loss.group, 0))
    return [f"{name}={math.ceil(10 * points) / 10:g}" for name, points in largest.items()]
