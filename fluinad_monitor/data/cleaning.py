"""Writing a corpus again without the pairs that teach a model to hallucinate."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from fluinad_monitor.data.pair_filter import SAMPLE_PAIRS, PairFilter, fit_filter
from fluinad_monitor.data.pairs import SLIPPED, is_decoded_twice
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.workers import on_joblib
from fluinad_monitor.options import check_jobs, check_range
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.bilingual import corpus, for_rewriting, line_breaks_in, plain_name
from fluinad_monitor.readers.lines import TrainerFile, check_rereadable, read_parallel
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.result_folder import ResultFolder, sentence_key, text_of
from fluinad_monitor.storage import StrPath, json_lines
from fluinad_monitor.text.corpus import Sample

log = logging.getLogger(__name__)

_REMOVED = "removed.jsonl"
IN_THE_DEV_SET = "in the dev set"
_BYTE_LEVEL = "byte-level"
_VISIBLE_BYTE = re.compile("[Ā-Ń]")
_PAIRS_A_TASK = 10_000
_STRAY_BYTES = 0.01  # In more lines than this share, they are another encoding.
_SUSPECT_SHARE = 0.5
_GAP_IN_A_STRETCH = 4  # Lines that go for some other reason.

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
    """Write the sound pairs to the folder `output`, under their files' names, and list the rest.

    `jobs` goes to joblib, so -1 is every core, or every worker of the back end that is in use.
    `dev` is a number of sound pairs to set apart as a dev set. Their sources leave the rest, as
    do those of a dev set that an earlier call wrote to the folder.
    """
    check_range("seed", seed, 0, 2**32 - 1)
    check_jobs(jobs)
    check_range("dev", dev, 0, SAMPLE_PAIRS // 10)
    given, reader = for_rewriting(corpus(source, target)), Reader().expecting(scheme)
    files = list(map(TrainerFile, given))
    check_rereadable(files)
    paths = (folder := ResultFolder(output)).places(list(map(plain_name, given)), _REMOVED)
    apart = [path.with_name(f"dev.{path.name.removeprefix('train.')}") for path in paths[:2] if dev]
    folder.check([*paths, *apart], files, lambda p: p in paths and _is_earlier(p, paths, files))
    folder.check_dev_set_stays(paths)
    earlier = folder.dev_sentences([*paths, *apart])
    model = (os.fspath(encoder), device) if encoder else None
    pair_filter, readers, sample = _fitted(files, reader, seed, model, jobs)
    candidates = [pair for pair in sample.shuffled() if sentence_key(pair[0]) not in earlier]
    dev_pairs = _dev_pairs(candidates, dev, pair_filter, readers)
    folder.check_dev_set_stays(apart, dev_pairs)
    folder.check_unseen(dev_pairs, [*paths, *apart])
    texts = [text_of("training", paths[:2], paths[2:])]
    if dev:
        texts.append(text_of("dev", apart))
    with folder.writing(texts) as opened:
        judged = _judged(read_parallel(files), pair_filter, readers, jobs)
        counted = counting(judged, "Cleaning", sample.offered)
        reasons, stretches = _write(counted, opened, dev_pairs, earlier)
    line_breaks, pairs_with_line_breaks = line_breaks_in(given)
    return Cleaned(
        source=paths[0],
        target=paths[1],
        removed_file=paths[2],
        kept=sample.offered - reasons.total() - dev,
        removed=reasons.total(),
        reasons=dict(reasons.most_common()),
        stretches=stretches,
        dev=apart,
        line_breaks=line_breaks,
        pairs_with_line_breaks=pairs_with_line_breaks,
        next_step=_after_cleaning(paths, apart),
    )


def _after_cleaning(training: Sequence[Path], dev: Sequence[Path]) -> str:
    if dev:
        return f"Train on {training[0]} and {training[1]}, and validate on {dev[0]} and {dev[1]}."
    return f"Train on {training[0]} and {training[1]}."


def _write(
    judged: Iterable[tuple[Pair, str]],
    files: Sequence[IO[bytes]],
    dev_pairs: dict[str, Pair],
    earlier_dev: set[str],
) -> tuple[Counter[str], list[list[int]]]:
    """Write each pair where it belongs, and return the reasons' counts and the slipped stretches.

    `files` are the two training files, the list of removed pairs, and any two dev files.
    """
    training, removed, dev = files[:2], files[2], files[3:]
    reasons, stretches = Counter[str](), list[list[int]]()
    unwritten, dev_sources = set(dev_pairs.values()), earlier_dev.union(dev_pairs)
    for line, (pair, fault) in enumerate(judged, 1):
        if pair in unwritten:
            unwritten.remove(pair)
            _write_pair(dev, pair)
        elif fault or (dev_sources and sentence_key(pair[0]) in dev_sources):
            reason = fault or IN_THE_DEV_SET
            reasons[reason] += 1
            row = {"line": line, "reason": reason, "source": pair[0], "target": pair[1]}
            removed.write(json_lines([row]))
        else:
            _write_pair(training, pair)
        if fault == SLIPPED and stretches and line - stretches[-1][1] <= _GAP_IN_A_STRETCH:
            stretches[-1][1] = line
        elif fault == SLIPPED:
            stretches.append([line, line])
    return reasons, stretches


def _write_pair(files: Sequence[IO[bytes]], pair: Pair) -> None:
    for file, text in zip(files, pair, strict=True):
        file.write(f"{text}\n".encode())


def _dev_pairs(
    shuffled: list[Pair], count: int, pair_filter: PairFilter, readers: list[Reader]
) -> dict[str, Pair]:
    """So many sound pairs, by the keys of their sources."""
    some = shuffled[: 3 * count]
    reasons = _reasons(pair_filter, readers, some, in_order=False) if some else []
    judged = zip(some, reasons, strict=True)
    sound = {sentence_key(pair[0]): pair for pair, reason in judged if not reason}
    if 2 * count > len(shuffled) or len(sound) < count:
        raise FluinadError(f"the corpus has too few sound pairs to set {count:,} apart with --dev")
    return dict(islice(sound.items(), count))


def _is_earlier(path: Path, paths: Sequence[Path], files: Sequence[TrainerFile]) -> bool:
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
    files: Sequence[TrainerFile],
    reader: Reader,
    seed: int,
    encoder: tuple[str, str] | None,
    jobs: int,
) -> tuple[PairFilter, list[Reader], Sample[Pair]]:
    """The filter, a reader for each side, and the sample that they are from."""
    sample = Sample[Pair](SAMPLE_PAIRS, seed)
    sample.offer(counting(read_parallel(files), "Sampling"))
    sides = list(zip(*sample.shuffled(), strict=True))
    for file, lines in zip(files, sides, strict=True):
        if sum("\ufffd" in x and not is_decoded_twice(x) for x in lines) > _STRAY_BYTES * len(
            lines
        ):
            raise FluinadError(f"{file} is not UTF-8 text; convert it, for one with iconv")
    texts = [reader.text(lines) for lines in sides]
    if any(
        _BYTE_LEVEL in t.found and not _is_byte_level(x) for t, x in zip(texts, sides, strict=True)
    ):
        texts = [replace(reader, ignored=frozenset([_BYTE_LEVEL])).text(lines) for lines in sides]
    sources, targets = map(list, texts)
    log.info(f"learning from {len(sources):,} of the {sample.offered:,} pairs")
    pair_filter = fit_filter(sources, targets, seed, encoder)
    readers = [reader.settled_on(text.found) for text in texts]
    if sample.complete:  # A slip would pass for misalignment all over, and cost sound pairs.
        pairs = sample.in_order()
        slips = {p for p, why in _judged(iter(pairs), pair_filter, readers, jobs) if why == SLIPPED}
        rest = [n for n, pair in enumerate(sample.shuffled()) if pair not in slips]
        if slips and len(rest) > len(pairs) / 4:
            sources, targets = ([side[n] for n in rest] for side in (sources, targets))
            pair_filter = fit_filter(sources, targets, seed, encoder)
    if pair_filter.misaligned_share > _SUSPECT_SHARE:
        log.warning(
            "most pairs look no better than random ones, so the choice is unreliable: the files do "
            "not line up, or are too small to learn from without an --encoder"
        )
    return pair_filter, readers, sample


def _is_byte_level(lines: Sequence[str]) -> bool:
    """Text that was decoded twice looks much like those subwords, but seldom fills a corpus."""
    return 2 * sum(bool(_VISIBLE_BYTE.search(line)) for line in lines) > len(lines)


def _judged(
    pairs: Iterator[Pair], pair_filter: PairFilter, readers: list[Reader], jobs: int
) -> Iterator[tuple[Pair, str]]:
    tasks = iter(lambda: list(islice(pairs, _PAIRS_A_TASK)), [])
    for task, reasons in on_joblib(partial(_reasons, pair_filter, readers), tasks, jobs):
        yield from zip(task, reasons, strict=True)


def _reasons(
    pair_filter: PairFilter, readers: list[Reader], pairs: list[Pair], *, in_order: bool = True
) -> list[str]:
    sides = zip(readers, zip(*pairs, strict=True), strict=True)
    sources, targets = (list(reader.text(lines)) for reader, lines in sides)
    return list(pair_filter.reasons(sources, targets, in_order=in_order))
