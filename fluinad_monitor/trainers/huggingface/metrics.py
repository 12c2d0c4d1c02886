"""The monitor's figures among a trainer's own metrics."""

from collections.abc import Mapping, Sequence

from fluinad_monitor.decisions.ranking import NEVER_USABLE
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.result import Result, figure_of
from fluinad_monitor.labels import error_rates
from fluinad_monitor.monitor.loop import StepReport
from fluinad_monitor.trainers.huggingface.library import TrainerState
from fluinad_monitor.trainers.huggingface.trainer import BLEU_KEY

_PLAIN = ("fluent_percent", "inadequate_percent")
_PROBES = "eval_fluinad_probes_"

Metrics = dict[str, float]


def _prefixes(keys: Mapping[str, str]) -> dict[str, str]:
    """The dev set behind each prefix. The main set's figures also go without its name."""
    return {"eval": ""} | {f"eval_{key}": name for name, key in keys.items() if key}


def metrics_of(report: StepReport | None, keys: Mapping[str, str]) -> Metrics:
    """The monitor's scores for one training step, as a Hugging Face `eval_...` metrics dict.

    `keys` has the trainer's name for each dev set. For a step that could not be scored, each
    guarded rate is at its worst.
    """
    metrics: Metrics = {}
    for prefix, name in _prefixes(keys).items():
        for rate in (label.name for label in error_rates()):
            guarded = report.guarded(rate, name) if report else NEVER_USABLE
            metrics[f"{prefix}_{rate}_guarded"] = guarded
        if report and name in report.record.results:
            metrics |= _plain_figures(prefix, report.record.results[name])
    if report and report.record.probes:
        kinds = report.record.probes.kinds
        metrics |= {f"{_PROBES}{kind}": rate.percent for kind, rate in kinds.items()}
    return metrics


def _plain_figures(prefix: str, result: Result) -> Metrics:
    rates = [f"{label.name}_percent" for label in error_rates()]
    figures = {key: figure_of(result, key) for key in (*rates, *_PLAIN)} | {BLEU_KEY: result.bleu}
    return {f"{prefix}_{key}": value for key, value in figures.items() if value is not None}


def comparable_best_metric(
    state: TrainerState, metric: str | None, keys: Mapping[str, str], records: Sequence[Record]
) -> float | None:
    """A resumed trainer's best metric so far, corrected if it is an older fluinad's BLEU.

    An earlier release logged a folded BLEU, which is often above sacreBLEU's, so that no later
    checkpoint could beat it. It is None if that step has no BLEU that compares.
    """
    stored: float | None = state.best_metric
    key = f"eval_{(metric or '').removeprefix('eval_')}"
    dev_set = _prefixes(keys).get(key.removesuffix(f"_{BLEU_KEY}"))
    if stored is None or dev_set is None:
        return stored
    steps = [entry["step"] for entry in state.log_history if entry.get(key) == stored]
    best_step = state.best_global_step or next(iter(steps), None)
    record = next((record for record in records if record.checkpoint == best_step), None)
    if not (record and dev_set in record.results):
        return stored
    return record.results[dev_set].bleu


def is_ours(key: str) -> bool:
    """Whether a key in a trainer's metrics is one that `HuggingFaceCallback` adds."""
    rates = [f"{label.name}_{end}" for label in error_rates() for end in ("percent", "guarded")]
    return key.startswith(_PROBES) or key.endswith(
        tuple(f"_{name}" for name in (*rates, *_PLAIN, BLEU_KEY))
    )


def objective_without_ours(metrics: Metrics) -> float:
    """The default objective of `hyperparameter_search`, leaving out the monitor's own metrics."""
    from transformers.trainer_utils import default_compute_objective

    return float(default_compute_objective({k: v for k, v in metrics.items() if not is_ours(k)}))


def guarded_name(metric: str | None, keys: Sequence[str]) -> str | None:
    """The `_guarded` metric to use if `metric_for_best_model` is one of the monitor's error rates.

    A model that writes nothing has 0% FI, so the plain rate must never choose the best.
    """
    name = f"eval_{(metric or '').removeprefix('eval_')}"
    for prefix in ("eval", *(f"eval_{key}" for key in keys)):
        for rate in (label.name for label in error_rates()):
            if name in (f"{prefix}_{rate}{end}" for end in ("", "_percent", "_guarded")):
                return f"{prefix}_{rate}_guarded"
    return None
