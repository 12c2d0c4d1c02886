"""URLs, e-mail addresses, placeholders and tags that are changed, dropped or invented."""

from typing import NamedTuple

from fluinad_monitor.labels.checks.check import Check, Finding, against_each, finding, parted
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.text.pipeline import unescape
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.verbatim import KINDS


class _Side(NamedTuple):
    """A sentence, with the things in it that must be copied."""

    text: str
    items: list[tuple[str, str]]

    def count(self, item: str) -> int:
        """Spaces and case are a tokeniser's doing, and no error of the model's."""
        return _squeezed(unescape(self.text)).count(_squeezed(item))


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


@feature
def _read(sentences: Sentences) -> Array:
    pairs = zip(sentences.text, parted(sentences), strict=True)
    return objects([_Side(text, items) for text, (_, items) in pairs])


def _compare(output: _Side, reference: _Side | None, source: _Side | None) -> list[Finding]:
    model = reference or source
    assert model
    if output.items == model.items:
        return []
    models = [side for side in (reference, source) if side]
    written = [(k, i) for k, i in output.items if all(output.count(i) > m.count(i) for m in models)]
    expected = [(k, i) for k, i in model.items if all(output.count(i) < m.count(i) for m in models)]
    return [
        finding(kind, *((item for k, item in side if k == kind) for side in (written, expected)))
        for kind in dict.fromkeys(kind for kind, _ in (*written, *expected))
    ]


COPIES = Check(KINDS, lambda verdicts: against_each(verdicts.scores, _read, _compare))
