"""What `release` returns, and its summary for the terminal and for the model folder."""

import html
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.diagnosis.changes import Changes
from fluinad_monitor.errors import printable
from fluinad_monitor.formats import Stored
from fluinad_monitor.outputs.tables import Table, labelled, sacrebleu_signatures
from fluinad_monitor.scoring.probing import Probed, summary_of
from fluinad_monitor.scoring.result import Result, figure_of

SUMMARY = "RELEASE.md"
_LINES_TO_NAME = 3
_LEAST_PROBES = 10


@dataclass(frozen=True, kw_only=True)
class Release:
    """The weights that `release` chose, and how they stand against the baseline."""

    verdict: str  # Better, same, mixed or worse.
    model: Path | None  # The folder that was written.
    reasons: list[str]  # The verdict in words, and then how the weights were chosen and confirmed.
    weights: str  # What they are made of.
    against: str
    losses: list[str]  # The names by which they can be accepted.
    # For each set on which nothing got worse, the loss in each measure that could have been missed.
    could_miss: dict[str, dict[str, float]]
    results: dict[str, Result]  # On the text that confirmed it. The main set's name is blank.
    baseline: dict[str, Result]
    probes: Probed | None
    changes: Changes
    next_step: str

    def to_dict(self) -> Stored:
        """What `fluinad release --format json` prints."""
        return vars(self) | {
            "model": self.model and str(self.model),
            "results": {name: result.to_dict() for name, result in self.results.items()},
            "baseline": {name: result.to_dict() for name, result in self.baseline.items()},
            "probes": self.probes and summary_of(self.probes),
            "changes": asdict(self.changes),
        }


def _figures(done: Release) -> Table:
    def cell(name: str, key: str) -> str:
        both = (figure_of(side[name], key) for side in (done.baseline, done.results))
        return " to ".join(f"{figure:.1f}" for figure in both if figure is not None)

    keys = {"critical %": "critical_percent", "FI %": "fi_percent", "BLEU": "bleu", "chrF": "chrf"}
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
            yield f"Glossary terms that it keeps to {way} often: {', '.join(terms)}."
    old = [name for name in done.results if name]
    for name in (name for name in old if name in done.losses):
        then, now = done.baseline[name], done.results[name]
        yield (
            f"It has forgotten some of the dev set '{name}': BLEU went from {then.bleu:.1f} to "
            f"{now.bleu:.1f}, and critical errors from {then.critical_percent or 0:.1f}% to "
            f"{now.critical_percent or 0:.1f}%."
        )
    if not old:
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
