"""CPU time and peak memory of the product, beside its peers in the same run."""

import argparse
import gzip
import os
import random
import shutil
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

import fluinad_monitor as fluinad
from benchmarks.validation.data import Data
from benchmarks.validation.data import score as segment_scores
from fluinad_monitor.judges.judge import JUDGE
from fluinad_monitor.monitor.feed import FolderFeed
from fluinad_monitor.monitor.setup import TIME_FOR_PROBES, Request
from fluinad_monitor.options import DEFAULT_JUDGE
from fluinad_monitor.probes.suite import SuiteMaker
from fluinad_monitor.readers.lines import read_lines
from fluinad_monitor.run.evaluation_sets import main_set, read_decoded, validation_rows
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.text.pipeline import Pipeline
from fluinad_monitor.trainers import trainer_of
from fluinad_monitor.trainers.command import segmenter_of
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder

FLUINAD = [sys.executable, "-m", "fluinad_monitor"]
ESTIMATE = """
import sys, pathlib
from fluinad_monitor.models.kneser_ney import estimate
from fluinad_monitor.text.corpus import Corpus
corpus = Corpus.of(map(str.split, open(sys.argv[1], encoding="utf-8")))
estimate(corpus, pathlib.Path(sys.argv[2]), order=5, prune=True)
"""


class Cost(NamedTuple):
    cpu: float
    wall: float


def cost(label, *command, path=""):
    """Run a command alone and return its seconds. An empty PATH hides lmplz from `fit`."""
    timer = [shutil.which("time"), "-f", "%U %S %e %M"]  # GNU time: its child inherits no memory.
    done = subprocess.run(
        [*timer, *map(str, command)],
        env=os.environ | {"PATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    user, system, wall, kilobytes = map(float, done.stderr.split()[-4:])
    print(
        f"{label}: {user + system:.1f} CPU s in {wall:.1f} s, {kilobytes / 1e3:.0f} MB", flush=True
    )
    return Cost(user + system, wall)


def write(path, lines):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def garbled(line, rng, words):
    """A stand-in for a translation: a third of the words replaced by other words of the text."""
    return " ".join(rng.choice(words) if rng.random() < 1 / 3 else word for word in line.split())


def score(args, news, work):
    corpus = args.data / "corpora/news_de-en"
    text = ["--target", corpus / "train.en", "--source", corpus / "train.de"]
    cost("fit on news_de-en", *FLUINAD, "fit", *text, "-o", work / "profile")
    rng, words = random.Random(1), " ".join(news[:20_000]).split()
    command = [*FLUINAD, "score", "--profile", work / "profile"]

    def files(size):
        references = (news * 2)[:size]
        hyp = write(work / "hyp", (garbled(line, rng, words) for line in references))
        return hyp, write(work / "ref", references)

    hyp, ref = files(50_000)
    command += ["--hyp", hyp, "--ref", ref]
    ratios = []
    for _ in range(args.rounds):
        one, two = (cost(f"fluinad score --jobs {n}", *command, "--jobs", n) for n in (1, 2))
        peer = cost("sacrebleu -sl", sys.executable, "-m", "sacrebleu", ref, "-i", hyp, "-sl")
        ratios.append((one.cpu / peer.cpu, two.wall / peer.wall))
    bare = cost("fluinad score, no profile", *FLUINAD, "score", "--hyp", hyp, "--ref", ref)
    print(f"  ratio {bare.cpu / one.cpu:.2f} to scoring with one")
    cpu, wall = map(statistics.median, zip(*ratios, strict=True))
    print(f"  median ratio {cpu:.2f} in CPU time; with two jobs, {wall:.2f} in wall time")
    files(500_000)
    print(f"  ratio {cost('ten times the segments', *command).cpu / one.cpu:.1f}")


def long_lines(args, news, work):
    """Output, reference and source differ throughout. Four times the length takes four times as
    long if the checks are linear."""
    corpus, rng = args.data / "corpora/news_de-en", random.Random(1)
    profile = fluinad.fit(corpus / "train.en", work / "long", source=corpus / "train.de")

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=6))

    pieces = {
        "names": lambda: f"{word().title()}, ",
        "amounts": lambda: f"{rng.randrange(10**5)} kg, ",
        "placeholders": lambda: rng.choice(("%s ", "%d ")),
        "tags": lambda: f"<b>{word()}</b>",
        "negations": lambda: f"not {word()} ",
        "ideographs": lambda: chr(0x4E00 + rng.randrange(2_000)),
    }

    def seconds(piece, size):
        hyp, ref, src = ("".join(piece() for _ in range(size))[:size] for _ in range(3))
        started = time.process_time()
        fluinad.Scorer(profile, [ref], sources=[src]).score([hyp])
        return time.process_time() - started

    for name, piece in pieces.items():
        # The least of three new lines, since a first one may have to load a list of words.
        short, long = (min(seconds(piece, size) for _ in range(3)) for size in (5_000, 20_000))
        print(f"20,000 characters of {name}: {long:.2f} CPU s; ratio {long / short:.1f} to 5,000")


