"""Generating with a loaded model so that its training goes on exactly as it would have."""

import copy
import inspect
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, takewhile

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.text.translation import NOT_TRANSLATED, Translation
from fluinad_monitor.trainers.huggingface.examples import Prompt
from fluinad_monitor.trainers.huggingface.library import (
    GenerationConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import answer


@contextmanager
def undisturbed(model: PreTrainedModel) -> Iterator[None]:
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


class Generator:
    """A model in memory, with its tokenizer and its prompting."""

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, how: Prompting
    ) -> None:
        self._model, self._tokenizer, self._how = model, tokenizer, how
        self._is_seq2seq = bool(model.config.is_encoder_decoder)
        learnt = getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None)
        positions = getattr(model.config, "max_position_embeddings", None) or 10**9
        self._positions = positions - (learnt or 0)

    def generate(
        self, prompts: Sequence[Prompt], rank: tuple[int, int] = (0, 1)
    ) -> Iterator[tuple[int, Translation]]:
        """The translations of this one of so many processes, each with its place.

        Batches are the same however many processes share them, and so are the translations.
        """
        self._model.eval()
        for batch in list(self._batches(prompts))[rank[0] :: rank[1]]:
            if self._fits(prompts[batch[0]]):
                yield from zip(batch, self._batch([prompts[n] for n in batch]), strict=True)
            else:
                yield from ((place, NOT_TRANSLATED) for place in batch)

    def config(self, languages: Sequence[str]) -> GenerationConfig:
        """The model's own, for translating between these languages."""
        config = copy.deepcopy(self._model.generation_config)
        if languages:
            is_start = self._how.is_language_last and self._model.config.model_type == "mbart"
            name = "decoder_start_token_id" if is_start else "forced_bos_token_id"
            setattr(config, name, self._id(languages[1]))
        return config

    def _batches(self, prompts: Sequence[Prompt]) -> Iterator[list[int]]:
        def kind(place: int) -> tuple[bool, tuple[str, ...]]:
            return self._fits(prompts[place]), prompts[place].languages[1:]

        order = sorted(range(len(prompts)), key=lambda n: (kind(n), -len(prompts[n].ids)))
        for places in (list(group) for _, group in groupby(order, kind)):
            size = self._how.batch_size
            yield from (places[n : n + size] for n in range(0, len(places), size))

    def _fits(self, prompt: Prompt) -> bool:
        return bool(len(self._ids(prompt)) + (not self._is_seq2seq) <= self._positions)

    def _id(self, language: str) -> int:
        found: int | None = self._tokenizer.convert_tokens_to_ids(language)
        if found is None or found == self._tokenizer.unk_token_id:
            raise FluinadError(f"the model has no language {language!r}")
        return found

    def _ids(self, prompt: Prompt) -> list[int]:
        language = [self._id(name) for name in prompt.languages[:1]]
        return prompt.ids + language if self._how.is_language_last else language + prompt.ids

    def _batch(self, prompts: list[Prompt]) -> list[Translation]:
        import torch
        from transformers import GenerationMixin

        tokenizer, how, rows = self._tokenizer, self._how, list(map(self._ids, prompts))
        width = max(map(len, rows))
        start = 1 if self._is_seq2seq else width
        limits = [min(how.limit(prompt), self._positions - start) for prompt in prompts]
        pad = next(n for n in (tokenizer.pad_token_id, tokenizer.eos_token_id, 0) if n is not None)

        def padded(rows: list[list[int]], filler: int) -> "torch.Tensor":
            """A decoder goes on from its last token, so its padding comes first."""
            pairs = ((row, [filler] * (width - len(row))) for row in rows)
            table = [row + fill if self._is_seq2seq else fill + row for row, fill in pairs]
            return torch.tensor(table, device=self._model.device)

        config = self.config(prompts[0].languages)
        own_ends = np.ravel(config.eos_token_id if config.eos_token_id is not None else []).tolist()
        config.eos_token_id = sorted({*how.end_tokens, *own_ends}) or None
        config.do_sample, config.use_cache, config.num_return_sequences = False, True, 1
        config.num_beams = how.beams or config.num_beams or 1
        config.pad_token_id, config.max_length, config.max_new_tokens = pad, None, max(limits)
        # Before transformers 5, a setting at the library's default gave way to the model's.
        taken = inspect.signature(GenerationMixin.generate).parameters
        with torch.no_grad():
            output = self._model.generate(
                input_ids=padded(rows, pad),
                attention_mask=padded([[1] * len(row) for row in rows], 0),
                generation_config=config,
                synced_gpus=False,
                **dict.fromkeys(taken.keys() & {"use_model_defaults"}, False),
            )
        rows = getattr(output, "sequences", output)[:, start:].tolist()
        return [self._read(row[:n], n, config) for row, n in zip(rows, limits, strict=True)]

    def _read(self, row: list[int], limit: int, config: GenerationConfig) -> Translation:
        row = list(takewhile(lambda token: token not in (config.eos_token_id or ()), row))
        is_cut_off = len(row) + (config.forced_eos_token_id is not None) >= limit
        has_language = bool(self._how.languages) and row[:1] == [config.forced_bos_token_id]
        text, end = answer(self._tokenizer, row[has_language:]), ""
        if not (self._how.end_tokens or self._is_seq2seq):
            text, end, _ = text.lstrip().partition("\n")
        return Translation(" ".join(text.split()), is_cut_off and not end)
