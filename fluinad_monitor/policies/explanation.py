"""A selection in plain words, for the terminal, TensorBoard and the report."""

from fluinad_monitor.history.record import Record
from fluinad_monitor.metrics.significance import Change
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.policies.guards import is_fluent
from fluinad_monitor.scoring.result import Result


def figures(result: Result) -> str:
    interval = f"FI {result.fi_percent:.1f}% ({result.fi_low:.1f} to {result.fi_high:.1f})"
    return interval if result.bleu is None else f"{interval}, BLEU {result.bleu:.1f}"


def p_value(change: Change) -> str:
    return "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.2g}"


def verdict(change: Change) -> str:
    size = f"{abs(change.points):.1f} points {'lower' if change.points < 0 else 'higher'}"
    counts = f"segments: {change.fixed} fixed, {change.broken} broken; {p_value(change)}"
    reality = "a real difference" if change.significant else "within noise"
    return f"FI is {size if change.points else 'the same'}, which is {reality} ({counts})."


def rule(chosen: Record, policy: SelectPolicy) -> str:
    limits = "".join(
        f", with FI on {name} no more than {points:.1f} points above its start"
        for name, points in policy.max_forgetting.items()
    )
    return (
        f"Checkpoint {chosen.checkpoint} is selected: {figures(chosen.result)}. It has the lowest "
        f"FI within {policy.margin:g} BLEU of the best{limits}."
    )


def explain(
    chosen: Record,
    ideal: Record,
    policy: SelectPolicy,
    parent: Record | None,
    rival: Record | None,
    change: Change | None,
) -> list[str]:
    """`ideal` is the choice if no weights had been deleted; `rival` is Sockeye's best."""
    lines = [rule(chosen, policy)]
    if ideal is not chosen:
        lines = [
            f"Checkpoint {chosen.checkpoint} is selected: {figures(chosen.result)}. It is the best "
            f"of those with weights: checkpoint {ideal.checkpoint}, with {figures(ideal.result)}, "
            "would win, but the weights that were scored there are gone."
        ]
    if not is_fluent(chosen.result):
        lines.append(
            f"Only {chosen.result.fluent_percent:.0f}% of its output is fluent, so its FI hides "
            "errors: the model is undertrained, or the profile does not suit this domain."
        )
    if rival is chosen:
        lines.append("It is also Sockeye's own best.")
    elif rival and change:
        lines.append(
            f"Sockeye's best is checkpoint {rival.checkpoint}: {figures(rival.result)}. "
            f"Against it, {verdict(change)}"
        )
    if parent and chosen.against_parent:
        lines.append(
            f"The parent model has {figures(parent.result)}. "
            f"Against it, {verdict(chosen.against_parent)}"
        )
        if not is_fluent(parent.result):
            lines[-1] += (
                f" Only {parent.result.fluent_percent:.0f}% of the parent's output is fluent, so "
                f"its FI understates its errors: {parent.result.inadequate_percent:.0f}% was "
                f"inadequate, and {chosen.result.inadequate_percent:.0f}% is now."
            )
    for name, result in chosen.dev_sets.items():
        parts = [f"On {name}, checkpoint {chosen.checkpoint} has {figures(result)}"]
        for who, other in (("Sockeye's best", rival), ("the parent", parent)):
            if other and other is not chosen and name in other.dev_sets:
                parts.append(f"{who} has {figures(other.dev_sets[name])}")
        lines.append(f"{'; '.join(parts)}.")
    return lines
