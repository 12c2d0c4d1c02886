"""How often the verdict tells equal systems apart, and how small a fault it catches."""

import argparse
import random
import re
from collections import Counter
from pathlib import Path

from tabulate import tabulate

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.system import System
from fluinad_monitor.trainers import scored_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="a monitored run; its last checkpoints are used")
parser.add_argument("--trials", type=int, default=400)
args = parser.parse_args()

run, rng = scored_run(args.model), random.Random(1)
checkpoints = [[s.row for s in run.segments.read(record)] for record in run.history.records[-6:]]
sources, references = ([row[side] for row in checkpoints[0]] for side in ("source", "reference"))
outputs = [[row["output"] for row in rows] for rows in checkpoints]
scorer = fluinad.Scorer(run.layout.profile, references, sources=sources)

FAULTS = {
    "blank": lambda line, source: "",
    "source copied": lambda line, source: source,
    "negated": lambda line, source: re.sub(r"^(\S+ \S+)", r"\1 not", line),
    "number invented": lambda line, source: re.sub(r"^(\S+ \S+)", r"\1 37", line),
}


def equal_systems(count):
    """Each segment's translations by different checkpoints, dealt out at random."""
    rows = (rng.sample(row, count) for row in zip(*outputs, strict=True))
    return list(map(list, zip(*rows, strict=True)))


def gated(systems):
    return fluinad.gate([System("", None, scorer.score(lines)) for lines in systems])


def with_fault(fault, share):
    present, candidate = equal_systems(2)
    for row in rng.sample(range(len(sources)), round(share * len(sources))):
        candidate[row] = fault(candidate[row], sources[row])
    return present, candidate


def false_alarms(trials):
    rng.seed(1)
    verdicts = Counter(gated(equal_systems(2)).verdicts[""] for _ in range(trials))
    print(f"verdicts on {trials} pairs of equal systems: {dict(verdicts)}", flush=True)


def power(shares=(0.02, 0.05), trials=10):
    rng.seed(1)
    rows = [
        [
            name,
            *(sum(not gated(with_fault(fault, s)).passed for _ in range(trials)) for s in shares),
        ]
        for name, fault in FAULTS.items()
    ]
    headers = [f"gates that fail, of {trials}", *(f"{share:.0%} of lines" for share in shares)]
    print(tabulate(rows, headers, "github"))


false_alarms(args.trials)
power()
