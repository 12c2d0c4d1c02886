"""Checking a checkpoint's translations against the BLEU that Sockeye logged for them.

A resumed Sockeye samples its validation set again and rewrites the references in place, and no
other file says which of them an earlier decode belongs to.
"""

from collections.abc import Sequence

from sacrebleu.metrics.bleu import BLEU

from fluinad_monitor.readers.lines import TrainerFile, read_lines
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.run.trainer import Mismatch
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder

# In points of BLEU.
_ROUNDING = 0.1  # sacrebleu's releases smooth a little differently.
_CHANCE = 1  # So much can be had against any references.
_BEYOND_EDITING = 10  # Undoing subwords, as people do to these files, costs less than this.


def mismatch(folder: SockeyeFolder, checkpoint: int, lines: Sequence[str]) -> Mismatch | None:
    """Detect that a checkpoint's dev translations do not belong to the current references.

    The sign is a BLEU against those references that differs from the one that Sockeye logged.
    """
    logged = folder.metrics().get(checkpoint, {}).get("bleu-val")
    if logged is None:
        return None
    references = list(read_lines(TrainerFile(folder.reference, warned=True)))[: len(lines)]
    then, now = 100 * logged, _bleu(lines, references)
    if abs(then - now) <= _ROUNDING:
        return None
    best = max(now, _bleu(*(Reader().in_step_with(side).sentences for side in (lines, references))))
    is_older = folder.outputs()[checkpoint].stat().st_mtime <= folder.reference.stat().st_mtime
    return Mismatch(
        f"Sockeye's bleu-val for checkpoint {checkpoint} is {logged:.3f}, and against "
        f"{folder.reference.name} it is now {now / 100:.3f}",
        is_certain=best < then / 2 and then - best > (_CHANCE if is_older else _BEYOND_EDITING),
    )


def _bleu(outputs: Sequence[str], references: Sequence[str]) -> float:
    """BLEU as Sockeye computes it for `bleu-val`."""
    metric = BLEU(
        tokenize="none", smooth_method="floor", smooth_value=0.01, force=True, effective_order=True
    )
    return float(metric.corpus_score(outputs, [references]).score)
