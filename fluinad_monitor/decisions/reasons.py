"""A selection in plain words, for the terminal, TensorBoard and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from fluinad_monitor.decisions.choosing import CheckpointChoice
from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.decisions.ranking import candidates
from fluinad_monitor.decisions.verdict import Verdict
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result, has_references, is_disfluent, rate_of
from fluinad_monitor.evaluation.significance import Change, p_value
from fluinad_monitor.labels import JUDGE_RATE, error_rate
from fluinad_monitor.options import SelectPolicy

WITHOUT_THE_RATE = (
    "they lack this rate, because they wait for the judge (`fluinad watch --once` finishes that) "
    "or were scored by an earlier release, with other checks"
)


@dataclass(frozen=True)
class Baseline:
    """A checkpoint that the choice is set against."""

    title: str
    record: Record
    change: Change | None  # From it to the choice. None if its segments' labels are lost.
    verdict: Verdict  # On the choice.


def rate_text(result: Result, rate: str) -> str:
    title, measured = error_rate(rate).title, rate_of(result, rate)
    if not measured:
        return f"{title} not measured"
    if rate == JUDGE_RATE.name:
        mean, high, low = (1 - percent / 100 for percent in measured)
        return f"{title} {mean:.3f} ({low:.3f} to {high:.3f})"
    return f"{title} {measured.percent:.1f}% ({measured.low:.1f} to {measured.high:.1f})"


def in_brief(result: Result, rate: str) -> str:
    if result.bleu is not None:
        return f"{rate_text(result, rate)}, BLEU {result.bleu:.1f}"
    if result.bleu_folded is not None:
        return f"{rate_text(result, rate)}, folded BLEU {result.bleu_folded:.1f}"
    return rate_text(result, rate)


def with_inadequate(result: Result, rate: str) -> str:
    """For a further dev set, where what is forgotten stops being fluent and so leaves FI."""
    return f"{in_brief(result, rate)}, {result.inadequate_percent:.1f}% inadequate"


def change_text(change: Change, rate: str, verdict: Verdict) -> str:
    size = f"{abs(change.points):.1f} points {'lower' if change.points < 0 else 'higher'}"
    counts = f"segments: {change.fixed} fixed, {change.broken} broken; {p_value(change.p_value)}"
    title = error_rate(rate).title
    reality = "a real difference" if verdict.tells_apart(title) else "no ground for the verdict"
    reality = reality if change.significant else "within noise"
    return f"{title} is {size if change.points else 'the same'}, which is {reality} ({counts})."


def rule(chosen: Record, policy: SelectPolicy) -> str:
    limits = "".join(
        f", with no more than {points:.1f} points of {name} forgotten"
        for name, points in policy.max_forgetting.items()
    )
    if policy.rate == JUDGE_RATE.name:
        return f"{_selected(chosen, policy)} It has the judge's highest mean score{limits}."
    unit = "folded BLEU" if chosen.is_ranked_by_folded_bleu else "BLEU"
    if not has_references(chosen.result):
        unit = "points of adequacy"
    title = error_rate(policy.rate).title if rate_of(chosen.result, policy.rate) else "inadequate"
    return (
        f"{_selected(chosen, policy)} It has the lowest {title} rate "
        f"within {policy.margin:g} {unit} of the best{limits}."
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
    """`ideal` leads the ranking if no weights had been lost; `best` is the trainer's own."""
    chosen, rate = choice.recommended, policy.rate
    lines = [_why(choice, ideal, policy, best)]
    if is_disfluent(chosen.result):
        lines.append(
            f"Only {chosen.result.fluent_percent:.0f}% of its output is fluent, so its FI hides "
            "errors: the model is undertrained."
        )
    if best and best.record is not chosen:
        number = best.record.checkpoint
        lines.append(f"{_opening(best.title)} is checkpoint {number}: {_against(best, rate)}")
    elif best and choice.lowest_rate is chosen:
        lines.append(f"It is also {best.title}.")
    if parent and parent.record is not chosen:
        lines.append(_on_the_parent(parent, chosen, rate))
    others = [one for one in (best, parent) if one and one.record is not chosen]
    return lines + [_on_dev_set(name, chosen, others, rate) for name in chosen.dev_sets]