def judge(args, news, work):
    """The default judge with a reference and a source, against itself in single precision."""
    data = Data(args.data, work, None, DEFAULT_JUDGE, share=0.25)
    profile, edits = data.profile("news+judge"), data.part("minimal_edits")
    model, is_error, seconds = profile.loaded_models[JUDGE], edits["error"] == "1", []
    for reduced in dict.fromkeys((model.reduced_precision, False)):
        model.reduced_precision, model.answers = reduced, {}
        started = time.process_time()
        flagged = segment_scores(profile, edits["mt"], edits["ref"], edits["src"])["critical"]
        seconds.append((time.process_time() - started) / len(flagged))
        print(
            f"the judge in {'bfloat16' if reduced else 'float32'}: {seconds[-1]:.2f} CPU s a "
            f"segment; flags {flagged[is_error].mean():.1%} of {is_error.sum()} errors and "
            f"{flagged[~is_error].mean():.1%} of the rest"
        )
    print(f"  ratio {seconds[0] / seconds[-1]:.2f}")


def estimator(args, news, work):
    text = write(work / "tokens", (" ".join(tokens) for tokens in map(Pipeline("13a"), news)))
    ours = cost("built-in estimator", sys.executable, "-c", ESTIMATE, text, work / "ours.arpa")
    options = ["-o", 5, "--prune", 0, 0, 1, "-S", "1G", "-T", work, "--text", text]
    peer = cost("lmplz", args.lmplz, *options, "--arpa", work / "theirs.arpa")
    print(f"  ratio {ours.cpu / peer.cpu:.2f}")


def fit(args, news, work):
    cost("fit", *FLUINAD, "fit", "--target", args.data / "lm/news.en.gz", "-o", work / "profile")
    rng, words = random.Random(1), " ".join(news[:20_000]).split()
    large = work / "large.gz"
    with gzip.open(large, "wt", encoding="utf-8", compresslevel=1) as file:
        for _ in range(10):
            file.writelines(f"{garbled(line, rng, words)}\n" for line in news)
    command = [*FLUINAD, "fit", "--target", large, "-o", work / "profile"]
    cost("fit on ten times the text, sampled", *command)
    cost("fit on ten times the text, lmplz", *command, path=str(Path(args.lmplz).parent))


def startup(args, news, work):
    def seconds(*command):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    ours = statistics.median(seconds(*FLUINAD, "--help") for _ in range(11))
    peer = statistics.median(seconds(sys.executable, "-m", "sacrebleu", "-h") for _ in range(11))
    print(f"fluinad --help: {ours:.2f} s; sacrebleu --help: {peer:.2f} s; ratio {ours / peer:.2f}")


def decoding_seconds(trainer, *sets):
    """For each set of sources, with the model loaded and traced."""
    with trainer.backend(ModelOptions()).load(trainer.own_model()) as translator:
        translator.translate(sets[0][:1])
        seconds = []
        for sources in sets:
            started = time.perf_counter()
            translator.translate(sources)
            seconds.append(time.perf_counter() - started)
    return seconds


def checkpoint(args, news, work):
    """Replay all that the scorer does at each checkpoint of a run, against Sockeye's decoding."""
    trainer = trainer_of(shutil.copytree(args.run, work / "run", symlinks=True))
    loop, seconds = FolderFeed(trainer, Request(settings=Settings())), []
    for number in SockeyeFolder(work / "run").metrics():
        started = time.perf_counter()
        loop.step(number, is_saved=False)
        loop.publish()
        seconds.append(time.perf_counter() - started)
    ours = statistics.median(seconds)
    (peer,) = decoding_seconds(trainer, main_set(trainer, read_decoded(trainer)).sources)
    print(f"a checkpoint, the median of {len(seconds)}: {ours:.3f} s")
    print(f"  decoding with the best weights: {peer:.1f} s; ratio {ours / peer:.3f}")


