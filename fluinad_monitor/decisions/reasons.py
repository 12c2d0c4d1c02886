"""Why a checkpoint is selected, in words for the terminal, TensorBoard and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from fluinad_monitor.decisions.choosing import CheckpointChoice
from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.decisions.ranking import candidates
from fluinad_monitor.decisions.telling import clause, most_telling_first
from fluinad_monitor.decisions.verdict import Verdict
from fluinad_monitor.decisions.wording import counted, listed, movement, set_in_words
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result, has_references, is_disfluent, rate_of
from fluinad_monitor.evaluation.significance import Change, p_value
from fluinad_monitor.labels import JUDGE_RATE, error_rate
from fluinad_monitor.options import SelectPolicy

WITHOUT_THE_RATE = (
    "they lack this rate, either because they still wait for the judge (`fluinad watch --once` "
    "finishes that) or because an earlier release of fluinad scored them with other checks"
)
_RATE_NAMES = {"critical": "critical errors"}  # Any other rate goes by its title.


@dataclass(frozen=True)
class Baseline:
    """A checkpoint that the selected model is compared with, and the result of that comparison."""

    title: str
    record: Record
    change: Change | None  # From the baseline to the choice. None if its segments' labels are lost.
    verdict: Verdict  # On the choice, against the baseline.


def rate_name(rate: str) -> str:
    """Name an error rate so that a percentage can follow, as in "critical errors 4.2%"."""
    return _RATE_NAMES.get(rate, error_rate(rate).title)


def rate_text(result: Result, rate: str) -> str:
    """Write an error rate with its interval, as in "FI 5.8% (95% interval 4.1 to 8.2)"."""
    name, measured = rate_name(rate), rate_of(result, rate)
    if not measured:
        return f"{name} not measured"
    if rate == JUDGE_RATE.name:
        mean, high, low = (1 - percent / 100 for percent in measured)
        return f"{name} {mean:.3f} (95% interval {low:.3f} to {high:.3f})"
    interval = f"95% interval {measured.low:.1f} to {measured.high:.1f}"
    return f"{name} {measured.percent:.1f}% ({interval})"


def in_brief(result: Result, rate: str) -> str:
    """Format a model's error rate, with its 95% interval, and its BLEU as one short phrase."""
    if result.bleu is not None:
        return f"{rate_text(result, rate)}, BLEU {result.bleu:.1f}"
    if result.bleu_folded is not None:
        return f"{rate_text(result, rate)}, folded BLEU {result.bleu_folded:.1f}"
    return rate_text(result, rate)


def with_inadequate(result: Result, rate: str) -> str:
    """Format a model's error rate, BLEU and percentage of inadequate output as one phrase.

    This suits a further dev set: forgotten output stops being fluent, so FI no longer counts it.
    """
    return f"{in_brief(result, rate)}, inadequate {result.inadequate_percent:.1f}%"


def change_text(change: Change, rate: str, verdict: Verdict) -> str:
    """Say how much an error rate differs from a baseline's, and whether that could be chance."""
    title = error_rate(rate).title
    size = "the same"
    if change.points:
        size = f"{abs(change.points):.1f} points {'lower' if change.points < 0 else 'higher'}"
    if not change.significant:
        certainty = "could be chance"
    elif verdict.tells_apart(title):
        certainty = "is a real difference"
    else:
        certainty = "is too little evidence for the verdict"
    reading = f"{size}, which {certainty}" if change.points else size
    subject = title if rate == JUDGE_RATE.name else f"the {title} rate"
    counts = f"{counted(change.fixed, 'segment')} fixed and {change.broken:,} broken"
    return f"{subject} is {reading} ({counts}; {p_value(change.p_value)})."


