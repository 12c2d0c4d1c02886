"""What `prepare` returns."""

from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import printable
from fluinad_monitor.formats import Stored, to_stored
from fluinad_monitor.run.forecast import Forecast


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """The result of `prepare`: the training files, the model to start from, and what was done."""

    source: Path  # The files to train on.
    target: Path
    source_factors: list[Path]
    parent: str | None  # The folder or hub name of the model to start from.
    old_share: float  # The share of the written pairs that are of the old domain.
    pairs: int  # All that were written.
    kept: int  # The sound pairs of the new text.
    repeats: int  # How many times each of those was written.
    old_pairs: int
    removed: dict[str, int]  # For each reason, how many pairs of the new text were left out.
    removed_file: Path
    dev: list[Path]  # The new domain's dev set, if there is one: source, factors and reference.
    old_dev_sets: dict[str, list[Path]]  # The same for each old domain.
    forecast: Forecast  # What would have gone wrong with the new text as it was given.
    added_characters: list[str]  # Those that the copy of the parent has gained.
    character_pairs: int  # The pairs that were added to teach them.
    hardening: dict[str, int]  # How many edited pairs of each kind were added.
    warnings: list[str]  # The forecast in sentences.
    account: list[str]  # What was done and why, in sentences.
    next_step: str
    next_command: list[str] | None

    def to_dict(self) -> Stored:
        """What `fluinad prepare --format json` prints."""
        stored: Stored = to_stored(self)
        return stored


def prepared_text(done: Prepared) -> str:
    """Format the report of `fluinad prepare`: its warnings, what it did, and the next step."""
    lines = []
    sections = ("What would have gone wrong:", done.warnings), ("What was done:", done.account)
    for title, sentences in sections:
        if sentences:
            lines += [title, *(f"- {sentence}" for sentence in sentences), ""]
    return "\n".join(map(printable, [*lines, f"Next step: {done.next_step}"]))
