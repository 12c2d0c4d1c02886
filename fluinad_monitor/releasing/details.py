"""The details of a release in words and tables: what was tested, and what training changed."""

from collections.abc import Iterator
from pathlib import Path

from fluinad_monitor.decisions.verdict import in_training_text
from fluinad_monitor.decisions.wording import counted, listed, set_in_words
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.result import Result, figure_of
from fluinad_monitor.outputs.tables import Table, checks_off_text, unfit_checks_text
from fluinad_monitor.releasing.changes import Changes
from fluinad_monitor.releasing.result import Release
from fluinad_monitor.releasing.split import Split, title_of
from fluinad_monitor.reporting.glossary import capitalised
from fluinad_monitor.storage import StrPath

_LINES_TO_NAME = 3
_WORDS_TO_NAME = 5
_FIGURES = {
    "critical errors %": "critical_percent",
    "FI %": "fi_percent",
    "BLEU": "bleu",
    "chrF": "chrf",
    "terms kept %": "terms_kept_percent",
    "judge's score": "judge_score",
}


def left_out(text: Split, knows_training_text: bool, result: Result) -> Iterator[str]:
    """Yield a sentence on each text or kind of error that a release's final test did not cover."""
    if not knows_training_text:
        yield (
            "The training text could not be found, so it is not known whether the model was "
            "trained on any of the test text."
        )
    for name, count in text.in_training.items():
        if count:
            yield f"{in_training_text(count, title_of(name))}, and left out."
        if name not in text.to_confirm_on:
            yield f"Nothing of {title_of(name)} was left to test."
    if result.checks_off:
        yield f"These kinds of error were not looked for: {checks_off_text(result)}."
    if result.unfit_checks:
        yield f"These checks gave only hints: {unfit_checks_text(result)}."


def tested_on(text: Split, src: StrPath | None) -> str:
    """Say how many sentences of each test or dev set a released model was tested on.

    `src` is the user's own test set, if any.
    """
    size = counted(len(text.to_confirm_on[MAIN].text), "sentence")
    main = f"{size} of {Path(src).name}" if src else f"{size} held back from the dev set"
    further = [
        f"{len(part.text):,} of {set_in_words(name)}"
        for name, part in text.to_confirm_on.items()
        if name != MAIN
    ]
    return listed([f"{main} (the main test text)", *further])


def what_confirms(text: Split, src: StrPath | None, offered: int, trainer: str) -> str:
    """Say which held-out text a release was tested on, and how independent of training it is.

    `src` is the user's own test set, if any, and `offered` counts its segments.
    """
    sentences = [
        f"The verdict rests on {tested_on(text, src)}.",
        "These sentences played no part in our choice of weights.",
    ]
    in_dev_set = offered - len(text.to_confirm_on[MAIN].text) - text.in_training[MAIN]
    if src and in_dev_set > 0:
        sentences.append(
            f"We left out {counted(in_dev_set, 'sentence')} of {Path(src).name} that the dev set "
            "has too."
        )
    if text.is_halved or not src:
        sentences.append(
            f"{capitalised(trainer)} did validate on the dev set, so a separate test "
            "set, given with --src and --ref, is safer."
        )
    return " ".join(sentences)


def figures_table(done: Release) -> Table:
    """Tabulate the scores of a release's model and of its baseline, on each text tested."""
    rows = [
        (f"{'main' if name == MAIN else repr(name)}: {model}", results[name])
        for name in done.results
        for model, results in ((done.against, done.baseline), ("this model", done.results))
    ]
    columns = {title: [_figure(r, key) for _, r in rows] for title, key in _FIGURES.items()}
    columns = {"sentences": [str(result.segments) for _, result in rows]} | columns
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    cells = zip((name for name, _ in rows), *columns.values(), strict=True)
    return Table(["text and model", *columns], list(map(list, cells)))


def _figure(result: Result, key: str) -> str:
    figure, digits = figure_of(result, key), 3 if key == "judge_score" else 1
    return "" if figure is None else f"{figure:.{digits}f}"


def kinds_table(changes: Changes) -> Table:
    """Tabulate the errors that a model fixed and newly made, by kind, with a few line numbers."""

    def cell(lines: list[int]) -> str:
        if not lines:
            return "0"
        named = ", ".join(map(str, sorted(lines)[:_LINES_TO_NAME]))
        more = ", …" if len(lines) > _LINES_TO_NAME else ""
        return f"{len(lines)} ({'line' if len(lines) == 1 else 'lines'} {named}{more})"

    rows = [[kind, cell(by["fixed"]), cell(by["broken"])] for kind, by in changes.kinds.items()]
    return Table(["kind of error", "fixed", "new"], rows)


def changes_text(done: Release) -> Iterator[str]:
    """Yield sentences on how a release's wording and terminology differ from its baseline's.

    They quote only single words.
    """
    swaps = [
        f"“{swap['now']}” in place of “{swap['before']}” ({swap['times']} times, and the reference "
        f"agrees in {swap['reference']})"
        for swap in done.changes.words[:_WORDS_TO_NAME]
    ]
    if swaps:
        yield f"This model now writes {'; '.join(swaps)}."
    for sign, way in ((1, "more"), (-1, "less")):
        terms = [f"“{term}”" for term, gain in done.changes.terms.items() if sign * gain > 0]
        if terms:
            yield f"It gets these terms right {way} often than before: {', '.join(terms)}."
    missed = [
        f"“{term['target']}” ({term['missed']} of {counted(term['due'], 'time')})"
        for term in done.results[MAIN].missed_terms
    ]
    if missed:
        yield f"It still misses these terms most often: {', '.join(missed)}."
