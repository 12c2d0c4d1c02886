"""Further dev sets and references, stored with the run so that it resumes without them."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.history.layout import Layout
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.calibration import Calibration
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.profiles.training_text import read_held_out
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.text.lines import path_list, read_parallel

_SAMPLE_SEED = 42


class StoredDevSet:
    """A folder with the sampled set and its calibration, and each checkpoint's decode."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.folder = folder
        self.file = folder / "set.json"

    @classmethod
    def all_in(cls, layout: Layout) -> list["StoredDevSet"]:
        return [cls(file.parent) for file in sorted(layout.dev_sets.glob("*/set.json"))]

    def output(self, checkpoint: int) -> Path:
        return self.folder / f"output.{checkpoint:05d}"

    def store(self, dev_set: DevSet, profile: Profile, sample_size: int) -> None:
        sources, references = path_list(dev_set.source), path_list(dev_set.references)
        rows = list(read_parallel([*sources, *references]))
        if 0 < sample_size < len(rows):
            chosen = random.Random(_SAMPLE_SEED).sample(range(len(rows)), sample_size)
            rows = [rows[row] for row in sorted(chosen)]
        text = {
            "sources": [list(row[: len(sources)]) for row in rows],
            "references": [list(row[len(sources) :]) for row in rows],
        }
        if self.file.exists():
            if any(read_json(self.file)[name] != lines for name, lines in text.items()):
                raise FluinadError(f"this run has another dev set named {self.name}; rename yours")
            return
        held_out = read_held_out(references, sources[0], profile.manifest.seed)
        calibration = profile._calibrated_on(held_out).manifest.calibration
        write_json(self.file, text | {"calibration": asdict(calibration)})

    def scorer(self, profile: Profile) -> Scorer:
        stored = read_json(self.file)
        return Scorer(
            profile._with_calibration(Calibration(**stored["calibration"])),
            list(zip(*stored["references"], strict=True)),
            sources=[factors[0] for factors in stored["sources"]],
        )


def with_further_references(layout: Layout, decoded: list[tuple[str, ...]]) -> list[Sequence[str]]:
    """All references for Sockeye's (source, reference) rows, which are a shuffled sample."""
    if not layout.references.exists():
        return [[reference for _, reference in decoded]]

    def key(row: Sequence[str]) -> tuple[str, ...]:
        # Sockeye strips line ends, and shuffles a byte-order mark into the middle of its sample.
        return tuple(line.lstrip("\ufeff").strip() for line in row[:2])

    by_text = {key(row): row[1:] for row in read_json(layout.references)}
    try:
        rows = [by_text[key(row)] for row in decoded]
    except KeyError as error:
        raise FluinadError(
            "the decoded sentences are not those that --ref was given for"
        ) from error
    return list(zip(*rows, strict=True))
