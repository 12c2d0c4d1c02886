"""The hook's work that is the same in every generation. None of it can raise into Sockeye."""

from __future__ import annotations

from typing import Any

from .folder import carry_out
from .patching import log, warn_on_error
from .scorer_process import ScorerProcess

GUARDED = "fi-guarded"
_UNSCORED = 300.0  # Worse than any guarded FI.


class Session:
    """Passes the events of one Sockeye training to the scoring process, and notes when to stop."""

    def __init__(self, spec: dict[str, Any], args: Any) -> None:
        self.spec = spec
        self.args = args
        self.trainer: Any = None
        self.stop = False
        self._has_scores = False
        self._scorer = None
        if "scorer" in spec:  # Only the primary worker has one.
            self._scorer = ScorerProcess(
                spec["scorer"], spec["scorer_environment"], spec["timeout"]
            )

    def begin(self, trainer: Any) -> None:
        """Move the run's files in and start the scorer, once Sockeye is about to train."""
        self.trainer = trainer
        carry_out(self.spec.get("moves", ()))
        if self._scorer:
            with warn_on_error("start the scorer"):
                self._scorer.start()

    def decoded(
        self, checkpoint: int, may_stop: bool = True, cut_off: dict[str, str] | None = None
    ) -> dict[str, float]:
        """Have a checkpoint scored. Returns the validation metrics to add to Sockeye's.

        `cut_off` has a mask from `LengthLimit` for each evaluation set of which that is known.
        """
        optimized = self.args.optimized_metric == GUARDED
        metrics = {GUARDED: _UNSCORED} if optimized else {}
        if not self._scorer:
            return metrics
        with warn_on_error(f"score checkpoint {checkpoint}"):
            may_stop = may_stop and checkpoint > 0 and self._past_minimums()
            answer = self._scorer.ask(
                {
                    "event": "decoded",
                    "checkpoint": checkpoint,
                    "may_stop": may_stop,
                    "guarded": optimized,
                    "cut_off": cut_off or {},
                }
            )
            metrics["fi"] = answer["fi"]
            self._has_scores |= checkpoint > 0
            if optimized:
                metrics[GUARDED] = answer["guarded"]
            if answer["stop"]:
                self.stop = True
                log.info("stopping at checkpoint %d. %s.", checkpoint, answer["stop"])
            for earlier, fi in answer["earlier"]:  # Mends the gaps in Sockeye's `metrics`.
                if earlier > 0:
                    self.trainer.state.metrics[earlier - 1]["fi-val"] = fi
        return metrics

    def saved(self) -> None:
        """Tell the scorer that a checkpoint's weights are on disk, so that it keeps the best."""
        if self._scorer and self._scorer.running:
            with warn_on_error("keep the best weights"):
                self._scorer.ask({"event": "saved"})

    def finished(self) -> None:
        """Have the scorer complete the run's history, once training has ended."""
        if self._scorer:
            with warn_on_error("finish scoring the run"):
                last, seconds = self.trainer.state.checkpoint, self.spec["timeout"]
                self._scorer.ask({"event": "finished", "checkpoint": last, "seconds": seconds})

    def say_next_step(self) -> None:
        """End the log with the command that releases the run, if any checkpoint was scored."""
        if self._has_scores and "next_step" in self.spec:
            log.info("Next step: %s", self.spec["next_step"])

    def close(self) -> None:
        """Stop the scorer. If training never began, delete the files that were staged for it."""
        if self.trainer is None and "staged" in self.spec:
            carry_out([(self.spec["staged"], None)])
        if self._scorer:
            self._scorer.stop()

    def _past_minimums(self) -> bool:
        args, state = self.args, self.trainer.state
        return bool(
            state.updates >= max(args.min_updates or 0, args.learning_rate_warmup or 0)
            and state.samples >= (args.min_samples or 0)
            and state.epoch >= (args.min_num_epochs or 0)
        )
