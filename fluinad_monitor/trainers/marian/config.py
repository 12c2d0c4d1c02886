"""Marian's YAML files: the options that a training saves, and those that a decoder reads."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.trainers.saved_paths import locate

CONFIG_END = ".npz.yml"
DECODER_CONFIG = "decoder.yml"


def read_options(path: Path) -> Stored:
    """The options in one of Marian's YAML files, each as a string or a list of strings.

    A file that is missing, or that Marian is still writing, has none.
    """
    with suppress(OSError, yaml.YAMLError, TypeError, ValueError):
        return dict(yaml.load(path.read_bytes(), yaml.BaseLoader))
    return {}


def training_options(folder: Path) -> Stored:
    """Read the training options that Marian saved beside the model in a folder."""
    return next(map(read_options, sorted(folder.glob(f"*{CONFIG_END}"))), {})


def is_on(value: object) -> bool:
    """Whether Marian reads the value of a switch as true."""
    return str(value).lower() in ("true", "yes", "on", "y")


def best_weights(folder: Path) -> Path | None:
    """The weights file that Marian's `--keep-best` kept for the first validation metric, if any."""
    metrics = [*(training_options(folder).get("valid-metrics") or ()), "*"]
    files = (file for name in metrics for file in sorted(folder.glob(f"*.npz.best-{name}.npz")))
    return next(files, None)


def decoder_file(folder: Path) -> Path | None:
    """Find Marian's decoder configuration file in a model folder, or return None.

    It is `decoder.yml`, or else the file that Marian wrote for its best or last weights.
    """
    best = best_weights(folder)
    files = [folder / DECODER_CONFIG]
    if best:
        files.append(folder / f"{best.name}.{DECODER_CONFIG}")
    # A checkpoint's name is longer than the model's own.
    files += sorted(folder.glob(f"*.{DECODER_CONFIG}"), key=lambda file: (len(file.name), file))
    return next((file for file in files if file.is_file()), None)


@dataclass(frozen=True)
class DecoderConfig:
    """A Marian decoder's configuration: its options, and the paths of weights and vocabularies."""

    file: Path
    options: Stored
    models: Sequence[Path]  # More than one make an ensemble.
    vocabularies: Sequence[Path]  # The source's first, and the target's last.

    @classmethod
    def of(cls, folder: Path) -> "DecoderConfig":
        """Read a model folder's configuration, and raise if a file that it names is missing."""
        folder = folder.absolute()
        file = decoder_file(folder)
        if not file:
            raise FluinadError(f"{folder} holds no Marian model: it has no {DECODER_CONFIG}")
        options = read_options(file)
        models, vocabularies = options.get("models"), options.get("vocabs")
        if not all(paths and isinstance(paths, list) for paths in (models, vocabularies)):
            raise FluinadError(f"{file} does not list `models` and `vocabs`")

        def find(saved: str) -> Path:
            if is_on(options.get("relative-paths")):
                path = folder / saved
            else:
                path = locate(saved, folder, options["models"][0])
            if not path.is_file():
                raise FluinadError(f"{file} names {saved}, which is not there")
            return path

        return cls(file, options, *(list(map(find, options[key])) for key in ("models", "vocabs")))

    def number(self, name: str) -> float:
        """The value of a numeric option of the search, or else Marian's default for it."""
        defaults = {"beam-size": 12, "normalize": 0, "max-length": 1000, "max-length-factor": 3}
        try:
            return float(self.options.get(name, defaults[name]))
        except (TypeError, ValueError) as error:
            raise FluinadError(f"{self.file}: `{name}` is not a number") from error
