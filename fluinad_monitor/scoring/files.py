"""Scoring a file as a stream."""

from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

import orjson
from threadpoolctl import threadpool_limits

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.scoring.batch import BATCH_SIZE, Batch
from fluinad_monitor.scoring.result import Result, Segment, segment_rows
from fluinad_monitor.scoring.tally import Tally
from fluinad_monitor.storage import StrPath, refuse_to_overwrite, replacing
from fluinad_monitor.text.lines import Paths, path_list, read_parallel


def score(
    profile: Profile | StrPath,
    hyp: StrPath,
    *,
    ref: Paths = None,
    src: StrPath | None = None,
    segments: StrPath | None = None,
) -> Result:
    """Score the output file `hyp` against reference files, its source file, or both.

    `segments` names a JSON Lines file to write each segment's scores to.
    """
    references = path_list(ref)
    if not (references or src):
        raise FluinadError("scoring needs references (--ref), sources (--src) or both")
    profile = as_profile(profile)
    rows = read_parallel([hyp, *references, *path_list(src)])
    tally = Tally(profile, len(references))
    with ExitStack() as stack:
        if not profile.models.encoder:  # BVSS's matrices are too small for threads to pay.
            stack.enter_context(threadpool_limits(1))
        if segments:
            refuse_to_overwrite(segments, hyp, src, *references)
            file = stack.enter_context(stack.enter_context(replacing(Path(segments))).open("wb"))
        for first_line in count(1, BATCH_SIZE):
            if not (chunk := list(islice(rows, BATCH_SIZE))):
                break
            outputs, *others = zip(*chunk, strict=True)
            batch = Batch(
                profile, others[: len(references)], others[-1] if src else None, first_line
            )
            tally.add(scored := batch.score(outputs))
            if segments:
                file.write(json_lines(segment_rows(scored.columns)))
        return tally.result()


def json_lines(rows: list[Segment]) -> bytes:
    return b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
