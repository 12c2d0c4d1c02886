"""A translator that keeps what it has translated, so that a command can go on after a kill."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from hashlib import blake2b
from pathlib import Path

import orjson

from fluinad_monitor.runs.translator import Translator
from fluinad_monitor.scoring.evaluation_set import Source
from fluinad_monitor.text.translation import Translation


class Remembered(Translator):
    """A model with a `journal` of its own. It is only opened for a source that is not in there."""

    def __init__(
        self, name: str, journal: Path, opened: Callable[[], AbstractContextManager[Translator]]
    ) -> None:
        super().__init__(name)
        self._journal, self._opened, self._known = journal, opened, dict[str, Translation]()
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            with suppress(ValueError, TypeError):  # A kill can cut off the last line.
                key, text, is_cut_off = orjson.loads(line)
                self._known[key] = Translation(text, is_cut_off)

    def unknown(self, sources: Sequence[Source]) -> list[Source]:
        return [s for key, s in {_key(s): s for s in sources}.items() if key not in self._known]

    def translate(self, sources: Sequence[Source]) -> list[Translation]:
        if new := self.unknown(sources):
            super().translate(new)
        return [self._known[_key(source)] for source in sources]

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        with ExitStack() as stack:
            translator = stack.enter_context(self._opened())
            self._journal.parent.mkdir(exist_ok=True)
            file = stack.enter_context(self._journal.open("ab", buffering=0))
            for place, one in translator.decode(sources):
                self._known[key := _key(sources[place])] = one
                file.write(b"\n" + orjson.dumps([key, one.text, one.is_cut_off]))
                yield place, one


def _key(source: Source) -> str:
    return blake2b("\n".join(source).encode(), digest_size=12).hexdigest()
