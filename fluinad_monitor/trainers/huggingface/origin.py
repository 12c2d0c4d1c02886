"""Where a run's model was loaded from, which may be an earlier round of training."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel, PreTrainedTokenizerBase

FORMAT = Format()
FILE = "fluinad_loaded_from.json"  # In each copy of the weights that the callback saves.
_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_CONFIG = "config.json"


@dataclass(frozen=True)
class LoadedFrom:
    """The folder or hub name from which a run's starting model and tokenizer were loaded.

    Under PEFT, the model is the adapter's base.
    """

    model: str  # An absolute path, or a name on the hub. Empty for a new model.
    saved_at: float | None = None  # When that folder was written. None if it is no folder.
    tokenizer: str = ""
    quantization: Stored | None = None  # The settings of bitsandbytes.

    @classmethod
    def of(cls, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> "LoadedFrom":
        """The origin of a model and a tokenizer that are in memory."""
        name = _absolute(model.name_or_path)
        quantization = None
        if getattr(model, "quantization_method", None) == "bitsandbytes":
            quantization = model.config.to_dict()["quantization_config"]
        saved_at = _saved_at(Path(name)) if name else None
        return cls(name, saved_at, _absolute(tokenizer.name_or_path), quantization)

    @classmethod
    def read(cls, folder: Path) -> "LoadedFrom | None":
        """The origin that is stored in a model folder, or None if it has none."""
        file = folder / FILE
        if not file.is_file():
            return None
        try:
            return cls(**FORMAT.upgrade(read_json(file), file))
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{file} is damaged") from error

    def write(self, folder: Path) -> None:
        """Store the origin in a model folder."""
        write_json(folder / FILE, FORMAT.stamp(asdict(self)))

    def folder(self) -> Path | None:
        """The model's folder today. A later release moves `release` to `release-1`."""
        if self.saved_at is None:
            return None
        named = Path(self.model)
        numbered = sorted(p for p in named.parent.glob("*-[0-9]*") if _has_stem(p, named.name))
        return next((p for p in (named, *numbered) if _saved_at(p) == self.saved_at), named)


def _absolute(name: str) -> str:
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name


def _has_stem(folder: Path, name: str) -> bool:
    return folder.name.rpartition("-")[0] == name


def _saved_at(folder: Path) -> float | None:
    with suppress(OSError):
        return (folder / _CONFIG).stat().st_mtime
    return None


def parent_origin(run: Layout) -> Path | None:
    """The folder from which a run's starting model was loaded, or None if none is known.

    If more training in the same output folder has since set aside the round that made it, this is
    the folder in `discarded` that holds that round.
    """
    loaded = LoadedFrom.read(run.parent)
    adapter = _same_adapter(run, loaded)
    if adapter:
        return _round_that_saved(adapter.parent, adapter.stat().st_mtime)
    if loaded and loaded.saved_at is not None:
        return _round_that_saved(Path(loaded.model), loaded.saved_at)
    if not loaded and (run.parent / "adapter_config.json").is_file():
        base = Path(read_json(run.parent / "adapter_config.json")["base_model_name_or_path"] or "")
        saved_at = _saved_at(base) if base.is_absolute() else None
        return _round_that_saved(base, saved_at) if saved_at else None
    return None


def _same_adapter(run: Layout, loaded: LoadedFrom | None) -> Path | None:
    """The oldest file of a neighbouring run that has the adapter which this run began with.

    PEFT does not remember where it loaded an adapter from, so only its content can show that.
    """
    parents_adapter = run.parent / _ADAPTER_WEIGHTS
    if not parents_adapter.is_file():
        return None
    folders = [run.model_dir]
    with suppress(OSError):
        folders += run.model_dir.parent.iterdir()
    if loaded and Path(loaded.tokenizer).is_absolute():
        folders += [Path(loaded.tokenizer), Path(loaded.tokenizer).parent]
    same = []
    for folder in folders:
        with suppress(OSError):  # It may be someone else's.
            same += [file for file in _trained_adapters(folder) if _is_same(file, parents_adapter)]
    return min(same, key=lambda file: file.stat().st_mtime, default=None)


def _trained_adapters(folder: Path) -> Iterator[Path]:
    layout = Layout(folder)
    if not layout.history.is_file():
        return
    yield from folder.glob(_ADAPTER_WEIGHTS)
    yield from folder.glob(f"*/{_ADAPTER_WEIGHTS}")
    for weights in (layout.weights, *layout.discarded.glob("*/weights")):
        yield from weights.glob(f"checkpoint-[1-9]*/{_ADAPTER_WEIGHTS}")


def _is_same(file: Path, other: Path) -> bool:
    if file.parent.resolve().name in ("parent", "checkpoint-0"):  # Loaded there too, not made.
        return False
    return file.stat().st_size == other.stat().st_size and checksum_of(file) == checksum_of(other)


def _round_that_saved(model: Path, saved_at: float) -> Path:
    """The first round that was set aside after this model was saved, or else the model itself."""
    moment = time.strftime("%Y%m%d-%H%M%S", time.localtime(saved_at))
    runs = (Layout(folder) for folder in (model, *model.parents))
    run = next((run for run in runs if run.discarded.is_dir()), None)
    if not run or not _belongs_to(model, run):
        return model
    rounds = (Layout(run.model_dir, root) for root in sorted(run.discarded.iterdir()))
    later = (
        layout.root for layout in rounds if layout.root.name >= moment and layout.parent.is_dir()
    )
    return next(later, model)


def _belongs_to(model: Path, run: Layout) -> bool:
    return run.model_dir in (model, model.parent) or model.is_relative_to(run.root)
