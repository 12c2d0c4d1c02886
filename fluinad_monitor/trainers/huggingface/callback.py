"""The monitor as a callback of Hugging Face's `Trainer`."""

import inspect
import logging
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe, missing_extra
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.formats import Stored
from fluinad_monitor.monitor.loop import BRIEFLY
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import FitOptions, SelectPolicy, StopPolicy, check_range
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.progress import show_log
from fluinad_monitor.run.evaluation_sets import stored_probes
from fluinad_monitor.run.layout import Layout, link_plain_name
from fluinad_monitor.run.settings import GivenPolicies, Settings
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.huggingface.data import Data, Reading
from fluinad_monitor.trainers.huggingface.library import (
    Trainer,
    TrainerControl,
    TrainerState,
    TrainingArguments,
)
from fluinad_monitor.trainers.huggingface.metrics import (
    Metrics,
    comparable_best_metric,
    guarded_name,
    is_ours,
    metrics_of,
    objective_without_ours,
)
from fluinad_monitor.trainers.huggingface.ranks import (
    check_not_sharded,
    on_every_rank,
    translate_together,
    whole_model,
)
from fluinad_monitor.trainers.huggingface.session import LiveRun
from fluinad_monitor.trainers.huggingface.uploads import hidden_layout

try:
    from transformers import TrainerCallback
except ImportError:  # `from fluinad_monitor import *` must work without the extra.
    TrainerCallback = object

log = logging.getLogger(__name__)

_WAIT_AT_THE_END = 120

# A run that is interrupted, as in a notebook, never ends its session. The next one does.
_open: dict[Path, LiveRun] = {}


