"""A verdict's gains and losses as sentences, with the most telling ones first."""

from collections.abc import Iterator, Sequence

from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.pairing import HINTS, JUDGE, SCORES, TERMS_KEPT
from fluinad_monitor.decisions.wording import (
    WHAT_CRITICAL_IS,
    WHAT_PROBES_ARE,
    counted,
    difference_in_words,
    listed,
    measure_in_words,
    set_in_words,
)
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES

_MOST_IN_A_LINE = 3
# The single kinds of error come after these. chrF comes last, since it mostly repeats BLEU.
_BROAD_MEASURES = (JUDGE, "BLEU", "folded BLEU", "critical", TERMS_KEPT, "FI")


def most_telling_first(differences: Sequence[Difference]) -> list[Difference]:
    """Sort two models' differences by dev set, with broad measures before single kinds of error.

    The set whose leading measure moved the most comes first, and the probes come last.
    """
    by_set: dict[str, list[Difference]] = {}
    for difference in sorted(differences, key=_narrowness):
        by_set.setdefault(difference.dev_set, []).append(difference)
    names = sorted(by_set, key=lambda name: (name == PROBES, -by_set[name][0].points))
    return [difference for name in names for difference in by_set[name]]


def _narrowness(difference: Difference) -> tuple[int, float]:
    measure = difference.measure
    if measure in _BROAD_MEASURES:
        return _BROAD_MEASURES.index(measure), 0
    is_minor = measure in SCORES or measure.endswith(HINTS)
    return len(_BROAD_MEASURES) + is_minor, -difference.points


def leading(differences: Sequence[Difference], count: int) -> list[Difference]:
    """Take the first `count` differences between two models, keeping only the first dev set's."""
    return [other for other in differences[:count] if other.dev_set == differences[0].dev_set]


def clause(differences: Sequence[Difference], *, is_gain: bool) -> str:
    """Write a clause on how scores or error rates changed on one set, naming any extra dev set."""
    moves = ", and ".join(difference_in_words(each, is_gain=is_gain) for each in differences)
    dev_set = differences[0].dev_set
    return moves if dev_set in (MAIN, PROBES) else f"on {set_in_words(dev_set)}, {moves}"


def further_lines(differences: Sequence[Difference], *, is_gain: bool) -> Iterator[str]:
    """Yield an "Also better" or "Also worse" line per dev set, for a verdict's remaining changes.

    Past the first few, a loss is still named and a gain is only counted.
    """
    for dev_set in dict.fromkeys(difference.dev_set for difference in differences):
        in_set = [difference for difference in differences if difference.dev_set == dev_set]
        shown, rest = in_set[:_MOST_IN_A_LINE], in_set[_MOST_IN_A_LINE:]
        moves = "; ".join(difference_in_words(each, is_gain=is_gain) for each in shown)
        where = "" if dev_set == MAIN else f" on {set_in_words(dev_set)}"
        line = f"Also {'better' if is_gain else 'worse'}{where}: {moves}."
        if rest and is_gain:
            line += f" {counted(len(rest), 'other measure')} improved too."
        elif rest:
            names = "; ".join(measure_in_words(loss.measure, dev_set) for loss in rest)
            line += f" Other measures that got worse: {names}."
        yield line


def definitions(lines: Sequence[str]) -> str:
    """Define the technical terms, such as BLEU, that occur in the given lines of a verdict.

    The text is empty if they use none.
    """
    text = " ".join(lines)
    sentences = []
    scores = [name for name in ("BLEU", "chrF") if name in text]
    if scores:
        verb = "measures" if len(scores) == 1 else "measure"
        sentences.append(
            f"{listed(scores)} {verb} how closely the output matches the reference translations, "
            "from 0 to 100."
        )
    if measure_in_words("critical") in text:
        sentences.append(WHAT_CRITICAL_IS)
    if "seem to miss the meaning" in text:
        sentences.append(
            "A translation seems to miss the meaning if it scores as low as an unrelated sentence, "
            "although some of those are only worded differently."
        )
    if measure_in_words(TERMS_KEPT) in text:
        sentences.append("A term is kept if it is translated as in the glossary or training text.")
    if "on test sentences with" in text:
        sentences.append(WHAT_PROBES_ARE)
    return " ".join(sentences)
