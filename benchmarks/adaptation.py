"""Judge checkpoint selection after domain adaptation on a test set that nothing has seen."""

import argparse
import subprocess
import sys
from pathlib import Path

from sacrebleu.metrics import BLEU
from tabulate import tabulate

import fluinad_monitor as fluinad
from fluinad_monitor.runs.explanation import p_value
from fluinad_monitor.scoring.significance import paired_change
from fluinad_monitor.text.lines import read_lines
from fluinad_monitor.text.pipeline import Pipeline
from fluinad_monitor.text.reading import Reader
from fluinad_monitor.trainers import scored_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="an adapted run that kept all its weights")
parser.add_argument("source", type=Path, help="the test set, segmented like the training text")
parser.add_argument("reference", type=Path)
args = parser.parse_args()

run, selection = scored_run(args.model), fluinad.select(args.model)
history = run.history
checkpoints = {
    "parent": 0,
    "Sockeye's best (perplexity)": selection.sockeye_best,
    "best by BLEU": max(history.records[1:], key=lambda record: record.result.bleu).checkpoint,
    "selected by FI": selection.checkpoint,
    "last": history.records[-1].checkpoint,
}
files = {n: args.model / f"test.output.{n:05d}" for n in checkpoints.values()}
for checkpoint, file in files.items():
    assert run.weights.is_scored(run.trainer.weights_path(checkpoint)), "Sockeye saved others"
    command = [sys.executable, "-m", "sockeye.translate", "--use-cpu", "--quiet", "--batch-size=16"]
    command += ["-m", args.model, "-c", str(checkpoint), "-i", args.source, "-o", file]
    subprocess.run(command, check=True)
compared = fluinad.compare(
    run.layout.profile, list(files.values()), ref=args.reference, src=args.source
)
systems = dict(zip(files, compared, strict=True))


def tokenized(path):
    return [" ".join(tokens) for tokens in map(Pipeline("13a"), Reader().text(read_lines(path)))]


rows = []
for name, checkpoint in checkpoints.items():
    result, dev = systems[checkpoint].result, history.get(checkpoint).result
    bleu = BLEU(tokenize="none", force=True).corpus_score(
        tokenized(files[checkpoint]), [tokenized(args.reference)], n_bootstrap=1000
    )
    flags = (systems[n]._scored._columns["fi"] for n in (selection.sockeye_best, checkpoint))
    change = paired_change(*flags)
    rows.append(
        [
            name,
            checkpoint,
            f"{dev.fi_percent:.1f} / {dev.bleu:.1f}",
            f"{result.fi_percent:.1f} ({result.fi_low:.1f} to {result.fi_high:.1f})",
            f"{bleu.score:.1f} ± {bleu._ci:.1f}",
            ""
            if checkpoint == selection.sockeye_best
            else f"{change.points:+.1f}, {p_value(change)}",
        ]
    )
headers = [
    "model",
    "checkpoint",
    "dev FI / BLEU",
    "test FI %",
    "test BLEU",
    "FI against Sockeye's best",
]
print(tabulate(rows, headers, "github"))
