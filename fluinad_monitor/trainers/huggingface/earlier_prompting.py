"""Mending a prompting of format 1 or 2, which takes any words that dev sources share for a prompt.

Such a run stored its dev sources without those words. Its files stay as they are, since weights
are held to their checksums and the history to its text. They are read as they were meant.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from fluinad_monitor.readers.lines import TrainerFile, read_lines
from fluinad_monitor.run.evaluation_sets import further_sets
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.training_sample import sample_files
from fluinad_monitor.trainers.huggingface.affixes import DELIMITER, Affixes, affixes_of
from fluinad_monitor.trainers.huggingface.prompting import Prompting

_LANGUAGE_TAG = re.compile(r">>\w+<<")


def stored_dev_pairs(layout: Layout) -> list[tuple[str, str]]:
    """Read the (source, reference) pairs of every dev set stored in a run's folder."""
    pairs: list[tuple[str, str]] = []
    if all(file.exists() for file in layout.dev_text):
        sides = (read_lines(TrainerFile(file, warned=True)) for file in layout.dev_text)
        pairs += zip(*sides, strict=False)
    for dev_set in further_sets(layout).values():
        pairs += zip(dev_set.sentences or (), dev_set.references[0], strict=False)
    return pairs


class EarlierPrompting:
    """Repairs a run's stored prompt format, if an older fluinad took source words into it.

    Formats 1 and 2 took any words that all dev sources shared for a part of the prompt.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout, self.stored = layout, Prompting.read(layout.root)

    @classmethod
    def among(cls, runs: Sequence[Layout]) -> "EarlierPrompting | None":
        """The prompting of the first of these runs that has one stored."""
        return next((cls(run) for run in runs if run.prompting.exists()), None)

    def mend(self, how: Prompting) -> Prompting:
        """A model's prompting `how`, without any source words that were taken for the prompt."""
        if not how.may_hold_text:
            return how
        prefix, suffix = self._affixes
        if not (how.prefix.startswith(prefix) and how.suffix.endswith(suffix)):
            return how
        if not self._dev_sources_show(how):
            return how
        return replace(how, prefix=prefix, suffix=suffix, may_hold_text=False)

    def whole_dev_sources(self) -> dict[str, str]:
        """For each stored dev source that lacks shared words, the sentence that has them."""
        start = self.stored.prefix.removeprefix(self._affixes.prefix)
        end = self.stored.suffix.removesuffix(self._affixes.suffix)
        if not (start or end):
            return {}
        sources = (source for source, _ in self._dev if not _LANGUAGE_TAG.match(source))
        return {source: start + source + end for source in sources}

    def _dev_sources_show(self, how: Prompting) -> bool:
        """Whether the run's sources have what this prompting adds. If not, it is another run's."""
        if self.stored.may_hold_text:
            return (how.prefix, how.suffix) == (self.stored.prefix, self.stored.suffix)
        prompts = [self.stored.prefix + source + self.stored.suffix for source, _ in self._dev]
        return all(text.startswith(how.prefix) and text.endswith(how.suffix) for text in prompts)

    @cached_property
    def _dev(self) -> list[tuple[str, str]]:
        return stored_dev_pairs(self._layout)

    @cached_property
    def _affixes(self) -> Affixes:
        prefix, suffix = self.stored.prefix, self.stored.suffix
        if not (self.stored.may_hold_text and self._dev):
            return Affixes(prefix, suffix)
        sure = affixes_of([(prefix + source + suffix, target) for source, target in self._dev], [])
        if prefix.startswith(sure.prefix):
            words = prefix.removeprefix(sure.prefix)
            prefix = sure.prefix if self._is_text(words, sure.prefix, word_index=0) else prefix
        if suffix.endswith(sure.suffix):
            words = suffix.removesuffix(sure.suffix)
            is_label = bool(re.match(r"\w*[:：]", sure.suffix.lstrip()))  # As in " in German:".
            is_text = not is_label and self._is_text(words, "", word_index=-1)
            suffix = sure.suffix if is_text else suffix
        return Affixes(prefix, suffix)

    def _is_text(self, shared: str, prompt: str, word_index: int) -> bool:
        """Whether shared words are the sources' own. `word_index` is 0 for a prefix, or else -1.

        They are if they follow a prompt that ends in a colon, if they are translated, or if other
        sources have them too.
        """
        words = re.findall(r"\w+", shared)
        if not words or DELIMITER.search(shared) or prompt.rstrip().endswith((":", "：")):
            return True
        references = (re.findall(r"\w+", reference) or [""] for _, reference in self._dev)
        if len(words) == 1 and len({reference[word_index] for reference in references}) == 1:
            return True
        phrase = re.compile(r"\b" + r"\W+".join(words) + r"\b", re.IGNORECASE)
        return any(map(phrase.search, self._other_sources))

    @cached_property
    def _other_sources(self) -> list[str]:
        """The training sample and the dev sets, from whose edges the shared words were taken."""
        sources = [source for source, _ in self._dev]
        file = (sample_files(self._layout) or self._layout.training_text)[0]
        if file.exists():
            sources += read_lines(TrainerFile(file, warned=True))
        return sources
