import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.stopping import made_up_result
from fluinad_monitor import SelectPolicy
from fluinad_monitor.decisions.ranking import candidates, contenders, guarded_rate, rank
from fluinad_monitor.evaluation.record import Record

BLANK = (0, 0, 0, 100)


def result(fi, bleu=0, fluent=95, inadequate=None):
    rates = {"fi_percent": fi, "fi_low": fi, "fi_high": fi, "fluent_percent": fluent}
    scores = dict.fromkeys(("bleu", "chrf", "bleu_folded", "chrf_folded"), bleu)
    return made_up_result(**rates, inadequate_percent=inadequate or fi, **scores)


def within(margin):
    return SelectPolicy(margin=margin)


def run(*rows):
    return [Record(n, result(*row)) for n, row in enumerate(rows, 1)]


def numbers(records):
    return [record.checkpoint for record in records]


def test_lowest_fi_within_the_margin_wins_and_ties_go_to_bleu():
    records = run((0, 0, 0), (2, 28.9), (6, 29.0), (6, 29.5), (8, 30))
    assert numbers(rank(records, within(1.0))) == [4, 3, 5]
    assert numbers(rank(records, within(0))) == [5]
    assert numbers(rank(records, within(100))) == [2, 4, 3, 5]


def test_forgetting_is_counted_from_the_parent():
    general = {0: 5, 1: 6, 2: 7, 3: 12}
    records = [Record(n, result(9), {"general": result(fi)}) for n, fi in general.items()]
    records.append(Record(4, result(9)))
    assert numbers(candidates(records, SelectPolicy())) == [1, 2, 3, 4]
    assert numbers(candidates(records, SelectPolicy(max_forgetting={"general": 2}))) == [1, 2]


@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.integers(0, 6).map(lambda n: n / 4)),
        min_size=1,
        max_size=30,
    )
)
def test_keeping_five_contenders_never_loses_the_winner_among_five_bleu_levels(rows):
    kept = []
    for seen, record in enumerate(records := run(*rows), 1):
        kept = contenders(rank([*kept, record], within(1.0)), SelectPolicy(keep=5))
        assert len(kept) <= 5
        assert kept[0] == rank(records[:seen], within(1.0))[0]


def test_guarded_fi_falls_through_warm_up_and_never_prefers_a_disfluent_model():
    records = run((0, 0, 0), (0, 2, 10), (50, 8), (30, 14), (30, 14.5), (1, 9))
    values = [guarded_rate(records[:n], SelectPolicy()) for n in range(1, 7)]
    assert values[:5] == sorted(set(values[:5]), reverse=True)
    assert min(values[0], values[1], values[5]) > 100


@pytest.mark.parametrize(
    ("general", "allowed"),
    [
        ({0: (5,), 1: BLANK, 2: (6,)}, [2]),
        ({0: (5,), 1: (4, 0, 75, 24), 2: (6,)}, [2]),  # A fifth of its lines are blank.
        ({1: BLANK, 2: (90,), 3: (8,), 4: (9,), 5: (20,)}, [3, 4]),
        ({0: BLANK, 1: BLANK, 2: (8,)}, [2]),
        ({1: BLANK, 2: BLANK}, []),
    ],
)
def test_junk_neither_passes_a_limit_on_forgetting_nor_sets_it(general, allowed):
    records = [Record(n, result(9), {"general": result(*row)}) for n, row in general.items()]
    assert numbers(candidates(records, SelectPolicy(max_forgetting={"general": 2}))) == allowed


def test_without_references_blank_lines_do_not_win_by_lowering_fi():
    assert numbers(rank(run((10, None, 95, 11), (7, None, 72, 33)), within(1))) == [1]
