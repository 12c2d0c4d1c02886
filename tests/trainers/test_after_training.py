"""The command with which a training run's log ends."""

import pytest

from fluinad_monitor import Command, FitOptions, TrainOptions
from fluinad_monitor.cli.main import fluinad
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.trainers.after_training import after_training


def test_it_repeats_what_release_needs_to_translate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = TrainOptions(python="env/bin/python", segment=Command("apply-bpe -c codes", 30))
    program, name, *arguments = after_training(Layout(tmp_path / "my run"), options).command
    given = fluinad.commands[name].make_context(name, arguments).params
    assert (program, name, given["model_dir"]) == ("fluinad", "release", "my run")
    assert (given["python"], given["segment"]) == ("env/bin/python", "apply-bpe -c codes")
    assert given["command_timeout"] == 30


@pytest.mark.parametrize(
    "judge",
    [{"judge": "http://localhost/v1?key=SECRET", "judge_model": "m"}, {"judge": lambda *_: []}],
    ids=["server", "callable"],
)
def test_a_judge_that_must_be_given_again_is_asked_for_and_not_quoted(tmp_path, judge):
    step = after_training(Layout(tmp_path), TrainOptions(fit=FitOptions(**judge)))
    assert step.command is None
    assert "--judge" in step.advice
    assert "SECRET" not in step.advice
