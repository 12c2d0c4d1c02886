#!/usr/bin/env bash
# Adapt the model of train_on_parallel_text.sh to a second folder of parallel text: prepare the
# text, train with the command that `prepare` ends with, and release.
#
#   examples/adapt_to_new_domain.sh DATA SRC TRG PARENT_WORK WORK [CHECKPOINTS]
set -euo pipefail
[ $# -ge 5 ] || { sed -n '2,5s/^# \?//p' "$0" >&2; exit 2; }
data=$1 src=$2 trg=$3 parent=$4 work=$5 checkpoints=${6:-20}
here=$(dirname "$0")

# The parent's folder names the text that it was trained on, and its dev set.
fluinad prepare --source "$data/train.$src" --target "$data/train.$trg" \
  --src "$data/dev.$src" --ref "$data/dev.$trg" --parent "$parent/model" \
  --segment "$(printf 'python %q %q' "$here/to_subwords.py" "$parent/text/codes")" -o "$work"

# This is the command that `prepare` has printed, with a schedule of our own at its end.
fluinad train --dev-set old "$work/old.dev.$src" "$work/old.dev.$trg" \
  -- --config "$work/sockeye.yaml" --params "$parent/model/params.best" \
  --source-vocab "$parent/model/vocab.src.0.json" --target-vocab "$parent/model/vocab.trg.0.json" \
  --source "$work/train.$src" --target "$work/train.$trg" \
  --validation-source "$work/dev.$src" --validation-target "$work/dev.$trg" \
  --output "$work/model" --max-updates $((checkpoints * 100))

fluinad release "$work/model"
