"""A whole toolkit in one module, whose models are a few numbers. Its runs can be released.

A model has a skill in each domain, from 0 to 1: the share of sentences that it gets right. It
drops the end of each other sentence. As a script, this is a command that translates with weights.
"""

import json
import sys
import zlib
from collections import Counter
from pathlib import Path

from fluinad_monitor.run.backend import Backend, weights_identity
from fluinad_monitor.run.trainer import Trainer
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.text.translation import Translation

DECODED = Counter()  # How often each set of weights has been asked for each source.


def translate(skills, phrase_book, source):
    domain, reference = phrase_book.get(source, ("", source))
    if zlib.crc32(source.encode()) % 1000 < 1000 * skills.get(domain, 0):
        return reference
    return " ".join(reference.split()[:-3])


def load(path):
    return json.loads(Path(path).read_text())


class TinyTranslator(Translator):
    def __init__(self, folder):
        super().__init__(folder)
        self._weights, self._phrases = folder / "tiny.weights", folder / "tiny.phrases"

    def identity(self):
        return weights_identity("tiny", [(self._weights, 1)])

    def decode(self, sources):
        skills, phrase_book = load(self._weights), load(self._phrases)
        for place, (source, *_) in enumerate(sources):
            DECODED[json.dumps(skills), source] += 1
            yield place, Translation(translate(skills, phrase_book, source))


class TinyBackend(Backend):
    can_average = True

    def __init__(self, run_folder):
        self._phrases = run_folder / "tiny.phrases"

    def export(self, shares, folder):
        parts = [(load(path), share) for path, share in shares]
        mean = {d: round(sum(one[d] * share for one, share in parts), 9) for d in parts[0][0]}
        folder.mkdir()
        self.weights_in(folder).write_text(json.dumps(mean))
        (folder / "tiny.phrases").write_bytes(self._phrases.read_bytes())

    def weights_in(self, folder):
        return folder / "tiny.weights"

    def load(self, folder):
        return TinyTranslator(folder)

    def settings(self):
        return "tiny"


class Tiny(Trainer):
    name = "Tiny"

    def recognises_folder(self):
        return (self.layout.model_dir / "tiny.phrases").exists()

    def outputs(self):
        files = self.layout.model_dir.glob("*.output")
        return dict(sorted((int(file.stem), file) for file in files))

    def decoded_text(self):
        return self.layout.model_dir / "dev.src", self.layout.model_dir / "dev.ref"

    def training_text(self):
        return self.layout.model_dir / "train.src", self.layout.model_dir / "train.trg"

    def has_ended(self):
        return True

    def weights_path(self, step):
        return self.layout.model_dir / f"{step}.weights"

    def parent_weights(self):
        note = self.layout.model_dir / "parent"
        return Path(note.read_text()) if note.exists() else None

    def best_step(self):
        return max(self.outputs(), default=None)

    def backend(self, options):
        return TinyBackend(self.layout.model_dir)


if __name__ == "__main__":
    own_skills, own_phrases = load(sys.argv[1]), load(sys.argv[2])
    for line in sys.stdin:
        print(translate(own_skills, own_phrases, line.rstrip("\n")))
