"""Lower-case, tokenise and cut standard input into BPE subwords, as `subwords.py` does to files.

python examples/to_subwords.py CODES < text > subwords
"""

import sys

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from subword_nmt.apply_bpe import BPE

with open(sys.argv[1], encoding="utf-8") as codes:
    bpe = BPE(codes)
tokenize = Tokenizer13a()
for line in sys.stdin.buffer:
    sys.stdout.buffer.write(f"{bpe.segment(tokenize(line.decode().lower()))}\n".encode())