def _why(
    choice: CheckpointChoice, ideal: Record, policy: SelectPolicy, best: Baseline | None
) -> str:
    chosen, lowest = choice.recommended, choice.lowest_rate
    if chosen is ideal:
        return rule(chosen, policy)
    if chosen.checkpoint == PARENT:
        return (
            f"The parent is selected: {in_brief(chosen.result, policy.rate)}. The best of the "
            f"run, checkpoint {choice.best_trained.checkpoint}, is worse than that."
        )
    if chosen is lowest:
        return (
            f"{_selected(chosen, policy)} It is the best of those with weights: checkpoint "
            f"{ideal.checkpoint}, with {in_brief(ideal.result, policy.rate)}, would win, but the "
            "weights that were scored there are gone, unfinished or changed."
        )
    first = f"Checkpoint {lowest.checkpoint}, with {in_brief(lowest.result, policy.rate)},"
    if best and best.record is chosen:
        lead = "the lowest rate near the best BLEU"
        if policy.rate == JUDGE_RATE.name:
            lead = "the judge's highest mean score"
        return (
            f"{_selected(chosen, policy)} It is {best.title}. {first} has {lead}, but is not shown "
            "to be better."
        )
    return f"{_selected(chosen, policy)} {first} ranks first, but is worse in another way."


def _on_the_parent(parent: Baseline, chosen: Record, rate: str) -> str:
    line, before = f"The parent model has {_against(parent, rate)}", parent.record.result
    if not is_disfluent(before):
        return line
    return (
        f"{line} Only {before.fluent_percent:.0f}% of the parent's output is fluent, so its FI "
        f"understates its errors: {before.inadequate_percent:.0f}% was inadequate, and "
        f"{chosen.result.inadequate_percent:.0f}% is now."
    )


def _opening(words: str) -> str:
    return words[0].upper() + words[1:]


def _against(rival: Baseline, rate: str) -> str:
    test = f" Against it, {change_text(rival.change, rate, rival.verdict)}" if rival.change else ""
    return f"{in_brief(rival.record.result, rate)}.{test}"


def _on_dev_set(name: str, chosen: Record, rivals: Sequence[Baseline], rate: str) -> str:
    records = {f"checkpoint {chosen.checkpoint}": chosen, **{r.title: r.record for r in rivals}}
    results = {who: r.dev_sets[name] for who, r in records.items() if name in r.dev_sets}
    parts = (f"{who} has {with_inadequate(result, rate)}" for who, result in results.items())
    return f"On {name}, {'; '.join(parts)}."


def why_none(records: Sequence[Record], policy: SelectPolicy) -> str:
    if not candidates(records, SelectPolicy()):
        return "only the parent model has been scored; the run has no checkpoint of its own yet"
    if not candidates(records, SelectPolicy(rate=policy.rate)):
        if policy.rate == JUDGE_RATE.name and not any(record.pending for record in records):
            return "--rate judge needs a run with a --judge that gives scores, such as comet"
        return f"no checkpoint can be ranked: {WITHOUT_THE_RATE}"
    known, least = sorted({name for record in records for name in record.dev_sets}), []
    for name in policy.max_forgetting:
        if name not in known:
            return f"the run has no dev set named {name!r}; it has {', '.join(known) or 'none'}"
        if rises := [rise for n, rise in forgotten_points(records, name).items() if n]:
            least.append(f"the least that is forgotten of {name} is {min(rises):.1f} points")
        else:
            least.append(f"none has usable translations of {name}")
    return f"no checkpoint is within --max-forgetting: {', '.join(least)}"


def recipe(checkpoints: Sequence[int], parent_share: float | None) -> str:
    numbers = ", ".join(map(str, checkpoints))
    base = f"the average of checkpoints {numbers}" if checkpoints[1:] else f"checkpoint {numbers}"
    return f"{base}, with {parent_share:.0%} of the parent" if parent_share else base


def blend_reasons(made_of: str, chosen: Record, rivals: Sequence[Baseline], rate: str) -> list[str]:
    """`rivals` has first what the user would take without blending, and then any parent."""
    lines = [f"The blend is {made_of}: {in_brief(chosen.result, rate)}."]
    for rival in rivals:
        lines += rival.verdict.lines("the blend", rival.title)
    for name in chosen.dev_sets:
        records = {"the blend": chosen} | {rival.title: rival.record for rival in rivals}
        parts = (f"{r.dev_sets[name].inadequate_percent:.1f}% for {w}" for w, r in records.items())
        lines.append(f"On {name}, inadequate output is {', '.join(parts)}.")
    if rivals[1:] and not chosen.dev_sets:
        lines.append("Forgetting was not measured; give the parent's domain as a `--dev-set`.")
    return lines
