#!/usr/bin/env bash
# Train a tiny Joey NMT model, and follow it with `fluinad watch`.
#
#   examples/joeynmt.sh fluinad-demo/data/general MODEL_DIR
#
# It reads DATA.{train,dev}.{src,trg}. JOEY_PYTHON names the interpreter that has Joey NMT.
set -euo pipefail
[ $# -eq 2 ] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }
data=$1 model=$2
layer='{type: transformer, num_layers: 1, num_heads: 2, hidden_size: 32, ff_size: 64,
        embeddings: {embedding_dim: 32, scale: true}}'
cat >"$model.yaml" <<YAML
name: tiny
joeynmt_version: 2.3.0
model_dir: "$model"
use_cuda: false
data:
  train: "$data.train"
  dev: "$data.dev"
  dataset_type: plain
  src: {lang: src, level: word}
  trg: {lang: trg, level: word}
training:
  {optimizer: adam, learning_rate: 0.003, learning_rate_min: 1.0e-8, scheduling: exponential,
   decrease_factor: 0.99, batch_size: 32, epochs: 12, validation_freq: 100, logging_freq: 100,
   early_stopping_metric: bleu, keep_best_ckpts: 2}
testing: {beam_size: 1, max_output_length: 20, eval_metrics: [bleu]}
model: {encoder: $layer, decoder: $layer}
YAML

"${JOEY_PYTHON:-python}" -m joeynmt train --skip-test "$model.yaml" &
until [ -e "$model/config.yaml" ] || ! kill -0 $! 2>/dev/null; do sleep 1; done

fluinad watch "$model" --outputs "$model/{step}.hyps" --ref "$data.dev.trg" --src "$data.dev.src"
wait $!
fluinad select "$model"
