"""A profile on disk: a manifest, and the files whose checksums it lists."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from fluinad_monitor.destinations import PROFILE_MANIFEST
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format, Stored, naming_damage
from fluinad_monitor.labels import model_kinds
from fluinad_monitor.profile.calibration import Calibration
from fluinad_monitor.storage import checksum, read_json
from fluinad_monitor.text.pipeline import Rules

# Larger files are checked by size alone, or memory-mapping them would save nothing.
_CHECKSUM_LIMIT = 2**28
_REMEDY = "fit it again"


def _list_the_models(stored: Stored) -> Stored:
    models: Stored = {"lm": {}, "vectors": {}, "lsi": {}, "languages": {}}
    if "xlsi_source.npy" in stored["files"]:
        models["xlsi"] = {}
    if stored["encoder"]:
        models["encoder"] = stored["encoder"]
    return stored | {"models": models, "rules": {}, "source_rules": {}, "scheme": None}


def _add_recalibrate_and_rename_schemes(stored: Stored) -> Stored:
    """Version 2 could hold a scheme under the name of the tool that writes it."""
    listed = {"spm": "sentencepiece", "spacer": "sentencepiece", "subword-nmt": "bpe"}
    scheme = stored["scheme"]
    names = (scheme or "").lower().replace(",", " ").split()
    if listed.keys() & names:
        scheme = ",".join(listed.get(name, name) for name in names)
    return stored | {"recalibrate": None, "scheme": scheme}


FORMAT = Format(_list_the_models, _add_recalibrate_and_rename_schemes, remedy=_REMEDY)


class FileChecksum(TypedDict):
    """The size and SHA-256 of one file in a saved folder of scoring models (a profile)."""

    bytes: int
    sha256: str


@dataclass(frozen=True)
class Manifest:
    """The content of `profile.json`: a scoring profile's settings, thresholds and file list."""

    tokenizer: str
    source_tokenizer: str
    rules: Rules
    source_rules: Rules
    scheme: str | None
    fluency: str
    adequacy: str
    fm: str
    seed: int
    models: dict[str, Stored]  # The settings of each model that the profile has.
    own_thresholds: dict[str, float]
    calibration: Calibration
    files: dict[str, FileChecksum]
    origin: dict[str, Any]  # How the models were made. For people; scoring never reads it.
    # When to set the thresholds on the scored references: always, never, or with None where the
    # profile's own do not suit them.
    recalibrate: bool | None = None

    def write(self, folder: Path, signature: str) -> None:
        """Write `profile.json` into the folder."""
        FORMAT.write(folder / PROFILE_MANIFEST, self, signature=signature)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read a folder's `profile.json`, and check the files that it lists."""
        path = folder / PROFILE_MANIFEST
        if not path.is_file():
            cause = (
                f"it has no {PROFILE_MANIFEST}" if folder.is_dir() else "there is no such folder"
            )
            raise FluinadError(f"{folder} is not a profile: {cause}; `fluinad fit` builds one")
        manifest = FORMAT.read(path, cls)
        with naming_damage(path, _REMEDY):
            manifest.calibration.check()
        for name, expected in manifest.files.items():
            _verify(folder / name, expected)
        return manifest


def _verify(path: Path, expected: FileChecksum) -> None:
    if not path.is_file():
        cause = "is missing"
    elif path.stat().st_size != expected["bytes"]:
        cause = f"has {path.stat().st_size} bytes, not {expected['bytes']}"
    elif expected["bytes"] <= _CHECKSUM_LIMIT and checksum(path) != expected["sha256"]:
        cause = "has changed"
    else:
        return
    raise FluinadError(f"the profile {path.parent} is damaged: {path.name} {cause}; {_REMEDY}")


def list_files(folder: Path) -> dict[str, FileChecksum]:
    """The size and checksum of each file in a folder, by its name."""
    return {
        path.name: {"bytes": path.stat().st_size, "sha256": checksum(path)}
        for path in sorted(folder.iterdir())
    }


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `folder` only if the block succeeds."""
    folder = folder.resolve()
    _refuse_foreign_files(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    workspace = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", suffix=".tmp", dir=folder.parent))
    try:
        (draft := workspace / "new").mkdir()
        yield draft
        if folder.exists():
            folder.rename(workspace / "old")
        draft.rename(folder)
    finally:
        shutil.rmtree(workspace, ignore_errors=True)


def _refuse_foreign_files(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise FluinadError(f"{folder} is a file; a profile is a folder")
    present = {path.name for path in folder.iterdir()}
    if PROFILE_MANIFEST in present:
        try:
            present -= {PROFILE_MANIFEST, *read_json(folder / PROFILE_MANIFEST)["files"]}
        except (FluinadError, KeyError, TypeError):  # A damaged profile may be fitted again.
            ours = (
                PROFILE_MANIFEST,
                *(f"{kind.name}{mark}" for kind in model_kinds() for mark in "._"),
            )
            if len(present) > 1:  # Alone, it may be any program's.
                present = {name for name in present if not name.startswith(ours)}
    if present:
        raise FluinadError(
            f"{folder} holds {min(present)}, which is no part of a profile; choose another folder"
        )
