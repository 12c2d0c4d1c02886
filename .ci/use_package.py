"""Use an installed package, and one extra, in an empty folder: use_package.py TRAINER EXTRA."""

import json
import os
import subprocess
import sys
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import fluinad_monitor as fluinad
from fluinad_monitor.cli.toy.language import write_task

trainer_python, extra = sys.argv[1:]
TEXT = "--source general.train.src --target general.train.trg"
SOCKEYE = """--use-cpu --num-layers 1 --num-embed 32 --transformer-model-size 32 --shared-vocab
    --transformer-feed-forward-num-hidden 64 --max-seq-len 14 --batch-size 400 --max-updates 20
    --checkpoint-interval 10 -s general.train.src -t general.train.trg -vs general.dev.src
    -vt general.dev.trg -o model"""


def run(arguments):
    command = [Path(sys.executable).with_name("fluinad"), *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def signature(options):
    """Of a profile under which the references themselves have no FI."""
    run(f"fit {TEXT} {options} -o profile")
    score = "score --profile profile --format json --hyp general.dev.trg --ref general.dev.trg"
    result = json.loads(run(score)[0])
    assert result["fi_percent"] == 0
    return result["signature"]


def plain():
    assert not [name for name in ("torch", "mxnet", "sockeye", "hooks") if find_spec(name)]
    assert files("fluinad_monitor").joinpath("py.typed").is_file()
    assert "checkpoint 2: FI" in run(f"train --python {trainer_python} -- {SOCKEYE}")[1]
    assert "is selected" in run("select model")[0]
    run("report model -o report.html")
    assert "tok:13a" in signature("")


def tracker():
    os.environ.update(WANDB_MODE="offline", MLFLOW_TRACKING_URI="sqlite:///mlflow.db")
    Path("1.hyps").write_bytes(Path("general.dev.trg").read_bytes())
    watch = f"watch . --once --outputs {{step}}.hyps --ref general.dev.trg --log-to {extra}"
    assert "cannot log" not in run(f"{watch} {TEXT}")[1]
    assert list(Path().glob("mlflow.db") if extra == "mlflow" else Path().rglob("*.wandb"))


def huggingface():
    import transformers as hf

    words = hf.ByT5Tokenizer()
    sides = (Path(f"general.train.{end}").read_text().splitlines() for end in ("src", "trg"))
    rows = [words(source, text_target=target) for source, target in zip(*sides, strict=True)]
    size = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = hf.T5Config(vocab_size=len(words), decoder_start_token_id=0, **size)
    trainer = hf.Seq2SeqTrainer(
        hf.T5ForConditionalGeneration(config),
        hf.Seq2SeqTrainingArguments("model", max_steps=2, use_cpu=True, report_to="none"),
        hf.DataCollatorForSeq2Seq(words),
        rows[30:],
        rows[:30],
        processing_class=words,
    )
    trainer.add_callback(fluinad.HuggingFaceCallback())
    trainer.train()
    assert "is selected" in run("select model")[0]


def ctranslate2():
    """Marian's models are converted with this extra alone, so it must load without PyTorch."""
    assert not find_spec("torch")
    assert import_module("ctranslate2.converters").MarianConverter
    assert import_module("sentencepiece").SentencePieceProcessor
    assert "int8" in import_module("ctranslate2").get_supported_compute_types("cpu")


# The option that needs each other extra, and what it puts into the signature.
FITTED = {
    "ja": ("--tokenizer ja-mecab", "ja-mecab"),
    "ko": ("--tokenizer ko-mecab", "ko-mecab"),
    "encoder": ("--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "encoder"),
    "judge": ("--judge cross-encoder/nli-MiniLM2-L6-H768", "judge"),
}
USES = {
    "plain": plain,
    "mlflow": tracker,
    "wandb": tracker,
    "huggingface": huggingface,
    "ctranslate2": ctranslate2,
}

write_task(Path(), {"general": 500}, dev_size=30)
if extra in FITTED:
    option, sign = FITTED[extra]
    assert sign in signature(option)
else:
    USES[extra]()
