"""Parting a run's text into what weights are chosen on, and what confirms the choice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.scoring.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.scoring.limits import LEAST_SEGMENTS
from fluinad_monitor.storage import digest
from fluinad_monitor.text.lines import row_key


@dataclass(frozen=True)
class Parted:
    """The two parts of a run's text, by evaluation set. No source is in both."""

    to_choose_on: dict[str, list[int]]  # Places in each of the run's sets.
    to_confirm_on: dict[str, EvaluationSet]  # A further set with nothing left is missing.
    is_halved: bool  # Whether the main set had to give up half.
    in_training: dict[str, int]  # The segments that cannot confirm, as they were trained on.


def parted(
    sets: Mapping[str, EvaluationSet],
    offered: EvaluationSet,
    most: int,
    trained_on: Collection[str] = (),
) -> Parted:
    """Up to `most` segments of `offered` confirm, and half of each further set.

    The main set is halved too, unless `offered` has enough text besides. A segment whose source
    is among `trained_on` confirms nothing.
    """
    main = sets[MAIN]
    is_halved = len(_outside(offered, main, range(len(main)))) < min(len(offered), len(main)) / 2
    chosen = {name: _half(one) for name, one in sets.items()}
    if not is_halved:
        chosen[MAIN] = list(range(len(main)))
    confirming, in_training = {}, {}
    for name, own in sets.items():
        text = offered if name == MAIN else own
        sources, keys = text.sentences or (), _keys(text)
        in_training[name] = sum(source in trained_on for source in sources)
        rows = [row for row in _outside(text, own, chosen[name]) if sources[row] not in trained_on]
        if rows:
            confirming[name] = text.part(sorted(sorted(rows, key=keys.__getitem__)[:most]))
    return Parted(chosen, confirming, is_halved, in_training)


def refuse_too_little(text: Parted, accepted: Collection[str]) -> None:
    """Raise if a set has too few segments left for a verdict, unless its loss is `accepted`."""
    for name in text.to_choose_on:
        size = len(set(_keys(text.to_confirm_on[name]))) if name in text.to_confirm_on else 0
        if size >= LEAST_SEGMENTS or (name != MAIN and name in accepted):
            continue
        where = f"the dev set '{name}'" if name else "the test text"
        cause = (
            f"{where} has {size} different segments left to confirm the choice on, and it takes "
            f"{LEAST_SEGMENTS} to rule out even a large loss"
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


def _keys(text: EvaluationSet) -> list[str]:
    """Their order is as good as random, and the same at every call."""
    return [digest(row_key([source])) for source in text.sentences or ()]


def _half(text: EvaluationSet) -> list[int]:
    keys = _keys(text)
    taken = set(sorted(set(keys))[::2])
    return [row for row, key in enumerate(keys) if key in taken]


def _outside(text: EvaluationSet, other: EvaluationSet, rows: Sequence[int]) -> list[int]:
    keys = _keys(other)
    seen = {keys[row] for row in rows}
    return [row for row, key in enumerate(_keys(text)) if key not in seen]
