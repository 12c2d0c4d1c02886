import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fluinad_monitor.evaluation.significance import (
    p_value_of_excess,
    paired_change,
    wilson_interval,
)


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_interval_equals_scipys(hits, misses):
    total = max(hits + misses, 1)
    expected = stats.binomtest(hits, total).proportion_ci(method="wilson")
    assert wilson_interval(hits, total) == pytest.approx([100 * bound for bound in expected])


@given(st.integers(0, 40), st.integers(1, 40))
def test_the_paired_test_is_a_binomial_test_on_changed_segments(fixed, broken):
    before = np.repeat([True, False, True, False], [fixed, broken, 7, 50])
    after = np.repeat([False, True, True, False], [fixed, broken, 7, 50])
    change = paired_change(before, after)
    assert (change.fixed, change.broken) == (fixed, broken)
    assert change.points == pytest.approx(100 * (after.mean() - before.mean()))
    assert change.p_value == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)
    assert paired_change(before, before).p_value == 1


def test_the_sign_flip_test_is_close_to_flipping_signs():
    random = np.random.default_rng(0)
    differences = random.normal(0.1, 1, 200)
    flipped = random.choice([-1, 1], (20_000, 200)) @ differences
    expected = (flipped >= differences.sum()).mean()
    assert p_value_of_excess(differences) == pytest.approx(expected, abs=0.01)
