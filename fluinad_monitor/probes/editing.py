"""Making edits in text as a model gets it: with tags, a prompt, subwords and factors."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from random import Random
from typing import NamedTuple

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.patterns import compiled
from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair
from fluinad_monitor.probes.style import Style
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.text.codes import codes_in, matches_of
from fluinad_monitor.text.schemes import LANGUAGE_TAG, NOT_SUBWORDS, SCHEMES

Row = tuple[str, ...]  # A source, a line for each of its factors, and the target.
Segmenter = Callable[[Sequence[str]], list[str]]

SUBWORDS = Reader(ignored=NOT_SUBWORDS)
_OPENING = re.compile(r"(?:<[\w:|=-]+> *)+(?!.*</)|[^:]{3,80}: ")
_LEAST_OPENINGS = 0.5  # The share of the lines that must have a prompt.
_LEAST_REPRODUCED = 0.7
_LINES_TO_TRY = 200


class Edited(NamedTuple):
    """An edited sentence pair, with the kind of probe and the corpus rows it was made from."""

    kind: str
    edit: Edit
    origins: Sequence[Row]


class EditableSide:
    """Describes a corpus's sources or targets for editing: subwords, tags or prompts, and style."""

    def __init__(self, lines: Sequence[str]) -> None:
        text = SUBWORDS.text(lines)
        plain = [line.strip() for line in text]
        self.is_segmented = bool(text.found)
        self._schemes = [scheme for scheme in SCHEMES if scheme.name in text.found]
        self._has_tags = any(map(LANGUAGE_TAG.search, plain[:_LINES_TO_TRY]))
        counts = Counter(match[0] for match in map(_OPENING.match, lines) if match)
        usual = [opening for opening, n in counts.items() if n > max(2, len(lines) / 50)]
        has_prompts = sum(map(counts.__getitem__, usual)) > _LEAST_OPENINGS * len(lines)
        prompts = usual if has_prompts else []
        self._prompts = tuple({*prompts, *(f"{self.plain(prompt)} " for prompt in prompts)})
        self._sample = plain

    @cached_property
    def style(self) -> Style:
        return Style.of([self.parts(line)[1] for line in self._sample])

    def sentence(self, line: str) -> str:
        """A line's sentence alone, without subword marks, language tags or a prompt."""
        return self.parts(self.plain(line))[1]

    def __getstate__(self) -> dict[str, object]:
        """A worker needs the style, and not the text that showed it."""
        return vars(self) | {"style": self.style, "_sample": []}

    def plain(self, line: str) -> str:
        """A line with its subwords joined."""
        for scheme in self._schemes:
            line = " ".join(scheme.undo(line).split())
        return line.strip()

    def parts(self, line: str) -> tuple[str, str, str]:
        """Split a line into its tags and prompt in front, its sentence, and a tag behind."""
        if not (self._has_tags or self._prompts):
            return "", line, ""
        start, end = 0, len(line)
        for tag in LANGUAGE_TAG.finditer(line) if self._has_tags else ():
            if tag.start():
                end = len(line[: tag.start()].rstrip())
            else:
                start = len(line) - len(line[tag.end() :].lstrip())
        start += max(
            (len(prompt) for prompt in self._prompts if line.startswith(prompt, start)), default=0
        )
        return line[:start], line[start:end], line[max(start, end) :]