def probes(args, news, work):
    """What the default probes add to the decoding at a checkpoint."""
    trainer = trainer_of(args.run)
    dev, rows = main_set(trainer, read_decoded(trainer)), validation_rows(trainer)
    maker = SuiteMaker(rows, 1, segmenter_of(args.segment))
    count = maker.count_within(TIME_FOR_PROBES * len(dev) / len(rows))
    seconds = decoding_seconds(trainer, dev.sources, maker.suite(count).sources)
    print(f"{count} probes of each kind: {seconds[1]:.1f} s; {len(dev)} dev segments: ", end="")
    print(f"{seconds[0]:.1f} s; ratio {seconds[1] / seconds[0]:.2f}")


def harden(args, news, work):
    """Against `clean`, which reads and writes the same corpus."""
    files, times = [work / f"train.{end}" for end in ("en", "de")], 20
    for file in files:
        file.write_bytes((args.data / "corpora/news_de-en" / file.name).read_bytes() * times)
    pairs, seconds = len(list(read_lines(files[0]))), {}
    for name in ("harden", "clean"):
        command = [*FLUINAD, name, "--source", files[0], "--target", files[1], "-o", work / name]
        seconds[name] = cost(f"{name}, {pairs:,} pairs", *command).cpu
    ratio = seconds["harden"] / seconds["clean"]
    print(f"  {pairs / seconds['harden']:,.0f} pairs a second; ratio to clean {ratio:.2f}")


def report(args, news, work):
    """The worst case for the report: no translation is ever repeated."""
    rng, words = random.Random(1), " ".join(news[:20_000]).split()
    profile = fluinad.fit(write(work / "text", news[4000:24_000]), work / "profile")
    sources, references = news[:2000], news[2000:4000]
    with fluinad.Monitor(work / "run", profile, references, sources=sources) as monitor:
        for step in range(1, 201):
            outputs = (rng.choice(news) if rng.random() < 0.1 else line for line in references)
            monitor.update(step, [garbled(line, rng, words) for line in outputs])
    page = work / "report.html"
    cost(
        "report on 200 checkpoints of 2,000 segments", *FLUINAD, "report", work / "run", "-o", page
    )
    events = sum(file.stat().st_size for file in (work / "run/tensorboard/fluinad").iterdir())
    print(f"  {page.stat().st_size / 1e6:.1f} MB; events take {events / 200e3:.1f} kB a checkpoint")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for label, action in {
            "opens": lambda: tab.goto(page.as_uri()) and tab.wait_for_selector("#segments td"),
            "filters": lambda: tab.select_option("#status", "all"),
            "sorts": lambda: tab.get_by_role("button", name="output").click(),
        }.items():
            started = time.perf_counter()
            action()
            print(f"  {label} in {time.perf_counter() - started:.2f} s")


_ALL = (startup, score, long_lines, judge, estimator, fit, checkpoint, probes, harden, report)
PARTS = {part.__name__: part for part in _ALL}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="docs/validation.md describes this folder")
    parser.add_argument("--lmplz", default=shutil.which("lmplz"), help="KenLM's estimator")
    parser.add_argument("--run", type=Path, help="a monitored model folder, for `checkpoint`")
    parser.add_argument("--segment", help="that run's segmenter, for `probes`")
    parser.add_argument("--rounds", type=int, default=3, help="of `score` beside its peer")
    parser.add_argument("--only", action="append", choices=PARTS)
    args = parser.parse_args()
    news = list(read_lines(args.data / "lm/news.en.gz"))
    needs = {"estimator": "lmplz", "fit": "lmplz", "checkpoint": "run", "probes": "run"}
    for name in args.only or PARTS:
        if name in needs and not getattr(args, needs[name]):
            print(f"{name}: skipped without --{needs[name]}")
            continue
        with tempfile.TemporaryDirectory() as work:
            PARTS[name](args, news, Path(work))
