"""Signs that a file was misread, where no table of schemes knows the cause."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from fluinad_monitor.linguistics.language import ENOUGH_LINES, languages_in
from fluinad_monitor.metrics.fluency import fluency_of
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.language_model import LANGUAGE_MODEL
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.ragged import Array

_LEAST_LINES = 5
_FREQUENT = 0.1  # Of the lines.
_EVERYWHERE = 0.9  # A young model is fond of ordinary words too, but not this fond.
_TO_SHOW = 3
_MOSTLY_UNKNOWN = 0.5


def signs_of_misreading(
    output: Sentences, sides: Sequence[Sentences], written: Sequence[str], lines: Array
) -> list[str]:
    """Warn of stray marks in a file's first outputs, or of references in an unexpected language.

    `written` is its output before it was tidied.
    """
    is_fitted = LANGUAGE_MODEL in output.models
    languages = _other_languages(sides[0]) if sides[0].role == "reference" and is_fitted else []
    return _strange_marks(output, sides, written, lines) + languages


def _symbols(words: Iterable[str]) -> set[str]:
    marked = (word for word in words if not word.isalnum() and word != UNKNOWN)
    return {c for word in marked for c in word if unicodedata.category(c)[0] in "PSC"}


def _strange_marks(
    output: Sentences, sides: Sequence[Sentences], written: Sequence[str], lines: Array
) -> list[str]:
    references = [side for side in sides if side.role == "reference"]
    expected = {word for side in references or sides for word in side.interned.distinct}
    expected |= {*_symbols(expected), UNKNOWN}
    holding = list(map((output.interned.distinct - expected).intersection, output.words))
    for marks, line in zip(holding, written, strict=True):
        if marks:
            marks |= _symbols(marks) - expected
        if "\t" in line.strip():
            marks.add("\t")
    counts = Counter(mark for marks in holding for mark in sorted(marks))

    def is_strange(mark: str, count: int) -> bool:
        if count < max(_LEAST_LINES, _FREQUENT * len(output)):
            return False
        # A letter or a word may be a favourite of the model's; a symbol is more likely a mark.
        is_telling = not mark.isalnum() and len(mark) == 1
        is_telling |= count >= _EVERYWHERE * len(output) and len(set(output.text)) > count / 2
        is_unknown = mark == "\t" or (
            LANGUAGE_MODEL in output.models and output.models[LANGUAGE_MODEL].is_unknown(mark)
        )
        return bool(is_unknown or (references and is_telling))

    strange = [pair for pair in counts.most_common() if is_strange(*pair)]
    if not strange:
        return []
    row = next(row for row, marks in enumerate(holding) if strange[0][0] in marks)
    shown = (f"{mark!r} in {count / len(output):.0%}" for mark, count in strange[:_TO_SHOW])
    return [
        f"the output has {', '.join(shown)} of its lines, and the {sides[0].role}s never do, as in "
        f"line {lines[row]}: {written[row][:80]!r}; if a toolkit left "
        "that there, the scores are too low until you take it out or name its --scheme"
    ]


def _other_languages(references: Sentences) -> list[str]:
    languages = references.models[LANGUAGES]
    unknown = references.text[fluency_of(references)["unknown_share"] > _MOSTLY_UNKNOWN]
    if len(unknown) < max(ENOUGH_LINES, _FREQUENT / 2 * len(references)):
        return []
    others = languages_in(unknown.tolist()).keys() - {languages.target.code, *languages.mixture}
    if not others:
        return []
    return [
        f"some references are in the language {', '.join(sorted(others))}, which the profile has "
        "no thresholds for, so their errors go unseen; fit it on text with every target language, "
        "and without --language"
    ]
