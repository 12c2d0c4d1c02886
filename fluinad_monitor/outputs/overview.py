"""The few curves that TensorBoard opens on. Each is a copy of one under `fluinad/`.

TensorBoard groups curves by their tag up to the first slash, sorts the groups with digits first,
and opens the first two. So these two groups open, and the trainer's and our others stay folded.
"""

from collections.abc import Sequence

from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.result import figure_of

_ERRORS = "1 fluinad errors (lower is better)"
_QUALITY = "2 fluinad quality (higher is better)"
# By the figure's key in a result.
_TAGS = {
    "fi_percent": f"{_ERRORS}/FI % (fluent but inadequate)",
    "critical_percent": f"{_ERRORS}/critical errors %",
    "bleu": f"{_QUALITY}/BLEU",
    "bvss": f"{_QUALITY}/BVSS (shared meaning)",
    "amfm": f"{_QUALITY}/AM-FM",
    "fluent_percent": f"{_QUALITY}/fluent %",
    "terms_kept_percent": f"{_QUALITY}/terms kept %",
    "judge_score": f"{_QUALITY}/judge's score",
}


def overview_curves(records: Sequence[Record]) -> list[dict[str, float]]:
    """Give each checkpoint's values on the few curves that TensorBoard shows first, by tag."""
    names = sorted({name for record in records for name in record.dev_sets})
    forgotten = {name: forgotten_points(records, name) for name in names}
    curves = []
    for record in records:
        values = {tag: figure_of(record.result, key) for key, tag in _TAGS.items()}
        for name, points in forgotten.items():
            values[f"{_ERRORS}/forgetting of '{name}', in points"] = points.get(record.checkpoint)
        curves.append({tag: value for tag, value in values.items() if value is not None})
    return curves
