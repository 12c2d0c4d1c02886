"""Three tiny runs that commit a2db405 wrote, with the text that they were trained on.

`sockeye` is an adaptation with a further dev set, a second reference, a blend and an explanation.
`huggingface` has two dev sets and a blend. The records of `marian` still wait for the judge. The
trainers' own optimiser states are left out. The archive never changes.
"""

import shutil
from pathlib import Path

import transformers as hf

from tests.toy_task import read


def unpack(folder):
    shutil.unpack_archive(Path(__file__).parent / "formats/version2.tar.xz", folder)
    return folder


def hugging_face_trainer(folder, **more):
    """The trainer of that run, for 40 further steps."""
    saved = folder / "huggingface/checkpoint-80"
    words = hf.AutoTokenizer.from_pretrained(saved)

    def examples(name):
        sides = (read(folder / f"data/{name}.{end}") for end in ("src", "trg"))
        pairs = zip(*sides, strict=True)
        return [
            {"input_ids": words(f"Translate: {s}")["input_ids"], "labels": words(t)["input_ids"]}
            for s, t in pairs
        ]

    settings = {"max_steps": 120, "eval_strategy": "steps", "eval_steps": 40, "save_steps": 40}
    settings |= {"learning_rate": 0.02, "use_cpu": True, "report_to": "none", "disable_tqdm": True}
    return hf.Seq2SeqTrainer(
        hf.AutoModelForSeq2SeqLM.from_pretrained(saved),
        hf.Seq2SeqTrainingArguments(str(saved.parent), **settings, **more),
        hf.DataCollatorForSeq2Seq(words),
        examples("train"),
        {"dev": examples("dev"), "other": examples("other")},
        processing_class=words,
    )
