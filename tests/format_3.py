"""Tiny runs that commit f096100 wrote, with the text that they were trained on.

`sockeye` and `huggingface` adapt a parent to the domain `new`. Each was given `profile`, which is
the domain `old`'s, recalibrated it, and has `old` as a further dev set, probes, an explanation and
a release. `applied` is the Sockeye parent after `select --apply`. `loop` is a `Monitor` with a
further dev set. `watched` is `watch --profile` on the new domain, with the profile's thresholds.
All but `applied` have policies of their own, which are in `POLICIES`. The archive never changes.
"""

import shutil
from pathlib import Path

import transformers as hf

from fluinad_monitor import SelectPolicy, StopPolicy
from tests.toy_task import read

_STOP = StopPolicy(rules=("plateau", "risen"), patience=7, warmup=1, rate="critical")
_SELECT = SelectPolicy(margin=100, max_forgetting={"old": 100}, keep=7, rate="critical")
POLICIES = {
    **dict.fromkeys(("sockeye", "huggingface", "loop"), (_STOP, _SELECT)),
    "watched": (StopPolicy(), SelectPolicy(rate="critical")),
}
_TINY = """--use-cpu --num-layers 1 --num-embed 16 --transformer-model-size 16 --max-seq-len 8
    --transformer-attention-heads 2 --transformer-feed-forward-num-hidden 16 --batch-type sentence
    --batch-size 16 --checkpoint-interval 60 --initial-learning-rate 0.01"""


def unpack(folder):
    """The runs name their text by relative paths, so work in this folder."""
    shutil.unpack_archive(Path(__file__).parent / "formats/version3.tar.xz", folder)
    return folder


def sockeye_arguments(name, checkpoints):
    """Those of the run `sockeye` or `applied`, which have two checkpoints each."""
    domain = "new" if name == "sockeye" else "old"
    words = f"""{_TINY} -o {name} --max-updates {60 * checkpoints}
        -s data/{domain}.train.src -t data/{domain}.train.trg
        -vs data/{domain}.dev.src -vt data/{domain}.dev.trg"""
    if name == "sockeye":
        words += """ --params applied/params.00002
            --source-vocab applied/vocab.src.0.json --target-vocab applied/vocab.trg.0.json"""
    return words.split()


def hugging_face_trainer(folder, steps=120, start="huggingface/checkpoint-80", domain="new"):
    """The trainer of the run `huggingface`, which evaluates every 40 steps and is at step 80."""
    words = hf.AutoTokenizer.from_pretrained(folder / start)

    def examples(name):
        sides = (read(folder / f"data/{name}.{end}") for end in ("src", "trg"))
        pairs = zip(*sides, strict=True)
        return [
            {"input_ids": words(f"Translate: {s}")["input_ids"], "labels": words(t)["input_ids"]}
            for s, t in pairs
        ]

    settings = {"max_steps": steps, "eval_strategy": "steps", "eval_steps": 40, "save_steps": 40}
    settings |= {"learning_rate": 0.01, "lr_scheduler_type": "constant", "save_total_limit": 1}
    settings |= {"use_cpu": True, "report_to": "none", "disable_tqdm": True}
    return hf.Seq2SeqTrainer(
        hf.AutoModelForSeq2SeqLM.from_pretrained(folder / start),
        hf.Seq2SeqTrainingArguments(str(folder / "huggingface"), **settings),
        hf.DataCollatorForSeq2Seq(words),
        examples(f"{domain}.train"),
        {"new": examples("new.dev"), "old": examples("old.dev")},
        processing_class=words,
    )
