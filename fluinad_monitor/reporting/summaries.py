"""The results of blend, the gate, explain and review, as tables and text."""

from collections.abc import Iterator, Sequence

from fluinad_monitor.comparing.gate import Failure, Gate
from fluinad_monitor.decisions.wording import counted, movement
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.evaluation_set import PROBES
from fluinad_monitor.evaluation.figures import shared_bleu
from fluinad_monitor.evaluation.result import Result, figure_of
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.evaluation.system import System, comparison_of
from fluinad_monitor.explaining.explanation import Explanation
from fluinad_monitor.explaining.sampling import Review
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rate, error_rates
from fluinad_monitor.next_step import NextStep
from fluinad_monitor.outputs.probes import comparison_text, failure_lines, weights_lines
from fluinad_monitor.outputs.tables import Table, comparison_table, labelled
from fluinad_monitor.run.blends import Blend

_ORIGINS_TO_PRINT = 5
_KEY_TO_EXAMPLES = (
    "In the examples, `output` is the candidate's translation, and `before` is the first system's. "
    "For a probe, `before` is the candidate's translation without the edit."
)
_FLAGGED_AS = {
    "critical": "have a critical error",
    "fi": "read well but seem to miss the meaning (FI)",
}
_WORD_HEADERS = {
    "word": "words that go with errors",
    "segments": "segments with the word",
    "failed": "of those, flagged",
    "in_training": "times in the training text",
}
_ESTIMATES = {
    "error": "of all translations",
    "precision": "of the flagged translations",
    "fi_precision": "of those flagged as FI",
}


def blend_table(blend: Blend) -> Table:
    """Tabulate the figures of each mixture that `blend` tried, on each dev set."""
    bleu_key, bleu_title = shared_bleu([mixture.result for mixture in blend.mixtures])

    def cells(result: Result) -> list[str]:
        figures = (figure_of(result, key) for key in ("inadequate_percent", "fi_percent", bleu_key))
        return ["" if figure is None else f"{figure:.1f}" for figure in figures]

    sets = ["", *(f"dev set '{name}'\n" for name in blend.chosen.dev_sets)]
    headers = [name + figure for name in sets for figure in ("inadequate %", "FI %", bleu_title)]
    rows = [
        [
            f"{mixture.name} (chosen)" if mixture is blend.chosen else mixture.name,
            *(
                cell
                for result in (mixture.result, *mixture.dev_sets.values())
                for cell in cells(result)
            ),
        ]
        for mixture in blend.mixtures
    ]
    return Table(["weights", *headers], rows)


def blend_text(blend: Blend) -> str:
    """Format the output of `fluinad blend`: the folder, reasons, score table and next step."""
    answer = [f"The blend is in {printable(str(blend.folder))}", *blend.explanation]
    return "\n\n".join(
        ["\n".join(answer), str(blend_table(blend)), printable(f"Next step: {blend.next_step}")]
    )


def verdicts_text(gate: Gate) -> str:
    """Write a paragraph on how each compared system stands against the first system."""
    return "\n\n".join("\n".join(map(printable, lines)) for lines in gate.reasons.values())


def after_comparing(systems: Sequence[System], page: str | None) -> NextStep:
    """Suggest what to do after `fluinad compare`, such as opening the report that it wrote.

    `page` is that report, if any.
    """
    if page:
        return NextStep(f"Open {page} in a browser to read the sentences side by side.")
    step = comparison_of(systems[0]).next_step
    assert step
    return step


def comparison_summary(
    systems: Sequence[System], gate: Gate | None, step: NextStep, *, is_gate: bool
) -> str:
    """Format the output of `fluinad compare`: the verdicts, score table and probe results.

    With `is_gate`, it ends with what passed or failed.
    """
    parts = ["\n".join(weights_lines(systems))]
    if gate:
        parts.append(verdicts_text(gate))
    parts.append(comparison_table(systems))
    probed = [system.probes for system in systems if system.probes]
    if probed:
        parts += comparison_text(probed)
    if gate and is_gate:
        parts.append(gate_text(gate))
    else:
        parts.append(printable(f"Next step: {step.advice}"))
    return "\n\n".join(filter(None, parts))


def gate_text(gate: Gate) -> str:
    """Write PASS if no system is worse than the first, or else each failed test with examples."""
    if gate.passed:
        return (
            "PASS: no candidate is significantly worse than the first system. Each verdict above "
            "says how large a loss the test could have missed."
        )
    lines = [
        printable(f"NOT PASSED: {name} cannot be judged: {why}.")
        for name, why in gate.undecided.items()
    ]
    if any(failure.broken for failure in gate.failures):
        lines.append(_KEY_TO_EXAMPLES)
    shown = set()
    for failure in gate.failures:
        lines.append(
            f"FAIL: {printable(failure.system)} is worse than the first system: "
            f"{_movement(failure)} ({p_value(failure.p_value)})."
        )
        for row in failure.broken:
            if "probe" in row:
                lines += failure_lines(row)
            elif (failure.system, row["line"]) not in shown:
                shown.add((failure.system, row["line"]))
                lines += _segment(row, ("source", "reference", "before", "output"))
    return "\n".join(lines)


