"""False alarms: professional translations that are called critical, or that get a hint."""

import csv
import gzip
from collections import defaultdict

import numpy as np

import fluinad_monitor as fluinad
from benchmarks.validation.data import show

SECOND = {"es": "es-MX", "fr": "fr-CA", "pt": "pt-BR"}


def run(data):
    for title, cases in (("WMT24's paragraphs", _wmt24(data)), ("news sentences", _news(data))):
        rows = [[name, len(texts[0]), *_rates(language, *texts)] for name, language, texts in cases]
        rows.append(["mean", None, *np.mean([row[2:] for row in rows], axis=0)])
        headers = ["pair", "segments", "critical %", "with a hint %"]
        show(f"Professional translations of {title}, with no profile", headers, rows, 1)


def _rates(language, outputs, sources, references=None):
    scorer = fluinad.Scorer(None, references, sources=sources, language=language)
    segments = scorer.score(outputs).segments
    return [100 * np.mean([bool(one[key]) for one in segments]) for key in ("critical", "hints")]


def _wmt24(data):
    """Each pair against its source, and a second translation against the first as well."""
    by_pair = defaultdict(list)
    with gzip.open(data.folder / "human/wmt24.tsv.gz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            by_pair[row["pair"]].append((row["human"], row["src"], row["other_human"]))
    for pair, rows in by_pair.items():
        outputs, sources, others = map(list, zip(*rows, strict=True))
        yield pair, pair[-2:], (outputs, sources)
        if all(others):
            yield f"{pair}, with a reference", pair[-2:], (outputs, sources, others)


def _news(data):
    codes = sorted(file.suffix[1:] for file in (data.folder / "human").glob("news.??"))
    pairs = [("en", code) for code in codes if code != "en"]
    for source, target in (*pairs, *(pair[::-1] for pair in pairs)):
        texts = [data.news(code, data.half) for code in (target, source)]
        yield f"{source}-{target}", target, texts
        if target in SECOND:
            second = data.news(SECOND[target], data.half)
            yield f"{source}-{target}, with a reference", target, (*texts, second)
