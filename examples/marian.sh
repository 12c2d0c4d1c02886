#!/usr/bin/env bash
# Train a tiny Marian model, which stops and keeps its best weights by the monitor's score.
#
#   examples/marian.sh fluinad-demo/data/general MODEL_DIR [more of Marian's options]
#
# It reads DATA.{train,dev}.{src,trg}, and needs `pymarian` and `fluinad` on the PATH. To adapt a model,
# copy its vocab.yml into MODEL_DIR and add --pretrained-model. Then run `fluinad release MODEL_DIR`.
set -euo pipefail
[ $# -ge 2 ] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
data=$1 model=$2
shift 2
mkdir -p "$model"
if [ ! -e "$model/vocab.yml" ]; then
  cat "$data.train.src" "$data.train.trg" | tr -s ' ' '\n' | sort -u | sed 's/[\\"]/\\&/g' \
    | awk 'BEGIN { print "</s>: 0\n<unk>: 1" } NF { printf "\"%s\": %d\n", $0, ++n + 1 }' >"$model/vocab.yml"
fi

# An option on the command line takes the place of one in this file.
cat >"$model/tiny.yml" <<'END'
{type: transformer, dim-emb: 32, transformer-dim-ffn: 64, transformer-heads: 2,
 enc-depth: 1, dec-depth: 1, cpu-threads: 1, workspace: 256, seed: 1, beam-size: 1,
 mini-batch: 32, learn-rate: 0.003, after-epochs: 15, quiet-translation: true,
 save-freq: 100, valid-freq: 100, early-stopping: 5}
END

exec pymarian train --config "$model/tiny.yml" \
  --model "$model/model.npz" --vocabs "$model/vocab.yml" "$model/vocab.yml" \
  --train-sets "$data.train.src" "$data.train.trg" --valid-sets "$data.dev.src" "$data.dev.trg" \
  --keep-best --valid-metrics translation --valid-translation-output "$model/valid.{U}.out" \
  --valid-script-path fluinad --valid-script-args marian "$@"
