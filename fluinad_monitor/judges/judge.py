"""The optional judge: a model of natural language inference, from a hub or a folder."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from fluinad_monitor.errors import FluinadError, describe, missing_extra, printable
from fluinad_monitor.formats import Stored
from fluinad_monitor.judges.global_state import SeparateState
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.slow import Answer, Question, SlowModel
from fluinad_monitor.storage import checksum, digest
from fluinad_monitor.text.pipeline import UNKNOWN

_PIECES_PER_BATCH = {"cpu": 1_024, "other": 16_384}
_MAX_PIECES = 512
_MODEL_FILES = (".safetensors", ".bin", ".json", ".model")
# In log-odds, on a scale that is about 10 wide. Rounding moves a sound network by 0.1 or so, and
# now and then by 0.5. One that it breaks is off by several.
_ROUNDING_LIMIT = 1.0
_ROUNDING_TEST = [
    ("Take two tablets after each meal.", other)
    for other in (
        "Take 2 tablets after every meal.",
        "Take five tablets before each meal.",
        "Take some tablets.",
        "Do not take them on an empty stomach.",
    )
]


class Judge(SlowModel):
    """A natural language inference model, which scores whether one text entails another.

    An answer is the log-odds of that, and whether the texts were too long and so were cut.
    """

    def __init__(self, name: str, revision: str | None, device: str) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise missing_extra(f"the judge {name}", "judge") from error
        transformers.utils.logging.disable_progress_bar()
        self.name = os.path.abspath(name) if os.path.isdir(name) else name
        self._torch, self._in_use = torch, threading.Lock()
        try:
            super().__init__(_revision(self.name, revision))
            pinned = {} if os.path.isdir(name) else {"revision": self.revision}
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, **pinned)
            with SeparateState().in_force():  # It may be loaded inside a training process.
                network = transformers.AutoModelForSequenceClassification.from_pretrained(
                    name, **pinned
                )
            self._network: Any = network.float().eval().to(device)
        except Exception as error:  # The hub, the disk and the device each fail in their own way.
            raise FluinadError(f"cannot load the judge {name}: {describe(error)[:300]}") from error
        labels = {label.lower(): int(n) for n, label in network.config.id2label.items()}
        if "entailment" not in labels or len(labels) < 2:
            raise FluinadError(
                f"{name} is not an entailment model: its labels are {', '.join(list(labels)[:5])}"
            )
        self._entailment = labels["entailment"]
        self._limit = min(self._tokenizer.model_max_length, _MAX_PIECES)
        self.reduced_precision = self._is_faster_when_reduced() and self._survives_rounding()

    def questions(
        self, output: str, references: Sequence[str], source: str | None
    ) -> list[Question]:
        others = references if source is None else [*references, source]
        return [question for other in others for question in both_ways(output, other)]

    def answer(self, questions: Sequence[Question]) -> Iterator[dict[Question, Answer]]:
        """Answer the questions in batches, each of texts of about the same length."""
        with self._in_use:
            lengths = list(map(len, self._encode(questions, verbose=False)["input_ids"]))
        budget = _PIECES_PER_BATCH["cpu" if self._network.device.type == "cpu" else "other"]
        waiting = sorted(zip(lengths, questions, strict=True))
        while waiting:
            size = max(1, budget // min(waiting[-1][0], self._limit))
            batch, waiting[-size:] = waiting[-size:], []
            odds = self._log_odds([question for _, question in batch], self.reduced_precision)
            yield {
                question: (round(value, 4), length > self._limit)
                for (length, question), value in zip(batch, odds, strict=True)
            }

    def _encode(self, questions: Sequence[Question], **options: Any) -> Any:
        sides = (
            [text.replace(UNKNOWN, " ") for text in side] for side in zip(*questions, strict=True)
        )
        return self._tokenizer(*sides, **options)

    def _log_odds(self, questions: Sequence[Question], reduced: bool) -> list[float]:
        torch, device = self._torch, self._network.device
        options = {"padding": True, "truncation": True, "max_length": self._limit}
        with self._in_use, torch.inference_mode():
            inputs = self._encode(questions, **options, return_tensors="pt").to(device)
            with self._in_bfloat16() if reduced else nullcontext():
                logits = self._network(**inputs).logits.float().cpu().numpy()
        others = np.logaddexp.reduce(np.delete(logits, self._entailment, axis=1), axis=1)
        return list(map(float, logits[:, self._entailment] - others))

    @contextmanager
    def _in_bfloat16(self) -> Iterator[None]:
        """Autocast that leaves PyTorch's cache of cast weights alone, since all threads share it.

        Leaving the outermost autocast empties that cache, which changes the gradients of a trainer
        that is in the middle of a step. So this one is made to seem nested.
        """
        torch = self._torch
        torch.autocast_increment_nesting()
        try:
            with torch.autocast(self._network.device.type, torch.bfloat16, cache_enabled=False):
                yield
        finally:
            torch.autocast_decrement_nesting()

    def _is_faster_when_reduced(self) -> bool:
        torch, device = self._torch, self._network.device
        if device.type == "cuda":
            return bool(torch.cuda.get_device_capability(device) >= (8, 0))
        return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()

    def _survives_rounding(self) -> bool:
        try:
            reduced = self._log_odds(_ROUNDING_TEST, reduced=True)
        except RuntimeError:  # Some networks overflow in it.
            return False
        return np.allclose(
            reduced, self._log_odds(_ROUNDING_TEST, reduced=False), 0, _ROUNDING_LIMIT
        )


def both_ways(one: str, other: str) -> list[Question]:
    """Pair two texts in both orders, to ask an entailment model if each implies the other."""
    return [(one, other), (other, one)]


def _revision(name: str, pinned: str | None) -> str:
    """A hub model's commit, or a digest of a folder's files."""
    if os.path.isdir(name):
        files = (file for file in sorted(Path(name).iterdir()) if file.suffix in _MODEL_FILES)
        return digest(list(map(checksum, files)))
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", revision=pinned)).parent.name


def load_judge(name: str, device: str) -> tuple[Judge, Stored]:
    """Load an entailment model's newest revision, and return it with its name and revision.

    A scoring profile stores those two settings.
    """
    judge = Judge(name, None, device)
    return judge, {"name": judge.name, "revision": judge.revision}


def _fit(fitting: Fitting) -> tuple[Judge, Stored]:
    return load_judge(str(fitting.options.judge), fitting.device)


def _load(folder: Path, settings: Stored, device: str) -> Judge:
    judge = Judge(settings["name"], settings["revision"], device)
    if judge.revision != settings["revision"]:
        raise FluinadError(
            f"the model {judge.name} has changed since {folder} was calibrated with it; "
            "fit the profile again"
        )
    return judge


JUDGE = ModelKind(
    "judge",
    "loading the judge",
    _fit,
    _load,
    wanted=lambda fitting: fitting.options.without_own_judge.judge,
    supplied=lambda options: True,
    signature=lambda s, files: f"{printable(Path(s['name']).name)}@{s['revision'][:8]}",
)