class Editor:
    """Edits a corpus's sentence pairs into probes or training pairs, in the corpus's own style.

    It knows the corpus from a sample of its rows.

    Where there are subwords, new words need the user's own segmenter. No edit changes a token that
    is no word, or a match of one of the user's `verbatim` patterns.
    """

    def __init__(
        self,
        sample: Sequence[Row],
        segment: Segmenter | None,
        *,
        for_training: bool,
        verbatim: Sequence[str] = (),
    ) -> None:
        self._patterns = compiled(verbatim)
        texts = [[row[end] for row in sample] for end in (0, -1)]
        self.source, self.target = sides = tuple(map(EditableSide, texts))
        is_segmented = self.source.is_segmented or (for_training and self.target.is_segmented)
        self._segment = segment if is_segmented or not for_training else None
        whole_words = is_segmented and not segment
        self.context = Context(self.source.style, self.target.style, for_training, whole_words)
        # A probe's target only tells its length, so it may be segmented in another way.
        for side, lines in list(zip(sides, texts, strict=True))[: 1 + for_training]:
            if self._segment and side.is_segmented:
                self._check_segmenter(side, lines[:_LINES_TO_TRY])

    def why_off(self, kind: Kind) -> str | None:
        """Why this kind of edit cannot be made in the text, or None if it can."""
        reason = kind.obstacle(self.context)
        if reason:
            return reason
        if self.context.whole_words and not kind.keeps_words:
            return "the text is in subwords, so new words need --segment"
        return None

    def edit(self, kind: Kind, rows: Sequence[Row], random: Random) -> Edited | None:
        """Make one edit of this kind from the rows, or return None if they do not suit it."""
        pairs, frames = [], set()
        for row in rows:
            front, source, back = self.source.parts(self._editable(self.source, row[0]))
            before, target, after = self.target.parts(self._editable(self.target, row[-1]))
            pairs.append(SentencePair(source, target))
            frames.add((front, back, before, after))
            if not (source and target) or len(frames) > 1:  # They are for different languages.
                return None
        edit = kind.edit(pairs, self.context, random)
        if not edit:
            return None
        if kind.keeps_sentence and not self._keeps_codes(pairs, edit):
            return None
        framed = Edit(front + edit.source + back, before + edit.target + after, *edit[2:])
        return Edited(kind.name, framed, rows)

    def _keeps_codes(self, pairs: Sequence[SentencePair], edit: Edit) -> bool:
        for end, side in enumerate((self.source, self.target)):
            before = sum((self._codes(side, pair[end]) for pair in pairs), Counter[str]())
            if before and before - self._codes(side, str(edit[end])):
                return False
        return True

    def _codes(self, side: EditableSide, sentence: str) -> Counter[str]:
        text = side.plain(sentence) if self.context.whole_words else sentence
        return Counter([*(code.text for code in codes_in(text)), *matches_of(self._patterns, text)])

    def rows(self, edits: Sequence[Edited]) -> list[Row]:
        """The edited pairs as the model takes them."""
        sources, targets = ([edited.edit[end] for edited in edits] for end in (0, 1))
        sources = self._segmented(sources)
        targets = self._segmented(targets) if self.target.is_segmented else targets
        return [
            (source, *_factors(source, edited.origins), target)
            for source, target, edited in zip(sources, targets, edits, strict=True)
        ]

    def unedited(self, rows: Sequence[Row]) -> list[Row]:
        """Rows that were not edited, as the model takes them.

        Plain text that comes with a segmenter is for a model that takes subwords.
        """
        if self.source.is_segmented:
            return list(rows)
        sources = self._segmented([row[0] for row in rows])
        return [
            (new, *_factors(new, [row]), row[-1]) for new, row in zip(sources, rows, strict=True)
        ]

    def _editable(self, side: EditableSide, line: str) -> str:
        return line.strip() if self.context.whole_words else side.plain(line)

    def _segmented(self, lines: list[str]) -> list[str]:
        if not (self._segment and lines):
            return lines
        return segmented(lines, self._segment)

    def _check_segmenter(self, side: EditableSide, lines: Sequence[str]) -> None:
        again = self._segmented(list(map(side.plain, lines)))
        unlike = [(a, b) for a, b in zip(lines, again, strict=True) if a.split() != b.split()]
        if len(unlike) > (1 - _LEAST_REPRODUCED) * len(lines):
            raise FluinadError(
                f"--segment does not cut words as the text has them: it writes "
                f"{unlike[0][1][:80]!r} for {unlike[0][0][:80]!r}"
            )


def segmented(lines: Sequence[str], segmenter: Segmenter) -> list[str]:
    """Cut lines into subwords. A language tag stays whole, and a blank line stays blank."""
    tags = [match[0] if match else "" for match in map(LANGUAGE_TAG.match, lines)]
    sentences = [line[len(tag) :].strip() for line, tag in zip(lines, tags, strict=True)]
    cut = iter(segmenter(list(filter(None, sentences))))
    pairs = zip(tags, sentences, strict=True)
    return [f"{tag} {next(cut) if sentence else ''}".strip() for tag, sentence in pairs]


def _factors(source: str, origins: Sequence[Row]) -> list[str]:
    """The factors of an edited source. An old token keeps its own, and a new one gets the usual."""
    if len(origins[0]) == 2:
        return []
    old, *streams = (" ".join(lines).split() for lines in list(zip(*origins, strict=True))[:-1])
    if any(len(stream) != len(old) for stream in streams):
        raise FluinadError(
            f"a source factor does not have a value for each token of {source!r:.80}"
        )
    new = source.split()
    was, now = ([token.lower() for token in tokens] for tokens in (old, new))
    blocks = SequenceMatcher(None, was, now, autojunk=False).get_matching_blocks()
    places = {b + n: a + n for a, b, size in blocks for n in range(size)}
    usual = [Counter(stream).most_common(1)[0][0] for stream in streams]
    return [
        " ".join(stream[places[n]] if n in places else value for n in range(len(new)))
        for stream, value in zip(streams, usual, strict=True)
    ]
