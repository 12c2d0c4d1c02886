"""The major errors of WMT's systems: how well `critical` flags them, and `risk` ranks them."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.validation.data import precision_recall_f1, show
from fluinad_monitor.labels import LABELS
from fluinad_monitor.labels.risk import DISAGREEMENT, WEIGHTS, disagreement, signals
from fluinad_monitor.metrics import measure
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.profile.profile import as_profile


def run(data):
    pairs = {pair: _measured(data, pair, rated) for pair, rated in data.wmt().items()}
    rows = []
    for pair, (truth, columns) in pairs.items():
        features = np.column_stack([columns[name] for name in WEIGHTS])
        risk = features @ list(WEIGHTS.values())
        refitted = features @ _weights([one for other, one in pairs.items() if other != pair])
        among_systems = risk + DISAGREEMENT * columns["disagreement"]
        rankings = columns["length"], risk, refitted, among_systems
        flags = [x / 100 for x in precision_recall_f1(columns["critical"], truth)[:2]]
        rows.append([pair, len(truth), truth.mean(), *flags])
        rows[-1] += [roc_auc_score(truth, ranking) for ranking in rankings]
    headers = ["pair", "segments", "major", "precision", "recall", "AUROC: length", "risk"]
    show("Major errors", [*headers, "fitted on the others", "with disagreement"], rows, 3)
    fitted = _weights(pairs.values())
    rows = zip(WEIGHTS, WEIGHTS.values(), fitted * WEIGHTS["chrf"] / fitted[0], strict=True)
    show("The weights of risk", ["signal", "in use", "fitted on these alone"], rows, 3)


def _measured(data, pair, rated):
    profile = as_profile(data.news_profile(*pair.split("-")))
    texts = {"output": "hyp", "reference": "ref", "source": "src"}
    output, reference, source = (
        Sentences.read(profile.loaded_models, role, list(rated[name]))
        for role, name in texts.items()
    )
    scores = measure(output, [reference], source)
    labelling = Labelling(LABELS, scores, profile.standard(references=True))
    # Each is set against one other system, as in a comparison of two.
    order = np.lexsort((rated["system"], rated["line"]))
    other = np.empty_like(order)
    for line in np.split(
        order, np.flatnonzero(rated["line"][order][1:] != rated["line"][order][:-1]) + 1
    ):
        other[line] = np.roll(line, 1)
    rival = Sentences.read(profile.loaded_models, "reference", list(rated["hyp"][other]))
    more = {"critical": labelling["critical"], "disagreement": disagreement(output, [rival])}
    return rated["major"] == "1", signals(labelling) | more


def _weights(pairs):
    """Each pair has an intercept of its own, since raters differ in how much they mark."""
    truths, columns = zip(*pairs, strict=True)
    features = np.vstack([np.column_stack([own[name] for name in WEIGHTS]) for own in columns])
    intercepts = np.repeat(np.eye(len(truths)), list(map(len, truths)), axis=0)
    model = LogisticRegression(max_iter=2_000)
    model.fit(np.hstack([features, intercepts]), np.concatenate(truths))
    return model.coef_[0, : len(WEIGHTS)]
