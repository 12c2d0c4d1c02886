"""A release as text: what `release` prints, and the RELEASE.md in the model's folder."""

import html
import re
from collections.abc import Iterable, Iterator

from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.outputs.tables import Table, labelled, sacrebleu_signatures
from fluinad_monitor.releasing.details import changes_text, figures_table, kinds_table
from fluinad_monitor.releasing.result import Release
from fluinad_monitor.releasing.usage import RunInstructions
from fluinad_monitor.reporting.glossary import terms_in
from fluinad_monitor.reporting.overview import LIMITS_TITLE, WORSE_TITLE, overview_lines
from fluinad_monitor.run.choice import Overview

SUMMARY = "RELEASE.md"
# The terms that an engineer at the terminal may not know either.
_TERMS_TO_PRINT = ("parent", "critical error", "FI", "term")


def release_text(done: Release) -> str:
    """Write what `fluinad release` prints: the overview, then the details, then the next step."""
    overview = done.overview
    lead = f"The model is in {done.model}" if done.model else "No model is written."
    blocks = [[f"{done.verdict.upper()}. {lead}", *_why(overview)]]
    if not done.model:
        blocks[0].append(f"{overview.headline}.")
    for title, lines in _sections(overview):
        blocks.append([f"{title}:", *(f"  - {line}" for line in lines)])
    blocks.append([f"{title}: {fact}" for title, fact in overview.about.items()])
    blocks.append(["In more detail:", *(f"  - {line}" for line in _details(done))])
    parts = ["\n".join(map(printable, block)) for block in blocks]
    parts += [f"{printable(caption)}\n{table}" for caption, table in _tables(done)]
    for example in done.changes.examples:
        sides = {"source": "source", "before": "before", "now": "output"}
        texts = (labelled(label, example[side]) for label, side in sides.items())
        state = "An error that is fixed" if example["change"] == "fixed" else "A new error"
        title = f"  {state}, in line {example['line']}: {example['kind']}"
        parts.append("\n".join([printable(title), *texts]))
    terms = terms_in(parts)
    parts.append("\n".join(f"{term}: {terms[term]}" for term in _TERMS_TO_PRINT if term in terms))
    return "\n\n".join(filter(None, [*parts, printable(f"Next step: {done.next_step}")]))


def summary_page(done: Release, usage: RunInstructions) -> str:
    """Return the text of RELEASE.md, which tells how a released model tested and how to run it.

    The file is passed on with the model, so it quotes no sentence of the user's.
    """
    overview, details = done.overview, _details(done)
    parts = [
        f"# {overview.headline} (verdict: {done.verdict})",
        "\n".join(f"- **{title}:** {_as_text(fact)}" for title, fact in overview.about.items()),
        "## Why",
        " ".join(map(_as_text, _why(overview))),
    ]
    for title, lines in _sections(overview):
        parts += [f"## {title}", _bullets(lines)]
    terms = terms_in(overview_lines(overview))
    parts += ["## Words used here", _definitions(terms)]
    parts += ["## How to run it", _as_text(usage.advice), _code_block(usage), "## In more detail"]
    for caption, table in _tables(done):
        parts += [_as_text(caption), _markdown_table(table)]
        details.append(caption)
    parts.append(_bullets(_details(done)))
    later = terms_in([*details, *figures_table(done).headers])
    parts.append(_definitions({term: later[term] for term in later if term not in terms}))
    parts += ["## Next step", _as_text(done.next_step), *_signatures(done)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _why(overview: Overview) -> list[str]:
    return [*(sentence for _, sentence in overview.verdicts), *overview.why]


def _sections(overview: Overview) -> list[tuple[str, Iterable[str]]]:
    return [(WORSE_TITLE, overview.worse), (LIMITS_TITLE, overview.limits)]


def _details(done: Release) -> list[str]:
    """All that the overview has not said already."""
    said = overview_lines(done.overview)
    return [line for line in (*done.reasons, *changes_text(done)) if line not in said]


def _tables(done: Release) -> Iterator[tuple[str, Table]]:
    yield "The figures on the text that was tested:", figures_table(done)
    kinds = kinds_table(done.changes)
    if kinds.rows:
        yield f"Errors in the main test text, compared with {done.against}:", kinds


def _signatures(done: Release) -> list[str]:
    result = done.results[MAIN]
    lines = [*sacrebleu_signatures(result), f"fluinad's signature: `{result.signature}`"]
    opening = "<details>\n<summary>Signatures: the settings behind these figures</summary>"
    return [opening, *map(_as_text, lines), "</details>"]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_as_text(line)}" for line in lines)


def _definitions(terms: dict[str, str]) -> str:
    return "\n".join(f"- *{term}*: {meaning}" for term, meaning in terms.items())


def _markdown_table(table: Table) -> str:
    rule = ["---"] * len(table.headers)
    rows = [[_as_text(cell) for cell in row] for row in (table.headers, rule, *table.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _code_block(usage: RunInstructions) -> str:
    """The fence is longer than any run of backticks in the code, so nothing can close it early."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", usage.code))])
    return f"{fence}{usage.language}\n{usage.code}\n{fence}" if usage.code else ""


def _as_text(line: str) -> str:
    """Markdown that shows the line as it is, with what is in backticks as code."""

    def escaped(match: re.Match[str]) -> str:
        return match[1] or (html.escape(match[0]) if match[0] in "<>&" else f"\\{match[0]}")

    return re.sub(r"(`[^`]+`)|[\\`*_\[\]<>&|#!~]", escaped, printable(line))
