"""The demo's synthetic text, and outputs with known faults made from it."""

import json
import re

import fluinad_monitor as fluinad
from fluinad_monitor.cli.toy.language import write_task

_OF_THE_CHECKS = re.compile(
    "critical|findings|hint|unfit|terms_|missed_terms|judge_score|checks_off|risk|kind|cut_off|too_long|"
    "warnings|signature|time|seconds|format|probes"
)


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def read(path):
    return path.read_text("utf-8").split("\n")[:-1]


def read_jsonl(path):
    return [json.loads(line) for line in read(path)]


def history(model_dir):
    return read_jsonl(model_dir / "fluinad/history.jsonl")


def discarded(model_dir):
    files = sorted(model_dir.glob("fluinad/discarded/*/history.jsonl"))
    return [line for file in files for line in read_jsonl(file)]


def figures(line):
    """A line of history or a segment, less what changes when it is scored again by other checks."""
    kept = {key: value for key, value in line.items() if not _OF_THE_CHECKS.match(key)}
    if "means" in kept:  # Their last digit depends on the processor.
        kept["means"] = {key: round(value, 9) for key, value in kept["means"].items()}
    return {key: figures(one) if isinstance(one, dict) else one for key, one in kept.items()}


def snapshot(folder):
    """Every name under a folder, with its content or where it points."""
    return {
        path.relative_to(folder): path.readlink()
        if path.is_symlink()
        else path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def curve(model_dir, tag="fi_percent"):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(next(model_dir.glob("*tensorboard/fluinad")))).Reload()
    return [(point.step, point.value) for point in events.Scalars(f"fluinad/{tag}")]


class Task:
    def __init__(self, folder):
        self.folder = folder
        write_task(folder, {"general": 1500, "medical": 400}, dev_size=120)
        self.train_src, self.train_trg, self.dev_src, self.dev_trg = self.files("general")
        self.sources, self.references = read(self.dev_src), read(self.dev_trg)

    def files(self, domain):
        ends = ("train.src", "train.trg", "dev.src", "dev.trg")
        return [self.folder / f"{domain}.{end}" for end in ends]

    def fit(self, output, options=None):
        held_out = {"held_out": self.dev_trg, "held_out_source": self.dev_src}
        return fluinad.fit(
            self.train_trg, output, source=self.train_src, options=options, **held_out
        )

    def output(self, wrong=0, start=0):
        """The references, with `wrong` of them swapped for fluent sentences that share no topic."""
        lines, fluent = list(self.references), read(self.train_trg)
        for row in range(start, start + wrong):
            words = set(lines[row].split())
            lines[row] = min(fluent[:300], key=lambda line: len(words & set(line.split())))
        return lines

    def decode_folder(self, folder, outputs, first=1):
        """What Sockeye 3 leaves of a run whose checkpoints wrote `outputs`."""
        write(folder / "decode.source.0", self.sources)
        write(folder / "decode.target.0", self.references)
        for checkpoint, lines in enumerate(outputs, first):
            write(folder / f"decode.output.0.{checkpoint:05d}", lines)
        last = len(outputs) + first
        write(folder / "metrics", [f"{n}\tperplexity-val={100 - n}" for n in range(1, last)])
        return folder
