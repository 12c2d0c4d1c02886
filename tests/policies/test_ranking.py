from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from fluinad_monitor import SelectPolicy
from fluinad_monitor.history.record import Record
from fluinad_monitor.policies.ranking import candidates, contenders, guarded_fi, rank


def result(fi, bleu=0, fluent=95):
    return SimpleNamespace(fi_percent=fi, bleu=bleu, chrf=bleu, fluent_percent=fluent)


def run(*rows):
    return [Record(n, result(*row)) for n, row in enumerate(rows, 1)]


def numbers(records):
    return [record.checkpoint for record in records]


def test_lowest_fi_within_the_margin_wins_and_ties_go_to_bleu():
    records = run((0, 0, 0), (2, 28.9), (6, 29.0), (6, 29.5), (8, 30))
    assert numbers(rank(records, 1.0)) == [4, 3, 5]
    assert numbers(rank(records, 0)) == [5]
    assert numbers(rank(records, 100)) == [2, 4, 3, 5]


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
        kept = contenders(rank([*kept, record], 1.0), keep=5)
        assert len(kept) <= 5
        assert kept[0] == rank(records[:seen], 1.0)[0]


def test_guarded_fi_falls_through_warm_up_and_never_prefers_a_disfluent_model():
    records = run((0, 0, 0), (0, 2, 10), (50, 8), (30, 14), (30, 14.5), (1, 9))
    values = [guarded_fi(records[:n], SelectPolicy()) for n in range(1, 7)]
    assert values[:5] == sorted(set(values[:5]), reverse=True)
    assert min(values[0], values[1], values[5]) > 100
