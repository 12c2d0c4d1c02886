"""Tables 1 and 2 of Martindale et al. (2019), on the TED ratings instead of the paper's."""

from dataclasses import replace

from benchmarks.validation.data import pearson, precision_recall_f1, score, show
from fluinad_monitor.metrics.fluency import FLUENCY_SCORES
from fluinad_monitor.readers.training_text import read_held_out

TABLE_1 = dict(
    zip(FLUENCY_SCORES, (0.270, 0.280, 0.037, 0.231, 0.267, 0.244, 0.286, 0.359, None), strict=True)
)
TABLE_2 = (61.42, 89.38, 72.81)


def run(data):
    rated = data.rated("ted_fluency_adequacy")
    pairs = sorted(set(rated["lp"]))
    subsets = [rated["lp"] == pair for pair in pairs] + [rated["lp"] != ""]
    fluent = rated["fluency_label"] == "1"
    base = data.profile("large")
    held_out = read_held_out([data.folder / "corpora/ted_de-en/dev.en"], None, 1, base.reader())
    correlations, labels = [], [["word_lp_mid, paper (WMT16)", *[None] * len(pairs), *TABLE_2]]
    for name in FLUENCY_SCORES:
        profile = replace(base, metadata=replace(base.metadata, fluency=name)).calibrated_on(
            held_out
        )
        scores = score(profile, rated["mt"], rated["ref_raw"])
        ours = [pearson(scores[name][rows], rated["fluency_z"][rows]) for rows in subsets]
        correlations.append([name, *ours, TABLE_1[name]])
        *each, pooled = (
            precision_recall_f1(scores["fluent"][rows], fluent[rows]) for rows in subsets
        )
        labels.append([name, *(f1 for _, _, f1 in each), *pooled])
    passing = []
    for name in ("word_lp_mid", "strict"):
        profile = replace(base, metadata=replace(base.metadata, fluency=name)).calibrated_on(
            held_out
        )
        half = data.part("ted_fluency_adequacy")
        passes = score(profile, half["mt"], half["ref_raw"])["fluent"]
        passing.append([name, *(100 * passes[half["fluency_label"] == x].mean() for x in "01")])
    show("Percent of TED segments that pass as fluent", ["test", "disfluent", "fluent"], passing, 1)
    labels.append(
        [
            "calling everything fluent",
            *[None] * len(pairs),
            *precision_recall_f1(subsets[-1], fluent),
        ]
    )
    headers = ["score", *pairs, "all", "paper (WMT16)"]
    show("Table 1: Pearson with TED fluency ratings", headers, correlations, 3)
    headers = ["score", *(f"{pair} F1" for pair in pairs), "P", "R", "F1"]
    show("Table 2: finding the TED segments that raters call fluent", headers, labels, 1)
