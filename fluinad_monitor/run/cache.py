"""A cache of translations, so that a second call, or one after a kill, decodes nothing twice."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import orjson

from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.text.translation import Limits, Translation


class CachedTranslator(Translator):
    """A wrapper that caches a translator's output, so that no source is translated twice.

    The cache is a file in `folder`, named for the content of the model's weights and settings.
    Where those are not known, it lasts only as long as this object.
    """

    def __init__(self, translator: Translator, folder: Path) -> None:
        super().__init__(translator.name)
        self._translator = translator
        self._known: dict[str, Translation] = {}
        identity = translator.identity()
        self._file = None if identity is None else folder / f"{_hash(orjson.dumps(identity))}.jsonl"
        if self._file and self._file.exists():
            self._read(self._file)

    def _read(self, file: Path) -> None:
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A kill can cut off the last line.
                key, text, is_cut_off = orjson.loads(line)
                self._known[key] = Translation(text, is_cut_off)

    @property
    def limits(self) -> Limits:
        return self._translator.limits

    def unknown(self, sources: Sequence[Source]) -> list[Source]:
        """List the sources that are not in the cache, each once."""
        by_key = {_key(source): source for source in sources}
        return [source for key, source in by_key.items() if key not in self._known]

    def translate(self, sources: Sequence[Source]) -> list[Translation]:
        new = self.unknown(sources)
        if new:
            super().translate(new)
        return [self._known[_key(source)] for source in sources]

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        for place, translation in self._translator.decode(sources):
            self._add(_key(sources[place]), translation)
            yield place, translation

    def _add(self, key: str, translation: Translation) -> None:
        self._known[key] = translation
        if self._file:
            self._file.parent.mkdir(exist_ok=True)
            with self._file.open("ab") as file:
                file.write(b"\n" + orjson.dumps([key, translation.text, translation.is_cut_off]))

    def close(self) -> None:
        self._translator.close()


def _key(source: Source) -> str:
    return _hash("\n".join(source).encode())


def _hash(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()
