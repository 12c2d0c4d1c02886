from benchmarks.stopping import made_up_result
from fluinad_monitor import SelectPolicy
from fluinad_monitor.runs.blends import choose
from fluinad_monitor.runs.record import Record


def result(bleu, inadequate, fi):
    rates = {"fi_percent": fi, "fi_low": 0, "fi_high": 100, "inadequate_percent": inadequate}
    return made_up_result(bleu=bleu, fluent_percent=90, **rates)


def trial(number, bleu, old_inadequate):
    """On the old domain FI stays level, as it does when what is forgotten stops being fluent."""
    return Record(number, result(bleu, 20, 20), {"old": result(20, old_inadequate, 5)})


PARENT, RIVAL = trial(0, 3, 6), trial(9, 17, 39)
MIXTURES = [trial(1, 18, 33), trial(2, 18.2, 27), trial(3, 17.7, 24), trial(4, 17.1, 21)]
MIXTURES += [trial(5, 14, 17), trial(6, 10, 12)]


def chosen(**limits):
    record = choose(MIXTURES, PARENT, RIVAL, SelectPolicy(max_forgetting=limits))
    return record and record.checkpoint


def test_half_of_the_gain_in_bleu_is_spent_on_forgetting_less():
    assert chosen() == chosen(old=30) == 3


def test_a_limit_on_forgetting_costs_as_little_bleu_as_it_can():
    assert [chosen(old=points) for points in (15, 14, 6, 5)] == [4, 5, 6, None]