def rule(chosen: Record, policy: SelectPolicy) -> str:
    """Say which checkpoint is selected, and by which rule it ranks first."""
    limits = "".join(
        f" It has forgotten no more than {points:.1f} points on {set_in_words(name)}."
        for name, points in policy.max_forgetting.items()
    )
    if policy.rate == JUDGE_RATE.name:
        return f"{_selected(chosen, policy)} It has the judge's highest mean score.{limits}"
    quality = "folded BLEU" if chosen.is_ranked_by_folded_bleu else "BLEU"
    if not has_references(chosen.result):
        quality = "percent adequate"
    title = error_rate(policy.rate).title if rate_of(chosen.result, policy.rate) else "inadequate"
    return (
        f"{_selected(chosen, policy)} It has the lowest {title} rate of the checkpoints whose "
        f"{quality} is within {policy.margin:g} of the best.{limits}"
    )


def _selected(chosen: Record, policy: SelectPolicy) -> str:
    return f"Checkpoint {chosen.checkpoint} is selected: {in_brief(chosen.result, policy.rate)}."


def reasons(
    choice: CheckpointChoice,
    ideal: Record,
    policy: SelectPolicy,
    best: Baseline | None,
    parent: Baseline | None,
) -> list[str]:
    """Explain a choice of checkpoint, and compare it with the trainer's best and the parent.

    `ideal` would lead the ranking if no weights had been lost. `best` is the trainer's own choice.
    """
    chosen, rate = choice.recommended, policy.rate
    lines = [_why(choice, ideal, policy, best)]
    if is_disfluent(chosen.result):
        lines.append(
            f"Only {chosen.result.fluent_percent:.0f}% of the selected model's output is fluent, "
            "so the model is undertrained. FI counts only fluent output, and hides its errors."
        )
    if best and best.record is not chosen:
        lines.append(
            f"{_capitalised(best.title)} is checkpoint {best.record.checkpoint}: "
            f"{_against(best, chosen, rate)}"
        )
    elif best and choice.lowest_rate is chosen:
        lines.append(f"Checkpoint {chosen.checkpoint} is also {best.title}.")
    if parent and parent.record is not chosen:
        lines.append(_on_the_parent(parent, chosen, rate))
    baselines = [other for other in (best, parent) if other and other.record is not chosen]
    return lines + [_on_dev_set(name, chosen, baselines, rate) for name in chosen.dev_sets]


def _why(
    choice: CheckpointChoice, ideal: Record, policy: SelectPolicy, best: Baseline | None
) -> str:
    chosen, lowest = choice.recommended, choice.lowest_rate
    if chosen is ideal:
        return rule(chosen, policy)
    if chosen.checkpoint == PARENT:
        return (
            f"The parent is selected: {in_brief(chosen.result, policy.rate)}. It is the model that "
            f"you started from, and the run's best, checkpoint {choice.best_trained.checkpoint}, "
            "is worse."
        )
    if chosen is lowest:
        return (
            f"{_selected(chosen, policy)} It is the best checkpoint that still has its weights: "
            f"checkpoint {ideal.checkpoint}, with {in_brief(ideal.result, policy.rate)}, would "
            "win, but the weights that were scored there are gone, unfinished or changed."
        )
    first = f"Checkpoint {lowest.checkpoint}, with {in_brief(lowest.result, policy.rate)},"
    if best and best.record is chosen:
        return (
            f"{_selected(chosen, policy)} It is {best.title}. {first} ranks first, but is not "
            "shown to be better."
        )
    return (
        f"{_selected(chosen, policy)} {first} ranks first, but is significantly worse in another "
        "measure."
    )


def _on_the_parent(parent: Baseline, chosen: Record, rate: str) -> str:
    before = parent.record.result
    line = f"The parent, the model that you started from, has {_against(parent, chosen, rate)}"
    if not is_disfluent(before):
        return line
    inadequate = movement("inadequate", before.inadequate_percent, chosen.result.inadequate_percent)
    return (
        f"{line} Only {before.fluent_percent:.0f}% of the parent's output is fluent, so its FI "
        f"understates its errors. Fluent or not, {inadequate}."
    )


def _capitalised(words: str) -> str:
    return words[0].upper() + words[1:]


def _name_of(record: Record) -> str:
    return "the parent" if record.checkpoint == PARENT else f"checkpoint {record.checkpoint}"


def _against(baseline: Baseline, chosen: Record, rate: str) -> str:
    figures = f"{in_brief(baseline.record.result, rate)}."
    if not baseline.change:
        return figures
    change = change_text(baseline.change, rate, baseline.verdict)
    return f"{figures} With {_name_of(chosen)}, {change}"


