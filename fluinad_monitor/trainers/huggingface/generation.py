"""Translating with a model so that its training goes on exactly as it would have."""

import copy
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import numpy as np

from fluinad_monitor.trainers.huggingface.examples import decoded
from fluinad_monitor.trainers.huggingface.prompting import Prompting


@contextmanager
def undisturbed(model: Any) -> Iterator[None]:
    """Put back every random state, and which of the model's parts are in training mode."""
    import torch

    modes = [(module, module.training) for module in model.modules()]
    states, device = (random.getstate(), np.random.get_state()), model.device
    is_forked = device.type in ("cuda", "xpu")
    try:
        with torch.random.fork_rng(
            [device] if is_forked else [], device_type=device.type if is_forked else "cuda"
        ):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        for module, was_training in modes:
            module.training = was_training


def translate(
    model: Any,
    tokenizer: Any,
    prompts: Sequence[list[int]],
    how: Prompting,
    rank: tuple[int, int] = (0, 1),
) -> dict[int, str]:
    """The translations of this one of so many processes, by their place.

    Batches are the same however many processes share them, and so are the translations.
    """
    order = sorted(range(len(prompts)), key=lambda place: -len(prompts[place]))
    batches = [order[n : n + how.batch_size] for n in range(0, len(order), how.batch_size)]
    found: dict[int, str] = {}
    with undisturbed(model):
        model.eval()
        for batch in batches[rank[0] :: rank[1]]:
            lines = _generate(model, tokenizer, [prompts[place] for place in batch], how)
            found.update(zip(batch, lines, strict=True))
    return found


def _generate(model: Any, tokenizer: Any, prompts: list[list[int]], how: Prompting) -> list[str]:
    import torch

    is_seq2seq, width = model.config.is_encoder_decoder, max(map(len, prompts))
    pad = next(n for n in (tokenizer.pad_token_id, tokenizer.eos_token_id, 0) if n is not None)

    def padded(rows: list[list[int]], filler: int) -> Any:
        """A decoder goes on from its last token, so its padding comes first."""
        fills = ([filler] * (width - len(row)) for row in rows)
        table = [r + f if is_seq2seq else f + r for r, f in zip(rows, fills, strict=True)]
        return torch.tensor(table, device=model.device)

    positions = getattr(model.config, "max_position_embeddings", None) or 10**9
    config = copy.deepcopy(model.generation_config)
    own_ends = np.ravel(config.eos_token_id if config.eos_token_id is not None else []).tolist()
    ends = sorted({*how.end_tokens, *own_ends})
    config.do_sample, config.use_cache, config.num_return_sequences = False, True, 1
    config.num_beams = how.beams or config.num_beams or 1
    config.pad_token_id, config.eos_token_id, config.max_length = pad, ends or None, None
    config.max_new_tokens = max(
        1, min(how.max_new_tokens, positions - (1 if is_seq2seq else width))
    )
    with torch.no_grad():
        output = model.generate(
            input_ids=padded(prompts, pad),
            attention_mask=padded([[1] * len(prompt) for prompt in prompts], 0),
            generation_config=config,
            synced_gpus=False,
        )
    rows = getattr(output, "sequences", output)[:, 1 if is_seq2seq else width :].tolist()
    rows = [list(takewhile(lambda token: token not in ends, row)) for row in rows]
    if how.end_tokens or is_seq2seq:
        return [decoded(tokenizer, row) for row in rows]
    texts = (tokenizer.decode(row, skip_special_tokens=True) for row in rows)
    return [" ".join(text.strip().partition("\n")[0].split()) for text in texts]
