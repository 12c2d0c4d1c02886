"""Writing a corpus again without the pairs that teach a model to hallucinate."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import orjson

from fluinad_monitor.data.bitext import Bitext, write_row
from fluinad_monitor.data.cleaner import Cleaner, CleaningOptions
from fluinad_monitor.data.pair_filter import SAMPLE_PAIRS
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.options import check_jobs, check_range
from fluinad_monitor.readers.bilingual import line_breaks_in
from fluinad_monitor.readers.lines import TrainerFile, read_parallel
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.result_folder import ResultFolder, sentence_key, text_of
from fluinad_monitor.storage import StrPath

_REMOVED = "removed.jsonl"


@dataclass(frozen=True, kw_only=True)
class Cleaned:
    """The result of `clean`: the files written, and how many pairs were removed for each reason."""

    source: Path  # The kept pairs.
    target: Path
    removed_file: Path
    kept: int
    removed: int
    reasons: dict[str, int]
    stretches: list[list[int]] = field(default_factory=list)  # Each slip's first and last line.
    dev: list[Path] = field(default_factory=list)  # The source and target that were set apart.
    line_breaks: int = 0  # Those inside segments, which became spaces.
    pairs_with_line_breaks: int = 0
    next_step: str | None = None
    next_command: list[str] | None = None  # Always None, since the command that trains is yours.

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad clean --format json` prints."""
        plain = {k: str(v) if isinstance(v, Path) else v for k, v in asdict(self).items()}
        return plain | {"dev": list(map(str, self.dev))}


@public
def clean(
    source: StrPath,
    target: StrPath | None,
    output: StrPath,
    *,
    encoder: StrPath | None = None,
    jobs: int = 1,
    scheme: str | None = None,
    seed: int = 1,
    device: str = "cpu",
    dev: int = 0,
) -> Cleaned:
    """Copy a parallel corpus to the folder `output`, without its misaligned or faulty pairs.

    The files keep their names, and the removed pairs are listed in another.

    `jobs` goes to joblib, so -1 is every core, or every worker of the back end that is in use.
    `dev` is a number of sound pairs to set apart as a dev set. Their sources leave the rest, as
    do those of a dev set that an earlier call wrote to the folder.
    """
    check_range("seed", seed, 0, 2**32 - 1)
    check_jobs(jobs)
    check_range("dev", dev, 0, SAMPLE_PAIRS // 10)
    given, reader = Bitext.of(source, target), Reader().expecting(scheme)
    files = list(map(TrainerFile, given.files))
    folder = ResultFolder(output)
    paths = folder.places(given.names, _REMOVED)
    apart = [path.with_name(f"dev.{path.name.removeprefix('train.')}") for path in paths[:2] if dev]
    folder.check([*paths, *apart], files, lambda p: p in paths and _is_earlier(p, paths, files))
    folder.check_dev_set_stays(paths)
    earlier = folder.dev_sentences([*paths, *apart])
    model = (os.fspath(encoder), device) if encoder else None
    options = CleaningOptions(reader=reader, seed=seed, encoder=model, jobs=jobs)
    cleaner = Cleaner(Bitext(files), options)
    dev_pairs = cleaner.dev_rows(dev, earlier)
    folder.check_dev_set_stays(apart, dev_pairs)
    folder.check_unseen(dev_pairs, [*paths, *apart])
    texts = [text_of("training", paths[:2], paths[2:])]
    if dev:
        texts.append(text_of("dev", apart))
    dev_sources = earlier.union(dev_pairs)
    with folder.writing(texts) as opened:
        removals, dev_rows = cleaner.write(
            opened[:2],
            opened[2],
            dev_pairs.values(),
            lambda line: sentence_key(line) in dev_sources,
        )
        for row in dev_rows:
            write_row(opened[3:], row)
    reasons = removals.reasons
    line_breaks, pairs_with_line_breaks = line_breaks_in(given.files)
    return Cleaned(
        source=paths[0],
        target=paths[1],
        removed_file=paths[2],
        kept=cleaner.size - reasons.total() - dev,
        removed=reasons.total(),
        reasons=dict(reasons.most_common()),
        stretches=removals.stretches,
        dev=apart,
        line_breaks=line_breaks,
        pairs_with_line_breaks=pairs_with_line_breaks,
        next_step=_after_cleaning(paths, apart),
    )


def _after_cleaning(training: Sequence[Path], dev: Sequence[Path]) -> str:
    if dev:
        return f"Train on {training[0]} and {training[1]}, and validate on {dev[0]} and {dev[1]}."
    return f"Train on {training[0]} and {training[1]}."


def _is_earlier(path: Path, paths: Sequence[Path], files: Sequence[TrainerFile]) -> bool:
    """Whether a file without a checksum is this corpus less its removed lines, and so ours."""
    with (
        suppress(OSError, ValueError, KeyError, TypeError, FluinadError),
        paths[-1].open("rb") as file,
    ):
        removed = {row["line"] for row in map(orjson.loads, file) if row["reason"]}
        rest = (pair for n, pair in enumerate(read_parallel(files), 1) if n not in removed)
        pairs = zip(rest, read_parallel(list(map(TrainerFile, paths[:-1]))), strict=True)
        return path == paths[-1] or all(given == kept for given, kept in pairs)
    return False
