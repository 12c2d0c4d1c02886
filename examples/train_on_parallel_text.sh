#!/usr/bin/env bash
# Train a small model under the monitor on a folder of real parallel text.
#
#   examples/train_on_parallel_text.sh DATA SRC TRG WORK [CHECKPOINTS]
#
# DATA holds train, dev and test files that end in .SRC and .TRG: raw text, one sentence a line.
# The model suits two CPU cores and some 30,000 short sentences. Needs the `examples` extra.
set -euo pipefail
[ $# -ge 4 ] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
data=$1 src=$2 trg=$3 work=$4 checkpoints=${5:-20}
here=$(dirname "$0")

python "$here/subwords.py" "$data" "$src" "$trg" "$work/text"

# This was `python -m sockeye.train ...`. Nothing else had to change.
exec fluinad train -- --config "$here/../configs/sockeye-small.yaml" \
  --source "$work/text/train.$src" --target "$work/text/train.$trg" \
  --validation-source "$work/text/dev.$src" --validation-target "$work/text/dev.$trg" \
  --max-updates $((checkpoints * 100)) --output "$work/model"
