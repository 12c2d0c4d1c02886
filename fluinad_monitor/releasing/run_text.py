"""The evaluation sets of a run that has ended, and the profile to score them with."""

from collections.abc import Sequence

from fluinad_monitor.comparing.probe import dev_rows, in_subwords
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.options import DevSet
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.profile.profile import Profile, as_profile
from fluinad_monitor.profile.unfitted import unfitted
from fluinad_monitor.releasing.request import ReleaseRequest
from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.evaluation_sets import (
    further_sets,
    main_set,
    read_decoded,
    sample_of,
    validation_rows,
)
from fluinad_monitor.run.run import Run


def sets_of(run: Run, more: Sequence[DevSet]) -> dict[str, EvaluationSet]:
    """Return a run's dev sets by name, plus a sample of each extra dev set in `more`.

    Each sample is as large as the main dev set.
    """
    if run.trainer.outputs():
        sets = {MAIN: main_set(run.trainer, read_decoded(run.trainer))} | further_sets(run.layout)
    else:
        sets = {name: _from_segments(run, name) for name in run.history.records[-1].results}
    sets |= {dev_set.name: sample_of(dev_set, len(sets[MAIN])) for dev_set in more}
    files = {name: len(text.sources[0]) for name, text in sets.items() if text.sources}
    for name, count in files.items():
        if count != files.get(MAIN, 1):
            factors = files.get(MAIN, 1) - 1
            raise FluinadError(
                f"the dev set '{name}' needs {factors} source factor files, as the main one has"
            )
    return sets


def offered_text(run: Run, request: ReleaseRequest, backend: Backend) -> EvaluationSet | None:
    """Return the text for a release's final test: the user's test set, or the whole dev set.

    It is None where there is nothing to confirm on but the sample that the run scored.
    """
    is_given = request.src or request.ref
    if backend.why_no_translator and (is_given or request.against or request.dev_sets):
        raise FluinadError(
            "--src, --ref, --dev-set and --against need new translations, and "
            f"{backend.why_no_translator}"
        )
    if is_given:
        rows = dev_rows([], request.src, request.ref, request.src_factors)
    elif backend.why_no_translator or not (run.trainer.outputs() and run.trainer.decoded_text()[0]):
        return None
    else:
        rows = validation_rows(run.trainer)
    rows = in_subwords(rows, request.segment)
    return EvaluationSet(sources=[row[:-1] for row in rows], references=[[row[-1] for row in rows]])


def _from_segments(run: Run, name: str) -> EvaluationSet:
    """Under a program's own loop, the scored segments are all that is stored of a set."""
    for record in reversed(run.history.records):
        segments = run.segments.read(record, name)
        if not segments:
            continue
        by_line = {segment.line: segment.texts for segment in segments}
        size = len(segments) + record.results[name].empty_references
        rows = [by_line.get(line, ("", "", "")) for line in range(1, size + 1)]
        return EvaluationSet(
            name=name,
            sources=None if segments[0].source is None else [[row[0]] for row in rows],
            references=[] if segments[0].reference is None else [[row[1] for row in rows]],
        )
    raise FluinadError(
        f"the stored translations of {run.layout.model_dir} are gone, so it cannot be tested"
    )


def profile_of(run: Run, main: EvaluationSet, additions: Additions, device: str | None) -> Profile:
    """Load a run's scoring profile, and add the user's judge, glossary and verbatim patterns.

    A run without a profile gets no FI.

    A judge of the user's own is asked only if it is among the additions.
    """
    if run.layout.profile.exists():
        profile = as_profile(run.layout.profile, device or "cpu")
    else:
        profile = unfitted(None, main.references, main.sentences, None, device or "cpu")
    reader = profile.reader()
    references = [reader.in_step_with(stream).sentences for stream in main.references]
    sources = main.sentences and reader.in_step_with(main.sentences).sentences
    return additions.to(profile.without_own_judge(), references, sources)
