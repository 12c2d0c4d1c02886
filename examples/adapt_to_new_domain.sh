#!/usr/bin/env bash
# Adapt the model of train_on_parallel_text.sh to a second folder of parallel text.
#
#   examples/adapt_to_new_domain.sh DATA SRC TRG PARENT_WORK WORK [CHECKPOINTS]
#
# The parent is scored first, as checkpoint 0, and its dev set is followed as `general`.
set -euo pipefail
[ $# -ge 5 ] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }
data=$1 src=$2 trg=$3 parent=$4 work=$5 checkpoints=${6:-20}
here=$(dirname "$0")

python "$here/subwords.py" "$data" "$src" "$trg" "$work/text" --codes "$parent/text/codes"

fluinad train --dev-set general "$parent/text/dev.$src" "$parent/text/dev.$trg" \
  -- --config "$here/../configs/sockeye-small.yaml" \
  --source "$work/text/train.$src" --target "$work/text/train.$trg" \
  --validation-source "$work/text/dev.$src" --validation-target "$work/text/dev.$trg" \
  --params "$parent/model/params.best" \
  --source-vocab "$parent/model/vocab.src.0.json" --target-vocab "$parent/model/vocab.trg.0.json" \
  --max-updates $((checkpoints * 100)) --output "$work/model"
