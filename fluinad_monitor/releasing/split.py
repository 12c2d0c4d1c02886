"""Splitting a run's text into what weights are chosen on, and what confirms the choice."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass

from fluinad_monitor.decisions.limits import LEAST_SEGMENTS
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.readers.lines import row_key
from fluinad_monitor.storage import digest


@dataclass(frozen=True)
class Part:
    """A subset of a dev or test set's segments, with their positions in the run's whole set."""

    text: EvaluationSet
    rows: Sequence[int] | None  # The segments' places in the run's own set. None for other text.

    @classmethod
    def whole(cls, text: EvaluationSet) -> "Part":
        """Return the part that has every segment of a run's own set."""
        return cls(text, range(len(text)))


Parts = Mapping[str, Part]  # By the name of the evaluation set.


@dataclass(frozen=True)
class Split:
    """Evaluation text divided into a part to choose weights on, and a held-out part to test on.

    No source is in both.
    """

    to_choose_on: Parts
    to_confirm_on: Parts  # A set with nothing left is missing.
    is_halved: bool  # Whether the main set had to give up half.
    in_training: dict[str, int]  # The segments that cannot confirm, as they were trained on.


def split(
    sets: Mapping[str, EvaluationSet],
    offered: EvaluationSet | None,
    most: int,
    trained_on: Collection[str] = (),
) -> Split:
    """Split a run's dev sets into text to choose weights on, and text to confirm the choice on.

    Up to `most` segments of `offered` confirm it, and half of each further set. The main set is
    halved too, unless `offered` has enough text besides. A segment whose source is among
    `trained_on` confirms nothing.
    """
    main = sets[MAIN]
    chosen = {name: _half(text) for name, text in sets.items()}
    is_halved = True
    if offered:
        is_halved = (
            len(_outside(offered, main, range(len(main)))) < min(len(offered), len(main)) / 2
        )
    if not is_halved:
        chosen[MAIN] = list(range(len(main)))
    confirming, in_training = {}, {}
    for name, runs_set in sets.items():
        text = offered if offered and name == MAIN else runs_set
        seen = {row for row, source in enumerate(text.sentences or ()) if source in trained_on}
        in_training[name] = len(seen)
        unseen = [row for row in _outside(text, runs_set, chosen[name]) if row not in seen]
        rows = sorted(sorted(unseen, key=_keys(text).__getitem__)[:most])
        if rows:
            confirming[name] = Part(text.part(rows), rows if text is runs_set else None)
    choosing = {name: Part(sets[name].part(rows), rows) for name, rows in chosen.items()}
    return Split(choosing, confirming, is_halved, in_training)


def refuse_too_little(text: Split, accepted: Container[str]) -> None:
    """Raise if a dev or test set has too few held-out segments to test a release on.

    An extra dev set whose name is in `accepted` is let through.
    """
    for name in text.to_choose_on:
        part = text.to_confirm_on.get(name)
        size = len(set(_keys(part.text))) if part else 0
        if size >= LEAST_SEGMENTS or (name != MAIN and name in accepted):
            continue
        cause = (
            f"{title_of(name)} has {size} different segments left to confirm the choice on, and "
            f"it takes {LEAST_SEGMENTS} to rule out even a large loss"
        )
        if text.in_training[name]:
            cause += f" ({text.in_training[name]:,} of its segments are in the training text)"
        remedy = "give text that the model has not seen with --src and --ref"
        if name:
            remedy = (
                f"give a larger one with --dev-set {name} SOURCE REFERENCE, or ship without that "
                f"test with --accept {name}"
            )
        raise FluinadError(f"the model cannot be judged: {cause}; {remedy}")


def title_of(name: str) -> str:
    """Name a release's held-out set for a message: "the test text" or "the dev set 'NAME'"."""
    return f"the dev set '{name}'" if name else "the test text"


def _keys(text: EvaluationSet) -> list[str]:
    """A key for each segment, by which the order is as good as random, and always the same."""
    return [digest(row_key([line])) for line in text.sentences or text.references[0]]


def _half(text: EvaluationSet) -> list[int]:
    keys = _keys(text)
    taken = set(sorted(set(keys))[::2])
    return [row for row, key in enumerate(keys) if key in taken]


def _outside(text: EvaluationSet, other: EvaluationSet, rows: Sequence[int]) -> list[int]:
    keys = _keys(other)
    seen = {keys[row] for row in rows}
    return [row for row, key in enumerate(_keys(text)) if key not in seen]
