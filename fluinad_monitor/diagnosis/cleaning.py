"""Writing a corpus again without the pairs that teach a model to hallucinate."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from fluinad_monitor.destinations import ResultFolder
from fluinad_monitor.diagnosis.pair_filter import SAMPLE_PAIRS, PairFilter, fit_filter
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.options import check_jobs, check_range
from fluinad_monitor.progress import counting
from fluinad_monitor.scoring.workers import on_joblib
from fluinad_monitor.storage import StrPath, json_lines
from fluinad_monitor.text.corpus import Sample
from fluinad_monitor.text.lines import TrainerFile, check_rereadable, read_parallel
from fluinad_monitor.text.reading import Reader

log = logging.getLogger(__name__)

_REMOVED = "removed.jsonl"
_PAIRS_A_TASK = 10_000
_STRAY_BYTES = 0.01  # In more lines than this share, they are another encoding.
_SUSPECT_SHARE = 0.5

Pair = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Cleaned:
    """What `clean` wrote, and how many pairs it removed for each reason."""

    source: Path  # The kept pairs.
    target: Path
    removed_file: Path
    kept: int
    removed: int
    reasons: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad clean --format json` prints."""
        return {k: str(v) if isinstance(v, Path) else v for k, v in asdict(self).items()}


@public
def clean(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    encoder: StrPath | None = None,
    jobs: int = 1,
    scheme: str | None = None,
    seed: int = 1,
    device: str = "cpu",
) -> Cleaned:
    """Write the sound pairs to the folder `output`, under their files' names, and list the rest.

    `jobs` goes to joblib, so -1 is every core, or every worker of the back end that is in use.
    """
    check_range("seed", seed, 0, 2**32 - 1)
    check_jobs(jobs)
    files, reader = [TrainerFile(source), TrainerFile(target)], Reader().expecting(scheme)
    check_rereadable(files)
    paths = (folder := ResultFolder(output)).places(files, _REMOVED)
    folder.check(paths, files, lambda path: _is_earlier_result(path, paths, files))
    model = (os.fspath(encoder), device) if encoder else None
    pair_filter, readers, total = _fitted(files, reader, seed, model)
    reasons = Counter[str]()
    with folder.writing(paths) as (*kept, removed):
        judged = counting(
            _judged(read_parallel(files), pair_filter, readers, jobs), "Cleaning", total
        )
        for line, ((ours, theirs), reason) in enumerate(judged, 1):
            if reason:
                reasons[reason] += 1
                row = {"line": line, "reason": reason, "source": ours, "target": theirs}
                removed.write(json_lines([row]))
            else:
                kept[0].write(f"{ours}\n".encode())
                kept[1].write(f"{theirs}\n".encode())
    return Cleaned(
        source=paths[0],
        target=paths[1],
        removed_file=paths[2],
        kept=total - reasons.total(),
        removed=reasons.total(),
        reasons=dict(reasons.most_common()),
    )


def _is_earlier_result(path: Path, paths: Sequence[Path], files: Sequence[TrainerFile]) -> bool:
    """Without a checksum, kept pairs count only if they are this corpus less its removed lines."""
    with (
        suppress(OSError, ValueError, KeyError, TypeError, FluinadError),
        paths[-1].open("rb") as file,
    ):
        removed = {row["line"] for row in map(orjson.loads, file) if row["reason"]}
        rest = (pair for n, pair in enumerate(read_parallel(files), 1) if n not in removed)
        pairs = zip(rest, read_parallel(list(map(TrainerFile, paths[:-1]))), strict=True)
        return path == paths[-1] or all(given == kept for given, kept in pairs)
    return False


def _fitted(
    files: Sequence[TrainerFile], reader: Reader, seed: int, encoder: tuple[str, str] | None
) -> tuple[PairFilter, list[Reader], int]:
    """The filter, a reader for each side, and the number of pairs."""
    sample = Sample[Pair](SAMPLE_PAIRS, seed)
    sample.offer(counting(read_parallel(files), "Sampling"))
    sides = list(zip(*sample.shuffled(), strict=True))
    for file, lines in zip(files, sides, strict=True):
        if sum("\ufffd" in line for line in lines) > _STRAY_BYTES * len(lines):
            raise FluinadError(f"{file} is not UTF-8 text; convert it, for one with iconv")
    texts = [reader.text(lines) for lines in sides]
    sources, targets = map(list, texts)
    log.info(f"learning from {len(sources):,} of the {sample.offered:,} pairs")
    pair_filter = fit_filter(sources, targets, seed, encoder)
    if pair_filter.misaligned_share > _SUSPECT_SHARE:
        log.warning(
            "most pairs look no better than random ones, so the choice is unreliable: the files do "
            "not line up, or are too small to learn from without an --encoder"
        )
    return pair_filter, [reader.settled_on(text.found) for text in texts], sample.offered


def _judged(
    pairs: Iterator[Pair], pair_filter: PairFilter, readers: list[Reader], jobs: int
) -> Iterator[tuple[Pair, str]]:
    tasks = iter(lambda: list(islice(pairs, _PAIRS_A_TASK)), [])
    for task, reasons in on_joblib(partial(_reasons, pair_filter, readers), tasks, jobs):
        yield from zip(task, reasons, strict=True)


def _reasons(pair_filter: PairFilter, readers: list[Reader], pairs: list[Pair]) -> list[str]:
    sides = zip(readers, zip(*pairs, strict=True), strict=True)
    return list(pair_filter.reasons(*(list(reader.text(lines)) for reader, lines in sides)))
