"""The error rates that translators have measured on a run's translations."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Format
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import digest

FORMAT = Format(remedy="delete it, and read the sheet again with `fluinad review --read`")


@dataclass(frozen=True)
class MeasuredRate:
    """The percentage of a dev set's translations that are wrong, with its 95% interval."""

    reviewed: int
    percent: float
    low: float
    high: float


@dataclass(frozen=True)
class _Reviews:
    """A run's measured rates, by the key of the translations that were read."""

    rates: dict[str, MeasuredRate] = field(default_factory=dict)


def translations_key(segments: Sequence[Segment]) -> str:
    """Hash the text of a list of translations, to tie a human review to exactly that output."""
    return digest([segment.output for segment in segments])


def _rates(layout: Layout) -> dict[str, MeasuredRate]:
    return FORMAT.read(layout.reviews, _Reviews).rates if layout.reviews.exists() else {}


def store_rate(layout: Layout, key: str, rate: MeasuredRate) -> None:
    """Save the error rate from a human review with a run, under the reviewed output's hash."""
    FORMAT.write(layout.reviews, _Reviews(_rates(layout) | {key: rate}))


def what_is_missed(layout: Layout, segments: Sequence[Segment]) -> str:
    """Write a caveat on the automatic critical error rate, citing a human review if one exists.

    It gives the rate that a translator measured, or else says that the checks miss errors.
    """
    rates = _rates(layout)
    rate = rates.get(translations_key(segments)) if rates and segments else None
    if not rate:
        return ONLY_WHAT_CHECKS_SEE
    return (
        f"By a translator's review of {rate.reviewed:,} segments, {rate.percent:.1f}% of this "
        f"model's translations of the dev set are wrong (95% interval {rate.low:.1f} to "
        f"{rate.high:.1f})."
    )
