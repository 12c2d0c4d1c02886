"""Keeping a run's history when it resumes on the same dev examples, but their text reads otherwise.

That happens once the data set has its text columns, and to a run of an earlier release, which
stored only what it had decoded. The stored translations are scored again, against the true text.
"""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.significance import paired_changes
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.monitor.steps import ScoredStep, StepScorer
from fluinad_monitor.options import DevSet
from fluinad_monitor.profile.folder import Manifest
from fluinad_monitor.profile.profile import as_profile
from fluinad_monitor.readers.lines import TrainerFile, read_lines
from fluinad_monitor.run.evaluation_sets import (
    further_sets,
    main_set,
    output_file,
    read_decoded,
    sample_of,
    set_file,
    store_set,
)
from fluinad_monitor.run.history import History
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import draft_of, move, remove, write_lines
from fluinad_monitor.text.translation import Translation
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.tokens import GAP, after_tokenizing, decoded, prompt_text
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace
from fluinad_monitor.trainers.huggingface.true_text import Sentence, TextPair, without_spaces

log = logging.getLogger(__name__)

DevFiles = Mapping[str, tuple[Path, Path]]  # Each dev set's source and reference, by its name.
Sets = Mapping[str, EvaluationSet]


def resume_on_true_text(layout: Layout, data: Data, files: DevFiles, request: Request) -> Request:
    """Rescore a resumed run's checkpoints if the same dev examples now yield different text.

    Returns the request to go on with.

    Where the run has stored truer text than `data` has, that and the files are changed instead.
    """
    trainer = HuggingFace(layout)
    if not (layout.history.exists() and layout.dev_text[1].exists()):
        return request
    stored = {MAIN: main_set(trainer, read_decoded(trainer)), **further_sets(layout)}
    names = [name for name in stored.keys() & files.keys() if _is_made_of(stored[name], data)]
    if MAIN not in names:
        return request
    for name in names:
        if _may_know_more(stored[name], data):
            data.dev_pairs[name] = _with_stored_text(stored[name], data)
            data.write(data.dev_pairs[name], files[name])
    reread = {name: _with_text_of(stored[name], files[name]) for name in names}
    if any(reread[name] != stored[name] for name in reread):
        keeps_probes = all(_sources_were_whole(stored[name], data) for name in reread)
        if layout.probes.exists() and not keeps_probes:
            request = replace(request, probes=True)
        with Lock(layout):
            _rescore(Run(trainer), stored | reread, request, keeps_probes=keeps_probes)
    return _with_own_thresholds(request, layout) if layout.rescored.exists() else request


def _with_text_of(stored: EvaluationSet, files: tuple[Path, Path]) -> EvaluationSet:
    given = sample_of(DevSet("given", *files), 0)
    if (given.sentences, given.references[0]) == (stored.sentences, stored.references[0]):
        return stored
    references = [given.references[0], *stored.references[1:]]
    return replace(stored, sources=given.sources, references=references)


def _rows(stored: EvaluationSet, data: Data) -> Iterator[tuple[str, str, TextPair]]:
    """Each stored source, without language tags, and its reference, beside today's pair."""
    pairs = data.dev_pairs[stored.name]
    for source, reference, pair in zip(
        stored.sentences or (), stored.references[0], pairs, strict=True
    ):
        yield source.removeprefix(data.how.tagged("", pair.example.prompt)).strip(), reference, pair


def _is_made_of(stored: EvaluationSet, data: Data) -> bool:
    """Whether the stored text can have come from these examples, however they were read."""
    if len(stored) != len(data.dev_pairs[stored.name]) or not stored.sentences:
        return False
    return all(_is_read_from(*row, data) for row in _rows(stored, data))


def _is_read_from(source: str, reference: str, pair: TextPair, data: Data) -> bool:
    if (source, reference) == (pair.source.text, pair.target.text):
        return True
    tokenizer, prompt = data.tokenizer, pair.example.prompt
    reference = reference.replace(GAP, "")
    references = reference, after_tokenizing(tokenizer, reference, is_target=True)
    if without_spaces(pair.target.decoded) not in map(without_spaces, references):
        return False
    # An earlier release may have taken words off the source, or used the target's vocabulary.
    prompts = prompt_text(tokenizer, prompt.ids), decoded(tokenizer, prompt.ids)
    forms = source, after_tokenizing(tokenizer, source, is_target=False)
    return any(without_spaces(form) in without_spaces(text) for form in forms for text in prompts)


