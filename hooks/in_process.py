"""What Sockeye 2 and 3 share: they decode in the training process, and wait for the result."""

from __future__ import annotations

import os
from typing import Any, Callable, ContextManager, Sequence

from sockeye import checkpoint_decoder, inference

from .folder import read_json, remove, write_text
from .patching import around, require, warn_on_error
from .session import Session


def install(
    session: Session,
    trainer_class: Any,
    evaluating: Callable[[Any], ContextManager[None]],
    broadcast: Callable[[bool], bool],
) -> None:
    """`evaluating(model)` sets a model up to decode; `broadcast` shares the primary's decision."""
    require(inference, "make_input_from_multiple_strings")

    def translate(decoder: Any, sources: Sequence[Sequence[str]], path: str) -> None:
        remove(path)  # Left by weights that an interruption discarded.
        inputs = [inference.make_input_from_multiple_strings(*pair) for pair in enumerate(sources)]
        with evaluating(decoder.model):
            outputs = decoder.translator.translate(inputs)
        write_text(path, "".join(f"{output.translation}\n" for output in outputs))

    def decode_dev_sets(decoder: Any, checkpoint: int) -> None:
        for path in session.spec["dev_sets"]:
            folder = os.path.dirname(path)
            with warn_on_error(f"decode the set {os.path.basename(folder)}"):
                sources = read_json(path)["sources"]
                translate(decoder, sources, os.path.join(folder, f"output.{checkpoint:05d}"))

    @around(trainer_class, "fit")
    def fit(original: Callable[..., Any], trainer: Any, **kwargs: Any) -> Any:
        session.begin(trainer)
        if session.spec.get("baseline"):
            with warn_on_error("decode with the parent model"):
                decoder = kwargs["checkpoint_decoder"]
                path = os.path.join(session.args.output, "decode.output.0.00000")
                translate(decoder, decoder.inputs_sentences, path)
                decode_dev_sets(decoder, 0)
                session.decoded(0)
        state = original(trainer, **kwargs)
        session.finished()
        return state

    @around(checkpoint_decoder.CheckpointDecoder, "decode_and_evaluate")
    def decode(original: Callable[..., Any], decoder: Any, *args: Any, **kwargs: Any) -> Any:
        metrics = original(decoder, *args, **kwargs)
        checkpoint = session.trainer.state.checkpoint
        decode_dev_sets(decoder, checkpoint)
        return {**metrics, **session.decoded(checkpoint)}

    @around(trainer_class, "_determine_convergence")
    def converged(original: Callable[..., Any], trainer: Any) -> Any:
        own = original(trainer)
        return (session.spec["stopping"] and broadcast(session.stop)) or own

    @around(trainer_class, "_create_checkpoint")
    def checkpoint(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        session.saved()
