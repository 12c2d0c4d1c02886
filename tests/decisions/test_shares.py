import random
from dataclasses import replace

from benchmarks.stopping import made_up_result
from fluinad_monitor import SelectPolicy
from fluinad_monitor.decisions.shares import FIRST_SHARES, choose, has_forgotten, wanted_share
from fluinad_monitor.evaluation.record import Record


def result(bleu, inadequate, fi):
    rates = {"fi_percent": fi, "fi_low": 0, "fi_high": 100, "inadequate_percent": inadequate}
    return made_up_result(bleu=bleu, fluent_percent=90, **rates)


def trial(number, bleu, old_inadequate):
    """On the old domain FI stays level, as it does when what is forgotten stops being fluent."""
    return Record(number, result(bleu, 20, 20), {"old": result(20, old_inadequate, 5)})


PARENT, RIVAL = trial(0, 3, 6), trial(999, 18, 39)


def searched(noise=lambda: 0, **limits):
    """BLEU is 0.3 below the rival's at a share of 0.2. Returns the share, and the decodes."""
    policy, tried, shares = SelectPolicy(max_forgetting=limits), {}, [0, *FIRST_SHARES]
    while shares:
        for share in shares:
            bleu = 19.3 - 40 * share**2 + noise()
            tried[share] = trial(len(tried) + 1, bleu, 6 + 30 * (1 - share) ** 2)
        shares = {wanted_share(tried, PARENT, RIVAL, policy)} - tried.keys() - {1}
    return choose(tried, PARENT, RIVAL, policy), len(tried)


def test_the_share_is_the_largest_within_the_budget():
    share, decodes = searched()
    assert (share in (0.19, 0.2), decodes) == (True, 4)


def test_noise_in_single_decodes_moves_it_little():
    rng = random.Random(1)
    shares = sorted(searched(lambda: rng.gauss(0, 0.4))[0] for _ in range(100))
    assert 0.15 <= shares[5] <= shares[94] <= 0.24


def test_a_limit_on_forgetting_costs_as_little_bleu_as_it_can():
    assert searched(old=25)[0] == searched()[0]
    for limit in (12, 5, 1):
        least = 1 - (limit / 30) ** 0.5
        assert least <= searched(old=limit)[0] <= least + 0.15
    assert searched(old=-1)[0] is None


def test_a_few_more_errors_on_a_small_set_are_no_reason_to_blend():
    def on_old_set(bleu, inadequate):
        old = replace(result(bleu, inadequate, 5), segments=250)
        return Record(1, result(18, 20, 20), {"old": old})

    parent = on_old_set(35, 4.8)
    assert not has_forgotten(on_old_set(34.5, 7.2), parent)
    assert has_forgotten(on_old_set(34.5, 12), parent)
    assert has_forgotten(on_old_set(33.5, 4.8), parent)
