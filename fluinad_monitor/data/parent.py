"""The model that `prepare` starts from, whichever toolkit it is of."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.run.backend import ExportingTranslator
from fluinad_monitor.run.recommended import model_of
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.trainer import OwnLoop, Trainer
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers import is_model, trainer_of
from fluinad_monitor.trainers.huggingface import models
from fluinad_monitor.trainers.huggingface.characters import write_with_characters
from fluinad_monitor.trainers.huggingface.given_prompt import own_prompt
from fluinad_monitor.trainers.huggingface.limits import TokenizerLimits
from fluinad_monitor.trainers.huggingface.new_pieces import FixedVocabularyError
from fluinad_monitor.trainers.huggingface.translator import HuggingFaceTranslator
from fluinad_monitor.trainers.lineage import run_that_made
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

_FOLDERS_ABOVE_WEIGHTS = 3  # As far as from a kept copy to its run's folder.


class Parent:
    """The trained model that is to be adapted to a new domain, in any supported toolkit.

    It is given as a model folder, a monitored run (for its recommended model), a file of weights,
    or a name on the Hugging Face hub.

    `folder` is what the plain toolkit loads as this model. Where there is no such folder yet, one
    is written in `scratch`, and `is_copy` is true.
    """

    def __init__(self, given: StrPath, options: ModelOptions, scratch: Path) -> None:
        self.name, self._options, self._scratch = os.fspath(given), options, scratch
        self.folder, self.is_copy = self.name, False
        self.run: Run | None = None  # The run that trained it, which may know its text.
        self.weights: str | None = None  # Which of a monitored run's weights it is.
        self._trainer: Trainer | None = None
        if os.path.exists(given):
            self._trainer = _trainer_around(Path(given))
            self.run = run_behind(Path(given))
            self._settle(self._trainer, Path(given))
        elif not is_model(given):
            raise FluinadError(
                f"--parent {given} is neither a model folder nor a name on the Hugging Face hub"
            )
        self.is_hugging_face = not self._trainer or models.is_model(Path(self.folder))
        self._original = self.folder  # Without any new characters.

    def _settle(self, trainer: Trainer, given: Path) -> None:
        """Find or write the folder that holds the weights which are meant."""
        run, weights = Run(trainer), given
        is_sockeyes_best = isinstance(trainer, Sockeye) and given.absolute() == trainer.folder.best
        if is_sockeyes_best or (given.is_dir() and not run.history.records):
            self.folder = os.fspath(trainer.own_model())
            return
        if given.is_dir():
            meant = model_of(run)
            self.weights = meant.title
            if not meant.weights:
                raise FluinadError(f"the weights of {meant.title} of {given} are gone or changed")
            if meant.release and meant.release.folder:
                self.folder = os.fspath(meant.release.folder)
                return
            weights = meant.weights
        backend = trainer.backend(self._options)
        wanted = ExportingTranslator(self.name, backend, [(weights, 1)]).identity()
        with suppress(FluinadError):
            if wanted and backend.load(trainer.own_model()).identity() == wanted:
                self.folder = os.fspath(trainer.own_model())
                return
        backend.export([(weights, 1)], self._scratch / "exported")
        self.folder, self.is_copy = os.fspath(self._scratch / "exported"), True

    @cached_property
    def limits(self) -> Limits:
        """The parent's vocabulary and length limits, with any characters that it has gained."""
        if not self.is_hugging_face:
            return trainer_of(self.folder).limits()
        stored = models.StoredModel(self.folder)
        with stored.naming_errors():
            return TokenizerLimits(stored.tokenizer)

    def translator(self, prompt: str | None, languages: Sequence[str | None]) -> Translator:
        """A translator with the parent as it was given. It raises if that cannot translate here.

        `prompt` is one that the text has in its lines, and `languages` are the text's. They count
        where the user has given no prompt.
        """
        if self._trainer and not self.is_hugging_face:
            translator = self._trainer.backend(self._options).load(Path(self._original))
        else:
            stored = models.StoredModel(self._original)
            options = self._options
            if options.prompt is None:
                options = replace(options, prompt=prompt or own_prompt(stored.config, languages))
            translator = HuggingFaceTranslator(stored, options)
        translator.name = self.name
        return translator

    def add_characters(self, characters: Sequence[str], sentences: Sequence[str]) -> list[str]:
        """Switch to a copy of the model that has these characters, and return those gained.

        Each of the `sentences` that has none of them must be cut into the same pieces as before.
        """
        if not self.is_hugging_face:
            raise FixedVocabularyError("its vocabulary was fixed when it was first trained")
        folder = self._scratch / "extended"
        try:
            stored = models.StoredModel(self.folder)
            gained = write_with_characters(stored, characters, sentences, folder)
        except FixedVocabularyError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.folder, self.is_copy = os.fspath(folder), True
        vars(self).pop("limits", None)
        return gained


def run_behind(model: Path) -> Run:
    """The run that trained a model folder or a file of weights, whether monitored or not."""
    return run_that_made(model) or Run(_trainer_around(model))


def _trainer_around(given: Path) -> Trainer:
    """The toolkit's folder that this is, or that this file of weights lies in."""
    above = given.absolute().parents[:_FOLDERS_ABOVE_WEIGHTS]
    for folder in [given] if given.is_dir() else above:
        trainer = trainer_of(folder)
        if not isinstance(trainer, OwnLoop):
            return trainer
    raise FluinadError(f"--parent {given} is not a model of Sockeye, Hugging Face or Marian")
