# Domain adaptation that is left unattended. Sockeye's --params names the parent model.
#   fluinad train --config configs/adapt.yaml -- --params general/params.best ...

stop: [risen, plateau]  # end when FI climbs above its best, or no longer falls
patience: 5             # checkpoints in a row with that evidence
warmup: 1               # a parent can already write, so there is little to wait for

# Follow the parent's domain too, and select only checkpoints that have not forgotten it.
# dev-set:
#   general: [general/dev.de, general/dev.en]
# max-forgetting: {general: 5}
