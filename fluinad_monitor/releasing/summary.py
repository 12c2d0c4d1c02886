"""A release in words, for the terminal and for the model folder."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from fluinad_monitor.decisions.verdict import in_training_text, listed
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.result import Result, figure_of
from fluinad_monitor.outputs.tables import (
    Table,
    checks_off_text,
    labelled,
    sacrebleu_signatures,
    unfit_checks_text,
)
from fluinad_monitor.releasing.changes import Changes
from fluinad_monitor.releasing.result import Release
from fluinad_monitor.releasing.split import Split, title_of
from fluinad_monitor.storage import StrPath

SUMMARY = "RELEASE.md"
_LINES_TO_NAME = 3
_LEAST_PROBES = 10


def left_out(text: Split, knows_training_text: bool, result: Result) -> Iterator[str]:
    """Sentences on what the verdict leaves out."""
    if not knows_training_text:
        yield "The training text is not to be found, so the test text could not be checked for it."
    for name, count in text.in_training.items():
        if count:
            yield f"{in_training_text(count, title_of(name))}, and left out."
        if name not in text.to_confirm_on:
            yield f"Nothing of {title_of(name)} was left to test."
    if result.checks_off:
        yield f"These kinds of error were not looked for: {checks_off_text(result)}."
    if result.unfit_checks:
        yield f"These checks gave only hints: {unfit_checks_text(result)}."


def what_confirms(text: Split, src: StrPath | None, offered: int) -> str:
    """`src` is the user's own test set, if any, which has so many segments."""
    size = len(text.to_confirm_on[MAIN].text)
    what = f"{size:,} segments that were held back from the dev set"
    if src:
        in_dev_set = offered - size - text.in_training[MAIN]
        what = f"{size:,} segments of {Path(src).name}"
        if in_dev_set > 0:
            what += f" ({in_dev_set:,} more are in the dev set)"
    further = [f"'{name}'" for name in text.to_confirm_on if name]
    if further:
        what += f", and on half of the dev set {listed(further)}"
    sentences = f"The verdict rests on {what}. They played no part in the choice of weights."
    if text.is_halved or not src:
        sentences += " The trainer did validate on them, so a separate test set is safer."
    return sentences


def _figures(done: Release) -> Table:
    def cell(name: str, key: str) -> str:
        both = (figure_of(side[name], key) for side in (done.baseline, done.results))
        digits = 3 if key == "judge_score" else 1
        return " to ".join(f"{figure:.{digits}f}" for figure in both if figure is not None)

    keys = {"critical %": "critical_percent", "FI %": "fi_percent", "BLEU": "bleu", "chrF": "chrf"}
    for title, key in (("terms kept %", "terms_kept_percent"), ("judge's score", "judge_score")):
        if any(cell(name, key) for name in done.results):
            keys[title] = key
    rows = [
        [name or "this domain", str(result.segments), *(cell(name, key) for key in keys.values())]
        for name, result in done.results.items()
    ]
    return Table(["text", "segments", *keys], rows)


def _kinds(changes: Changes) -> Table:
    def cell(lines: list[int]) -> str:
        named = ", ".join(map(str, sorted(lines)[:_LINES_TO_NAME])) + ", …" * bool(
            lines[_LINES_TO_NAME:]
        )
        return f"{len(lines)} (line {named})" if lines else "0"

    rows = [[kind, cell(one["fixed"]), cell(one["broken"])] for kind, one in changes.kinds.items()]
    return Table(["kind of error", "fixed", "broken"], rows)


def changes_text(done: Release) -> Iterator[str]:
    """It names words, and quotes no sentence."""
    if words := done.changes.words:
        swaps = (
            f"“{w['now']}” for “{w['before']}” ({w['reference']} of {w['times']})" for w in words
        )
        yield f"It now prefers {', '.join(swaps)}. In brackets: how often the reference agrees."
    for sign, way in ((1, "more"), (-1, "less")):
        if terms := [f"“{term}”" for term, gain in done.changes.terms.items() if sign * gain > 0]:
            yield f"Terms that it keeps to {way} often: {', '.join(terms)}."
    missed = done.results[MAIN].missed_terms
    if missed:
        terms = [f"“{one['target']}” ({one['missed']} of {one['due']})" for one in missed]
        yield f"The terms that it misses most often: {', '.join(terms)}."
    for name, loss in done.forgetting.items():
        if name in done.losses:
            yield f"It has forgotten {loss.points:.1f} points of the dev set '{name}': {loss}."
        elif loss.points > 0:
            yield f"Its largest loss on the dev set '{name}' may be chance: {loss}."
    if not done.forgetting:
        yield "What it forgot was not measured; `--dev-set` adds the old domain."
    rates = done.probes.kinds if done.probes else {}
    if (total := sum(one.probes for one in rates.values())) >= _LEAST_PROBES:
        failed = [f"{kind} {r.failed} of {r.probes}" for kind, r in rates.items() if r.failed]
        yield f"Of {total} probes that count, it fails {', '.join(failed) or 'none'}."
    elif done.probes:
        yield "Too few probes count to show anything; `fluinad probe` says why."


def release_text(done: Release) -> str:
    lead = f"The model is in {done.model}" if done.model else "No model is written."
    parts = ["\n".join(map(printable, [f"{done.verdict.upper()}. {lead}", *done.reasons]))]
    parts += [str(table) for table in (_figures(done), _kinds(done.changes)) if table.rows]
    for one in done.changes.examples:
        texts = (labelled(side, one[side]) for side in ("source", "before", "output"))
        title = printable(f"  {one['change']}, line {one['line']}: {one['kind']}")
        parts.append("\n".join([title, *texts]))
    parts.append("\n".join(map(printable, changes_text(done))))
    parts.append("\n".join(sacrebleu_signatures(done.results[""])))
    return "\n\n".join([*parts, printable(f"Next step: {done.next_step}")])


def summary_page(done: Release) -> str:
    """For the model folder, which is passed on: it has no sentence of the user's."""
    parts = [f"# Verdict: {done.verdict}", *map(_as_text, done.reasons), "## What training changed"]
    for headers, rows in (table for table in (_figures(done), _kinds(done.changes)) if table.rows):
        lines = [headers, ["---"] * len(headers), *([_as_text(c) for c in row] for row in rows)]
        parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    parts += [*map(_as_text, changes_text(done)), "## Next step", _as_text(done.next_step)]
    parts += map(_as_text, sacrebleu_signatures(done.results[""]))
    return "\n\n".join([*parts, f"Signature: `{done.results[''].signature}`\n"])


def _as_text(line: str) -> str:
    """Markdown that shows the line as it is, with what is in backticks as code."""

    def escaped(match: re.Match[str]) -> str:
        return match[1] or (html.escape(match[0]) if match[0] in "<>&" else f"\\{match[0]}")

    return re.sub(r"(`[^`]+`)|[\\`*_\[\]<>&|#!~]", escaped, printable(line))
