"""Writing and loading Marian's model folders."""

import shutil
from pathlib import Path

import yaml

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.run.backend import Backend, Shares
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.trainers.marian.config import (
    CONFIG_END,
    DECODER_CONFIG,
    DecoderConfig,
    training_options,
)
from fluinad_monitor.trainers.marian.translator import (
    NO_DECODER,
    MarianTranslator,
    decoder_settings,
    find_decoder,
)
from fluinad_monitor.trainers.marian.weights import open_weights, write_mean
from fluinad_monitor.trainers.saved_paths import locate

_WEIGHTS = "model.npz"
# The decoder's name for each option of a validation's search, and then the trainer's.
_SEARCH = {
    "beam-size": "beam-size",
    "normalize": "normalize",
    "word-penalty": "word-penalty",
    "max-length-factor": "max-length-factor",
    "allow-unk": "allow-unk",
    "no-spm-encode": "no-spm-encode",
    "max-length": "valid-max-length",
    "mini-batch": "valid-mini-batch",
}
_BATCHING = {"max-length-crop": True, "maxi-batch": 100, "maxi-batch-sort": "src"}


class MarianBackend(Backend):
    """Exports a Marian run's weights as model folders, and loads those as translators.

    The folders get the run's vocabularies and decoding settings.
    """

    can_average = True

    def __init__(self, run: Path, options: ModelOptions) -> None:
        self._run, self._trained = run, training_options(run)
        self._decoder, self._device = find_decoder(options.python), options.device
        if not self._device and self._trained.get("cpu-threads", "0") != "0":
            self._device = "cpu"
        if not self._decoder:
            self.why_no_translator = NO_DECODER

    def export(self, shares: Shares, folder: Path) -> None:
        """Write a Marian model folder. A model folder among the `shares` stands for its weights."""
        shares = [(_weights_of(path), share) for path, share in shares]
        vocabularies = self._vocabularies()
        folder.mkdir()
        if len(shares) > 1:
            write_mean(folder / _WEIGHTS, shares)
        else:
            open_weights(shares[0][0]).close()
            shutil.copyfile(shares[0][0], folder / _WEIGHTS)
        names = _names_of(vocabularies)
        for name, vocabulary in dict(zip(names, vocabularies, strict=True)).items():
            shutil.copyfile(vocabulary, folder / name)
        config = {"relative-paths": True, "models": [_WEIGHTS], "vocabs": names, **self._search()}
        (folder / DECODER_CONFIG).write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")

    def weights_in(self, folder: Path) -> Path:
        return folder / _WEIGHTS

    def load(self, folder: Path) -> Translator:
        if not self._decoder:
            raise FluinadError(f"cannot translate with {folder}: {NO_DECODER}")
        return MarianTranslator(folder, self._decoder, self._device)

    def settings(self) -> object:
        return decoder_settings(self._search(), self._vocabularies())

    def _search(self) -> Stored:
        """The search that the run validated with. A switch that is off is left out."""
        saved = {name: self._trained.get(trainers_name) for name, trainers_name in _SEARCH.items()}
        typed = {name: yaml.safe_load(value) for name, value in saved.items() if value}
        return {name: value for name, value in typed.items() if value is not False} | _BATCHING

    def _vocabularies(self) -> list[Path]:
        if not self._trained.get("vocabs"):
            raise FluinadError(f"{self._run} has no *{CONFIG_END} that names its vocabularies")
        model = self._trained.get("model", "")
        files = []
        for saved in self._trained["vocabs"]:
            candidates = (locate(saved, self._run, model), self._run / Path(saved).name)
            file = next((candidate for candidate in candidates if candidate.is_file()), None)
            if not file:
                raise FluinadError(f"the vocabulary {saved} is not there; copy it into {self._run}")
            files.append(file)
        return files


def _weights_of(model: Path) -> Path:
    return DecoderConfig.of(model).models[0] if model.is_dir() else model


def _names_of(vocabularies: list[Path]) -> list[str]:
    """The vocabularies' names in a new folder. They keep the suffix, by which Marian goes."""
    if len(set(vocabularies)) == 1:
        return [f"vocab{file.suffix}" for file in vocabularies]
    sides = ["source", *(f"source{n}" for n in range(2, len(vocabularies))), "target"]
    return [f"vocab.{side}{file.suffix}" for side, file in zip(sides, vocabularies, strict=True)]
