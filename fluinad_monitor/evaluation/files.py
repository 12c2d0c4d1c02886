"""Scoring a file as a stream."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, count, islice

from threadpoolctl import threadpool_limits

from fluinad_monitor.destinations import check_destination, check_replaceable, writing
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.batch import BATCH_SIZE, Batch, ScoredBatch
from fluinad_monitor.evaluation.evaluation_set import NOTHING_TO_SCORE_AGAINST
from fluinad_monitor.evaluation.identity import Identifier
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.segment import segment_rows
from fluinad_monitor.evaluation.tally import Tally
from fluinad_monitor.evaluation.workers import in_order, process_count
from fluinad_monitor.models.encoder import ENCODER
from fluinad_monitor.options import AnyJudge
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.profile.suitability import suited_to
from fluinad_monitor.profile.unfitted import given_profile, unfitted
from fluinad_monitor.readers.bilingual import language_among, scored_files
from fluinad_monitor.readers.lines import Paths, path_list
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.training_text import MAX_HELD_OUT
from fluinad_monitor.storage import StrPath, json_lines

log = logging.getLogger(__name__)

_SEGMENTS = rb'\{"line":\d+,(?=.*"output":)(?=.*"kind":)'  # How such a file begins.
_Rows = tuple[int, list[tuple[str, ...]]]  # The number of a batch's first line, and its rows.


@public
def score(
    profile: Profile | StrPath | None,
    hyp: StrPath,
    *,
    ref: Paths = None,
    src: StrPath | None = None,
    segments: StrPath | None = None,
    scheme: str | None = None,
    jobs: int = 1,
    language: str | None = None,
    judge: AnyJudge | None = None,
    recalibrate: bool | None = None,
    glossary: StrPath | None = None,
    verbatim: Sequence[str] = (),
    device: str = "cpu",
) -> Result:
    """Score the output file `hyp` against reference files, its source file, or both.

    `segments` names a JSON Lines file to write each segment's scores to. `scheme` names the
    subword or markup scheme of the files, which is otherwise detected. `jobs` is a number of
    processes, or -1 for one on each core; it does not change the result. With no `profile`
    there is no FI, and `language` names the target language, which is otherwise detected.
    The thresholds are set on the references where the profile's own do not suit them; with
    `recalibrate` they always are, and with False never.

    `glossary` is a file of terms that translations must use, and `verbatim` lists patterns for
    text that they must keep. `judge` is an `OwnJudge`, or what `--judge` takes. `device` is where
    it runs, unless the profile is loaded already.
    """
    (hyp,), src, references = scored_files([hyp], src, ref)
    if not (references or src):
        raise FluinadError(NOTHING_TO_SCORE_AGAINST)
    processes = process_count(jobs)
    inputs, given = [hyp, *references, *path_list(src)], given_profile(profile, language, device)
    if segments:
        check_destination(segments, [*inputs, glossary])
    language = language or language_among([*references, hyp])
    reader = given.reader(scheme) if given else Reader().expecting(scheme)
    files = reader.files(inputs, wrapped=True)
    rows = iter(files)
    head = list(islice(rows, MAX_HELD_OUT))
    first_outputs, *first_references = ([row[n] for row in head] for n in range(len(inputs)))
    text = first_references[: len(references)], first_references[-1] if src else None
    loaded = given or unfitted(first_outputs, *text, language, device)
    loaded = Additions(judge, glossary, verbatim).to(loaded, *text)
    loaded = suited_to(loaded.recalibrating(recalibrate), *text)
    identifier = Identifier(loaded, len(references), sources=bool(src))
    tally = Tally(loaded, references=len(references))

    def work(task: _Rows) -> tuple[ScoredBatch, bytes]:
        first_line, chunk = task
        outputs, *others = zip(*chunk, strict=True)
        sides = others[: len(references)], others[-1] if src else None
        scored = Batch(loaded, *sides, first_line).score(outputs)
        return scored, json_lines(segment_rows(scored.columns)) if segments else b""

    tasks = _batches(chain(head, rows))
    with ExitStack() as stack:
        processes = _share_cores(loaded, processes, stack)
        if segments:
            tasks = chain(list(islice(tasks, 1)), tasks)  # A fault in the inputs is named first.
            check_replaceable(segments, _SEGMENTS)
            file = stack.enter_context(writing(segments))
        for scored, lines in in_order(work, tasks, processes):
            identifier.add(scored.sides)
            tally.add(scored)
            if segments:
                file.write(lines)
        return tally.result(identifier.identity, files.texts[0].found)


def _batches(rows: Iterator[tuple[str, ...]]) -> Iterator[_Rows]:
    chunks = iter(lambda: list(islice(rows, BATCH_SIZE)), [])
    return zip(count(1, BATCH_SIZE), chunks, strict=False)


def _share_cores(profile: Profile, processes: int, stack: ExitStack) -> int:
    """The number of processes to use. Where threads do not pay, `stack` holds them to one."""
    if ENCODER in profile.loaded_models or profile.loaded_models.slow:
        if processes > 1:
            log.info("--jobs is not used: an encoder or a judge takes all cores by itself")
        return 1
    stack.enter_context(threadpool_limits(1))  # BVSS's matrices are too small for threads.
    return processes
