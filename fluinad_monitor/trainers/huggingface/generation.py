"""Generating with a loaded model so that its training goes on exactly as it would have."""

import inspect
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby, takewhile
from typing import TYPE_CHECKING

import numpy as np

from fluinad_monitor.text.translation import NOT_TRANSLATED, Translation
from fluinad_monitor.trainers.huggingface import search
from fluinad_monitor.trainers.huggingface.examples import Prompt
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel, PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import answer

if TYPE_CHECKING:
    import torch

_DEFAULT_LENGTH = 20  # That of `generate`, for a config that names none.


@contextmanager
def undisturbed(model: PreTrainedModel) -> Iterator[None]:
    """Restore the random number generators and a model's train/eval modes after the block."""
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
    """Generates translations of tokenised prompts with a Hugging Face model that is in memory.

    `own_target` is the language that the generation config of an exported model is for.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        how: Prompting,
        own_target: str | None = None,
    ) -> None:
        self._model, self._tokenizer, self._how = model, tokenizer, how
        self._own_target = own_target
        self._is_seq2seq = bool(model.config.is_encoder_decoder)
        self._ends_with_its_line = not (how.end_tokens or self._is_seq2seq)
        learnt = getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None)
        self._positions = search.positions_of(model.config) - (learnt or 0)

    def generate(
        self, prompts: Sequence[Prompt], rank: tuple[int, int] = (0, 1)
    ) -> Iterator[tuple[int, Translation]]:
        """Yield the index and the translation of each prompt that falls to this process.

        `rank` is this process's number, and the number of processes. Batches are the same however
        many processes share them, and so are the translations.
        """
        self._model.eval()
        for batch in list(self._batches(prompts))[rank[0] :: rank[1]]:
            if self._fits(prompts[batch[0]]):
                yield from zip(batch, self._batch([prompts[n] for n in batch]), strict=True)
            else:
                yield from ((index, NOT_TRANSLATED) for index in batch)

    def _batches(self, prompts: Sequence[Prompt]) -> Iterator[list[int]]:
        def kind(index: int) -> tuple[bool, tuple[str, ...]]:
            return self._fits(prompts[index]), prompts[index].languages[1:]

        order = sorted(range(len(prompts)), key=lambda n: (kind(n), -len(prompts[n].ids)))
        for indexes in (list(group) for _, group in groupby(order, kind)):
            size = self._how.batch_size
            yield from (indexes[n : n + size] for n in range(0, len(indexes), size))

    def _fits(self, prompt: Prompt) -> bool:
        return bool(len(self._ids(prompt)) + (not self._is_seq2seq) <= self._positions)

    def _ids(self, prompt: Prompt) -> list[int]:
        language = [search.language_id(self._tokenizer, name) for name in prompt.languages[:1]]
        return prompt.ids + language if self._how.is_language_last else language + prompt.ids

    def _batch(self, prompts: list[Prompt]) -> list[Translation]:
        import torch

        rows = list(map(self._ids, prompts))
        start = 1 if self._is_seq2seq else max(map(len, rows))
        settings_for = self._own_settings if self._how.is_exported else self._run_settings
        settings, limits = settings_for(prompts, start)
        with torch.no_grad():
            output = self._model.generate(
                input_ids=self._padded(rows, search.padding_id(self._tokenizer)),
                attention_mask=self._padded([[1] * len(row) for row in rows], 0),
                synced_gpus=False,
                **settings,
            )
        rows = getattr(output, "sequences", output)[:, start:].tolist()
        return [self._read(*row) for row in zip(rows, limits, prompts, strict=True)]

    def _padded(self, rows: list[list[int]], filler: int) -> "torch.Tensor":
        """The rows as one tensor. A decoder goes on from its last token, so padding is first."""
        import torch

        width = max(map(len, rows))
        pairs = ((row, [filler] * (width - len(row))) for row in rows)
        table = [row + fill if self._is_seq2seq else fill + row for row, fill in pairs]
        return torch.tensor(table, device=self._model.device)

    def _run_settings(
        self, prompts: list[Prompt], start: int
    ) -> tuple[dict[str, object], list[int]]:
        """The arguments of `generate` for a run's search, and each translation's most tokens."""
        from transformers import GenerationMixin

        limits = [min(self._how.limit(prompt), self._positions - start) for prompt in prompts]
        config = search.run_search(self._model.generation_config, self._tokenizer, self._how)
        config.max_new_tokens = max(limits)
        config.disable_compile = True  # On a GPU, it would compile a model that is in training.
        for name, token in self._language(prompts[0]).items():
            setattr(config, name, token)
        settings: dict[str, object] = {"generation_config": config}
        # Before transformers 5, a setting at the library's default gave way to the model's.
        if "use_model_defaults" in inspect.signature(GenerationMixin.generate).parameters:
            settings["use_model_defaults"] = False
        return settings, limits

    def _own_settings(
        self, prompts: list[Prompt], start: int
    ) -> tuple[dict[str, object], list[int]]:
        """The arguments of `generate` for an exported model, and each translation's most tokens.

        There are no arguments, unless the prompts are for another language or leave too few
        positions.
        """
        config = self._model.generation_config
        settings: dict[str, object] = {}
        if list(prompts[0].languages[1:]) != [self._own_target]:
            settings.update(self._language(prompts[0]))
        limit = config.max_new_tokens or (config.max_length or start + _DEFAULT_LENGTH) - start
        if limit > self._positions - start:
            limit = self._positions - start
            settings["max_new_tokens"] = limit
        return settings, [limit] * len(prompts)

    def _language(self, prompt: Prompt) -> dict[str, int]:
        if not prompt.languages:
            return {}
        name = search.language_setting(self._model.config, self._how)
        return {name: search.language_id(self._tokenizer, prompt.languages[1])}

    @cached_property
    def _end_tokens(self) -> set[int]:
        """The tokens that end a translation and are no part of it."""
        configured = set(search.token_ids(self._model.generation_config.eos_token_id))
        if not self._how.is_exported:
            return configured.union(self._how.end_tokens)
        return (
            configured - search.line_ends(self._tokenizer)
            if self._ends_with_its_line
            else configured
        )

    def _read(self, row: list[int], limit: int, prompt: Prompt) -> Translation:
        row = list(takewhile(lambda token: token not in self._end_tokens, row[:limit]))
        is_end_forced = self._model.generation_config.forced_eos_token_id is not None
        is_cut_off = len(row) + is_end_forced >= limit
        if row[:1] == [self._language(prompt).get("forced_bos_token_id")]:
            row = row[1:]
        text, end = answer(self._tokenizer, row), ""
        if self._ends_with_its_line:
            text, end, _ = text.lstrip().partition("\n")
        return Translation(" ".join(text.split()), is_cut_off and not end)
