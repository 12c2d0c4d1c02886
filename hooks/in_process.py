"""What Sockeye 2 and 3 share: they decode in the training process, and wait for the result."""

from __future__ import annotations

import os
from typing import Any, Callable, ContextManager, Sequence

from sockeye import checkpoint_decoder, inference

from .folder import read_json, remove, write_text
from .length_limit import LengthLimit
from .patching import around, require, warn_on_error
from .session import Session

_MAIN = ""  # The scorer's name for Sockeye's own validation set.


def install(
    session: Session,
    trainer_class: Any,
    evaluating: Callable[[Any], ContextManager[None]],
    broadcast: Callable[[bool], bool],
) -> None:
    """Patch Sockeye's trainer and decoder, so that each checkpoint is scored.

    `evaluating(model)` sets a model up to decode. `broadcast` gives every worker the primary
    worker's decision on stopping.
    """
    require(inference, "make_input_from_multiple_strings")
    length_limit = LengthLimit()

    def translate(decoder: Any, sources: Sequence[Sequence[str]], path: str) -> str:
        """Write the translations to `path`, and return the mask of the lines that were cut off."""
        remove(path)  # Left by weights that an interruption discarded.
        inputs = [inference.make_input_from_multiple_strings(*pair) for pair in enumerate(sources)]
        length_limit.take()
        with evaluating(decoder.model):
            outputs = decoder.translator.translate(inputs)
        write_text(path, "".join(f"{output.translation}\n" for output in outputs))
        return length_limit.take()

    def decode_dev_sets(decoder: Any, checkpoint: int) -> dict[str, str]:
        """Translate each further set, and return its mask under the name of its folder."""
        cut_off = {}
        for path in session.spec["dev_sets"]:
            folder = os.path.dirname(path)
            with warn_on_error(f"translate the set '{os.path.basename(folder)}'"):
                sources = read_json(path)["sources"]
                mask = translate(decoder, sources, os.path.join(folder, f"output.{checkpoint:05d}"))
                cut_off[os.path.relpath(folder, session.spec["folder"])] = mask
        return cut_off

    @around(trainer_class, "fit")
    def fit(original: Callable[..., Any], trainer: Any, **kwargs: Any) -> Any:
        session.begin(trainer)
        if session.spec.get("baseline"):
            with warn_on_error("translate the dev set with the model that training starts from"):
                decoder = kwargs["checkpoint_decoder"]
                path = os.path.join(session.args.output, "decode.output.0.00000")
                mask = translate(decoder, decoder.inputs_sentences, path)
                session.decoded(0, cut_off={_MAIN: mask, **decode_dev_sets(decoder, 0)})
        state = original(trainer, **kwargs)
        session.finished()
        return state

    @around(checkpoint_decoder.CheckpointDecoder, "decode_and_evaluate")
    def decode(original: Callable[..., Any], decoder: Any, *args: Any, **kwargs: Any) -> Any:
        length_limit.take()
        metrics = original(decoder, *args, **kwargs)
        checkpoint, mask = session.trainer.state.checkpoint, length_limit.take()
        cut_off = {_MAIN: mask, **decode_dev_sets(decoder, checkpoint)}
        return {**metrics, **session.decoded(checkpoint, cut_off=cut_off)}

    @around(trainer_class, "_determine_convergence")
    def converged(original: Callable[..., Any], trainer: Any) -> Any:
        has_converged = original(trainer)
        return (session.spec["stopping"] and broadcast(session.stop)) or has_converged

    @around(trainer_class, "_create_checkpoint")
    def checkpoint(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        session.saved()
