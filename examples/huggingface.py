"""Fine-tune a hub model to translate English into German, under the monitor.

    python examples/huggingface.py DATA runs/t5
    python examples/huggingface.py DATA runs/chat --model HuggingFaceTB/SmolLM2-135M-Instruct

DATA holds train.en, train.de, dev.en and dev.de, as `fluinad prepare` writes them. If it has
old.dev.en and old.dev.de too, they show what is forgotten. A decoder-only model needs
`pip install trl`.
"""

import argparse
from pathlib import Path

import transformers as hf

import fluinad_monitor as fluinad

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("output")
parser.add_argument("--old", type=Path, help="a folder with the old domain's dev.en and dev.de")
parser.add_argument("--model", default="google-t5/t5-small")
parser.add_argument("--steps", type=int, default=120)
parser.add_argument("--learning-rate", type=float, default=3e-4)
parser.add_argument("--segments", type=int, default=200, help="of the dev set")
args = parser.parse_args()

PROMPT = "translate English to German: {}"
tokenizer = hf.AutoTokenizer.from_pretrained(args.model)
settings = {
    "output_dir": args.output,
    "max_steps": args.steps,
    "learning_rate": args.learning_rate,
    "per_device_train_batch_size": 16,
    "train_sampling_strategy": "group_by_length",  # It halves the time that padding takes.
    "eval_strategy": "steps",
    "eval_steps": args.steps // 4,
    "save_steps": args.steps // 4,
    "save_total_limit": 1,
    "per_device_eval_batch_size": 25,
    "metric_for_best_model": "critical_percent",
    "report_to": "tensorboard",
}


def examples(make, part, most=None, data=args.data):
    sides = ((data / f"{part}.{end}").read_text("utf-8").split("\n") for end in ("en", "de"))
    return [make(PROMPT.format(en), de) for en, de in list(zip(*sides, strict=True))[:most] if en]


def dev_sets(make, wrap=list):
    """The first is the one to learn. A second shows what is forgotten."""
    main = wrap(examples(make, "dev", args.segments))
    folder, part = (args.old, "dev") if args.old else (args.data, "old.dev")
    if not (folder / f"{part}.en").exists():
        return main
    return {"new": main, "old": wrap(examples(make, part, args.segments // 2, folder))}


def encoder_decoder():
    def tokenized(prompt, german):
        """The text stays beside its tokens, since a tokenizer may lose some characters."""
        tokens = tokenizer(prompt, text_target=german, max_length=128, truncation=True)
        return {**tokens, "prompt": prompt, "german": german}

    return hf.Seq2SeqTrainer(
        hf.AutoModelForSeq2SeqLM.from_pretrained(args.model),
        hf.Seq2SeqTrainingArguments(**settings),
        hf.DataCollatorForSeq2Seq(tokenizer),
        examples(tokenized, "train"),
        dev_sets(tokenized),
        processing_class=tokenizer,
    )


def decoder_only():
    import trl
    from datasets import Dataset

    def chat(prompt, german):
        turns = [{"role": "user", "content": prompt}], [{"role": "assistant", "content": german}]
        return dict(zip(("prompt", "completion"), turns, strict=True))

    return trl.SFTTrainer(
        hf.AutoModelForCausalLM.from_pretrained(args.model, dtype="float32"),
        trl.SFTConfig(**settings, bf16=False, gradient_checkpointing=False),
        train_dataset=Dataset.from_list(examples(chat, "train")),
        eval_dataset=dev_sets(chat, Dataset.from_list),
        processing_class=tokenizer,
    )


is_seq2seq = hf.AutoConfig.from_pretrained(args.model).is_encoder_decoder
trainer = encoder_decoder() if is_seq2seq else decoder_only()

trainer.add_callback(fluinad.HuggingFaceCallback())  # This is the only line that is ours.

trainer.train()
