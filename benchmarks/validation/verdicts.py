"""How often the verdict names the better of two WMT systems that their raters tell apart."""

from collections import Counter
from itertools import combinations

import numpy as np
from scipy.stats import wilcoxon

import fluinad_monitor as fluinad
from benchmarks.validation.data import show
from fluinad_monitor.evaluation.system import System

WORDS = {"better": "right", "worse": "wrong", "mixed": "mixed", "same": "same"}


def run(data):
    counts = {pair: _judged(data, pair, rated) for pair, rated in data.wmt().items()}
    counts["all"] = sum(counts.values(), Counter())
    rows = [
        [pair, own.total(), *(100 * own[word] / own.total() for word in WORDS)]
        for pair, own in counts.items()
    ]
    show("Percent of verdicts on the better system", ["pair", "pairs", *WORDS.values()], rows, 1)


def _judged(data, pair, rated):
    order = np.lexsort((rated["line"], rated["system"]))
    rows = {name: order[rated["system"][order] == name] for name in set(rated["system"])}
    first, profile = next(iter(rows.values())), data.news_profile(*pair.split("-"))
    assert all((rated["line"][own] == rated["line"][first]).all() for own in rows.values())
    scorer = fluinad.Scorer(profile, rated["ref"][first], sources=rated["src"][first])
    systems = {n: System(n, None, scorer.score(rated["hyp"][own])) for n, own in rows.items()}
    scores = {name: rated["score"][own].astype(float) for name, own in rows.items()}
    return Counter(
        fluinad.gate([systems[worse], systems[better]]).verdicts[better]
        for worse, better in combinations(sorted(rows, key=lambda n: scores[n].mean()), 2)
        if wilcoxon(scores[better], scores[worse]).pvalue < 0.05
    )
