"""Scoring a file as a stream."""

from contextlib import ExitStack
from itertools import count, islice

from threadpoolctl import threadpool_limits

from fluinad_monitor.destinations import check_destination, writing
from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.models.encoder import ENCODER
from fluinad_monitor.models.judge import JUDGE
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.scoring.batch import BATCH_SIZE, Batch
from fluinad_monitor.scoring.identity import Identifier
from fluinad_monitor.scoring.result import Result, segment_rows
from fluinad_monitor.scoring.scorer import NOTHING_TO_SCORE_AGAINST
from fluinad_monitor.scoring.tally import Tally
from fluinad_monitor.storage import StrPath, json_lines
from fluinad_monitor.text.lines import Paths, path_list


@naming_file_errors()
def score(
    profile: Profile | StrPath,
    hyp: StrPath,
    *,
    ref: Paths = None,
    src: StrPath | None = None,
    segments: StrPath | None = None,
    scheme: str | None = None,
) -> Result:
    """Score the output file `hyp` against reference files, its source file, or both.

    `segments` names a JSON Lines file to write each segment's scores to. `scheme` names the
    subword or markup scheme of the files, which is otherwise detected.
    """
    references = path_list(ref)
    if not (references or src):
        raise FluinadError(NOTHING_TO_SCORE_AGAINST)
    profile, inputs = as_profile(profile), [hyp, *references, *path_list(src)]
    rows = iter(files := profile._reader(scheme).files(inputs, wrapped=True))
    identifier = Identifier(profile, len(references), sources=bool(src))
    tally = Tally(profile, references=bool(references))
    with ExitStack() as stack:
        # BVSS's matrices are too small for threads to pay.
        if not (ENCODER in profile.models or JUDGE in profile.models):
            stack.enter_context(threadpool_limits(1))
        if segments:
            check_destination(segments, b'{"line":', inputs)
            file = stack.enter_context(writing(segments))
        for first_line in count(1, BATCH_SIZE):
            if not (chunk := list(islice(rows, BATCH_SIZE))):
                break
            outputs, *others = zip(*chunk, strict=True)
            sides = others[: len(references)], others[-1] if src else None
            identifier.add(batch := Batch(profile, *sides, first_line))
            tally.add(scored := batch.score(outputs))
            if segments:
                file.write(json_lines(segment_rows(scored.columns)))
        return tally.result(identifier.identity, files.texts[0].found)
