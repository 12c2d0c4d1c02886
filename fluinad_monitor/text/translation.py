"""A translation with what its decoder knows of it, and the limits of a model."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

_CLOSED_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\s\p{Pe}\p{Quotation_Mark}]{0,4}$")


@dataclass(frozen=True)
class Translation:
    """A model's translation of one segment, and whether the decoder's length limit cut it."""

    text: str
    is_cut_off: bool | None = None  # By the decoder's length limit. None if that is not known.


NOT_TRANSLATED = Translation("", is_cut_off=True)  # For a source that the model did not get.


def at_forced_end(text: str, has_met_limit: bool) -> Translation:
    """Make a `Translation`, marked as cut off if it met the length limit in mid-sentence.

    This is for a decoder that forces the end token at its length limit.
    Sockeye's beam search does that, and cannot say whether an output would have ended there anyway.
    One that closes its sentence almost always would.
    """
    return Translation(text, has_met_limit and not _CLOSED_SENTENCE.search(text))


def translations_of(lines: Iterable[str]) -> list[Translation]:
    """Wrap lines of text as `Translation` objects, not knowing whether any was cut off."""
    return list(map(Translation, lines))


def texts_of(translations: Iterable[Translation]) -> list[str]:
    """The text of each translation."""
    return [translation.text for translation in translations]


def cut_off_among(translations: Iterable[Translation]) -> frozenset[int]:
    """The indices of the translations that the decoder cut off."""
    return frozenset(place for place, output in enumerate(translations) if output.is_cut_off)


class Limits:
    """The length and vocabulary limits on what a translation model can read and write.

    No training changes them. This base class knows no limit.
    """

    def fits(self, source: str, target: str) -> bool:
        """Whether the pair is within the model's length limit."""
        return True

    def unknown(self, source: str) -> list[str]:
        """The characters or words of a source that the model's vocabulary lacks."""
        return []

    def unreadable(self, source: str) -> set[str]:
        """The characters of a source that no token of the model has."""
        return set()

    def unwritable(self, target: str) -> set[str]:
        """The characters of a target that no token of the model has."""
        return set()

    def can_write(self, target: str) -> bool:
        """Whether the model has a token for every part of a target."""
        return not self.unwritable(target)

    def unused_share(self, sources: Iterable[str], targets: Iterable[str]) -> float | None:
        """The share of the target vocabulary that a text never uses, or None if it is not known.

        Where both languages share one vocabulary, the sources' tokens count as used too.
        """
        return None
