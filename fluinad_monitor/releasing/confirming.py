"""Confirming the chosen weights: their folder is loaded as a user would, and judged."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.releasing.judgement import Contestant
from fluinad_monitor.releasing.search import Chosen, Search
from fluinad_monitor.releasing.split import Part
from fluinad_monitor.releasing.trials import Candidate, Exam, Trials
from fluinad_monitor.releasing.verification import verify
from fluinad_monitor.run.backend import ExportingTranslator
from fluinad_monitor.run.cache import CachedTranslator
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.characters import named_characters
from fluinad_monitor.trainers import backend_of, translator_of
from fluinad_monitor.trainers.huggingface.tokens import GAP
from fluinad_monitor.trainers.lineage import first_round


class Confirmation:
    """Evaluates a release's model folder and its baselines on held-out text.

    That text played no part in the choice of weights.
    """

    def __init__(self, trials: Trials, search: Search, exam: Exam, chosen_on: Part) -> None:
        self._trials, self._search, self._exam, self._chosen_on = trials, search, exam, chosen_on
        self.untested: list[str] = []  # Sentences on what could not be tested.
        self._unwritable: list[set[str]] = []  # For each reference, once the folder is loaded.

    def of_folder(self, folder: Path, chosen: Chosen) -> Evaluation:
        """Evaluate the folder that will ship, once it is seen to hold the chosen weights."""
        trials = self._trials
        if not trials.can_translate:
            self.untested.append(
                "The verdict is on the translations that the run stored. The written folder was "
                f"not loaded, and no probes were made, since {trials.backend.why_no_translator}."
            )
            return self._from_history(chosen.candidate)
        if chosen.main_ingredient is not chosen.candidate:
            with trials.translator(chosen.main_ingredient) as ingredient:
                verify(trials, ingredient, chosen.main_ingredient, self._chosen_on)
        loaded = trials.backend.load(folder)
        loaded.name = "the written model"
        with trials.cached(loaded) as translator:
            if not verify(trials, translator, chosen.candidate, self._chosen_on):
                self.untested.append(
                    "We could not confirm that the folder holds the chosen weights, since the run "
                    "has no stored sources or translations left to check it against."
                )
            texts = [*trials.sets.values(), *self._other_text()]
            references = {line for text in texts for lines in text.references for line in lines}
            self._unwritable = list(map(translator.limits.unwritable, references))
            return self._evaluate(translator, chosen.candidate)

    def _other_text(self) -> list[EvaluationSet]:
        return [part.text for part in self._exam.parts.values() if part.rows is None]

    @property
    def unwritable(self) -> list[str]:
        """The characters of the references that the written model has no token for."""
        counts = Counter(character for missing in self._unwritable for character in missing)
        return sorted(counts, key=lambda character: (-counts[character], character))

    def on_characters(self) -> Iterator[str]:
        """Yield a sentence on the references' characters that the model cannot write, if any."""
        if not self.unwritable:
            return
        affected = sum(map(bool, self._unwritable))
        noun = "character" if len(self.unwritable) == 1 else "characters"
        sentence = (
            f"This model cannot write the {noun} {named_characters(self.unwritable)}, which "
            f"{affected:,} of the {len(self._unwritable):,} reference translations in its dev and "
            f"test sets {'has' if affected == 1 else 'have'}."
        )
        if GAP in self.unwritable:
            sentence += f" {GAP} stands for characters that its tokenizer had already lost."
        yield sentence

    def of_translator(self, translator: Translator) -> Evaluation:
        """Evaluate a model that is no candidate of this run, such as an export."""
        with self._trials.cached(translator) as cached:
            return self._trials.evaluate(cached, self._exam)

    def of_candidate(self, candidate: Candidate) -> Evaluation:
        """Evaluate a checkpoint or the parent, by translating if that is possible."""
        if not (self._trials.can_translate and candidate.shares):
            return self._from_history(candidate)
        with self._trials.translator(candidate) as translator:
            if candidate.record:
                verify(self._trials, translator, candidate, self._chosen_on)
            return self._evaluate(translator, candidate)

    def baseline(self, against: Translator | None) -> Contestant:
        """Evaluate what the user has now: the model given, the parent, or the trainer's best."""
        if against:
            return Contestant(against.name, self.of_translator(against))
        parent = self._search.parent
        title, candidate = (parent.name, parent) if parent else self._search.default()
        return Contestant(title, self.of_candidate(candidate))

    def original_parent(self) -> Iterator[Contestant]:
        """Yield the model that the first of several rounds of training began with, if any."""
        trials = self._trials
        first = first_round(trials.run) if trials.can_translate else None
        if not first:
            return
        name = f"the original parent (that of {first.layout.model_dir.name})"
        weights = first.parent_weights(must_be_usable=False)
        if not weights:
            self.untested.append(f"The weights of {name} are gone, so it was not compared.")
            return
        backend = backend_of(first.trainer, trials.options)
        translator = ExportingTranslator(name, backend, [(weights, 1)], trials.run.layout.root)
        yield Contestant(name, self.of_translator(translator))

    def _evaluate(self, translator: CachedTranslator, candidate: Candidate) -> Evaluation:
        """A set that has no sources cannot be translated again, so its stored outputs count."""
        parts = {name: part for name, part in self._exam.parts.items() if not part.text.sources}
        stored = self._trials.stored_outputs(candidate.record, parts)
        return self._trials.evaluate(translator, self._exam, stored)

    def _from_history(self, candidate: Candidate) -> Evaluation:
        stored = self._trials.stored_outputs(candidate.record, self._exam.parts)
        if MAIN not in stored:
            raise FluinadError(
                f"the model cannot be judged: the run has no translations of the test text by "
                f"{candidate.name}, and no toolkit to make them; give `release` a --command"
            )
        probes = candidate.record.probes if candidate.record else None
        return replace(self._exam.evaluator.evaluate(stored), probes=probes)


def other_model(trials: Trials, model: StrPath, options: ModelOptions, exam: Exam) -> Translator:
    """Return a translator for the `--against` baseline; raise if it uses other subwords."""
    like_run = trials.run.layout.model_dir
    translator = translator_of(model, replace(options, command=None, like_run=like_run))
    with translator:
        translator.refuse_other_subwords(exam.evaluator.sources.get(MAIN, ()))
    return translator
