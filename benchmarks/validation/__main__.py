"""Measure the detector against people's judgments. docs/validation.md describes the data folder."""

import argparse
import logging
import tempfile
from pathlib import Path

from benchmarks.validation import (
    adequacy,
    critical,
    flags,
    fluency,
    hallucinations,
    human,
    strong,
    unrelated,
    verdicts,
)
from benchmarks.validation.data import Data

PARTS = {
    p.__name__.rpartition(".")[2]: p
    for p in (
        adequacy,
        fluency,
        flags,
        hallucinations,
        critical,
        human,
        unrelated,
        strong,
        verdicts,
    )
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description=__doc__)
add = parser.add_argument
add("data", type=Path)
add("--encoder", help="also measure this sentence-transformers model")
add("--judge", help="also measure this entailment model")
add("--only", action="append", choices=PARTS)
add("--half", choices=("dev", "test"), default="test", help="of the sets that are split")
add("--share", type=float, help="sample the rated ones, since a judge takes hours on a CPU")
add("--profiles", type=Path, help="keep the fitted profiles here, and reuse them")
args = parser.parse_args()
logging.basicConfig(format="%(message)s")

with tempfile.TemporaryDirectory() as scratch:
    work = args.profiles or Path(scratch)
    data = Data(args.data, work, args.encoder, args.judge, args.half, args.share)
    for name in args.only or PARTS:
        PARTS[name].run(data)
        data.keep_answers()
