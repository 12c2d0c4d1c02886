"""Asking the parent: for translations of old sources, and for the probes that it fails."""

import logging
from collections.abc import Sequence
from functools import cached_property

from fluinad_monitor.data.model_text import Frame
from fluinad_monitor.data.parent import Parent
from fluinad_monitor.evaluation.evaluation_set import EvaluationSet, Source
from fluinad_monitor.evaluation.probing import Probed, score_probes
from fluinad_monitor.evaluation.scorer import Scorer
from fluinad_monitor.next_steps.commands import CURED_BY_HARDENING
from fluinad_monitor.probes.editing import EditableSide, Row, Segmenter
from fluinad_monitor.probes.suite import SuiteMaker
from fluinad_monitor.profile.unfitted import unfitted
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.run import data_directory
from fluinad_monitor.run.cache import CachedTranslator
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.translation import Translation, texts_of

log = logging.getLogger(__name__)

_PROBES_OF_EACH_KIND = 30


class ParentTranslator:
    """Translates with the parent model, using the languages and prompt of the new domain's text.

    Its translations are cached in the user's data directory, so a second call decodes nothing.
    """

    def __init__(self, parent: Parent, sample: Sequence[Row]) -> None:
        self._parent = parent
        sources, targets = ([row[end] for row in sample] for end in (0, -1))
        self._languages = [EditableSide(side).style.language for side in (sources, targets)]
        frame = Frame.of(sources) or Frame()
        # A Hugging Face model is given its prompt by its translator.
        self._prompt = frame.prompt if parent.is_hugging_face else None

    @cached_property
    def _translator(self) -> CachedTranslator:
        translator = self._parent.translator(self._prompt, self._languages)
        return CachedTranslator(translator, data_directory.private_folder("translations"))

    def check(self) -> None:
        """Raise now if the parent cannot translate here."""
        self._translator.unknown([])

    def close(self) -> None:
        """Close the parent's translator, if it was ever opened."""
        if "_translator" in vars(self):
            self._translator.close()

    def _translate(self, sources: Sequence[Source], purpose: str) -> list[Translation]:
        bare = [(line.removeprefix(self._prompt or ""), *factors) for line, *factors in sources]
        new = self._translator.unknown(bare)
        if new:
            log.info(f"the parent is translating {len(new):,} lines, {purpose}")
        return self._translator.translate(bare)

    def probed(self, rows: Sequence[Row], segmenter: Segmenter | None, seed: int) -> Probed:
        """How the parent does on the kinds of probe that hardening is known to cure."""
        is_segmented = EditableSide([row[0] for row in rows]).is_segmented
        maker = SuiteMaker(rows, seed, segmenter if is_segmented else None)
        suite = maker.suite(_PROBES_OF_EACH_KIND, CURED_BY_HARDENING)
        translations = self._translate(
            suite.sources, "to find the faults that added training pairs can cure"
        )
        return score_probes(suite, translations, self._parent.limits, None)

    def sound_pairs(self, sources: Sequence[Row]) -> list[Row]:
        """Translate the sources, and return the pairs to which no check objects."""
        translations = self._translate(sources, "to make old-domain pairs")
        plain = [source[0].removeprefix(self._prompt or "") for source in sources]
        outputs, sentences = (
            Reader().in_step_with(x).sentences for x in (texts_of(translations), plain)
        )
        profile = unfitted(outputs, [], sentences, None)
        text = EvaluationSet(sources=[[line] for line in plain], references=[])
        scorer = Scorer.of_set(profile, text)
        segments = scorer.score_read(scorer.read(translations, scorer.reader)).typed_segments
        # A hint is enough to drop a pair, since other old sentences can take its place.
        sound = (s.line - 1 for s in segments if not (s.has("critical") or s.kinds or s.hints))
        return [
            (*sources[index], " ".join(translations[index].text.split()))
            for index in sound
            if translations[index].text.strip()
            and not (translations[index].is_cut_off or UNKNOWN in translations[index].text)
        ]
