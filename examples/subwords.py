"""Lower-case, tokenise and split a folder of parallel text into joint BPE subwords."""

import argparse
from pathlib import Path

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="holds train, dev and test files")
parser.add_argument("languages", nargs=2, help="the source and target file endings")
parser.add_argument("output", type=Path)
parser.add_argument("--codes", type=Path, help="reuse a parent model's merges")
parser.add_argument("--merges", type=int, default=4000)
args = parser.parse_args()

tokenize = Tokenizer13a()
text = {}
for name in (f"{part}.{end}" for part in ("train", "dev", "test") for end in args.languages):
    with (args.data / name).open(encoding="utf-8-sig") as file:
        text[name] = [tokenize(line.lower()) for line in file]

args.output.mkdir(parents=True, exist_ok=True)
codes = args.codes or args.output / "codes"
if not args.codes:
    with codes.open("w", encoding="utf-8") as file:
        training = [line for end in args.languages for line in text[f"train.{end}"]]
        learn_bpe(training, file, args.merges)
with codes.open(encoding="utf-8") as file:
    bpe = BPE(file)
for name, lines in text.items():
    (args.output / name).write_text("".join(f"{bpe.segment(line)}\n" for line in lines), "utf-8")
