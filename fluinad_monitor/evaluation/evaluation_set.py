"""Text that a model is evaluated on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profile.calibration import Calibration
from fluinad_monitor.readers.in_memory import References, reference_streams, sentence_list

MAIN = ""  # The name of the set that a run is stopped and selected by.
PROBES = "+probes"  # No dev set can have this name.
NOTHING_TO_SCORE_AGAINST = "scoring needs references (--ref), sources (--src) or both"

Source = Sequence[str]  # A sentence, and then a line for each of its factors.


@dataclass(frozen=True, kw_only=True)
class EvaluationSet:
    """A named dev or test set: its sources, its references, and how outputs of it are judged."""

    name: str = MAIN
    sources: Sequence[Source] | None
    references: Sequence[Sequence[str]]  # A list for each set of references, as in sacrebleu.
    calibration: Calibration | None = None  # With None, whatever `suited_to` gives.
    probes: Suite | None = None  # With these, by what each edit demands, and by no threshold.
    # Each segment's line in the user's own file, where this is a sample of that.
    lines: Sequence[int | None] | None = None

    def __post_init__(self) -> None:
        sizes = [len(side) for side in (*self.references, self.sources) if side is not None]
        if not any(sizes):
            raise FluinadError(NOTHING_TO_SCORE_AGAINST)
        if len(set(sizes)) > 1:
            counts = ", ".join(map(str, sizes[:6]))
            if len(sizes) > 6:
                counts += ", ..."
            raise FluinadError(
                f"references and sources must be equally many whole sentences, not {counts}"
            )

    @classmethod
    def of(cls, references: References | None, sources: Iterable[str] | None) -> "EvaluationSet":
        """Make a set from a program's own containers of references and sources."""
        streams = reference_streams(references)
        rows = None if sources is None else [[line] for line in sentence_list(sources, "sources")]
        return cls(sources=rows, references=streams)

    @classmethod
    def of_probes(cls, suite: Suite) -> "EvaluationSet":
        """Make the set that holds a suite of probes."""
        references = [[row[-1] for row in suite.rows]]
        return cls(name=PROBES, sources=suite.sources, references=references, probes=suite)

    def __len__(self) -> int:
        return len(self.sources or self.references[0])

    def part(self, rows: Sequence[int]) -> "EvaluationSet":
        """The set of the segments at these indexes alone, which keep their line numbers."""
        lines = self.lines or range(1, len(self) + 1)
        return replace(
            self,
            sources=self.sources and [self.sources[row] for row in rows],
            references=[[side[row] for row in rows] for side in self.references],
            lines=[lines[row] for row in rows],
        )

    @property
    def sentences(self) -> list[str] | None:
        """The sources without their factors."""
        return None if self.sources is None else [source[0] for source in self.sources]
