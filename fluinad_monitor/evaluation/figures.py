"""The figures that people are shown. Tables, TensorBoard and the report all ask here."""

from collections.abc import Sequence
from dataclasses import dataclass

from fluinad_monitor.evaluation.result import Result, figure_of, has_references, rate_of
from fluinad_monitor.labels import LABELS
from fluinad_monitor.metrics import declared_scores
from fluinad_monitor.metrics.metric import Prominence


@dataclass(frozen=True)
class Figure:
    """A metric shown to users, such as BLEU or an error rate: its key, title and number format."""

    key: str
    title: str
    prominence: Prominence
    digits: int = 1
    rate: str | None = None  # The label, for an error rate.

    def text(self, result: Result) -> str:
        """The figure's value in a result, as text. It is empty if the result has none."""
        value = figure_of(result, self.key)
        return "" if value is None else f"{value:.{self.digits}f}"

    def interval(self, result: Result) -> str:
        """The 95% interval of an error rate, as text. It is empty for any other figure."""
        rate = rate_of(result, self.rate) if self.rate else None
        return f"{rate.low:.1f} to {rate.high:.1f}" if rate else ""


def figures(least: Prominence) -> list[Figure]:
    """List the metrics to show whose `Prominence` is `least` or more: rates first, then scores."""
    every = [
        Figure(
            f"{label.name}_percent",
            f"{label.title} %",
            label.prominence,
            rate=label.name if label.is_error_rate else None,
        )
        for label in LABELS
        if label.prominence is not None
    ]
    every += [
        Figure(score.name, score.title, score.prominence, 1 if score.bounds[1] == 100 else 3)
        for score in declared_scores().values()
        if score.title
    ]
    every.append(Figure("terms_kept_percent", "terms kept %", Prominence.HEADLINE))
    every.append(Figure("judge_score", "judge's score", Prominence.HEADLINE, 3))
    every.append(Figure("bleu_folded", "folded BLEU", Prominence.DETAIL))
    every.append(Figure("chrf_folded", "folded chrF++", Prominence.DETAIL))
    every.append(Figure("risk", "mean risk", Prominence.DETAIL, 3))
    every.append(Figure("reference_fluent_percent", "references fluent %", Prominence.DETAIL))
    return [figure for figure in every if figure.prominence >= least]


def shared_bleu(results: Sequence[Result]) -> tuple[str, str]:
    """Give the key and title of the BLEU variant that all the results have.

    That is sacreBLEU's score if they all have it, and otherwise folded BLEU.
    """
    if any(has_references(result) and result.bleu is None for result in results):
        return "bleu_folded", "folded BLEU"
    return "bleu", "BLEU"
