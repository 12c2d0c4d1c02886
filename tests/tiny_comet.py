"""Run in COMET's interpreter: `python tiny_comet.py FOLDER SAMPLES.json`.

It writes a tiny checkpoint with random weights, laid out as on the hub, and prints the scores that
COMET itself gives the samples with it.
"""

import json
import string
import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from comet import load_from_checkpoint
from comet.models import RegressionMetric
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast

folder, samples = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text("utf-8"))
pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *string.ascii_lowercase]
tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder / "encoder")
sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
config = XLMRobertaConfig(vocab_size=len(pieces), intermediate_size=16, **sizes)
config.save_pretrained(folder / "encoder")

torch.manual_seed(1)
model = RegressionMetric(
    pretrained_model=str(folder / "encoder"), load_pretrained_weights=False, hidden_sizes=[8]
)
(folder / "checkpoints").mkdir()
(folder / "hparams.yaml").write_text(yaml.dump(dict(model.hparams)))
stored = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
stored["pytorch-lightning_version"] = pytorch_lightning.__version__
torch.save(stored, folder / "checkpoints/model.ckpt")
loaded = load_from_checkpoint(folder / "checkpoints/model.ckpt")
print(json.dumps(loaded.predict(samples, gpus=0, progress_bar=False).scores))
