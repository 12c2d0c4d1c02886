# The monitor's options at their defaults: log FI, keep the best weights, never stop.
#   fluinad train --config configs/monitor.yaml -- <sockeye.train arguments>
# Each key is a flag of `fluinad train`, and a flag on the command line wins.

fluency: word_lp_mid  # the score that decides whether a segment is fluent
adequacy: bleu+bvss   # or encoder, with `encoder:` below
fm: absolute          # or relative to the reference
timeout: 300          # seconds that training waits for the scorer

# A resumed run keeps these as it had them, unless they are given here or as flags.
# rate: fi            # or critical: the error rate that stopping and selection act on
# margin: 1.0         # the BLEU that selection may give up for a lower FI
# keep: 5             # contenders whose weights outlast --keep-last-params
# stop: none          # or a list of rules, as in adapt.yaml

# language: ja        # needed for target text without spaces
# vectors: cc.en.300.vec.gz
# encoder: sentence-transformers/LaBSE
# judge: true         # or a model's name
# glossary: terms.csv
# threshold: {fluency: -0.9}
