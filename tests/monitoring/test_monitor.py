import pytest

import fluinad_monitor as fluinad
from tests.toy_task import history, read


def test_a_loop_gets_results_a_choice_and_a_stop_that_survive_restarts(task, profile, tmp_path):
    wrong = [50, 5, 4, 5, 40, 41, 40]
    stop = fluinad.StopPolicy(rules="risen", patience=2, warmup=0)
    updates = []
    for step, count in enumerate(wrong, 1):  # A new monitor each time, as after an interruption.
        with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
            updates.append(monitor.update(100 * step, task.output(count)))
    assert [round(update.result.fi_percent * 1.2) for update in updates] == wrong
    assert [bool(update.stop) for update in updates] == [False] * 5 + [True] * 2
    assert history(tmp_path)[5]["stop"].startswith("risen")
    assert updates[-1].selected == fluinad.select(tmp_path).checkpoint == 300


def test_a_repeated_step_discards_later_ones_but_a_bad_call_discards_nothing(
    task, profile, tmp_path
):
    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        for step in (1, 2, 3):
            monitor.update(step, task.output(9))
        with pytest.raises(fluinad.FluinadError, match="got 5 translations for 120"):
            monitor.update(1, task.references[:5])
        monitor.update(2, task.output(0))
    assert [(line["checkpoint"], line["fi_percent"]) for line in history(tmp_path)] == [
        (1, 7.5),
        (2, 0),
    ]


def test_a_further_dev_set_has_its_own_calibration(task, profile, tmp_path):
    medical = read(task.files("medical")[3])
    with fluinad.Monitor(
        tmp_path, profile, task.references, dev_sets={"medical": medical}
    ) as monitor:
        update = monitor.update(1, task.references, dev_sets={"medical": medical})
    assert fluinad.Scorer(profile, medical).score(medical).result.fluent_percent < 20
    assert update.dev_sets["medical"].fluent_percent > 80


def test_a_history_takes_one_monitor_one_profile_and_one_dev_set(task, profile, lenient, tmp_path):
    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        monitor.update(1, task.references)
        with pytest.raises(fluinad.FluinadError, match="another monitor"):
            fluinad.Monitor(tmp_path, profile, task.references)
    with pytest.raises(fluinad.FluinadError, match="another profile"):
        fluinad.Monitor(tmp_path, lenient, task.references)
    reversed_set = fluinad.Monitor(tmp_path, profile, task.references[::-1])
    with reversed_set, pytest.raises(fluinad.FluinadError, match="references differ"):
        reversed_set.update(2, task.references)
