"""Bringing text into the form that the parent takes: its subwords, its tags and its prompt."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fluinad_monitor.data.bitext import in_batches
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.probes.editing import EditableSide, Row, Segmenter, segmented
from fluinad_monitor.readers.subword_fit import misfit_share
from fluinad_monitor.text.token_limits import TokenListLimits
from fluinad_monitor.text.translation import Limits

_LINES_TO_INSPECT = 2_000
_LINES_A_CALL = 50_000
# Of the tokens. The right codes leave a few unknown in a new domain, and plain text far more.
_MOST_MISFITS = 0.1
_USUAL_FRAME = 0.9  # The share of lines that a frame must be on, to be that of the whole text.


@dataclass(frozen=True)
class Subwords:
    """Cuts text into the parent model's subwords, with the user's segmenter if there is one."""

    limits: Limits
    segmenter: Segmenter | None

    def applied(
        self, rows: Iterable[Row], name: object, *, has_targets: bool = True
    ) -> Iterator[Row]:
        """Cut the rows into the parent's subwords. An error calls the text `name`."""
        plain_sides: list[int] | None = None
        for batch in in_batches(rows, _LINES_A_CALL):
            is_first = plain_sides is None
            if plain_sides is None:
                plain_sides = self._plain_sides(batch, name, has_targets)
            sides = [list(lines) for lines in zip(*batch, strict=True)]
            for end in plain_sides:
                assert self.segmenter
                sides[end] = segmented(sides[end], self.segmenter)
            if is_first:
                self._check(sides, name, has_targets)
            yield from zip(*sides, strict=True)

    def _plain_sides(self, rows: Sequence[Row], name: object, has_targets: bool) -> list[int]:
        """Which of the source and the target the segmenter has yet to cut."""
        ends = [0, -1] if has_targets else [0]
        head = rows[:_LINES_TO_INSPECT]
        plain = [end for end in ends if not EditableSide([row[end] for row in head]).is_segmented]
        if not self.segmenter:
            return []
        if 0 in plain and len(rows[0]) > len(ends):
            raise FluinadError(
                f"{name} has source factors, which --segment would put out of step with its "
                "tokens; cut the text and its factors into subwords first"
            )
        return plain

    def _check(self, sides: list[list[str]], name: object, has_targets: bool) -> None:
        if not isinstance(self.limits, TokenListLimits):
            return
        checked = [("source", sides[0], self.limits.source_tokens)]
        if has_targets:
            checked.append(("target", sides[-1], self.limits.target_tokens))
        for side, lines, vocabulary in checked:
            tokens = [line.split() for line in islice(lines, _LINES_TO_INSPECT)]
            share = misfit_share(vocabulary, tokens)
            if share > _MOST_MISFITS:
                raise FluinadError(
                    f"the {side} side of {name} is not in the parent's subwords: {share:.0%} of "
                    "its tokens do not fit the vocabulary; give the plain text, and as --segment "
                    "the command that prepared the parent's text"
                )


@dataclass(frozen=True)
class Frame:
    """The fixed text, such as a language tag or prompt, around each sentence of a corpus side."""

    front: str = ""
    back: str = ""

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Frame | None":
        """The frame that nearly all the lines have, or None if their frames differ."""
        side = EditableSide(lines)
        frames = Counter(side.parts(line)[::2] for line in lines)
        ((usual, count),) = frames.most_common(1)
        return cls(*usual) if count >= _USUAL_FRAME * len(lines) else None

    @property
    def prompt(self) -> str | None:
        """The text in front of each sentence, unless it is only a language tag."""
        return self.front if self.front.rstrip().endswith(":") else None

    def around(self, sentence: str) -> str:
        """Put the frame around a sentence."""
        return self.front + sentence + self.back


def framed_like(rows: Sequence[Row], others: Sequence[Row], name: object) -> list[Frame]:
    """Find the language tags or prompts to add to `others` so that they look like `rows`.

    There is one `Frame` for the source, and one for the target.
    """
    frames = []
    for end in (0, -1):
        wanted = Frame.of([row[end] for row in rows])
        is_bare = Frame.of([row[end] for row in others]) == Frame()
        if is_bare and not wanted and end == 0:
            raise FluinadError(
                f"the lines of the new text start with various language tags or prompts, and "
                f"those of {name} with none; add the right tag or prompt to each of its lines"
            )
        frames.append(wanted if wanted and is_bare else Frame())
    return frames