def _movement(failure: Failure) -> str:
    kind = failure.test.removesuffix(" probes")
    if kind != failure.test:
        return movement(kind, failure.before, failure.after, PROBES)
    return movement(failure.test, failure.before, failure.after)


def segment_title(row: Stored) -> str:
    """Say where a stored segment stands in the dev set, and what is wrong with it."""
    segment = Segment.of(row)
    place = f"line {segment.dev_line}" if segment.dev_line else f"segment {segment.line}"
    return ": ".join(filter(None, [place, segment.causes]))


def _segment(row: Stored, sides: Sequence[str]) -> list[str]:
    texts = (labelled(side, row[side]) for side in sides if row[side] is not None)
    return [f"  {printable(segment_title(row))}", *texts]


def explanation_summary(explanation: Explanation) -> list[str]:
    """Write the opening of `fluinad explain`: a model's errors counted, and the parent's share."""
    flagged_as = _FLAGGED_AS.get(explanation.rate, f"are {error_rate(explanation.rate).title}")
    lines = [
        f"With {explanation.weights}, {explanation.flagged} of {explanation.segments} translations "
        f"of the dev set {flagged_as}."
    ]
    if explanation.what_is_missed:
        lines.append(explanation.what_is_missed)
    if explanation.inherited:
        lines.append(
            f"The parent, the model that you started from, already made {explanation.inherited} "
            "of these errors."
        )
    if explanation.bad_pairs_percent is not None:
        percent = round(explanation.bad_pairs_percent)
        share = f"About {percent}%" if percent else "Hardly any"
        lines.append(f"{share} of the training pairs look misaligned, untranslated or empty.")
    return lines + [f"Warning: {warning}." for warning in explanation.warnings]


def explanation_tables(explanation: Explanation) -> Iterator[Table]:
    """Yield the tables of errors: by length, by rare words, by kind and by source word."""
    if explanation.by_length:
        yield _rates_by_group("source length", explanation.by_length)
    if explanation.by_words:
        yield _rates_by_group("by the training text, the source has", explanation.by_words)
    if explanation.kinds:
        rows = [[kind, str(count)] for kind, count in explanation.kinds.items()]
        yield Table(["kind of error", "segments"], rows)
    words = explanation.costly_words
    if words:
        keys = [key for key in _WORD_HEADERS if words[0].get(key) is not None]
        rows = [[str(word[key]) for key in keys] for word in words]
        yield Table([_WORD_HEADERS[key] for key in keys], rows)


def _rates_by_group(title: str, groups: Sequence[Stored]) -> Table:
    labels = [label for label in error_rates() if f"{label.name}_percent" in groups[0]]
    rows = [
        [group["group"], str(group["segments"]), *(_rate(group, label.name) for label in labels)]
        for group in groups
    ]
    headers = [f"{label.title} % (95% interval)" for label in labels]
    return Table([title, "segments", *headers], rows)


def _rate(row: Stored, name: str) -> str:
    percent, low, high = (row[f"{name}_{part}"] for part in ("percent", "low", "high"))
    return f"{percent:.1f} ({low:.1f} to {high:.1f})"


def explanation_text(explanation: Explanation) -> str:
    """Format the output of `fluinad explain`: error counts, tables, causes and next steps."""
    parts = ["\n".join(explanation_summary(explanation))]
    parts += map(str, explanation_tables(explanation))
    if any("fi_percent" in group for group in explanation.by_length):
        parts.append("FI counts the translations that read well but seem to miss the meaning.")
    if explanation.origins:
        parts.append(
            f"The training text may have taught the error in "
            f"{counted(len(explanation.origins), 'flagged segment')}. The riskiest follow, each "
            "with its training pairs; the report and --format json have more."
        )
    for origin in explanation.origins[:_ORIGINS_TO_PRINT]:
        lines = _segment(origin, ("source", "reference", "output"))
        for pair in origin["pairs"]:
            place = f"line {pair['line']} of {printable(pair['file'])}"
            lines.append(f"    The training pair in {place}: {pair['why']}")
            lines += ["  " + labelled(side, pair[side]) for side in ("source", "target")]
        parts.append("\n".join(lines))
    first, *others = map(printable, explanation.next_steps)
    parts.append("\n".join([f"Next step: {first}", *(f"Then: {step}" for step in others)]))
    return "\n\n".join(parts)


def review_text(review: Review) -> str:
    """Format the error rates estimated from a human review, for all and for flagged output."""
    figures = review.to_dict()
    rows = [
        [title, _rate(figures, name)]
        for name, title in _ESTIMATES.items()
        if figures[f"{name}_percent"] is not None
    ]
    sentences = [
        f"The translator judged {review.reviewed} of the dev set's {review.segments} translations, "
        f"and found {review.errors} of those wrong.",
        f"The checks flag {review.flagged_percent:.1f}% of the dev set, as critical or as FI "
        "(fluently inadequate).",
    ]
    if review.weights:
        sentences.insert(0, printable(f"The translations are those of {review.weights}."))
    table = Table(["estimate for the whole dev set", "% wrong (95% interval)"], rows)
    return "\n".join([*sentences, "", str(table)])
