"""How much unrelated output is critical, and how many right translations are called unrelated."""

import numpy as np

import fluinad_monitor as fluinad
from benchmarks.validation.data import show
from benchmarks.validation.human import SECOND

NEWS_PAIRS = ("de-en", "en-de", "en-ru", "en-zh", "en-ja")
CORPORA = {"captions": "multi30k", "talks": "ted", "software": "postgres", "Tatoeba": "tatoeba"}
_CORPUS_LINES = 500


def run(data):
    _recall(data)
    _false_alarms(data)


def _segments(profile, outputs, references, sources):
    return fluinad.Scorer(profile, references, sources=sources).score(outputs).segments


def _percent(flags):
    return 100 * np.mean(list(flags))


def _test_sets(data):
    """Each one's name, sources and references, and the profiles to score it with."""
    for pair in NEWS_PAIRS:
        codes = pair.split("-")
        sides = [data.news(code, data.half) for code in codes]
        yield f"news {pair}", *sides, (None, data.news_profile(*codes))
    for name, corpus in CORPORA.items():
        part = "test" if data.half == "test" else "train"
        files = (data.folder / f"corpora/{corpus}_de-en/{part}.{code}" for code in ("de", "en"))
        sides = [file.read_text("utf-8").split("\n")[:-1][:_CORPUS_LINES] for file in files]
        yield f"{name} de-en", *sides, (None,)


def _recall(data):
    """Each output is the reference of another line: one far away, or the next in its document."""
    rows = []
    for name, sources, references, profiles in _test_sets(data):
        for profile in profiles:
            rows.append([name, "yes" if profile else "no"])
            for shift in (len(references) // 2, 1):
                outputs = references[shift:] + references[:shift]
                for given in (sources, None):
                    segments = _segments(profile, outputs, references, given)
                    rows[-1].append(_percent(segment["critical"] for segment in segments))
    headers = ["text", "profile", "far line", "without source", "next line", "without source"]
    show("Percent critical of outputs that translate another line", headers, rows, 1)


def _right_translations(data):
    """Each set's name, its outputs, its references and its sources."""
    for code, second in SECOND.items():
        yield (
            f"second translation, {code}",
            *(data.news(c, data.half) for c in (second, code, "en")),
        )
    for name, column, right, output, reference in (
        ("mqm_wmt23", "major", "0", "hyp", "ref"),
        ("esa_wmt24", "major", "0", "hyp", "ref"),
        ("mqm_ted", "major_accuracy_error", "0", "mt", "ref"),
        ("minimal_edits", "error", "0", "mt", "ref"),
        ("ted_fluency_adequacy", "adequacy_label", "1", "mt", "ref_raw"),
        ("hallucinations_de-en", "hallucination", "0", "mt", "ref"),
    ):
        rated = data.part(name)
        pairs = rated.get(
            "pair", rated["lp"] if name == "mqm_ted" else np.full(len(rated["src"]), "")
        )
        for pair in dict.fromkeys(pairs):
            keep = (pairs == pair) & (rated[column] == right)
            yield f"{name} {pair}", *(list(rated[c][keep]) for c in (output, reference, "src"))


def _false_alarms(data):
    rows = []
    for name, outputs, references, sources in _right_translations(data):
        rows.append([name, len(outputs)])
        for sides in ((references, sources), (references, None), (None, sources)):
            segments = _segments(None, outputs, *sides)
            rows[-1].append(_percent(segment["unrelated"] for segment in segments))
    headers = ["set", "segments", "against both", "reference", "source"]
    show(
        "Percent of right translations that are called unrelated, with no profile", headers, rows, 2
    )
