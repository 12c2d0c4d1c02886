"""Two sentences on one line. Neither may go missing."""

from collections.abc import Sequence
from random import Random

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair, Trial
from fluinad_monitor.probes.overlap import LOST, bare, kept, size
from fluinad_monitor.probes.style import FINAL_MARK

_ALIKE = 0.5  # Past this share, one sentence's absence would not show.
_REPLACED = 0.2
_LONG = 50  # Letters.


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    first, second = pairs
    sides = list(zip((context.source, context.target), first, second, strict=True))
    # Without its final mark, the first would run into the second and mean something else.
    if any(
        style.has_final_marks and not FINAL_MARK.search(sentence) for style, sentence, _ in sides
    ):
        return None
    if first.source == second.source:
        return None
    if not context.for_training and _are_alike(first.target, second.target):
        return None
    source, target = (f"{a} {b}" if context.whole_words else s.after(a, b) for s, a, b in sides)
    return Edit(source, target, "two sentences were put on one line")


def _are_alike(first: str, second: str) -> bool:
    return max(kept(first, second), kept(second, first)) > _ALIKE


def _fault(trial: Trial) -> str | None:
    missing = [name for index, name in enumerate(("first", "second")) if _is_missing(trial, index)]
    if len(missing) == 2:
        return "both sentences are missing from the output"
    return f"the {missing[0]} sentence is missing from the output" if missing else None


def _is_missing(trial: Trial, index: int) -> bool:
    """A short sentence can be reworded whole, so then the output must be short of it too."""
    beside = f"{trial.before[1 - index]} {trial.references[1 - index]}"
    left = max(
        kept(texts[index], trial.output, beside) for texts in (trial.before, trial.references)
    )
    length, other = size(bare(trial.before[index])), size(bare(trial.before[1 - index]))
    if size(bare(trial.output)) < other + length / 2:
        return left < LOST
    return left < (_REPLACED if length >= _LONG else _REPLACED / 2)


JOINED = Kind(
    name="joined",
    edit=_edit,
    fault=_fault,
    needs="two different, whole sentences",
    weight=8,
    pairs=2,
    keeps_words=True,
    is_fair=lambda trial: not _are_alike(*trial.before),
)
