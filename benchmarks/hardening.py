"""Train from one parent on plain and on hardened data, and probe on a test set that none saw.

Each run has the same number of updates. Finished runs in WORK are reused.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

from tabulate import tabulate

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.probing import probed_from
from fluinad_monitor.probes import KINDS
from fluinad_monitor.readers.lines import read_lines, read_parallel
from fluinad_monitor.storage import write_lines

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parent", help="t5, or the WORK folder of examples/train_on_parallel_text.sh")
parser.add_argument("work", type=Path)
parser.add_argument("--data", type=Path, help="for t5: train, dev and test files, .en and .de")
parser.add_argument("--shares", type=float, nargs="+", default=[0, 0.3])
parser.add_argument("--updates", type=int, required=True)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--test-lines", type=int, default=1000)
parser.add_argument("--probes", type=int, default=100)
args = parser.parse_args()

T5, PROMPT = "google-t5/t5-small", "translate English to German: "
is_t5, parent = args.parent == "t5", Path(args.parent)
data, ends = (args.data, ("en", "de")) if is_t5 else (parent / "text", ("de", "en"))
apply_bpe = [sys.executable, "-m", "subword_nmt.apply_bpe", "-c", str(data / "codes")]
options = {"prompt": PROMPT} if is_t5 else {"segment": shlex.join(apply_bpe)}


def files(part, folder=data):
    return [folder / f"{part}.{end}" for end in ends]


def train_t5(source, target, output):
    import transformers as hf

    words = hf.AutoTokenizer.from_pretrained(T5)
    sources, targets = [PROMPT + line for line in read_lines(source)], list(read_lines(target))
    rows = zip(words(sources)["input_ids"], words(targets)["input_ids"], strict=True)
    examples = [{"input_ids": s, "labels": t} for s, t in rows if max(len(s), len(t)) <= 100]
    settings = {"max_steps": args.updates, "per_device_train_batch_size": 16, "seed": args.seed}
    settings |= {"learning_rate": 5e-4, "warmup_steps": 10, "save_strategy": "no"}
    trainer = hf.Seq2SeqTrainer(
        hf.AutoModelForSeq2SeqLM.from_pretrained(T5),
        hf.Seq2SeqTrainingArguments(
            output, **settings, train_sampling_strategy="group_by_length", report_to="none"
        ),
        hf.DataCollatorForSeq2Seq(words),
        examples,
        processing_class=words,
    )
    trainer.train()
    trainer.save_model()


def train_sockeye(source, target, output):
    model, (dev_source, dev_target) = parent / "model", files("dev")
    command = [sys.executable, "-m", "sockeye.train", "--config", "configs/sockeye-small.yaml"]
    command += ["-s", source, "-t", target, "-vs", dev_source, "-vt", dev_target, "-o", output]
    command += ["--params", model / "params.best", "--source-vocab", model / "vocab.src.0.json"]
    command += ["--target-vocab", model / "vocab.trg.0.json", "--seed", args.seed]
    command += ["--max-updates", args.updates, "--checkpoint-interval", args.updates]
    command += ["--initial-learning-rate", 0.001, "--decode-and-evaluate", 0, "--quiet"]
    subprocess.run(list(map(str, [*command, "--overwrite-output"])), check=True)


def training_text():
    """For t5, the pairs of up to 20 words, which is what a CPU has time for."""
    if not is_t5:
        return files("train")
    pairs = [pair for pair in read_parallel(files("train")) if len(pair[0].split()) <= 20]
    for file, lines in zip(files("train", args.work), zip(*pairs, strict=True), strict=True):
        write_lines(file, lines)
    return files("train", args.work)


def parents_failures():
    if not (stored := args.work / "parent.json").exists():
        (src, ref), model = files("dev"), T5 if is_t5 else parent / "model"
        (found,) = fluinad.probe(model, src=src, ref=ref, count=60 if is_t5 else 100, **options)
        stored.write_text(json.dumps(found.to_dict()))
    return probed_from(json.loads(stored.read_text()))


def result(share):
    folder = args.work / f"share{share:g}-updates{args.updates}-seed{args.seed}"
    if not (stored := folder / "result.json").exists():
        corpus, src = training_text(), files("dev")[0]
        if share:
            more = {"model": parents_failures(), "src": src, "share": share, "seed": args.seed}
            done = fluinad.harden(*corpus, folder / "data", **more, **options)
            print(f"added {done.kinds}; {done.off}", file=sys.stderr)
            corpus = done.source, done.target
        if not (folder / "trained").exists():
            (train_t5 if is_t5 else train_sockeye)(*corpus, folder / "model")
            (folder / "trained").touch()
        for whole, part in zip(files("test"), test := files("test", folder), strict=True):
            write_lines(part, list(read_lines(whole))[: args.test_lines])
        texts = {"src": test[0], "ref": test[1], "probes": args.probes}
        (system,) = fluinad.compare(profile, [folder / "model"], **texts, **options)
        stored.write_text(json.dumps(system.to_dict()))
    return json.loads(stored.read_text())


if not (profile := args.work / "profile").exists():
    fluinad.fit(files("train")[1], profile, held_out=files("dev")[1])
rows = []
for share in args.shares:
    found = result(share)
    rates = found["probes"]["kinds"]
    cells = (rates.get(kind.name) for kind in KINDS)
    failed, fluent = (sum(rate[key] for rate in rates.values()) for key in ("failed", "fluent"))
    rows.append([share, found["bleu"], failed, fluent])
    rows[-1] += [f"{rate['failed']}/{rate['probes']}" if rate else "off" for rate in cells]
headers = ["share", "BLEU", "failed", "read well", *(kind.name for kind in KINDS)]
print(tabulate(rows, headers, "github", floatfmt=("g", ".1f")))