def _sources_were_whole(stored: EvaluationSet, data: Data) -> bool:
    """Whether the model reads each stored source as it reads its example, as probes assume."""
    for source, _, pair in _rows(stored, data):
        forms = source, after_tokenizing(data.tokenizer, source, is_target=False)
        if without_spaces(pair.source.decoded) not in map(without_spaces, forms):
            return False
    return True


def _may_know_more(stored: EvaluationSet, data: Data) -> bool:
    """Whether the stored text may be the truer, as when the data set has lost its text columns."""
    pairs = data.dev_pairs[stored.name]
    has_columns = any(pair.target.true is not None for pair in pairs)
    return not has_columns and _sources_were_whole(stored, data)


def _with_stored_text(stored: EvaluationSet, data: Data) -> list[TextPair]:
    def restored(sentence: Sentence, text: str) -> Sentence:
        if text in (sentence.text, sentence.decoded):
            return sentence
        return replace(sentence, true=text)

    pairs = []
    for source, reference, pair in _rows(stored, data):
        sides = restored(pair.source, source), restored(pair.target, reference)
        pairs.append(TextPair(pair.example, *sides))
    return pairs


def _with_own_thresholds(request: Request, layout: Layout) -> Request:
    """The request without its `profile`, if the run already has a copy of that.

    The run's copy of a profile keeps the thresholds that were set on the earlier text.
    """
    given = request.profile and Manifest.read(Path(request.profile))
    if given and given.files == Manifest.read(layout.profile).files:
        return replace(request, profile=None, recalibrate=None)
    return request


def _rescore(run: Run, sets: Sets, request: Request, *, keeps_probes: bool) -> None:
    """Score the stored translations against `sets`, and keep a copy of the earlier figures.

    The dev text is replaced last, so after a kill the next start does all of this again.
    """
    layout = run.layout
    folders = (layout.rescored / str(number) for number in count(1))
    aside = Layout(layout.model_dir, next(folder for folder in folders if not folder.exists()))
    draft = Layout(layout.model_dir, draft_of(layout.root / "rescored"))
    try:
        history, steps = History(draft), list(_scored_again(run, sets, request))
        for step in steps:
            history.add(step.record if keeps_probes else replace(step.record, probes=None))
        _copy_aside(layout, aside, sets)
        for step in steps:
            run.segments.write(step.record.checkpoint, step.evaluation.segments)
        move(draft.history, layout.history)
    finally:
        remove(draft.root)
    if not keeps_probes:
        move(layout.probes, aside.probes)
    for name in sets.keys() - {MAIN}:
        store_set(sets[name], layout)
    write_lines(layout.dev_text[1], sets[MAIN].references[0])
    write_lines(layout.dev_text[0], sets[MAIN].sentences or ())
    log.warning(
        "the dev examples are the same, but their text now reads differently from what the run had "
        f"stored, so its {len(steps)} checkpoints were scored again; the earlier figures are in "
        f"{aside.root}"
    )


def _copy_aside(layout: Layout, aside: Layout, sets: Sets) -> None:
    further = [set_file(layout, name) for name in sets if name != MAIN]
    segments = layout.segments.rglob("*.jsonl")
    for file in (layout.history, *layout.dev_text, *further, *segments):
        copy = aside.root / file.relative_to(layout.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _scored_again(run: Run, sets: Sets, request: Request) -> Iterator[ScoredStep]:
    """Each stored step, scored again. A judge is not waited for, since the loop completes that."""
    profile = as_profile(run.layout.profile, request.device).judged_by(request.fit.own_judge)
    if request.recalibrate is False:
        profile = profile.recalibrating(False)
    parent = None
    with closing(StepScorer(run, profile, sets.values())) as scorer:
        scorer.check_profile()
        for old in run.history.records:
            translations = {name: _translations(run, old, name) for name in old.results}
            step = scorer.score(old.checkpoint, translations)
            record = replace(step.record, stop=old.stop, time=old.time, probes=old.probes)
            if old.checkpoint == PARENT:
                parent = record
            elif parent:
                record = replace(record, against_parent=paired_changes(parent.flags, record.flags))
            yield replace(step, record=record)


def _translations(run: Run, record: Record, name: str) -> list[Translation]:
    """A step's stored translations of a set, with those marked that were cut off."""
    stored = run.segments.translations(record, name)
    file = output_file(run.layout, name, record.checkpoint)
    if name == MAIN:
        file = run.trainer.outputs().get(record.checkpoint, file)
    lines = read_lines(TrainerFile(file, warned=True)) if file.exists() else stored.sentences
    return [Translation(line, index in stored.cut_off) for index, line in enumerate(lines)]
