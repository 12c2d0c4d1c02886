"""The next step with which a training run's log ends: the command that releases its model."""

from fluinad_monitor.next_step import NextStep, fluinad_command
from fluinad_monitor.next_steps.flags import flags, flags_inside, short_path
from fluinad_monitor.options import TrainOptions
from fluinad_monitor.run.layout import Layout

_PURPOSE = "chooses the best weights, tests them, and writes the model to ship."


def after_training(layout: Layout, options: TrainOptions) -> NextStep:
    """The advice that ends a training log: the `fluinad release` command for the run."""
    command = fluinad_command("release", short_path(layout.model_dir))
    command += flags(python=options.python, segment=options.segment)
    command += flags_inside([options.segment])
    judge = options.fit.own_judge
    # A server's URL may hold a key, and a Python object has no name to put in a command.
    if judge and (judge.is_server or not isinstance(judge.judge, str)):
        advice = NextStep.running(command, _PURPOSE).advice
        return NextStep(f"{advice} Name the run's judge in it too, with --judge.")
    return NextStep.running(command, _PURPOSE)