class HuggingFaceCallback(TrainerCallback):  # type: ignore[misc]
    """A callback that translates and scores the dev set at each of a trainer's evaluations.

    The profile is fitted on the trainer's data with `options`, unless one is given. Of several
    dev sets, `main` names the one to stop and select by; by default it is the first. Up to
    `segments` of each are translated, or all with None. `separator` is the text that ends a
    decoder's prompt, for examples that do not show it. `probes` adds probes, and as a number says
    how many of each kind. A resumed run keeps each field of its policies that `stop` and `select`
    leave out.
    """

    def __init__(
        self,
        profile: Profile | StrPath | None = None,
        *,
        recalibrate: bool | None = None,
        options: FitOptions | None = None,
        stop: StopPolicy | None = None,
        select: SelectPolicy | None = None,
        main: str | None = None,
        segments: int | None = 500,
        separator: str | None = None,
        device: str = "cpu",
        log_to: str | Sequence[str] = (),
        probes: bool | int = False,
    ) -> None:
        if TrainerCallback is object:
            raise missing_extra("HuggingFaceCallback", "huggingface")
        check_range("segments", 2 if segments is None else segments, 2)
        path = profile.path if isinstance(profile, Profile) else profile
        self._policies = GivenPolicies(stop, select)
        self._settings = Settings(select=select or SelectPolicy())  # Until a run has begun.
        self._request = Request(
            profile=path,
            recalibrate=recalibrate,
            fit=options or FitOptions(),
            device=device,
            log_to=log_to,
            probes=bool(probes),
            probe_count=None if isinstance(probes, bool) else probes or None,
        )
        self._reading = Reading(main, segments, separator)
        self._data: Data | None = None
        self._session: LiveRun | None = None
        self._scored: tuple[int, Metrics] = (-1, {})
        self._has_run = False

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object
    ) -> None:
        """Set the monitor up on every rank, and score the model that training starts from."""
        from transformers.trainer_utils import default_compute_objective

        trainer = _calling_trainer()
        show_log()
        # First, so that those that report the metrics find ours among them.
        others = [other for other in trainer.callback_handler.callbacks if other is not self]
        trainer.callback_handler.callbacks = [self, *others]
        if getattr(trainer, "compute_objective", None) is default_compute_objective:
            trainer.compute_objective = objective_without_ours
        names = list(trainer.eval_dataset) if isinstance(trainer.eval_dataset, dict) else []
        guarded = guarded_name(args.metric_for_best_model, names)
        if guarded:
            args.metric_for_best_model, args.greater_is_better = guarded, False
        self._scored, self._data = (-1, {}), None
        try:
            self._settings = on_every_rank(trainer, lambda: self._settings_of(trainer))[0]
            probes = on_every_rank(trainer, lambda: self._begin(trainer, guarded))[0]
            assert self._data
            self._data.probes = probes.sources if probes and not probes.appended else ()
            state.best_metric = on_every_rank(trainer, lambda: self._best_metric(trainer))[0]
        except FluinadError as error:
            self._end(finished=False)
            given = self._policies.stop or StopPolicy()
            may_stop = self._settings.stop.rules or given.rules or given.target is not None
            if guarded or may_stop:  # Nothing has been trained yet.
                raise
            log.warning(f"training goes on without the monitor: {error}")
        self._has_run = bool(self._data)
        if self._data and state.global_step == PARENT:
            self._score(control)

    def on_push_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object
    ) -> None:
        """Move the monitor's files to where `push_to_hub` does not upload them."""
        if state.is_world_process_zero:
            hidden_layout(args.output_dir)

    def on_log(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        logs: Metrics,
        **_: object,
    ) -> None:
        """At an evaluation, score the model, and add the figures to the trainer's metrics.

        An evaluation logs the very dict that it then returns, so the trainer sees them too.
        """
        if not any(key.startswith("eval_") and key.endswith("_runtime") for key in logs):
            return
        if any(_trainer_calls("train")):
            metrics = self._score(control) if self._data else {}
        else:
            metrics = self._score_apart(_calling_trainer())
        logs.update(metrics)
        state.log_history[-1].update(metrics)

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object
    ) -> None:
        """Keep the best weights. If the trainer never evaluates, score the model first."""
        if self._data and args.eval_strategy == "no":
            self._score(control)
        if self._session:  # The trainer's best may have changed, and with it the choice.
            try:
                self._session.feed.publish()
            except Exception as error:
                log.warning(f"cannot keep the best weights: {describe(error)}")

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object
    ) -> None:
        """Complete the run's history, and log the command that releases its model."""
        self.on_save(args, state, control)
        self._end(finished=True)

    def _settings_of(self, trainer: Trainer) -> Settings:
        """The run's policies, on the first rank. The others may not see the run's folder."""
        if not trainer.state.is_world_process_zero:
            return Settings()
        layout = Layout(trainer.args.output_dir)
        return self._policies.for_run(layout, resuming=_is_resuming(trainer, layout))

    def _begin(self, trainer: Trainer, guarded: str | None) -> Suite | None:
        """The first rank opens the run, and returns its probes for all to translate."""
        is_first = trainer.state.is_world_process_zero
        layout = (hidden_layout if is_first else Layout)(trainer.args.output_dir)
        check_not_sharded(trainer)
        earlier = _open.pop(layout.root, None)
        if earlier:
            earlier.feed.abandon(0)
        self._data = data = Data(trainer, trainer.eval_dataset, self._reading)
        if is_first:
            self._settings.check_dev_sets(data.dev.keys())
            resuming = _is_resuming(trainer, layout)
            request = replace(self._request, resuming=resuming, settings=self._settings)
            wait = math.inf if guarded and guarded.endswith("critical_guarded") else BRIEFLY
            self._session = LiveRun(layout, data, request, wait)
            _open[layout.root] = self._session
            link_plain_name(layout.root)
        return stored_probes(layout) if is_first else None

    def _best_metric(self, trainer: Trainer) -> float | None:
        """The trainer's best metric so far, on the first rank, which alone has the history."""
        if not (self._session and self._data):
            return None
        metric, records = trainer.args.metric_for_best_model, self._session.feed.run.history.records
        return comparable_best_metric(trainer.state, metric, self._data.keys, records)

    def _score(self, control: TrainerControl) -> Metrics:
        """The metrics of the trainer's step, which is scored once however many dev sets it has."""
        trainer = _calling_trainer()
        step = trainer.state.global_step
        if self._scored[0] != step:
            metrics, stop = self._translate_and_score(trainer)
            if stop:
                log.warning(f"stopping at step {step}, by the callback's stopping rule ({stop})")
                control.should_training_stop = True
                control.should_save |= trainer.args.save_strategy in ("steps", "epoch")
            self._scored = step, metrics
        return self._scored[1]

    def _translate_and_score(self, trainer: Trainer) -> tuple[Metrics, str | None]:
        """The metrics of the trainer's step, and why training should stop there."""
        data, session, step = self._data, self._session, trainer.state.global_step
        assert data

        def score() -> tuple[Metrics, str | None]:
            if not session:
                return {}, None
            report = session.step(step, translations, whole_model(trainer))
            metrics = metrics_of(report, data.keys)
            for key in (key for key in metrics if key.endswith("_guarded")):
                session.feed.messages.explain_guard(key, metrics[key])
            return metrics, report.stop

        try:
            translations = translate_together(trainer, data)
            return on_every_rank(trainer, score)[0]
        except FluinadError as error:
            log.warning(
                f"step {step} is not scored, so it gets the worst error rate, and training goes "
                f"on: {error}"
            )
            return metrics_of(None, data.keys), None

    def _score_apart(self, trainer: Trainer) -> Metrics:
        """Score an evaluation outside training, on whatever set it was given. Nothing is stored."""
        calls = list(_trainer_calls("evaluate"))
        if any(is_ours(key) for call in calls for key in call.get("metrics") or ()):
            return {}  # An earlier dev set of this evaluation has brought them all.
        sets, reading = calls[-1].get("eval_dataset") if calls else None, self._reading
        if sets is None or isinstance(sets, str):
            sets = trainer.eval_dataset
        if sets is not trainer.eval_dataset:
            reading = replace(reading, main=None)
        request = replace(self._request, resuming=False, settings=Settings(), log_to=())
        request = replace(request, probes=False, probe_count=None)
        runs_profile = Layout(trainer.args.output_dir).profile
        has_no_text = trainer.train_dataset is None and not request.profile
        if runs_profile.exists() and (self._has_run or has_no_text):
            request = replace(request, profile=runs_profile, recalibrate=None, fit=FitOptions())

        def score() -> Metrics:
            if not trainer.args.process_index:
                with tempfile.TemporaryDirectory() as scratch:
                    session = LiveRun(Layout(scratch), data, request, math.inf)
                    with session.feed:
                        report = session.step(trainer.state.global_step, translations, None)
                return metrics_of(replace(report, policy=self._settings.select), data.keys)
            return {}

        try:
            check_not_sharded(trainer)
            read: list[Data] = []
            on_every_rank(trainer, lambda: read.append(Data(trainer, sets, reading)))
            data = read[0]
            translations = translate_together(trainer, data)
            return on_every_rank(trainer, score)[0]
        except FluinadError as error:
            log.warning(f"this evaluation is not scored by the monitor: {error}")
            return {}

    def _end(self, *, finished: bool) -> None:
        session, self._session, self._data = self._session, None, None
        try:
            if session and _open.pop(session.layout.root, None):
                if finished:
                    session.finish(_WAIT_AT_THE_END)
                else:
                    session.feed.abandon(0)
        except Exception as error:
            log.warning(f"cannot finish scoring the run: {describe(error)}")


def _is_resuming(trainer: Trainer, layout: Layout) -> bool:
    return bool(trainer.state.global_step > 0 and layout.profile.exists())


def _calling_trainer() -> Trainer:
    """The trainer that has called the callback, found on the call stack.

    A callback is told of neither its trainer nor, before an evaluation, the dev sets.
    """
    call = next(_trainer_calls(), None)
    if not call:
        raise FluinadError("HuggingFaceCallback works only when a transformers Trainer calls it")
    return call["self"]


def _trainer_calls(method: str | None = None) -> Iterator[Stored]:
    """The variables of a trainer's running methods of that name, or of any, innermost first."""
    import transformers

    frame = inspect.currentframe()
    while frame and frame.f_back:
        frame = frame.f_back
        is_wanted = method in (None, frame.f_code.co_name)
        if is_wanted and isinstance(frame.f_locals.get("self"), transformers.Trainer):
            yield frame.f_locals
