import numpy as np
import pytest

from benchmarks.stopping import NOISE, first_stop, simulate
from fluinad_monitor import StopPolicy

ALL = StopPolicy(rules=["plateau", "risen", "target"], target=5)


def steady(*percentages):
    return [np.arange(500) < 5 * percent for percent in percentages]


def stops(rule, rates, noise, runs):
    random = np.random.default_rng(7)
    return [first_stop(simulate(rates, noise, random), StopPolicy(rules=rule)) for _ in range(runs)]


def test_nothing_fires_unless_asked_for():
    assert first_stop(steady(*[1] * 30), StopPolicy()) is None


def test_nothing_fires_while_the_model_is_disfluent_or_not_yet_translating():
    assert first_stop(steady(*[0] * 30), ALL, fluent=[5] * 30) is None
    assert first_stop(steady(*[90] * 30), ALL) is None


def test_a_disfluent_start_is_not_a_best_to_rise_from():
    rates, fluent = [0] * 8 + list(range(45, 15, -1)), [5] * 8 + [95] * 30
    assert first_stop(steady(*rates), ALL, fluent) is None


def test_a_collapse_of_fluency_is_not_taken_for_reaching_the_target():
    policy = StopPolicy(rules="target", target=5)
    assert first_stop(steady(*[20] * 6, *[1] * 9), policy, fluent=[95] * 6 + [10] * 9) is None


def test_the_target_needs_the_whole_interval_under_it_for_the_whole_patience():
    policy = StopPolicy(rules="target", target=5, patience=3, warmup=0)
    assert first_stop(steady(*[4] * 20), policy) is None
    assert first_stop(steady(2, 2, 9, 2, 2, 2, 2), policy) == 6


def test_a_plateau_fires_but_one_segment_a_checkpoint_is_progress():
    policy = StopPolicy(rules="plateau")
    assert first_stop(steady(*[8] * 30), policy) == policy.warmup + 2 * policy.patience
    assert first_stop(steady(*np.arange(20, 10, -0.2)), policy) is None


def test_slow_progress_under_realistic_noise_is_rarely_stopped():
    fired = stops("plateau", 0.2 - 0.003 * np.arange(50), "sticky", 60)
    assert sum(map(bool, fired)) <= 3


@pytest.mark.parametrize("noise", NOISE)
def test_risen_fires_falsely_in_at_most_one_run_in_twenty(noise):
    assert sum(map(bool, stops("risen", [0.08] * 50, noise, 100))) <= 5


@pytest.mark.parametrize("noise", NOISE)
def test_risen_catches_a_doubling_once_patience_runs_out(noise):
    assert np.median(stops("risen", [0.08] * 20 + [0.16] * 30, noise, 21)) == 25


def test_a_brief_spike_is_forgiven():
    assert first_stop(steady(*[5] * 10, *[20] * 4, *[5] * 10), StopPolicy(rules="risen")) is None
