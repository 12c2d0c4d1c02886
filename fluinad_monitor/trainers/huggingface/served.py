"""A Hugging Face model as CTranslate2 serves it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from fluinad_monitor.formats import Stored
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.text.translation import Limits, Translation
from fluinad_monitor.trainers.huggingface.examples import Prompt
from fluinad_monitor.trainers.huggingface.library import (
    GenerationConfig,
    PretrainedConfig,
    PreTrainedTokenizerBase,
)
from fluinad_monitor.trainers.huggingface.limits import TokenizerLimits
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import answer
from fluinad_monitor.trainers.serving import PATIENCE, ServedTranslator, Serving, TokenizedSource

# The fields of `Prompting` that make a source into the model's input.
_PROMPT = ("prefix", "suffix", "adds_special_tokens", "languages", "is_language_last")
_SAME_NAME = ("length_penalty", "repetition_penalty", "no_repeat_ngram_size")


class ServedHuggingFace(ServedTranslator):
    """A Hugging Face model that is converted for CTranslate2, in a folder with its tokenizer."""

    @classmethod
    def convert(cls, model: Path, folder: Path, quantization: str | None) -> None:
        import transformers
        from ctranslate2.converters import TransformersConverter

        class Converter(TransformersConverter):  # type: ignore[misc]
            def load_tokenizer(self, *_: object, **__: object) -> PreTrainedTokenizerBase:
                """The converter asks for the vocabulary, and M2M-100's leaves out its languages."""
                extended = _tokenizer_in(model)
                extended.get_vocab = (
                    extended.get_vocab() | getattr(extended, "lang_token_to_id", {})
                ).copy
                return extended

        Converter(str(model)).convert(str(folder), quantization=quantization)
        tokenizer, how = _tokenizer_in(model), Prompting.read(model)
        tokenizer.save_pretrained(folder)
        config = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False)
        generation = transformers.GenerationConfig.from_pretrained(model)
        converted = read_json(folder / "config.json")
        if (
            converted.get("bos_token") is None
        ):  # CTranslate2 would not load it, though it is unused.
            converted["bos_token"] = tokenizer.eos_token
        if config.model_type == "mbart":
            # The converter guesses whether the decoder starts with the language, and can be wrong.
            converted["decoder_start_token"] = None if how.is_language_last else tokenizer.eos_token
        write_json(folder / "config.json", converted)
        _serving(config, generation, tokenizer, how).write(folder)

    @cached_property
    def _tokenizer(self) -> PreTrainedTokenizerBase:
        return _tokenizer_in(self.folder)

    @cached_property
    def _how(self) -> Prompting:
        """The stored prompting. It only makes prompts here, so it has no search settings."""
        prompt = {name: self.serving.prompt[name] for name in _PROMPT}
        return Prompting(**prompt, end_tokens=[], max_new_tokens=0, beams=None, batch_size=1)

    @property
    def limits(self) -> Limits:
        return TokenizerLimits(self._tokenizer)

    def tokenize(self, sentence: str) -> TokenizedSource | None:
        serving, prompt = self.serving, self._how.prompt(self._tokenizer, sentence)
        tokens = self._tokenizer.convert_ids_to_tokens(prompt.ids)
        language = list(prompt.languages[:1])
        tokens = tokens + language if self._how.is_language_last else language + tokens
        limit = serving.limit(len(prompt.ids))
        if serving.max_positions:
            is_generator = serving.loader == "Generator"
            limit = min(limit, serving.max_positions - (len(tokens) if is_generator else 1))
            if limit < 1 or len(tokens) > serving.max_positions:
                return None
        return TokenizedSource(tokens, list(prompt.languages[1:] or serving.target_prefix), limit)

    def translation(self, tokens: list[str], source: TokenizedSource) -> Translation:
        is_cut_off = len(tokens) >= source.limit
        prefix, tokens = source.target_prefix, tokens[: source.limit]
        if tokens[: len(prefix)] == prefix:  # It is not returned where the decoder starts from it.
            tokens = tokens[len(prefix) :]
        ids = self._tokenizer.convert_tokens_to_ids(tokens)
        # A model may have more rows than its tokenizer has tokens.
        text = answer(self._tokenizer, [token for token in ids if token is not None])
        if self.serving.prompt["answer_ends_with_its_line"]:
            text, line_end, _ = text.lstrip().partition("\n")
            is_cut_off = is_cut_off and not line_end
        return Translation(" ".join(text.split()), is_cut_off)


def _tokenizer_in(folder: Path) -> PreTrainedTokenizerBase:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def _serving(
    config: PretrainedConfig,
    generation: GenerationConfig,
    tokenizer: PreTrainedTokenizerBase,
    how: Prompting,
) -> Serving:
    is_seq2seq = bool(config.is_encoder_decoder)
    forced = _tokens(tokenizer, generation.forced_bos_token_id) if is_seq2seq else []
    ends_with_its_line = not (is_seq2seq or how.end_tokens)
    search = _search(is_seq2seq, generation, tokenizer, how)
    if ends_with_its_line:
        search["return_end_token"] = True  # A token may hold a full stop before its line break.
    prompt = {name: getattr(how, name) for name in _PROMPT}
    serving = Serving(
        loader="Translator" if is_seq2seq else "Generator",
        search=search,
        max_tokens=how.max_new_tokens,
        max_positions=getattr(config.get_text_config(), "max_position_embeddings", None),
        target_prefix=list(how.languages[1:]) or forced,
        prompt=prompt | {"answer_ends_with_its_line": ends_with_its_line},
    )
    if how.is_exported:  # Then `max_length` counts the decoder's start token.
        serving = replace(
            serving, max_tokens=generation.max_new_tokens or generation.max_length - 1
        )
    elif how.longest_prompt is not None:
        growth = how.limit(Prompt([0] * (how.longest_prompt + 1))) - how.max_new_tokens
        serving = replace(serving, short_source=how.longest_prompt, tokens_per_source_token=growth)
    if generation.forced_eos_token_id is not None:  # It takes the last place.
        return replace(serving, max_tokens=serving.max_tokens - 1)
    return serving


def _search(
    is_seq2seq: bool,
    generation: GenerationConfig,
    tokenizer: PreTrainedTokenizerBase,
    how: Prompting,
) -> Stored:
    given = {name: getattr(generation, name) for name in _SAME_NAME}
    search: Stored = {name: value for name, value in given.items() if value is not None}
    search["beam_size"] = how.beams or generation.num_beams or 1
    if search["beam_size"] > 1 and generation.early_stopping is not True:
        search["patience"] = PATIENCE
    ends = {*_tokens(tokenizer, generation.eos_token_id), *_tokens(tokenizer, how.end_tokens)}
    if ends:
        search["end_token"] = sorted(ends)
    banned = [*(generation.bad_words_ids or ()), *([n] for n in generation.suppress_tokens or ())]
    # OPUS-MT bans its padding token, which the converter takes out of the vocabulary.
    banned = [_tokens(tokenizer, ids) for ids in banned if tokenizer.pad_token_id not in ids]
    if banned:
        search["suppress_sequences"] = banned
    if is_seq2seq:
        return search | {"max_input_length": 0}  # Or it cuts a source short, unseen.
    return search | {"include_prompt_in_result": False}


def _tokens(tokenizer: PreTrainedTokenizerBase, ids: int | list[int] | None) -> list[str]:
    listed = [] if ids is None else np.ravel(ids).tolist()
    return [token for token in tokenizer.convert_ids_to_tokens(listed) if token is not None]
