"""From a suite's translations to what became of each probe."""

from collections.abc import Sequence
from dataclasses import dataclass

from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import EditableSide
from fluinad_monitor.probes.kind import Trial
from fluinad_monitor.probes.overlap import is_sound, runs_on
from fluinad_monitor.probes.suite import Probe, Suite
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.text.translation import Limits, Translation, texts_of

# Why a probe does not count.
UNSOUND = "the model does not translate the unedited sentences well enough"
TOO_LONG = "the sentences are past the model's length limit, or were not translated"


@dataclass(frozen=True)
class Outcome:
    """Whether a model passed or failed one probe, or why the probe does not count.

    Its texts are as a person would read them.
    """

    probe: Probe
    source: str
    before: str  # Blank, where nothing of the unedited sentence is left in the source.
    trial: Trial
    void: str | None  # Why it does not count.
    fault: str | None
    unknown: Sequence[str]  # What a failure's edit brought that the vocabulary lacks.


def outcomes(suite: Suite, translations: Sequence[Translation], limits: Limits) -> list[Outcome]:
    """Decide whether a model passed or failed each probe, from its translations of the probes.

    A probe counts only where the model's translation of the unedited sentence is sound.
    """
    if not suite.probes:
        return []
    kinds, first = {kind.name: kind for kind in KINDS}, suite.probes[0].line
    given, wanted = ([row[end] for row in suite.rows] for end in (0, -1))
    source, target = EditableSide(given), EditableSide(wanted[:first])
    schemes = Reader().in_step_with(wanted[:first]).schemes
    read = Reader().expecting(schemes).in_step_with(texts_of(translations)).sentences
    outputs = [target.parts(" ".join(line.split()))[1] for line in read]
    references = [target.sentence(line) for line in wanted[:first]]
    sound = [
        is_sound(source.sentence(given[n]), references[n], outputs[n])
        and not translations[n].is_cut_off
        for n in range(first)
    ]

    def outcome(probe: Probe) -> Outcome:
        kind, line = kinds[probe.kind], probe.line
        ideal, before_edit = ([texts[n] for n in probe.unedited] for texts in (references, outputs))
        trial = Trial(
            probe.inserted, probe.replaced, ideal, before_edit, outputs[line], suite.language
        )
        # An output that runs on to the limit is the model's fault, and any other the limit's.
        is_cut_short = translations[line].is_cut_off and not (
            runs_on(trial) if kind.keeps_sentence else trial.output
        )
        void, fault, unknown = None, None, []
        if not (all(sound[n] for n in probe.unedited) and kind.is_fair(trial)):
            void = UNSOUND
        elif is_cut_short or not limits.fits(given[line], wanted[line]):
            void = TOO_LONG
        else:
            fault = kind.fault(trial)
        if fault:
            known = {piece for n in probe.unedited for piece in limits.unknown(given[n])}
            unknown = [
                piece for piece in dict.fromkeys(limits.unknown(given[line])) if piece not in known
            ]
        before = " ".join(trial.before) if kind.keeps_sentence else ""
        return Outcome(probe, source.plain(given[line]), before, trial, void, fault, unknown)

    return list(map(outcome, suite.probes))
