"""COMET in its own interpreter: `python comet_scorer.py DESCRIPTOR`.

It is sent the model's name and a device over that connection, and then batches of sources, outputs
and references. It replies to each with a score for every segment, or with an error's text.
"""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
import warnings
from multiprocessing.connection import Connection
from typing import Any

BATCH_SIZE = 16


class CometScorer:
    """Scores translations with a COMET model from the hub, a local folder or a checkpoint file."""

    def __init__(self, name: str, device: str) -> None:
        warnings.simplefilter("ignore")
        try:
            import comet
        except ImportError as error:
            raise RuntimeError(
                f"{sys.executable} cannot import COMET ({error}); install unbabel-comet in an "
                "environment of its own, and name its python with --judge-python"
            ) from error
        logging.disable(logging.WARNING)  # Lightning describes the machine for each batch.
        if os.path.isdir(name):
            name = os.path.join(name, "checkpoints", "model.ckpt")
        elif not os.path.isfile(name):
            name = comet.download_model(name)
        self._model: Any = comet.load_from_checkpoint(name)
        kind, _, number = device.partition(":")
        self._options: dict[str, Any] = {"gpus": 0}
        if kind != "cpu":
            self._options = {"gpus": 1, "accelerator": kind, "devices": [int(number or 0)]}

    def scores(self, batch: list[tuple[str, str, str]]) -> list[float | None]:
        """The score of each source, output and reference in the batch.

        It is None for a segment with a blank source, or without a reference that the model needs.
        """
        needs_reference = self._model.requires_references()
        samples = {
            row: {"src": source, "mt": output, **({"ref": reference} if reference else {})}
            for row, (source, output, reference) in enumerate(batch)
            if source and (reference or not needs_reference)
        }
        if needs_reference and not any(reference for _, _, reference in batch):
            raise RuntimeError(
                "this COMET model needs references; give them as --ref, or name a model that needs "
                "none with --judge-model"
            )
        scores = {}
        if samples:
            prediction = self._model.predict(
                list(samples.values()),
                BATCH_SIZE,
                progress_bar=False,
                num_workers=0,
                **self._options,
            )
            scores = dict(zip(samples, prediction.scores))
        return [scores.get(row) for row in range(len(batch))]


def _end_with_parent() -> None:
    """Wait for the monitor to end, and then kill this process and its children.

    Standard input closes when the monitor ends, even if it is killed.
    """
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    """Score each batch of translations from the monitor with COMET, until the connection closes."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection, scorer = Connection(int(sys.argv.pop(1))), None
    (name, device), _ = connection.recv()
    while True:
        batch = connection.recv()
        try:
            scorer = scorer or CometScorer(name, device)
            connection.send(scorer.scores(batch))
        except Exception as error:  # The hub, the checkpoint and the device each have their own.
            connection.send(str(error) or type(error).__name__)


if __name__ == "__main__":
    try:
        main()
    except (EOFError, OSError):  # The monitor has closed the connection.
        sys.exit(0)
