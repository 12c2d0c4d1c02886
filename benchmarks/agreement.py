"""The largest difference between the built-in estimator and `lmplz`, which must be on the PATH."""

import argparse
import tempfile
from pathlib import Path

from fluinad_monitor.models import kneser_ney, lmplz
from fluinad_monitor.readers.lines import read_lines
from fluinad_monitor.text.corpus import Corpus
from fluinad_monitor.text.pipeline import Pipeline

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("texts", nargs="+", type=Path)


def entries(path):
    """Each n-gram's log10 probability and back-off weight."""
    rows = (line.split("\t") for line in read_lines(path) if "\t" in line)
    return {gram: (float(p), float(backoff[0]) if backoff else 0.0) for p, gram, *backoff in rows}


for text in parser.parse_args().texts:
    sentences = list(filter(None, map(Pipeline("13a"), read_lines(text))))
    for prune in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "ours"), Path(folder, "theirs")
            kneser_ney.estimate(Corpus.of(sentences), paths[0], order=5, prune=prune)
            lmplz.estimate(sentences, paths[1], order=5, prune=prune)
            ours, theirs = map(entries, paths)
        assert ours.keys() == theirs.keys(), "the models hold different n-grams"
        largest = max(abs(ours[gram][i] - theirs[gram][i]) for gram in ours for i in (0, 1))
        print(f"{text}, pruned {prune}: {len(ours):,} n-grams, at most {largest:.1e} apart")
