"""What `clean` finds in spoilt corpora, what it costs, and its speed, beside OpusFilter's."""

import argparse
import json
import os
import random
import tempfile
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import ftfy.bad_codecs  # noqa: F401
from tabulate import tabulate

import fluinad_monitor as fluinad
from benchmarks.speed import write
from fluinad_monitor.readers.lines import read_lines

CORPORA = ("multi30k_de", "news_de", "ted_de", "tatoeba_de", "tatoeba_ja", "tatoeba_zh")
KINDRED = {"de": "nl", "es": "pt", "ru": "uk", "cs": "pl"}


def misaligned(targets, share, seed):
    """The targets with some swapped among themselves, and which."""
    rows = random.Random(seed).sample(range(len(targets) - 1), int(share * len(targets)))
    others = rows[1:] + rows[:1]
    spoilt = list(targets)
    for row, other in zip(rows, others, strict=True):
        spoilt[row] = targets[other]
    return spoilt, {row + 1 for row in rows}


def files(data, name):
    return [data / f"corpora/{name}-en/train.{end}" for end in (name[-2:], "en")]


def sound_corpora(args):
    """Each with its targets in a kindred language and in another, where there are such."""
    for name in args.corpus or CORPORA:
        yield name, *(list(islice(read_lines(f), args.pairs)) for f in files(args.data, name)), {}
    for target, kin in KINDRED.items() if not args.corpus else ():
        texts = [list(read_lines(args.data / f"human/news.{c}")) for c in ("en", target, kin, "fr")]
        yield f"human_{target}", *texts[:2], {"kindred": texts[2], "wrong language": texts[3]}


def spoilt_corpora(sources, targets, others, seed):
    """Each way to spoil a tenth of the pairs: its name, the reason due, the sides and the lines."""
    rng, count = random.Random(seed), len(targets)
    rows, start = set(rng.sample(range(count), count // 10)), rng.randrange(count // 2)

    def mixed(own, other, chosen=rows):
        return [other[n] if n in chosen else own[n] for n in range(count)]

    def lines(chosen=rows):
        return {row + 1 for row in chosen}

    yield "sound", "", sources, targets, set()
    yield "misaligned", "misaligned", sources, *misaligned(targets, 0.1, seed)
    yield "swapped", "swapped", mixed(sources, targets), mixed(targets, sources), lines()
    for name, other in others.items():
        yield name, "language", sources, mixed(targets, other), lines()
    twice = [
        mixed(side, [x.encode().decode("sloppy-windows-1252") for x in side])
        for side in (sources, targets)
    ]
    changed = [n for n in rows if not (sources[n] + targets[n]).isascii()]
    yield "decoded twice", "decoded twice", *twice, lines(changed)
    stretch = range(start, start + count // 10)
    yield "slipped", "slipped", sources, mixed(targets, [*targets[1:], ""], stretch), lines(stretch)


def opusfilter_removes(sides, languages):
    """With its filters for length, language and word alignment. The last has no default that suits
    every corpus, so it is told how many pairs are bad, and removes the worst tenth."""
    from opusfilter.filters import LangidFilter, LengthRatioFilter
    from opusfilter.word_alignment import WordAlignFilter

    pairs = list(zip(*map(read_lines, sides), strict=True))
    rules = LengthRatioFilter(3, "char"), LangidFilter(languages=languages)
    gone = {n for r in rules for n, s in enumerate(r.score(pairs), 1) if not r.accept(s)}
    costs = {n: sum(s) for n, s in enumerate(WordAlignFilter(model=1).score(pairs), 1)}
    rest = sorted(costs.keys() - gone, key=costs.get, reverse=True)
    return gone | set(rest[: max(len(pairs) // 10 - len(gone), 0)])


def accuracy(args, work):
    rows = []
    for name, *corpus in sound_corpora(args):
        languages = ["en", name[-2:]] if name.startswith("human") else [name[-2:], "en"]
        for way, due, *texts, bad in spoilt_corpora(*corpus, args.seed):
            sides = [write(work / end, text) for end, text in zip("st", texts, strict=True)]
            done = fluinad.clean(*sides, work / "o", encoder=args.encoder)
            found = list(map(json.loads, done.removed_file.read_bytes().splitlines()))
            removals = [{row["line"] for row in found}]
            removals += [opusfilter_removes(sides, languages)] if args.peer and bad else []
            named = {row["line"] for row in found if row["reason"] == due}
            rows.append([name, way, percent(named & bad, bad)])
            for gone in removals:
                sound = set(range(1, len(texts[0]) + 1)) - bad
                rows[-1] += [
                    percent(gone & bad, bad),
                    percent(gone & bad, bad and gone),
                    percent(gone - bad, sound),
                ]
    figures = ["recall", "precision", "sound lost"]
    headers = ["corpus", "spoilt", "right reason", *figures, *(f"peer's {one}" for one in figures)]
    print(tabulate(rows, headers, "github", floatfmt=".1f", missingval=""))


def percent(part, whole):
    return 100 * len(part) / len(whole) if whole else None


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
    parser.add_argument("--pairs", type=int, default=5_000, help="of each corpus")
    parser.add_argument("--peer", action="store_true", help="also run OpusFilter")
    parser.add_argument("--encoder")
    parser.add_argument("--seed", type=int, default=2, help="the settings were chosen with 1")
    parser.add_argument("--output", type=Path, default=Path("runs/data"), help="for `spoil`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](arguments, Path(scratch))
