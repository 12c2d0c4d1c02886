"""Measure the detector against people's judgments. docs/validation.md describes the data folder."""

import argparse
import logging
import tempfile
from pathlib import Path

from benchmarks.validation import adequacy, flags, fluency, hallucinations
from benchmarks.validation.data import Data

parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--encoder", help="also measure this sentence-transformers model")
parser.add_argument("--profiles", type=Path, help="keep the fitted profiles here, and reuse them")
args = parser.parse_args()
logging.basicConfig(format="%(message)s")

with tempfile.TemporaryDirectory() as scratch:
    data = Data(args.data, args.profiles or Path(scratch), args.encoder)
    for part in (adequacy, fluency, flags, hallucinations):
        part.run(data)
