"""A run's log explains its own figures."""

import logging

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.figures import figures
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.outputs.legend import meaning_of


def test_every_figure_that_is_shown_has_a_meaning():
    assert [figure.key for figure in figures(Prominence.DETAIL) if not meaning_of(figure)] == []


def test_the_figures_are_explained_once_and_each_line_names_its_dev_set(
    task, profile, tmp_path, caplog
):
    caplog.set_level(logging.INFO)
    old = {"old": task.references}
    for step, wrong in enumerate((60, 30)):  # The second monitor resumes the run.
        with fluinad.Monitor(tmp_path, profile, task.references, dev_sets=old) as monitor:
            monitor.update(step, task.output(wrong), dev_sets=old)
    assert caplog.text.count("FI = translations that read well") == 1
    (line,) = (line for line in caplog.messages if line.startswith("checkpoint 1: "))
    assert line.startswith("checkpoint 1: FI 25.0% (95% interval ")
    assert "the FI rate is 25.0 points below the parent's; on the dev set 'old': FI 0.0%" in line
