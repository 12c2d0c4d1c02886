"""Saying why a run's translations fail."""

import logging
import os
from collections.abc import Iterator

from fluinad_monitor.errors import FluinadError, describe, public
from fluinad_monitor.explaining.advice import Subject
from fluinad_monitor.explaining.explanation import (
    Explanation,
    explanation_of,
    store_explanation,
    stored_explanation,
)
from fluinad_monitor.next_steps.commands import users_training_text
from fluinad_monitor.next_steps.flags import flags_inside
from fluinad_monitor.readers.bilingual import parallel_text
from fluinad_monitor.run.recommended import RunModel, model_of
from fluinad_monitor.run.trainer import Texts, Trainer
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run, trainer_of
from fluinad_monitor.trainers.checkpoints import segments_of

log = logging.getLogger(__name__)

_FOLDERS_ABOVE_WEIGHTS = 3  # As far as from a kept copy to its model folder.


@public
def explain(
    model_dir: StrPath,
    *,
    checkpoint: int | None = None,
    source: StrPath | None = None,
    target: StrPath | None = None,
) -> Explanation:
    """Break down the errors of a run's model, and trace their causes.

    The model is the release, or else what `select` recommends, unless `checkpoint` names another.
    `source` and `target` are the training text, if it is not where the run's arguments say.
    """
    given, run = parallel_text(source, target), scored_run(model_dir)
    model = model_of(run, checkpoint)
    segments = segments_of(model)
    corpora = []
    training_text = given or _text_of(run.trainer)
    if training_text:
        corpora = list(dict.fromkeys([training_text, *_ancestors_text(run.trainer)]))
    else:
        log.warning(
            "the training text is not on this machine, or has moved; "
            "give --source and --target to search it"
        )
    subject = Subject(
        model=model,
        model_dir=model_dir,
        checkpoint=checkpoint,
        training_text=given or users_training_text(run),
        pair_flags=flags_inside([source, target]),
    )
    explanation = explanation_of(subject, segments, corpora)
    try:
        if corpora or not _has_traced(model):
            store_explanation(explanation, model)
    except OSError as error:
        log.warning(f"cannot store the explanation for the report: {describe(error)}")
    return explanation


def _has_traced(model: RunModel) -> bool:
    """Whether the stored explanation of this model was made with the training text."""
    try:
        stored = stored_explanation(model.run)
    except FluinadError:  # A damaged one is replaced.
        return False
    return bool(stored and stored.checkpoint == model.checkpoint and stored.training_pairs)


def _text_of(trainer: Trainer) -> Texts | None:
    try:
        texts = trainer.training_text()
    except FluinadError:  # Its prepared data is gone.
        return None
    return texts if texts and all(map(os.path.isfile, texts)) else None


def _ancestors_text(trainer: Trainer) -> Iterator[Texts]:
    """Yield the training text of the parent, of its parent and so on, as far as it is found."""
    seen = {trainer.layout.model_dir.resolve()}
    while weights := trainer.parent_weights():
        above = (f.resolve() for f in weights.absolute().parents[:_FOLDERS_ABOVE_WEIGHTS])
        parents = (trainer_of(folder) for folder in above if folder.is_dir() and folder not in seen)
        parent = next(filter(_text_of, parents), None)
        if not parent:
            log.warning(
                f"the text that the parent ({weights}) was trained on is not found, so it is not "
                "searched for the causes of errors"
            )
            return
        seen.add(parent.layout.model_dir)
        trainer = parent
        yield from filter(None, [_text_of(parent)])
