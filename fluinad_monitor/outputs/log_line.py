"""The line that a training log gets for each checkpoint, and the key to its figures."""

from collections.abc import Iterator

from fluinad_monitor.decisions.reasons import in_brief, rate_name, with_inadequate
from fluinad_monitor.decisions.wording import set_in_words
from fluinad_monitor.evaluation.figures import Figure
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.labels import error_rate
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.outputs.legend import meaning_of
from fluinad_monitor.outputs.tables import figures_in


def log_line(record: Record, rate: str) -> str:
    """Format a checkpoint's scores and error rates as one line for the training log.

    `rate` names the error rate that the run goes by.
    """
    parts = [", ".join(_main_figures(record.result))]
    if record.pending:
        parts.append("the critical rate awaits the judge")
    change = record.against_parent.get(rate)
    if change:
        parts.append(_against_parent(error_rate(rate).title, change.points))
    for code, result in record.result.languages.items():
        parts.append(f"in the language '{code}': {in_brief(result, rate)}")
    for name, result in record.dev_sets.items():
        parts.append(f"on {set_in_words(name)}: {with_inadequate(result, rate)}")
    if record.probes and record.probes.kinds:
        parts.append(f"probes failed: {_failed_probes(record.probes)}")
    title = "0 (parent)" if record.checkpoint == PARENT else record.checkpoint
    return f"checkpoint {title}: {'; '.join(parts)}"


def key_to_figures(record: Record) -> Iterator[str]:
    """Yield the lines that explain what the figures in a checkpoint's log line mean."""
    if record.checkpoint == PARENT:
        yield "checkpoint 0 is the parent, the model that you started from"
    shown = filter(meaning_of, figures_in([record.result], Prominence.SUMMARY))
    meanings = (f"{_name(figure)} = {meaning_of(figure)}" for figure in shown)
    yield f"what the figures mean: {'; '.join(meanings)}"


def _name(figure: Figure) -> str:
    return rate_name(figure.rate) if figure.rate else figure.title.removesuffix(" %")


def _main_figures(result: Result) -> Iterator[str]:
    for figure in figures_in([result], Prominence.SUMMARY):
        text = f"{_name(figure)} {figure.text(result)}"
        if figure.title.endswith(" %"):
            text += "%"
        if figure.interval(result):
            text += f" (95% interval {figure.interval(result)})"
        yield text


def _against_parent(title: str, points: float) -> str:
    if not points:
        return f"the {title} rate is the same as the parent's"
    side = "below" if points < 0 else "above"
    return f"the {title} rate is {abs(points):.1f} points {side} the parent's"


def _failed_probes(probed: Probed) -> str:
    failed = [
        f"{kind} {rate.failed} of {rate.probes}"
        for kind, rate in probed.kinds.items()
        if rate.failed
    ]
    return ", ".join(failed) or "none"