def _on_dev_set(name: str, chosen: Record, baselines: Sequence[Baseline], rate: str) -> str:
    records = {_name_of(chosen): chosen} | {other.title: other.record for other in baselines}
    parts = (
        f"{title} has {with_inadequate(record.dev_sets[name], rate)}"
        for title, record in records.items()
        if name in record.dev_sets
    )
    return f"On {set_in_words(name)}, {'; '.join(parts)}."


def why_none(records: Sequence[Record], policy: SelectPolicy) -> str:
    """Say why no checkpoint can be selected, as the message of an error."""
    if not candidates(records, SelectPolicy()):
        return "only the parent model has been scored; the run has no checkpoint of its own yet"
    if not candidates(records, SelectPolicy(rate=policy.rate)):
        if policy.rate == JUDGE_RATE.name and not any(record.pending for record in records):
            return "--rate judge needs a run with a --judge that gives scores, such as comet"
        return f"no checkpoint can be ranked by --rate {policy.rate}: {WITHOUT_THE_RATE}"
    known = sorted({name for record in records for name in record.dev_sets})
    shortfalls = []
    for name in policy.max_forgetting:
        if name not in known:
            return f"the run has no dev set named {name!r}; it has {', '.join(known) or 'none'}"
        forgotten = forgotten_points(records, name)
        trained = [points for checkpoint, points in forgotten.items() if checkpoint != PARENT]
        if trained:
            shortfalls.append(
                f"each has forgotten at least {min(trained):.1f} points on {set_in_words(name)}"
            )
        else:
            shortfalls.append(f"none has usable translations of {set_in_words(name)}")
    return f"no checkpoint is within --max-forgetting: {', '.join(shortfalls)}"


def recipe(checkpoints: Sequence[int], parent_share: float | None) -> str:
    """Say what a mixture of weights is made of.

    >>> recipe([3, 4], 0.15)
    'the average of checkpoints 3, 4, with 15% of the parent'
    """
    numbers = ", ".join(map(str, checkpoints))
    base = f"checkpoint {numbers}"
    if len(checkpoints) > 1:
        base = f"the average of checkpoints {numbers}"
    return f"{base}, with {parent_share:.0%} of the parent" if parent_share else base


def for_being_better(verdict: Verdict, other: str) -> str:
    """Say that weights were chosen for beating `other`, and give their leading gain."""
    gains = most_telling_first(verdict.gains)[:1]
    figures = f": {clause(gains, is_gain=True)}" if gains else ""
    return f"We chose it because it beat {other} on the dev sentences used for choosing{figures}."


def for_remembering(verdict: Verdict, other: str) -> str:
    """Say that weights were chosen for forgetting less than `other`, and what that cost."""
    reason = (
        f"We chose it because {other} has forgotten some of the old domain, while these weights "
        "have kept it"
    )
    losses = most_telling_first(verdict.losses)[:1]
    if not losses:
        return f"{reason} and are not significantly worse in anything."
    return f"{reason}. That has a price: compared with {other}, {clause(losses, is_gain=False)}."


def blend_reasons(made_of: str, chosen: Record, rivals: Sequence[Baseline], rate: str) -> list[str]:
    """Say what a blend is made of, and how it compares with each of the `rivals`.

    The first rival is what the user would take without blending. The second is the parent, if any.
    """
    lines = [f"The blend is {made_of}: {in_brief(chosen.result, rate)}."]
    for rival in rivals:
        lines += rival.verdict.lines("the blend", rival.title, define_terms=False)
    records = {"the blend": chosen} | {rival.title: rival.record for rival in rivals}
    for name in chosen.dev_sets:
        parts = (
            f"{record.dev_sets[name].inadequate_percent:.1f}% for {title}"
            for title, record in records.items()
        )
        lines.append(f"On {set_in_words(name)}, the inadequate output is {listed(parts)}.")
    if len(rivals) > 1 and not chosen.dev_sets:
        lines.append("Forgetting was not measured; give the parent's domain as a `--dev-set`.")
    return lines
