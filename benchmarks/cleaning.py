"""How much misalignment `clean` finds, what it costs, and its speed beside eflomal's."""

import argparse
import json
import os
import random
import tempfile
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from tabulate import tabulate

import fluinad_monitor as fluinad
from benchmarks.speed import write
from fluinad_monitor.text.lines import read_lines

CORPORA = ("multi30k_de", "news_de", "ted_de", "tatoeba_de", "tatoeba_ja", "tatoeba_zh")


def misaligned(targets, share, seed, *, by_one=False):
    """The targets with some swapped among themselves or taken from the next line, and which."""
    rows = random.Random(seed).sample(range(len(targets) - 1), int(share * len(targets)))
    others = [row + 1 for row in rows] if by_one else rows[1:] + rows[:1]
    spoilt = list(targets)
    for row, other in zip(rows, others, strict=True):
        spoilt[row] = targets[other]
    return spoilt, {row + 1 for row in rows}


def files(data, name):
    return [data / f"corpora/{name}-en/train.{end}" for end in (name[-2:], "en")]


def accuracy(args, work):
    rows = []
    for name in args.corpus or CORPORA:
        source, target = files(args.data, name)
        targets = list(read_lines(target))
        rows.append([name, len(targets)])
        for share, by_one in ((0.1, False), (0.1, True), (0, False)):
            spoilt, bad = misaligned(targets, share, args.seed, by_one=by_one)
            done = fluinad.clean(
                source, write(work / "en", spoilt), work / "o", encoder=args.encoder
            )
            gone = {
                json.loads(line)["line"] for line in done.removed_file.read_bytes().splitlines()
            }
            rows[-1] += [100 * len(gone & bad) / len(bad)] if bad else []
            rows[-1].append(100 * len(gone - bad) / (len(targets) - len(bad)))
    headers = [
        "corpus",
        "pairs",
        "swapped: found",
        "lost",
        "next line: found",
        "lost",
        "none: lost",
    ]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))


@contextmanager
def timed(label, pairs):
    """CPU time counts children only once they have ended, which joblib's workers have not."""
    before = os.times()
    yield
    *cpu, wall = (now - then for now, then in zip(os.times(), before, strict=True))
    print(f"{label}: {sum(cpu):.0f} CPU s in {wall:.0f} s, {pairs / wall:,.0f} pairs/s", flush=True)


def speed(args, work):
    """OpusFilter's word-alignment filter is eflomal, with priors that are fitted beforehand.

    Its default is to align 100,000 pairs at a time, so both get as many.
    """
    from opusfilter.word_alignment import WordAlignFilter, make_priors

    corpus, count = files(args.data, "news_de"), 100_000

    def repeated(size):
        return [write(work / f.name, islice(cycle(read_lines(f)), size)) for f in corpus]

    with timed("OpusFilter's priors", len(list(read_lines(corpus[0])))):
        make_priors(*map(str, corpus), str(work / "priors"))
    pairs = zip(*map(read_lines, repeated(count)), strict=True)
    with timed("OpusFilter's WordAlignFilter, without fitting", count):
        list(WordAlignFilter(priors=str(work / "priors")).score(pairs))
    for size, jobs in ((count, 1), (5 * count, 1), (5 * count, 2)):
        sides = repeated(size)
        with timed(f"clean --jobs {jobs} on {size:,} pairs, with fitting", size):
            fluinad.clean(*sides, work / "out", jobs=jobs)


def spoil(args, work):
    """Write a corpus with a fifth of its training pairs misaligned, and the same after `clean`."""
    source, target = files(args.data, "multi30k_de")
    spoilt, _ = misaligned(list(read_lines(target)), 0.2, args.seed)
    for folder in (args.output / "noisy", args.output / "cleaned"):
        folder.mkdir(parents=True)
        for file in (*source.parent.glob("dev.*"), *source.parent.glob("test.*")):
            write(folder / file.name, read_lines(file))
    noisy = [write(args.output / "noisy" / source.name, read_lines(source))]
    noisy.append(write(args.output / "noisy" / target.name, spoilt))
    print(fluinad.clean(*noisy, args.output / "cleaned").reasons)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, spoil)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--encoder")
    parser.add_argument("--seed", type=int, default=2, help="the settings were chosen with 1")
    parser.add_argument("--output", type=Path, default=Path("runs/data"), help="for `spoil`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](arguments, Path(scratch))
