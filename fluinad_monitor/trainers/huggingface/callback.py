"""The monitor as a callback of Hugging Face's `Trainer`."""

import inspect
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from fluinad_monitor.errors import FluinadError, describe, missing_extra
from fluinad_monitor.monitor.furnishing import ProfileRequest
from fluinad_monitor.options import FitOptions, SelectPolicy, StopPolicy, check_range
from fluinad_monitor.outputs.tracking import tracker_names
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout, link_plain_name
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.generation import translate, undisturbed
from fluinad_monitor.trainers.huggingface.metrics import Metrics, guarded_name, metrics_of
from fluinad_monitor.trainers.huggingface.session import Options, Session
from fluinad_monitor.trainers.huggingface.uploads import hidden_layout

try:
    from transformers import TrainerCallback
except ImportError:  # `from fluinad_monitor import *` must work without the extra.
    TrainerCallback = object

log = logging.getLogger(__name__)

T = TypeVar("T")

# A run that is interrupted, as in a notebook, never ends its session. The next one does.
_open: dict[Path, Session] = {}


class HuggingFaceCallback(TrainerCallback):  # type: ignore[misc]
    """Translates and scores the dev set at each evaluation: `trainer.add_callback(...)`.

    The profile is fitted on the trainer's data with `options`, unless one is given. Of several
    dev sets, `main` names the one to stop and select by; by default it is the first. Up to
    `segments` of each are translated, or all with None. `separator` is the text that ends a
    decoder's prompt, for examples that do not show it.
    """

    def __init__(
        self,
        profile: Profile | StrPath | None = None,
        *,
        recalibrate: bool = False,
        options: FitOptions | None = None,
        stop: StopPolicy | None = None,
        select: SelectPolicy | None = None,
        main: str | None = None,
        segments: int | None = 500,
        separator: str | None = None,
        device: str = "cpu",
        log_to: str | Sequence[str] = (),
    ) -> None:
        if TrainerCallback is object:
            raise missing_extra("HuggingFaceCallback", "huggingface")
        check_range("segments", 2 if segments is None else segments, 2)
        path = profile.path if isinstance(profile, Profile) else profile
        self._options = Options(
            ProfileRequest(path, recalibrate, None, options or FitOptions(), device),
            Settings(stop or StopPolicy(), select or SelectPolicy()),
            tracker_names(log_to),
        )
        self._reading = main, segments, separator
        self._trainer: Any = None
        self._data: Data | None = None
        self._session: Session | None = None
        self._scored: tuple[int, Metrics] = (-1, {})

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._trainer = trainer = _calling_trainer()
        # First, so that those that report the metrics find ours among them.
        others = [other for other in trainer.callback_handler.callbacks if other is not self]
        trainer.callback_handler.callbacks = [self, *others]
        names = list(trainer.eval_dataset) if isinstance(trainer.eval_dataset, dict) else []
        if guarded := guarded_name(args.metric_for_best_model, names):
            args.metric_for_best_model, args.greater_is_better = guarded, False
        self._scored, self._data = (-1, {}), None
        try:
            self._on_every_rank(lambda: self._begin(args, state, guarded))
        except FluinadError as error:
            self._end(finished=False)
            if guarded or self._options.settings.stop.rules:  # Nothing has been trained yet.
                raise
            log.warning(f"training goes on without the monitor: {error}")
        if self._data and state.global_step == PARENT:
            self._score(state, control)

    def on_push_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            hidden_layout(args.output_dir)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        """An evaluation logs the very dict that it then returns."""
        is_evaluation = any(key.startswith("eval_") and key.endswith("_runtime") for key in logs)
        if self._data and is_evaluation:
            metrics = self._score(state, control)
            logs.update(metrics)
            state.log_history[-1].update(metrics)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._data and args.eval_strategy == "no":
            self._score(state, control)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.on_save(args, state, control)
        self._end(finished=True)

    def _begin(self, args: Any, state: Any, guarded: str | None) -> None:
        trainer = self._trainer
        layout = (hidden_layout if state.is_world_process_zero else Layout)(args.output_dir)
        plugin = getattr(trainer.accelerator.state, "deepspeed_plugin", None)
        if trainer.is_fsdp_enabled or getattr(plugin, "zero_stage", 0) == 3:
            raise FluinadError("no rank holds the whole model under FSDP or ZeRO stage 3")
        if earlier := _open.pop(layout.root, None):
            earlier.close(finished=False)
        self._data = data = Data(trainer, *self._reading)
        if state.is_world_process_zero:
            needs_judge = bool(guarded and guarded.endswith("critical_guarded"))
            self._session = Session(
                layout, data, self._options, resuming=state.global_step > 0, needs_judge=needs_judge
            )
            _open[layout.root] = self._session
            link_plain_name(layout.root)

    def _score(self, state: Any, control: Any) -> Metrics:
        """Once for a step, however many dev sets the trainer evaluates at it."""
        data, step, policy = self._data, state.global_step, self._options.settings.select
        assert data
        if self._scored[0] != step:
            metrics = metrics_of([], data.keys, policy)
            try:
                shares = self._on_every_rank(lambda: self._translate(data))
                found, stop = self._on_every_rank(lambda: self._record(step, data, shares))[0]
            except FluinadError as error:
                log.warning(f"step {step} is not scored, and counts as the worst: {error}")
            else:
                metrics |= found
                if stop:
                    log.warning(f"stopping at step {step} ({stop})")
                    control.should_training_stop = True
                    control.should_save |= self._trainer.args.save_strategy in ("steps", "epoch")
            self._scored = step, metrics
        return self._scored[1]

    def _translate(self, data: Data) -> dict[str, dict[int, str]]:
        model, rank = self._model, (self._trainer.args.process_index, self._trainer.args.world_size)
        return {
            name: translate(model, data.tokenizer, [one.prompt for one in dev], data.how, rank)
            for name, dev in data.dev.items()
        }

    def _record(
        self, step: int, data: Data, shares: list[dict[str, dict[int, str]]]
    ) -> tuple[Metrics, str | None]:
        if not self._session:
            return {}, None
        pairs = {name: sorted(p for one in shares for p in one[name].items()) for name in data.dev}
        translations = {name: [line for _, line in placed] for name, placed in pairs.items()}
        record = self._session.record(step, translations, self._model)
        records = [*(other for other in self._session.records if other.checkpoint < step), record]
        return metrics_of(records, data.keys, self._options.settings.select), record.stop

    def _on_every_rank(self, work: Callable[[], T]) -> list[T]:
        """Each rank's result. A fault in one is raised in all, so that none is left waiting."""
        from accelerate.utils import gather_object

        outcome: tuple[T | None, str | None]
        try:
            with undisturbed(self._model):
                outcome = work(), None
        except Exception as error:
            outcome = None, describe(error)[:500]
        results, faults = zip(*gather_object([outcome]), strict=True)
        if fault := next(filter(None, faults), None):
            raise FluinadError(fault)
        return list(results)

    @property
    def _model(self) -> Any:
        return self._trainer.accelerator.unwrap_model(self._trainer.model, keep_torch_compile=False)

    def _end(self, *, finished: bool) -> None:
        session, self._session, self._data = self._session, None, None
        try:
            if session and _open.pop(session.layout.root, None):
                session.close(finished=finished)
        except Exception as error:
            log.warning(f"cannot complete the history: {describe(error)}")


def _calling_trainer() -> Any:
    """A callback is told of neither its trainer nor, before an evaluation, the dev sets."""
    from transformers import Trainer

    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), Trainer):
        frame = frame.f_back
    if not frame:
        raise FluinadError("HuggingFaceCallback works only when a transformers Trainer calls it")
    return frame.f_locals["self"]
