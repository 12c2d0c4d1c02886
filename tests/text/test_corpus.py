import numpy as np

from fluinad_monitor.text.corpus import Sample


def draw(budget, seed, items=10_000):
    sample = Sample(budget, seed)
    for item in range(items):
        if sample.wants_next():
            sample.add(item, weight=2)
    return sample


def test_a_sample_keeps_to_its_budget_and_covers_the_whole_stream():
    sample = draw(2000, seed=1)
    assert (sample.weight, sample.complete) == (2000, False)
    assert np.histogram(sample.in_order(), 4, (0, 10_000))[0].min() > 200
    assert sample.in_order() == draw(2000, seed=1).in_order() != draw(2000, seed=2).in_order()


def test_a_small_stream_is_kept_whole_and_in_order():
    sample = draw(2000, seed=1, items=50)
    assert sample.complete
    assert sample.in_order() == list(range(50)) != sample.shuffled()
