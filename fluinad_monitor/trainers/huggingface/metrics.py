"""The monitor's figures among a trainer's own metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fluinad_monitor.labels import error_rates
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.runs.ranking import NEVER_USABLE, guarded_rate
from fluinad_monitor.runs.record import Record
from fluinad_monitor.scoring.result import figure_of
from fluinad_monitor.trainers.huggingface.trainer import BLEU_KEY

_PLAIN = ("fluent_percent", "inadequate_percent")
_PROBES = "eval_fluinad_probes_"

Metrics = dict[str, float]


def _prefixes(keys: Mapping[str, str]) -> dict[str, str]:
    """The dev set behind each prefix. The main set's figures also go without its name."""
    return {"eval": ""} | {f"eval_{key}": name for name, key in keys.items() if key}


def metrics_of(records: Sequence[Record], keys: Mapping[str, str], policy: SelectPolicy) -> Metrics:
    """Those of the last record. Without any, each guarded rate at its worst."""
    found: Metrics = {}
    for prefix, name in _prefixes(keys).items():
        own = [replace(r, result=r.dev_sets[name]) for r in records if name in r.dev_sets]
        history = own if name else records
        figures: dict[str, float | None] = {}
        for rate in (label.name for label in error_rates()):
            guarded = guarded_rate(history, replace(policy, rate=rate)) if history else NEVER_USABLE
            figures[f"{rate}_guarded"] = guarded
        if history:
            result = history[-1].result
            rates = [f"{label.name}_percent" for label in error_rates()]
            figures |= {key: figure_of(result, key) for key in (*rates, *_PLAIN)}
            figures[BLEU_KEY] = result.bleu
        found |= {f"{prefix}_{key}": value for key, value in figures.items() if value is not None}
    kinds = records[-1].probes.kinds if records and records[-1].probes else {}
    return found | {f"{_PROBES}{kind}": rate.percent for kind, rate in kinds.items()}


def is_ours(key: str) -> bool:
    rates = [f"{label.name}_{end}" for label in error_rates() for end in ("percent", "guarded")]
    return key.startswith(_PROBES) or key.endswith(
        tuple(f"_{name}" for name in (*rates, *_PLAIN, BLEU_KEY))
    )


def objective_without_ours(metrics: Metrics) -> float:
    """What `hyperparameter_search` optimises by default: the loss, or else the metrics' sum."""
    from transformers.trainer_utils import default_compute_objective

    return float(default_compute_objective({k: v for k, v in metrics.items() if not is_ours(k)}))


def guarded_name(metric: str | None, keys: Sequence[str]) -> str | None:
    """The safe form of `metric_for_best_model`, if that names one of our error rates.

    A model that writes nothing has 0% FI, so the plain rate must never choose the best.
    """
    name = f"eval_{(metric or '').removeprefix('eval_')}"
    for prefix in ("eval", *(f"eval_{key}" for key in keys)):
        for rate in (label.name for label in error_rates()):
            if name in (f"{prefix}_{rate}{end}" for end in ("", "_percent", "_guarded")):
                return f"{prefix}_{rate}_guarded"
    return None
