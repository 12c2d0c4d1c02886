"""The call of `prepare` that would mend a run's training text."""

from fluinad_monitor.next_step import fluinad_command, free_path
from fluinad_monitor.next_steps.flags import flags, short_path
from fluinad_monitor.next_steps.places import beside_run
from fluinad_monitor.run.trainer import Trainer

PREPARED = "-prepared"  # What the result's folder has after the name of the run.


def prepare_command(trainer: Trainer, parent: str | None, *, has_files: bool) -> list[str]:
    """Build the call of `prepare` on a run's training text and dev set.

    If the trainer `has_files` of its text, the command runs as it stands. Otherwise words in
    capitals stand for the files that only the user can name.
    """
    output = ["-o", free_path(beside_run(trainer.layout, PREPARED))]
    training = trainer.training_text() if has_files else None
    if not training:
        text = flags(source="TRAIN_SOURCE", target="TRAIN_TARGET", src="DEV_SOURCE", ref="DEV_REF")
        old = flags(old_source="OLD_SOURCE" if parent else None)
        return fluinad_command("prepare", *text, *flags(parent=parent), *old, *output)
    source, target = map(short_path, training)
    dev_source, reference = trainer.validation_text()
    words = flags(
        source=source,
        target=None if target == source else target,
        source_factor=list(map(short_path, trainer.training_factors() or ())),
        parent=parent,
    )
    if dev_source:
        words += flags(
            src=short_path(dev_source),
            ref=short_path(reference),
            src_factor=list(map(short_path, trainer.validation_factors())),
        )
    return fluinad_command("prepare", *words, *output)
