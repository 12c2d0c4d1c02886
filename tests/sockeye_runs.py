"""Real Sockeye runs of a tiny model, with and without the monitor."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.toy_task import read

TINY = """--use-cpu --num-layers 1 --num-embed 32 --transformer-model-size 32 --max-seq-len 14
    --transformer-attention-heads 2 --transformer-feed-forward-num-hidden 64 --batch-type sentence
    --batch-size 32 --checkpoint-interval 20 --initial-learning-rate 0.005
    --decode-and-evaluate 32"""
# With the `lenient` profile this fires at the second checkpoint that it is allowed to.
STOP_SOON = ["--stop", "target", "--target-fi", "100", "--patience", "2", "--warmup", "0"]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return found


def finish(command, status=0):
    """Run a command to its end and return what it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stderr[-4000:]
    return done.stdout + done.stderr


def prepare_data(task, folder, *more):
    command = [sys.executable, "-m", "sockeye.prepare_data", "--shared-vocab", "--max-seq-len", 14]
    finish([*command, "-s", task.train_src, "-t", task.train_trg, "-o", folder, *more])
    return folder


class Run:
    def __init__(self, task, folder, *more, domain="general", python=sys.executable, data=None):
        self.folder, self.python = folder, python
        source, target, dev_source, dev_target = task.files(domain)
        data = data or ["-s", source, "-t", target]
        self.arguments = [
            *TINY.split(),
            *data,
            "-vs",
            dev_source,
            "-vt",
            dev_target,
            "-o",
            folder,
            *more,
        ]

    def command(self, checkpoints, *options):
        """`fluinad train`, up to a total number of checkpoints."""
        own = [sys.executable, "-m", "fluinad_monitor", "train", "--python", self.python, *options]
        return list(map(str, [*own, "--", *self.arguments, "--max-updates", 20 * checkpoints]))

    def monitored(self, checkpoints, *options):
        return finish(self.command(checkpoints, *options))

    def plain(self, checkpoints, entry=("-m", "sockeye.train")):
        return finish([self.python, *entry, *self.arguments, "--max-updates", 20 * checkpoints])

    def parent_arguments(self):
        vocabularies = {"--source-vocab": "vocab.src.0.json", "--target-vocab": "vocab.trg.0.json"}
        files = {"--params": "params.best", **vocabularies}
        return [word for flag, name in files.items() for word in (flag, self.folder / name)]

    def metrics(self, name):
        rows = (
            dict(cell.split("=") for cell in line.split("\t")[1:])
            for line in read(self.folder / "metrics")
        )
        return [float(row[name]) if name in row else None for row in rows]

    def translate(self, subfolder=""):
        """Decode the sampled validation set with `params.best`, as the checkpoint decoder does."""
        output = self.folder / "translated"
        command = [self.python, "-m", "sockeye.translate", "--use-cpu", "--batch-size", 16]
        finish(
            [
                *command,
                "-m",
                self.folder / subfolder,
                "-i",
                self.folder / "decode.source.0",
                "-o",
                output,
            ]
        )
        return read(output)

    def weights(self, checkpoint):
        import torch

        tensors = torch.load(self.folder / f"params.{checkpoint:05d}")
        return {name: tensor.numpy().tobytes() for name, tensor in tensors.items()}

    def scorers(self):
        """The live scorer processes of this run, and of no other."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                line = " ".join(process.cmdline())
                if (
                    "-m fluinad_monitor.trainers.sockeye.service" in line
                    and f'"{self.folder}"' in line
                ):
                    found.append(process)
        return found
