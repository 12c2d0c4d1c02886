"""Translating with a Hugging Face model from a folder or the hub."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fluinad_monitor.runs.translator import ModelOptions, Translator
from fluinad_monitor.scoring.evaluation_set import Source
from fluinad_monitor.text.translation import Limits, Translation
from fluinad_monitor.trainers.huggingface.earlier_prompting import EarlierPrompting
from fluinad_monitor.trainers.huggingface.generation import Generator
from fluinad_monitor.trainers.huggingface.given_prompt import (
    given_prompting,
    is_multilingual,
    languages_of,
)
from fluinad_monitor.trainers.huggingface.models import StoredModel
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import TokenizerLimits


class HuggingFaceTranslator(Translator):
    """A stored model, asked as the run that made it did, or else as the user says."""

    def __init__(self, model: StoredModel, options: ModelOptions) -> None:
        import torch

        super().__init__(model.name)
        self._stored = model
        self._generator: Generator | None = None
        with model.naming_errors():
            self.how = _prompting(model, options)
            self._whole_sources: dict[str, str] = {}
            if run := EarlierPrompting.among(model.runs):
                self.how, self._whole_sources = run.mend(self.how), run.whole_dev_sources()
            self._device = options.device or ("cuda" if torch.cuda.is_available() else "cpu")
            torch.empty(0, device=self._device)

    @property
    def limits(self) -> Limits:
        return TokenizerLimits(self._stored.tokenizer)

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        tokenizer = self._stored.tokenizer
        if not self._generator:
            self._generator = Generator(self._stored.load().to(self._device), tokenizer, self.how)
        with self._stored.naming_errors():
            texts = (self._whole_sources.get(source[0], source[0]) for source in sources)
            prompts = [self.how.prompt(tokenizer, text) for text in texts]
            yield from self._generator.generate(prompts)

    def close(self) -> None:
        self._generator = None


def _prompting(model: StoredModel, options: ModelOptions) -> Prompting:
    own, tokenizer = model.prompting, model.tokenizer
    if own and not (options.languages and is_multilingual(tokenizer)):
        return own
    if own and own.languages:
        return replace(own, languages=languages_of(tokenizer, options.languages))
    return given_prompting(model.config, tokenizer, options)
