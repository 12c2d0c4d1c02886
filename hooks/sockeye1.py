"""The adapter for Sockeye 1, whose decode of checkpoint N is collected at checkpoint N + 1."""

from __future__ import annotations

import copy
import functools
import os
from typing import Any, Callable

from sockeye import constants, training

from .folder import read_json, remove, write_whole
from .patching import around, log, require, warn_on_error
from .session import Session


def install(session: Session) -> None:
    """Patch Sockeye 1, so that each checkpoint is scored once its dev translations are ready."""
    trainer_class = require(training, "EarlyStoppingTrainer")
    manager_class = require(training, "DecoderProcessManager")
    ending = False

    @around(trainer_class, "fit")
    def fit(original: Callable[..., Any], trainer: Any, **kwargs: Any) -> Any:
        session.begin(trainer)
        state = original(trainer, **kwargs)
        session.finished()
        return state

    @around(manager_class, "__init__")
    def create(original: Callable[..., Any], manager: Any, *args: Any, **kwargs: Any) -> None:
        original(manager, *args, **kwargs)
        _start_first_decode(session, manager)

    @around(manager_class, "collect_results")
    def collect(original: Callable[..., Any], manager: Any) -> Any:
        expected = manager._results_pending
        result = original(manager)
        if result is None:
            if expected:
                log.warning(
                    "Sockeye's decoder process died, so one checkpoint has no translations to "
                    "score; its error is above. Training goes on."
                )
            return None
        return _score(session, manager, result, ending)

    @around(trainer_class, "_cleanup")
    def cleanup(original: Callable[..., Any], trainer: Any, *args: Any, **kwargs: Any) -> None:
        nonlocal ending
        ending = True
        if session.stop:
            # A converged run loses its training state, and would count as converged if resumed.
            kwargs["keep_training_state"] = True
            trainer.state.converged = False
            state_file = os.path.join(trainer.training_state_dirname, constants.TRAINING_STATE_NAME)
            trainer.state.save(state_file)
        original(trainer, *args, **kwargs)

    @around(trainer_class, "_load_training_state")
    def resume(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        # Sockeye 1 predates numpy's default against pickles, and its own state holds some.
        load = training.np.load
        training.np.load = functools.partial(load, allow_pickle=True)
        try:
            original(*args, **kwargs)
        finally:
            training.np.load = load


def _start_first_decode(session: Session, manager: Any) -> None:
    """Decode the parent, or the checkpoint whose decode an interruption has lost."""
    if session.args.stop_training_on_decoder_failure:
        return  # Sockeye is about to decode checkpoint 0 itself.
    state = session.trainer.state
    interrupted = state.metrics and constants.BLEU_VAL not in state.metrics[-1]
    if session.spec["baseline"] or interrupted:
        with warn_on_error(f"translate the dev set at checkpoint {state.checkpoint}"):
            manager.start_decoder(state.checkpoint)


def _score(session: Session, manager: Any, result: Any, ending: bool) -> Any:
    """Have a collected decode scored. Returns what Sockeye is to get: nothing for the parent."""
    checkpoint, metrics = result
    if checkpoint == 0 and not session.spec["baseline"]:
        return None
    for path in session.spec["dev_sets"]:
        with warn_on_error(f"translate the set '{os.path.basename(os.path.dirname(path))}'"):
            _decode(manager, checkpoint, path)
    if checkpoint == 0:
        session.decoded(0)
        return None
    for name, value in session.decoded(checkpoint, may_stop=not ending).items():
        metrics[f"{name}-val"] = value
    session.saved()
    if session.stop and not ending:
        session.trainer.state.converged = True
    return result


def _decode(manager: Any, checkpoint: int, set_file: str) -> None:
    """Translate a further set with a checkpoint.

    It runs in a process like Sockeye's own decoder, and after that one, so that no more memory is
    needed.
    """
    decoder = copy.copy(manager.decoder)
    decoder.inputs_sentences = read_json(set_file)["sources"]
    decoder.target_sentences = [source[0] for source in decoder.inputs_sentences]

    def decode(draft: str) -> None:
        process = manager.ctx.Process(target=decoder.decode_and_evaluate, args=(checkpoint, draft))
        process.start()
        process.join()
        if process.exitcode:
            raise RuntimeError(f"Sockeye's decoder ended with status {process.exitcode}")

    path = os.path.join(os.path.dirname(set_file), f"output.{checkpoint:05d}")
    remove(path)
    write_whole(path, decode)
