"""Checking that a model folder translates as the weights that it was made of did.

Only translations can show that, since a fault may lie in loading as well as in writing. They are
compared loosely: another precision or batch size changes a few words.
"""

from collections.abc import Mapping, Sequence

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.metrics.sacrebleu_scores import ReferenceNgrams
from fluinad_monitor.releasing.split import Part
from fluinad_monitor.releasing.trials import Candidate, Trials, translate
from fluinad_monitor.run.cache import CachedTranslator
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.text.translation import texts_of

_SAMPLE = 32
_LEAST_CHRF = 70
_LEAST_CHRF_OF_A_COMMAND = 40  # It may search in another way than the trainer did.
_RUNS_ON = 1.5  # Times the reference's length.
_CLEAR_LEAD = 5  # In segments that are word for word another checkpoint's.


def verify(
    trials: Trials, translator: CachedTranslator, candidate: Candidate, chosen_on: Part
) -> bool:
    """Raise unless a loaded model reproduces the translations its weights gave when scored.

    The result is False if there are no stored translations to tell that by.
    """
    if not chosen_on.text.sources or chosen_on.rows is None:
        return False
    places = range(0, len(chosen_on.text), max(len(chosen_on.text) // _SAMPLE, 1))[:_SAMPLE]
    sample = Part(chosen_on.text.part(places), [chosen_on.rows[place] for place in places])
    expected = _earlier_translations(trials, candidate, sample)
    if expected is None:
        return False
    written = _translations(trials, translator, sample)
    if sample.text.references:
        expected = list(map(_with_same_cut, expected, written, sample.text.references[0]))
    others = {}
    for record in trials.run.history.records:
        stored = trials.stored_outputs(record, {MAIN: sample})
        if stored and record is not candidate.record:
            others[f"checkpoint {record.checkpoint}"] = stored[MAIN].sentences
    least = _LEAST_CHRF_OF_A_COMMAND if trials.options.command else _LEAST_CHRF
    evidence = disagreement(written, expected, others, least)
    if evidence:
        remedy = "; check that --command uses {weights}" if trials.options.command else ""
        scored = "it" if translator.name == candidate.name else candidate.name
        raise FluinadError(
            f"no model is written, because {translator.name} does not translate as {scored} did "
            f"when it was scored: {evidence}{remedy}"
        )
    return True


def disagreement(
    written: Sequence[str],
    expected: Sequence[str],
    others: Mapping[str, Sequence[str]],
    least_chrf: float,
) -> str | None:
    """Return the evidence that translations come from other weights than expected, or None.

    `others` has the translations of other weights, by name.
    """

    def matches(lines: Sequence[str]) -> int:
        return sum(ours == theirs for ours, theirs in zip(written, lines, strict=True))

    same, total = matches(expected), len(written)
    if same == total:
        return None
    likeliest = max(others, key=lambda name: matches(others[name]), default=None)
    if likeliest and matches(others[likeliest]) >= same + _CLEAR_LEAD:
        return (
            f"of {total} dev sentences, {same} come out as they did then, and "
            f"{matches(others[likeliest])} as they did with {likeliest}"
        )
    chrf = ReferenceNgrams([expected], "13a").count(written).corpus_scores()["chrf"]
    if chrf < least_chrf:
        return (
            f"of {total} dev sentences, {same} come out as they did then, and the chrF between "
            f"the two translations is {chrf:.0f} of 100"
        )
    return None


def _with_same_cut(expected: str, written: str, reference: str) -> str:
    """The written translation, if both are one loop that was cut off in different places.

    Marian's length limit follows the longest source in a batch, so it changes with the batches.
    """
    shorter, longer = sorted((expected, written), key=len)
    runs_on = len(shorter) > _RUNS_ON * len(reference)
    return written if runs_on and longer.startswith(shorter) else expected


def _earlier_translations(trials: Trials, candidate: Candidate, sample: Part) -> list[str] | None:
    """A checkpoint's are the trainer's own. A mixture's are those that it was chosen by."""
    if candidate.record:
        stored = trials.stored_outputs(candidate.record, {MAIN: sample})
        return stored[MAIN].sentences if stored else None
    with trials.translator(candidate) as translator:
        return _translations(trials, translator, sample)


def _translations(trials: Trials, translator: CachedTranslator, sample: Part) -> list[str]:
    """As a history stores them. It has none for a segment without a reference."""
    lines = texts_of(translate(translator, {MAIN: sample.text.sources or ()})[MAIN])
    references = sample.text.references[0] if sample.text.references else lines
    pairs = zip(trials.plain(lines), references, strict=True)
    return [tidy(line) if reference.strip() else "" for line, reference in pairs]
