"""A Marian model folder, as the rest of the monitor sees it."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.run.adapting import TrainingPlan, TrainingRecipe
from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.checksums import looks_whole
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import DevTexts, Saved, Texts
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers.generic import Description, GenericTrainer
from fluinad_monitor.trainers.marian.backend import MarianBackend
from fluinad_monitor.trainers.marian.config import (
    DecoderConfig,
    best_weights,
    decoder_file,
    read_options,
    training_options,
)
from fluinad_monitor.trainers.marian.recipe import marian_recipe
from fluinad_monitor.trainers.marian.vocabulary import marian_limits
from fluinad_monitor.trainers.marian.weights import tensor_checksums
from fluinad_monitor.trainers.saved_paths import locate

TEMPORARY_NAME = re.compile(r"marian\.\w{6}")
_FIELD = re.compile(r"\\\{[A-Z]\\\}")  # Of a template that has been escaped.
_PROGRESS_END = ".progress.yml"


class Marian(GenericTrainer):
    """Finds the weights, training text and dev set of a Marian run or model folder."""

    kind, name = "marian", "Marian"
    without_training_text = "name it with --source and --target, or give a --profile"

    def recognises_folder(self) -> bool:
        """Whether the folder is a monitored Marian run, or a Marian model that has no history."""
        if self.layout.description.exists() or self.layout.history.exists():
            return super().recognises_folder()
        return decoder_file(self.layout.model_dir) is not None

    @cached_property
    def description(self) -> Description:
        if self._given or self.layout.description.exists():
            return super().description
        return Description()

    def step_of(self, output: Path) -> int:
        """The number of updates behind a validation's output, which Marian does not tell us.

        They are in the file's name if that has `{U}`. Otherwise they are in the progress file if
        Marian has just saved, and failing that they are counted on from the last validation.
        """
        options, outputs = saved_options(self.layout), self.outputs()
        template = Path(options.get("valid-translation-output", "")).name
        pattern = re.escape(template).replace(r"\{U\}", r"(\d{1,18})", 1)
        match = re.fullmatch(_FIELD.sub(r"\\d+", pattern), output.name)
        if match and "{U}" in template:
            return int(match[1])
        last, every = max(outputs, default=0), _updates(options.get("valid-freq"))
        progress = next(self.layout.model_dir.glob(f"*.npz{_PROGRESS_END}"), None)
        if not progress:
            return _last_number_in(output.name, default=last + 1)
        saved = _updates(read_options(progress).get("batches")) or 0
        is_new = not last or saved > last or _changed(progress) > _changed(outputs[last])
        if every:
            is_now = not saved % every
        else:  # It validates by epochs or by labels.
            is_now = options.get("valid-freq") == options.get("save-freq")
        if is_new and is_now:
            return saved
        latest, interval = saved if is_new else last, every or 1
        return (latest // interval + 1) * interval

    def weights_path(self, step: int) -> Path | None:
        """A step's weights. With --overwrite only the latest exist, as the progress file shows."""
        for path in self.layout.model_dir.glob(f"*.iter{step}.npz"):
            return path
        for file in self.layout.model_dir.glob(f"*.npz{_PROGRESS_END}"):
            if read_options(file).get("batches") == str(step):
                return file.with_name(file.name.removesuffix(_PROGRESS_END))
        return None

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        return {
            step: saved
            for step, saved in super().saved_weights(steps).items()
            if looks_whole(saved.path)
        }

    def kept_name(self, step: int, weights: Path) -> str:
        return f"model.iter{step}.npz"

    def parent_weights(self) -> Path | None:
        """The weights of `--pretrained-model`, unless Marian has saved its model over them."""
        options, folder = saved_options(self.layout), self.layout.model_dir
        if not options.get("pretrained-model"):
            return None
        model = options.get("model", "")
        parent = locate(options["pretrained-model"], folder, model)
        return None if parent.resolve() == (folder / Path(model).name).resolve() else parent

    def training_text(self) -> Texts | None:
        if self.description.training:
            return super().training_text()
        return self._saved_text("train-sets")

    def validation_text(self) -> DevTexts:
        """The monitor's copy of the dev set, or else the files that Marian's options name."""
        if self._dev or self._reference.exists():
            return super().validation_text()
        return self._saved_text("valid-sets") or super().validation_text()

    def _saved_text(self, option: str) -> Texts | None:
        options, folder = saved_options(self.layout), self.layout.model_dir
        files = [locate(file, folder, options.get("model", "")) for file in options.get(option, ())]
        return (files[0], files[1]) if len(files) == 2 else None

    def limits(self) -> Limits:
        """The model's limits, which are known once Marian has written a decoder's configuration."""
        try:
            config = DecoderConfig.of(self.layout.model_dir)
            lengths = map(config.number, ("max-length", "max-length-factor"))
            return marian_limits(config.vocabularies, *lengths)
        except FluinadError:
            return Limits()

    def recipe(self, plan: TrainingPlan) -> TrainingRecipe:
        return marian_recipe(plan, self.layout.model_dir)

    def best_step(self) -> int | None:
        """The step whose weights `--keep-best` has copied, if they are still there."""
        best = best_weights(self.layout.model_dir)
        checksums = tensor_checksums(best) if best else None
        for step in self.outputs() if best and checksums else ():
            kept = self.layout.weights / self.kept_name(step, Path())
            weights = kept if kept.exists() else self.weights_path(step)
            if weights and tensor_checksums(weights) == checksums:
                return step
        return None

    def backend(self, options: ModelOptions) -> Backend:
        return MarianBackend(self.layout.model_dir, options)


def saved_options(layout: Layout) -> Stored:
    """The options that Marian saved in a run's folder."""
    return training_options(layout.model_dir)


def _last_number_in(name: str, default: int) -> int:
    """The last number in a file's name, as a guess at its step.

    A temporary file's name is random, and a count of tokens is no step.
    """
    numbers = re.findall(r"\d{1,18}(?!\d|-tokens)", name)
    return int(numbers[-1]) if numbers and not TEMPORARY_NAME.fullmatch(name) else default


def _updates(amount: object) -> int | None:
    """The number in an amount of updates, such as `500` or `5ku`. None for epochs or labels."""
    match = re.fullmatch(r"(\d{1,15})([kM]?)u?", str(amount))
    return int(match[1]) * {"": 1, "k": 10**3, "M": 10**6}[match[2]] if match else None


def _changed(file: Path) -> int:
    return file.stat().st_mtime_ns
