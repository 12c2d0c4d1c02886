"""The folder that `prepare`, `clean`, `harden` and `probe -o` write text and dev sets to."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Literal

from xopen import xopen

from fluinad_monitor.destinations import is_among
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.readers.lines import text_lines
from fluinad_monitor.storage import StrPath, checksum, read_json, replacing, write_json

# A "dev" text was set apart from a corpus. A "copy" is one of a dev set that exists elsewhere, and
# so is a text of "probes".
Role = Literal["training", "dev", "probes", "copy"]

_MANIFEST = ".fluinad-checksums.json"
_COMPRESSED = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_ELSEWHERE = "give -o another folder"


@dataclass(frozen=True)
class AlignedFiles:
    """The names of the line-aligned files of one corpus or dev set in an output folder."""

    role: Role
    names: list[str]
    notes: list[str]  # Files that describe the text, such as the list of removed pairs.


def _with_texts(stored: Stored) -> Stored:
    """Version 1 has only the files' names, of which one text's differ in their endings."""
    notes = [name for name in stored["files"] if name in ("removed.jsonl", "fluinad-probes.json")]
    by_stem: dict[str, list[str]] = {}
    for name in stored["files"]:
        if name not in notes:
            stem = re.sub(r"^(source|target|factor\d+)\.|\.\w+?(\.(gz|bz2|xz|zst))?$", "", name)
            by_stem.setdefault(stem, []).append(name)
    texts = []
    for names in by_stem.values():
        if "removed.jsonl" in notes and names[0].startswith("dev."):
            texts.append(AlignedFiles("dev", names, []))
        elif "fluinad-probes.json" in notes and not names[0].startswith("train"):
            texts.append(AlignedFiles("probes", names, []))
        else:
            texts.append(
                AlignedFiles("training", names, [n for n in notes if n == "removed.jsonl"])
            )
    return stored | {"texts": list(map(asdict, texts))}


_FORMAT = Format(_with_texts)


def sentence_key(line: str) -> str:
    """A line with its spacing made regular, to compare sentences by."""
    return " ".join(line.split())


class ResultFolder:
    """The output folder of `prepare`, `clean`, `harden` or `probe`, which the user may edit too.

    A hidden file there has the checksums of what we wrote, and says which files belong together.
    """

    def __init__(self, folder: StrPath) -> None:
        if os.path.exists(folder) and not os.path.isdir(folder):
            raise FluinadError(
                f"{folder} is a file, and the result goes to a folder; give -o a folder"
            )
        self._folder, self._manifest = Path(folder), Path(folder, _MANIFEST)
        self._checksums: dict[str, list[str]] = {}
        self._texts: list[AlignedFiles] = []
        if self._manifest.exists():
            stored = _FORMAT.upgrade(read_json(self._manifest), self._manifest)
            self._checksums = stored["files"]
            texts = (AlignedFiles(**text) for text in stored["texts"])
            self._texts = [text for text in texts if self._paths(text.names)]

    def _paths(self, names: Iterable[str]) -> list[Path]:
        """Those of the files that are still there."""
        return [self._folder / name for name in names if (self._folder / name).is_file()]

    def places(self, inputs: Sequence[StrPath], *others: str) -> list[Path]:
        """The paths to write to: one named after each of the `inputs`, then the `others`."""
        names = [Path(file).name for file in inputs]
        if len({*names, *others}) < len(names) + len(others):
            sides = ["source", *(f"factor{n}" for n in range(1, len(names) - 1)), "target"]
            names = [f"{side}.{name}" for side, name in zip(sides, names, strict=True)]
        return [self._folder / name for name in (*names, *others)]

    def check(
        self,
        paths: Sequence[Path],
        inputs: Sequence[StrPath],
        is_ours: Callable[[Path], bool] = lambda path: False,
    ) -> None:
        """Refuse to replace others' files, or only some of the files of an earlier text.

        `is_ours` is asked about a file of no known checksum.
        """
        for path in filter(os.path.lexists, paths):
            if is_among(path, inputs):
                raise FluinadError(f"{path} is also an input; {_ELSEWHERE}")
            if not (self._is_unedited(path) or (_is_plain(path) and is_ours(path))):
                raise FluinadError(
                    f"{path} exists, and is not an earlier result or has been edited; {_ELSEWHERE}"
                )
        for text in self._replaced_by(paths):
            left = [path for path in self._paths(text.names) if path not in paths]
            if left:
                raise FluinadError(
                    f"{left[0]} belongs with files that this would replace, and would be left out "
                    f"of step; delete it, or {_ELSEWHERE}"
                )

    def _is_unedited(self, path: Path) -> bool:
        return _is_plain(path) and checksum(path) in self._checksums.get(path.name, ())

    def _replaced_by(self, paths: Sequence[Path]) -> list[AlignedFiles]:
        return [text for text in self._texts if any(path.name in text.names for path in paths)]

    def check_dev_set_stays(self, paths: Sequence[Path], sentences: Collection[str] = ()) -> None:
        """Refuse to replace a dev set that `--dev` made, unless by the same `sentences`."""
        for text in self._replaced_by(paths):
            files = self._paths(text.names)
            if text.role == "dev" and _sentences_in(files[:1]) != set(sentences):
                raise FluinadError(
                    f"{files[0]} is a dev set that --dev set apart, and this would replace it; "
                    f"{_ELSEWHERE}, or run without --dev to keep it apart"
                )

    def check_unseen(self, sentences: Collection[str], paths: Sequence[Path]) -> None:
        """Refuse dev `sentences` that are in training text which stays once `paths` are written."""
        replaced = self._replaced_by(paths)
        texts = (text for text in self._texts if text.role == "training" and text not in replaced)
        for path in self._paths(name for text in texts for name in text.names if sentences):
            seen = {key for key in map(sentence_key, _lines(path)) if key and key in sentences}
            if seen:
                raise FluinadError(
                    f"{len(seen):,} of the dev set's sources are in the training text {path}; "
                    f"{_ELSEWHERE}"
                )

    def dev_sentences(
        self, paths: Sequence[Path], roles: Collection[Role] = ("dev", "probes", "copy")
    ) -> set[str]:
        """The sentences, of either side, of the dev sets that stay once `paths` are written."""
        replaced = self._replaced_by(paths)
        texts = (text for text in self._texts if text.role in roles and text not in replaced)
        names = (name for text in texts for name in text.names if not name.endswith(".json"))
        return _sentences_in(self._paths(names))

    @contextmanager
    def writing(self, texts: Sequence[AlignedFiles]) -> Iterator[list[IO[bytes]]]:
        """Open each text's files and notes, compressed as their names say.

        They move in once all are whole. The notes of a text that they replace go with it.
        """
        paths = [self._folder / name for text in texts for name in (*text.names, *text.notes)]
        with ExitStack() as moves:
            drafts = {path: moves.enter_context(replacing(path)) for path in paths}
            with ExitStack() as files:
                yield [
                    files.enter_context(xopen(d, "wb", format=_COMPRESSED.get(p.suffix), threads=0))
                    for p, d in drafts.items()
                ]
            stale = self._record(texts, drafts)
        for path in stale:
            path.unlink()

    def _record(self, texts: Sequence[AlignedFiles], drafts: dict[Path, Path]) -> list[Path]:
        """Write the manifest, and return the notes that describe no text any more."""
        for path, draft in drafts.items():  # After a kill, either may be the one in place.
            self._checksums[path.name] = [*self._checksums.get(path.name, [])[-1:], checksum(draft)]
        replaced, written = self._replaced_by(list(drafts)), {path.name for path in drafts}
        self._texts = [
            replace(text, notes=[note for note in text.notes if note not in written])
            for text in self._texts
            if text not in replaced
        ] + list(texts)
        stored = {"files": self._checksums, "texts": list(map(asdict, self._texts))}
        write_json(self._manifest, _FORMAT.stamp(stored))
        notes = {note for text in replaced for note in text.notes}
        notes -= {note for text in self._texts for note in text.notes}
        return list(filter(self._is_unedited, self._paths(notes)))


def text_of(role: Role, paths: Sequence[Path], notes: Sequence[Path] = ()) -> AlignedFiles:
    """Describe the files of one corpus or dev set as `AlignedFiles`, for `ResultFolder.writing`."""
    return AlignedFiles(role, [path.name for path in paths], [path.name for path in notes])


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _lines(path: Path) -> Iterator[str]:
    return text_lines(path, errors="replace")


def _sentences_in(paths: Iterable[Path]) -> set[str]:
    return {sentence_key(line) for path in paths for line in _lines(path)} - {""}
