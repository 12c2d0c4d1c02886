"""Judge selection and blending after domain adaptation, on test sets that nothing has seen."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from tabulate import tabulate

import fluinad_monitor as fluinad
from fluinad_monitor.runs.blends import stored_blend
from fluinad_monitor.runs.reasons import p_value
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.scoring.public import comparison_of
from fluinad_monitor.trainers import scored_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="an adapted run that kept all its weights")
parser.add_argument("new", type=Path, nargs=2, help="the new domain's test source and reference")
parser.add_argument("old", type=Path, nargs=2, help="the old domain's")
parser.add_argument("--old-profile", type=Path, required=True, help="the parent run's")
args = parser.parse_args()

run = scored_run(args.model)
checkpoints = {"Sockeye's best": run.trainer.best_step()}
for rate in ("fi", "critical"):
    selection = fluinad.select(args.model, fluinad.SelectPolicy(rate=rate))
    checkpoints[f"selected by {rate}"] = selection.checkpoint
checkpoints["parent"] = 0
blend = stored.blend if (stored := stored_blend(run.layout)) else fluinad.blend(args.model)
others = [share for share in (0.1, 0.15) if share != blend.parent_share]

with tempfile.TemporaryDirectory() as scratch:
    mix, folders = partial(run.trainer.mix, options=ModelOptions()), {}
    for number in dict.fromkeys(checkpoints.values()):
        folders[number] = Path(scratch, str(number))
        mix([(run.weights.find(run.history.get(number)).path, 1)], folders[number])
    folders["blend"] = blend.folder
    paths = [run.weights.find(run.history.get(n)).path for n in (0, *blend.checkpoints)]
    for share in others:
        folders[share] = Path(scratch, str(share))
        shares = [share, *[(1 - share) / len(blend.checkpoints)] * len(blend.checkpoints)]
        mix(list(zip(paths, shares, strict=True)), folders[share])
    new, old = (
        dict(zip(folders, fluinad.compare(profile, folders.values(), src=s, ref=r), strict=True))
        for profile, (s, r) in ((run.layout.profile, args.new), (args.old_profile, args.old))
    )

rows = []
names = {f"{name} ({number})": number for name, number in checkpoints.items()}
names[f"blend, {blend.parent_share:.0%} parent (chosen)"] = "blend"
names |= {f"blend, {share:.0%} parent": share for share in others}
for name, key in names.items():
    ours, theirs, change = (
        new[key].result,
        old[key].result,
        comparison_of(new[key]).changes.get("critical"),
    )
    test = f"{change.points:+.1f}, {p_value(change.p_value)}" if change else ""
    rows.append([name, ours.fi_percent, ours.critical_percent, test, ours.bleu])
    rows[-1] += [theirs.fi_percent, theirs.inadequate_percent, theirs.bleu]
headers = ["weights", "new: FI", "critical", "against Sockeye's best", "BLEU"]
print(tabulate(rows, [*headers, "old: FI", "inadequate", "BLEU"], "github", floatfmt=".1f"))
