"""A Hugging Face output folder, or one model in it, as the rest of the monitor sees it."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.history import History
from fluinad_monitor.runs.trainer import Saved, Workbench
from fluinad_monitor.storage import StrPath, read_json
from fluinad_monitor.trainers.described import Described
from fluinad_monitor.trainers.huggingface.uploads import hidden_layout
from fluinad_monitor.trainers.huggingface.workbench import HuggingFaceWorkbench, is_model

BLEU_KEY = "fluinad_bleu"


class HuggingFace(Described):
    kind = "huggingface"
    larger_sample = "use a larger dev set, and raise the callback's `segments`"
    without_training_text = "give the callback a profile"

    def is_at_home(self) -> bool:
        return super().is_at_home() or is_model(self.layout.model_dir)

    def for_writing(self) -> "HuggingFace":
        return HuggingFace(hidden_layout(self.layout.model_dir))

    def outputs(self) -> dict[int, Path]:
        return super().outputs() if self._file.exists() else {}

    def weights_path(self, step: int) -> Path:
        return self.layout.model_dir / f"checkpoint-{step}"

    def kept_name(self, step: int, weights: Path) -> str:
        return f"checkpoint-{step}"

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        """The trainer's own checkpoints, where their log shows that they are this history's.

        While it trains, they are left alone: the callback saves what it wants, without optimiser.
        """
        if self._given:
            return {}
        history, found = History(self.layout), {}
        for step in steps:
            log = self._state(self.weights_path(step)).get("log_history", ())
            logged = [e.get(f"eval_{BLEU_KEY}") for e in log if e.get("step") == step]
            if (record := history.get(step)) and record.result.bleu in logged:
                found[step] = Saved(self.weights_path(step))
        return found

    def best_step(self) -> int | None:
        """Without a metric for the best model, that is the last."""
        if not (saved := self._matches("checkpoint-{step}")):
            return None
        return self._state(saved[max(saved)]).get("best_global_step") or max(saved)

    def _state(self, checkpoint: Path) -> dict[str, Any]:
        """The last file that the trainer writes there."""
        with suppress(OSError, FluinadError):
            return dict(read_json(checkpoint / "trainer_state.json"))
        return {}

    def workbench(self, python: StrPath | None) -> Workbench:
        return HuggingFaceWorkbench(self.layout)
