"""Adapt models on plain and on prepared text, release each, and score it on unseen test sets.

    python -m benchmarks.adapting DATA WORK [--only CASE ...]

All the cases of one experiment have the same number of updates. Together they take three hours
of one core. A finished case in WORK is reused, so several processes can share the cases out.
"""

import argparse
import json
from pathlib import Path

from benchmarks.adapting import sockeye, t5

CASES = sockeye.CASES | t5.CASES

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--only", nargs="*", choices=CASES, default=list(CASES), metavar="CASE")
args = parser.parse_args()

for name in args.only:
    stored = args.work / name / "result.json"
    if not stored.exists():
        stored.parent.mkdir(parents=True, exist_ok=True)
        result = CASES[name](args.data.absolute() / "corpora", stored.parent.absolute())
        stored.write_text(json.dumps(result, indent=2))

files = {name: args.work / name / "result.json" for name in CASES}
results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
print(sockeye.table(results), t5.table(results), sep="\n\n")
