"""Trying a run's weights, alone or mixed, on its evaluation sets or on other text."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation, Evaluator, Outputs
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES, EvaluationSet, Source
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.judges.slow_lane import SlowLane
from fluinad_monitor.options import DevSet
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.readers.reading import Read
from fluinad_monitor.releasing.run_text import profile_of, sets_of
from fluinad_monitor.releasing.split import Part, Parts
from fluinad_monitor.run.backend import ExportingTranslator, Shares
from fluinad_monitor.run.cache import CachedTranslator
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.text.translation import Translation
from fluinad_monitor.trainers import backend_of

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Candidate:
    """Weights considered for release: a checkpoint, the parent model, or a mixture of those."""

    name: str
    shares: Shares  # Empty if the weights are gone, and only their translations remain.
    record: Record | None = None  # Of a checkpoint, whose translations the run may still have.


@dataclass(frozen=True)
class Exam:
    """Subsets of the dev and test sets, with the evaluator that scores any model on them."""

    parts: Parts
    evaluator: Evaluator


class Trials:
    """Translates and scores a finished run's checkpoints and weight mixtures on dev or test text.

    `more` are dev sets besides the run's own. `additions` go to the run's profile.
    """

    def __init__(
        self, run: Run, more: Sequence[DevSet], options: ModelOptions, additions: Additions
    ) -> None:
        self.run, self.options = run, options
        self.backend = backend_of(run.trainer, options)
        self.sets = sets_of(run, more)
        self.profile = profile_of(run, self.sets[MAIN], additions, options.device)
        self._added = {dev_set.name for dev_set in more}
        slow = self.profile.loaded_models.slow
        self._lane = SlowLane(slow, run.layout.judged) if slow else None
        self._schemes = {name for record in run.history.records for name in record.result.schemes}

    @property
    def can_translate(self) -> bool:
        """Whether a toolkit or a command is at hand that translates with this run's weights."""
        return not self.backend.why_no_translator

    def exam(self, parts: Parts | None = None, probes: Suite | None = None) -> Exam:
        """Prepare `parts` and any probes for evaluating. The default is the whole of every set."""
        parts = parts or {name: Part.whole(text) for name, text in self.sets.items()}
        sets = [part.text for part in parts.values()]
        if probes:
            sets.append(EvaluationSet.of_probes(probes))
        return Exam(parts, Evaluator(self.profile, sets, self._lane, self._schemes))

    def trained_on(self, sets: Iterable[EvaluationSet]) -> set[str] | None:
        """Return the sources of `sets` that are in the training text, or None if that is gone."""
        sources, plain = list[str](), list[str]()
        for text in sets:
            sources += text.sentences or ()
            plain += self.plain(text.sentences or ())
        is_seen = self.run.trainer.seen_in_training(plain)
        return None if is_seen is None else set(compress(sources, is_seen))

    def plain(self, lines: Sequence[str]) -> list[str]:
        """Undo the subwords in sources or translations of this run."""
        return self.profile.reader().expecting(self._schemes).in_step_with(lines).sentences

    def cached(self, translator: Translator) -> CachedTranslator:
        """Wrap a translator so that its translations are kept in the run's folder."""
        return CachedTranslator(translator, self.run.layout.decodes)

    def translator(self, candidate: Candidate) -> CachedTranslator:
        """Return a candidate's translator, which exports the weights only on a cache miss."""
        scratch = self.run.layout.root
        return self.cached(
            ExportingTranslator(candidate.name, self.backend, candidate.shares, scratch)
        )

    def evaluate_from_history(self, candidate: Candidate, exam: Exam) -> Evaluation:
        """Evaluate on the run's stored translations, and translate only where there are none."""
        stored = self.stored_outputs(candidate.record, exam.parts)
        if stored.keys() == exam.parts.keys():
            return exam.evaluator.evaluate(stored)
        if not self.can_translate:
            raise FluinadError(
                f"the run has no translations of this text by {candidate.name}, and "
                f"{self.backend.why_no_translator}"
            )
        with self.translator(candidate) as translator:
            return self.evaluate(translator, exam, stored)

    def evaluate(
        self, translator: CachedTranslator, exam: Exam, known: Mapping[str, Read] | None = None
    ) -> Evaluation:
        """Evaluate on a model's own translations, of every set that is not `known` already."""
        sources = {
            n: lines for n, lines in exam.evaluator.sources.items() if n not in (known or ())
        }
        outputs: Outputs = {**(known or {}), **translate(translator, sources)}
        limits = translator.limits if PROBES in outputs else None
        in_order = {name: outputs[name] for name in (*exam.parts, PROBES) if name in outputs}
        return exam.evaluator.evaluate(in_order, limits)

    def stored_outputs(self, record: Record | None, parts: Parts) -> dict[str, Read]:
        """Return a checkpoint's stored translations, for each of `parts` that has them."""
        outputs = {}
        for name, part in parts.items():
            if not record or part.rows is None or name not in record.results or name in self._added:
                continue
            lines, schemes, cut_off = self.run.segments.translations(record, name)
            if len(lines) == len(self.sets[name]):
                cut = frozenset(n for n, row in enumerate(part.rows) if row in cut_off)
                outputs[name] = Read([lines[row] for row in part.rows], schemes, cut)
        return outputs


def translate(
    translator: CachedTranslator, sets: Mapping[str, Sequence[Source]]
) -> dict[str, list[Translation]]:
    """Translate each set of sources, and log how many lines are not in the cache."""
    new = translator.unknown([source for sources in sets.values() for source in sources])
    if new:
        log.info(f"translating {len(new):,} lines with {translator.name}")
    return translator.translate_sets(sets)
