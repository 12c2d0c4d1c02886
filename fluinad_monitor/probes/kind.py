"""What each kind of probe declares: an edit, and when its translation has failed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from fluinad_monitor.probes.style import Style


class SentencePair(NamedTuple):
    """A sentence and its translation, without any language tag or prompt."""

    source: str
    target: str


class Edit(NamedTuple):
    """A sentence pair edited on purpose so that the target is still a true translation."""

    source: str
    target: str
    note: str  # What was done, for people.
    inserted: str = ""  # What the output must now have.
    replaced: str = ""


@dataclass(frozen=True)
class Context:
    """The source and target writing styles that a probe's edit must match, and the edit's use.

    An edit is made either for a test or for training.
    """

    source: Style
    target: Style
    for_training: bool  # Then names and numbers come from another stock than the probes'.
    whole_words: bool = False  # The pairs are in subwords, so no new word can be written.


@dataclass(frozen=True)
class Trial:
    """A model's translations of a sentence before and after a test edit, and the references."""

    inserted: str
    replaced: str
    references: Sequence[str]  # Of the unedited sentences.
    before: Sequence[str]  # The model's own translations of those.
    output: str
    language: str | None  # The target's.


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of probe, such as a typo: how to edit a sentence pair, and how to spot a failure.

    The edit makes probes of dev pairs, and hardening data of training pairs.
    """

    name: str
    # It gives None if the pairs do not suit it.
    edit: Callable[[Sequence[SentencePair], Context, Random], Edit | None]
    fault: Callable[[Trial], str | None]  # What is wrong with the output, if anything surely is.
    needs: str  # What a dev set lacks if no edit can be made.
    weight: float  # Its share of the hardening data, against the other kinds'.
    pairs: int = 1  # How many an edit takes.
    keeps_sentence: bool = True  # Whether the edited source still holds the original sentence.
    keeps_words: bool = False  # Whether it can do with `whole_words`.
    obstacle: Callable[[Context], str | None] = lambda context: None  # Why a text allows no edit.
    # Whether the model translated the unedited sentences well enough for the probe to count.
    is_fair: Callable[[Trial], bool] = lambda trial: True
    version: int = 1  # Raise it when a change gives any output another verdict.
