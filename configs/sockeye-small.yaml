# Sockeye 3's own arguments for a model that learns real text on two CPU cores. It goes after `--`:
#   fluinad train -- --config configs/sockeye-small.yaml -s ... -t ... -vs ... -vt ... -o model
use_cpu: true
num_layers: [2, 1]
num_embed: [128, 128]
transformer_model_size: [128, 128]
transformer_attention_heads: [4, 4]
transformer_feed_forward_num_hidden: [256, 256]
transformer_dropout_attention: [0.0, 0.0]
transformer_dropout_act: [0.0, 0.0]
shared_vocab: true
max_seq_len: [40, 40]
batch_type: word
batch_size: 1024
initial_learning_rate: 0.002
learning_rate_warmup: 200
checkpoint_interval: 100
