"""How many of the terms that are due a file's translations have, and which they miss most."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from fluinad_monitor.checks.terms import TermUse
from fluinad_monitor.formats import Stored

_TERMS_TO_LIST = 10


class MissedTerm(TypedDict):
    """A term and its translation, with how many segments should have it and how many miss it."""

    source: str
    target: str
    due: int
    missed: int


@dataclass
class TermCounts:
    """Running counts of how often each term's translation was expected, and was missing."""

    due: Counter[tuple[str, str]] = field(default_factory=Counter)
    missed: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, segments: Iterable[list[TermUse]]) -> "TermCounts":
        """Count the terms that are due in some segments, and those that are missed."""
        uses = [
            ((use.source, use.targets[0]), use.is_kept)
            for of_segment in segments
            for use in of_segment
        ]
        missed = Counter(term for term, is_kept in uses if not is_kept)
        return cls(Counter(term for term, _ in uses), missed)

    def add(self, other: "TermCounts") -> None:
        """Add another batch's counts to these."""
        self.due.update(other.due)
        self.missed.update(other.missed)

    def figures(self) -> Stored:
        """A result's fields for terms, or none if no term was due."""
        if not self.due:
            return {}
        worst = sorted(self.missed, key=lambda term: (-self.missed[term], self.due[term], term))
        return {
            "terms_kept_percent": 100 * (1 - self.missed.total() / self.due.total()),
            "missed_terms": [
                MissedTerm(
                    source=term[0], target=term[1], due=self.due[term], missed=self.missed[term]
                )
                for term in worst[:_TERMS_TO_LIST]
            ],
        }
