"""The results of blend, the gate, explain and review, as tables and text."""

from collections.abc import Iterator, Sequence

from fluinad_monitor.comparing.gate import Gate
from fluinad_monitor.decisions.differences import figure_text
from fluinad_monitor.errors import printable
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


def blend_table(blend: Blend) -> Table:
    bleu_key, bleu_title = shared_bleu([mixture.result for mixture in blend.mixtures])

    def cells(result: Result) -> list[str]:
        figures = (figure_of(result, key) for key in ("inadequate_percent", "fi_percent", bleu_key))
        return ["" if figure is None else f"{figure:.1f}" for figure in figures]

    sets = ["", *(f"{name}\n" for name in blend.chosen.dev_sets)]
    headers = [name + figure for name in sets for figure in ("inadequate %", "FI %", bleu_title)]
    rows = [
        [
            f"{mixture.name} (chosen)" if mixture is blend.chosen else mixture.name,
            *(c for result in (mixture.result, *mixture.dev_sets.values()) for c in cells(result)),
        ]
        for mixture in blend.mixtures
    ]
    return Table(["weights", *headers], rows)


def blend_text(blend: Blend) -> str:
    answer = [f"The blend is in {printable(str(blend.folder))}", *blend.explanation]
    return "\n\n".join(
        ["\n".join(answer), str(blend_table(blend)), printable(f"Next step: {blend.next_step}")]
    )


def verdicts_text(gate: Gate) -> str:
    return "\n\n".join("\n".join(map(printable, lines)) for lines in gate.reasons.values())


def after_comparing(systems: Sequence[System], page: str | None) -> NextStep:
    """`page` is the report that this comparison has written, if any."""
    if page:
        return NextStep(f"Read the sentences in {page}")
    step = comparison_of(systems[0]).next_step
    assert step
    return step


def comparison_summary(
    systems: Sequence[System], gate: Gate | None, step: NextStep, *, is_gate: bool
) -> str:
    """All that `compare` prints. With `is_gate`, it ends with what passed or failed."""
    parts = ["\n".join(weights_lines(systems))]
    if gate:
        parts.append(verdicts_text(gate))
    parts.append(comparison_table(systems))
    probed = [system.probes for system in systems if system.probes]
    if probed:
        parts += comparison_text(probed)
    parts.append(gate_text(gate) if gate and is_gate else printable(f"Next step: {step.advice}"))
    return "\n\n".join(filter(None, parts))


def gate_text(gate: Gate) -> str:
    if gate.passed:
        return (
            "PASS: no candidate is significantly worse than the first. Each verdict above says how "
            "large a loss the test could have missed."
        )
    lines = [f"NOT PASSED: {printable(name)} cannot be judged." for name in gate.undecided]
    shown = set()
    for failure in gate.failures:
        before, after = (figure_text(failure.test, one) for one in (failure.before, failure.after))
        lines.append(
            f"FAIL: {printable(failure.system)} is worse on {failure.test}: "
            f"{before} became {after} "
            f"({p_value(failure.p_value)})."
        )
        for row in failure.broken:
            if "probe" in row:
                lines += failure_lines(row)
            elif (failure.system, row["line"]) not in shown:
                shown.add((failure.system, row["line"]))
                lines += _segment(row, ("source", "reference", "before", "output"))
    return "\n".join(lines)


def segment_title(row: Stored) -> str:
    segment = Segment.of(row)
    place = f"line {segment.dev_line}" if segment.dev_line else f"segment {segment.line}"
    return ": ".join(filter(None, [place, segment.causes]))


def _segment(row: Stored, sides: Sequence[str]) -> list[str]:
    texts = (labelled(side, row[side]) for side in sides if row[side] is not None)
    return [f"  {printable(segment_title(row))}", *texts]


def explanation_summary(found: Explanation) -> list[str]:
    lines = [
        f"With {found.weights}, {found.flagged} of {found.segments} segments are "
        f"{error_rate(found.rate).title}."
    ]
    if found.what_is_missed:
        lines.append(found.what_is_missed)
    if found.inherited:
        lines.append(f"The parent already made {found.inherited} of these errors, before training.")
    if found.bad_pairs_percent is not None:
        share = f"About {found.bad_pairs_percent:.0f}%".replace("About 0%", "Hardly any")
        lines.append(f"{share} of the training pairs look misaligned, untranslated or empty.")
    return lines + [f"Warning: {warning}." for warning in found.warnings]


def explanation_tables(found: Explanation) -> Iterator[Table]:
    for title, groups in (("source length", found.by_length), ("source has", found.by_words)):
        labels = [x for x in error_rates() if groups and f"{x.name}_percent" in groups[0]]
        rows = [
            [row["group"], str(row["segments"]), *(_rate(row, label.name) for label in labels)]
            for row in groups
        ]
        if rows:
            yield Table([title, "segments", *(f"{label.title} %" for label in labels)], rows)
    if found.kinds:
        yield Table(["kind of error", "segments"], [[k, str(n)] for k, n in found.kinds.items()])
    if words := found.costly_words:
        keys = [key for key in words[0] if words[0][key] is not None]
        headers = ["costliest words", *(key.replace("_", " ") for key in keys[1:])]
        yield Table(headers, [[str(row[key]) for key in keys] for row in words])


def _rate(row: Stored, name: str) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(
        *(row[f"{name}_{p}"] for p in ("percent", "low", "high"))
    )


def explanation_text(found: Explanation) -> str:
    parts = ["\n".join(explanation_summary(found)), *map(str, explanation_tables(found))]
    if found.origins:
        parts.append(
            f"Training pairs may be behind {len(found.origins)} of the flagged segments. The "
            "riskiest follow, and the report and --format json have more."
        )
    for origin in found.origins[:_ORIGINS_TO_PRINT]:
        lines = _segment(origin, ("source", "reference", "output"))
        for pair in origin["pairs"]:
            lines.append(f"    {printable(pair['file'])}, line {pair['line']}: {pair['why']}")
            lines += ["  " + labelled(side, pair[side]) for side in ("source", "target")]
        parts.append("\n".join(lines))
    first, *others = map(printable, found.next_steps)
    return "\n\n".join(
        [*parts, "\n".join([f"Next step: {first}", *(f"Then: {s}" for s in others)])]
    )


def review_text(review: Review) -> str:
    figures = review.to_dict()
    titles = {"error": "true error rate", "precision": "precision of all flags"}
    titles["fi_precision"] = "precision of FI"
    rows = [
        [title, _rate(figures, name)]
        for name, title in titles.items()
        if figures[f"{name}_percent"] is not None
    ]
    whose = f"The translations are those of {review.weights}. " if review.weights else ""
    return (
        f"{printable(whose)}{review.reviewed} of {review.segments} segments have a verdict, and "
        f"{review.errors} of those are wrong. {review.flagged_percent:.1f}% of all are "
        "flagged.\n\n"
        f"{Table(['for the whole dev set', 'percent (95% interval)'], rows)}"
    )
