"""Judge selection and blending after domain adaptation, on test sets that nothing has seen."""

import argparse
import tempfile
from pathlib import Path

from tabulate import tabulate

import fluinad_monitor as fluinad
from fluinad_monitor.run.blends import stored_blend
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import scored_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="an adapted run that kept all its weights")
parser.add_argument("new", type=Path, nargs=2, help="the new domain's test source and reference")
parser.add_argument("old", type=Path, nargs=2, help="the old domain's")
parser.add_argument("--old-profile", type=Path, required=True, help="the parent run's")
parser.add_argument("--share", type=float, action="append", default=[], help="one more to try")
args = parser.parse_args()

run = scored_run(args.model)
checkpoints = {"Sockeye's best": run.trainer.best_step(), "parent": 0}
checkpoints["selected"] = fluinad.select(args.model).checkpoint
blend = stored.blend if (stored := stored_blend(run.layout)) else fluinad.blend(args.model)
decodes = sum(one.parent_share is not None for one in blend.mixtures)

with tempfile.TemporaryDirectory() as scratch:
    mix, folders = run.trainer.backend(ModelOptions()).export, {}
    for title, number in checkpoints.items():
        folders[name := f"{title} ({number})"] = Path(scratch, str(len(folders)))
        mix([(run.weights.find(run.history.get(number)).path, 1)], folders[name])
    folders[f"blend, {blend.parent_share:.0%} parent (chosen in {decodes} decodes)"] = blend.folder
    paths = [run.weights.find(run.history.get(n)).path for n in (0, *blend.checkpoints)]
    for share in args.share:
        folders[name := f"blend, {share:.0%} parent"] = Path(scratch, str(len(folders)))
        shares = [share, *[(1 - share) / len(blend.checkpoints)] * len(blend.checkpoints)]
        mix(list(zip(paths, shares, strict=True)), folders[name])
    new, old = (
        fluinad.compare(profile, list(folders.values()), src=source, ref=reference, probes=0)
        for profile, (source, reference) in (
            (run.layout.profile, args.new),
            (args.old_profile, args.old),
        )
    )

rows = []
for name, ours, theirs in zip(folders, new, old, strict=True):
    rows.append([name, ours.result.fi_percent, ours.result.critical_percent, ours.result.bleu])
    rows[-1] += [theirs.result.critical_percent, theirs.result.inadequate_percent]
    rows[-1] += [theirs.result.bleu]
headers = ["weights", "new: FI", "critical", "BLEU", "old: critical", "inadequate", "BLEU"]
print(tabulate(rows, headers, "github", floatfmt=".1f"))
