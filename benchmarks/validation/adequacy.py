"""Tables 3 and 4 of Martindale et al. (2019)."""

import numpy as np

from benchmarks.validation.data import pearson, precision_recall_f1, score, show
from fluinad_monitor.profile.calibration import ADEQUACY_PERCENTILE
from fluinad_monitor.readers.training_text import HeldOut

PAIRS = ("cs-en", "de-en", "fi-en", "ro-en", "ru-en", "tr-en")
TABLE_3 = {
    "bleu": (0.543, 0.420, 0.415, 0.484, 0.451, 0.503, 0.462),
    "averaged_embeddings": (0.439, 0.190, 0.312, 0.363, 0.235, 0.303, 0.296),
    "bvss": (0.613, 0.471, 0.519, 0.562, 0.555, 0.589, 0.543),
    "bvss_reference": (0.622, 0.479, 0.490, 0.556, 0.519, 0.563, 0.536),
    "bvss_system": (0.538, 0.389, 0.452, 0.477, 0.503, 0.537, 0.469),
}
TABLE_4 = {
    "bleu": (94.33, 99.08, 96.65),
    "averaged_embeddings": (84.56, 99.15, 91.28),
    "bvss": (99.39, 99.04, 99.22),
    "bvss_reference": (99.00, 99.03, 99.01),
    "bvss_system": (99.17, 99.03, 99.10),
    "bleu+bvss": (99.61, 99.81, 99.71),
}
COMBINATIONS = ("_fm_harmonic", "_fm_mean", "_fm_l2")
SYNTHETIC_DRAWS = 10


def run(data):
    rated = data.rated("wmt16_adequacy")
    into_english = np.isin(rated["lp"], PAIRS)
    rated = {name: column[into_english] for name, column in rated.items()}
    _correlations(data, rated)
    _synthetic(data, rated)
    _one_sided(data, rated)


def _correlations(data, rated):
    def scores(profile):
        return score(data.profile(profile), rated["mt"], rated["ref"], rated["src"])

    def row(label, column, pairs=(*PAIRS, "all")):
        subsets = {pair: (rated["lp"] == pair) | (pair == "all") for pair in (*PAIRS, "all")}
        return [label] + [
            pearson(column[rows], rated["human_z"][rows]) if pair in pairs else None
            for pair, rows in subsets.items()
        ]

    default, pretrained = scores("news"), scores("news+vectors")
    rows = []
    for name, published in TABLE_3.items():
        rows += [[f"{name}, paper", *published], row(name, default[name])]
        if name != "bleu":
            rows.append(row(f"{name}, pretrained vectors", pretrained[name]))
    for name in ("chrf", "mam", "fm", *(f"mam{way}" for way in COMBINATIONS)):
        rows.append(row(name, default[name]))
    for name in ("xam", *(f"xam{way}" for way in COMBINATIONS)):
        rows.append(row(name, default[name], ["de-en"]))  # The only pair with parallel news text.
    if data.encoder:
        rows.append(row("bvss, the encoder's embedding table", scores("news+hub-vectors")["bvss"]))
        encoded = scores("news+encoder")
        rows += [row(name, encoded[name]) for name in ("encoder_reference", "encoder_source")]
    show("Table 3: Pearson with WMT16 adequacy ratings", ["score", *PAIRS, "all"], rows, 3)


def _synthetic(data, rated):
    """Half of the references calibrate. Random pairs of the others are the inadequate examples."""
    random = np.random.RandomState(1)
    dev, test = np.array_split(random.permutation(sorted(set(rated["ref"]))).astype(object), 2)
    ratings = rated["human_z"].astype(float)
    acceptable = ratings > np.percentile(ratings, 10)

    def mismatched(sentences):
        # Many draws for a steady recall; weighting below gives both classes the same size.
        first = random.randint(len(sentences), size=SYNTHETIC_DRAWS * acceptable.sum())
        second = (first + random.randint(1, len(sentences), size=len(first))) % len(sentences)
        return sentences[first], sentences[second]

    dev_pairs, test_pairs = mismatched(dev), mismatched(test)
    figures = {name: list(published) for name, published in TABLE_4.items()}
    for name in ("news", "large", "news+vectors"):
        profile = data.profile(name).calibrated_on(HeldOut(list(dev)))
        averaged = score(profile, *dev_pairs)["averaged_embeddings"]
        limits = profile.thresholds | {
            "averaged_embeddings": np.percentile(averaged, ADEQUACY_PERCENTILE)
        }
        sides = (
            score(profile, *test_pairs),
            score(profile, rated["mt"][acceptable], rated["ref"][acceptable]),
        )
        for test_name, row in figures.items():
            bad, good = (
                side["inadequate"] if "+" in test_name else side[test_name] <= limits[test_name]
                for side in sides
            )
            predicted = np.concatenate([bad, np.tile(good, SYNTHETIC_DRAWS)])
            row += precision_recall_f1(predicted, np.arange(len(predicted)) < len(bad))
    headers = [
        f"{who} {what}"
        for who in ("paper", "default", "large text", "pretrained")
        for what in ("P", "R", "F1")
    ]
    rows = [[name, *row] for name, row in figures.items()]
    show("Table 4: the synthetic low-adequacy test", ["test", *headers], rows, 2)


def _one_sided(data, rated):
    """Why BVSS-reference and BVSS-system fall short: random pairs of very unlike lengths."""
    random, profile = np.random.RandomState(1), data.profile("news")
    sentences, ratings = np.array(sorted(set(rated["ref"])), object), rated["human_z"].astype(float)
    acceptable = ratings > np.percentile(ratings, 10)
    good = score(profile, rated["mt"][acceptable], rated["ref"][acceptable])
    lengths = np.array([len(sentence.split()) for sentence in sentences])
    first, second = random.randint(len(sentences), size=(2, 20_000))
    bad = score(profile, sentences[first], sentences[second])
    longer, shorter = (side(lengths[first], lengths[second]) for side in (np.maximum, np.minimum))
    rows = []
    for pairs, kept in {
        "all": first != second,
        "neither under 10 words": (first != second) & (shorter >= 10),
        "neither twice as long": (first != second) & (longer < 2 * shorter),
        "lengths within a fifth": (first != second) & (longer <= 1.2 * shorter),
    }.items():
        rows.append([pairs])
        for name in ("bvss", "bvss_reference", "bvss_system"):
            threshold = np.percentile(bad[name][kept], ADEQUACY_PERCENTILE)
            recall, alarms = (bad[name][kept] <= threshold).mean(), (good[name] <= threshold).mean()
            rows[-1] += [threshold, 200 * recall / (1 + recall + alarms)]
    headers = [
        f"{name} {what}"
        for name in ("bvss", "-reference", "-system")
        for what in ("threshold", "F1")
    ]
    show("Table 4 by the lengths of the random pairs", ["random pairs", *headers], rows, 2)
