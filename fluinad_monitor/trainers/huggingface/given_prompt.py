"""The prompting of a model that no monitored run made: from the user, and from its own files."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers.huggingface.library import PretrainedConfig, PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import language_tokens

_SOURCE = "{source}"
_SPARE_TOKENS = 20
_BATCH_SIZE = 16


def is_multilingual(tokenizer: PreTrainedTokenizerBase) -> bool:
    """Whether a tokenizer marks text with its language, as NLLB's, M2M-100's and mBART's do."""
    return hasattr(tokenizer, "set_tgt_lang_special_tokens")


def given_prompting(
    config: PretrainedConfig, tokenizer: PreTrainedTokenizerBase, options: ModelOptions
) -> Prompting:
    """Build a prompt format from `--prompt` and `--languages`, for an unmonitored model."""
    if options.prompt is None:
        _check_that_none_is_needed(config)
    text = options.prompt or ""
    if _SOURCE not in text:
        needs_space = re.search(r"\S\Z", text)
        text += f" {_SOURCE}" if needs_space else _SOURCE
    ends = [] if tokenizer.eos_token_id is None else [tokenizer.eos_token_id]
    is_chat_model = not config.is_encoder_decoder and bool(tokenizer.chat_template)
    # A prompt may be in the model's format already, or be a text to go on with.
    has_tokens = any(token in text for token in tokenizer.all_special_tokens)
    is_chat = is_chat_model and not (has_tokens or text.rstrip().endswith(":"))
    if is_chat:
        turn = [{"role": "user", "content": text}]
        text = tokenizer.apply_chat_template(
            turn, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
    prefix, _, suffix = text.partition(_SOURCE)
    has_end = is_chat or has_tokens or config.is_encoder_decoder
    how = Prompting(prefix, suffix, ends if has_end else [], _SPARE_TOKENS, None, _BATCH_SIZE)
    if is_multilingual(tokenizer):
        how = replace(
            how,
            suffix=suffix + tokenizer.eos_token,
            languages=languages_of(tokenizer, options.languages),
            is_language_last=tokenizer("")["input_ids"][-1] != tokenizer.eos_token_id,
        )
    else:
        how = replace(how, adds_special_tokens=not is_chat)
    return replace(how, longest_prompt=len(how.prompt(tokenizer, "").ids))


def languages_of(tokenizer: PreTrainedTokenizerBase, codes: Sequence[str]) -> list[str]:
    """A multilingual tokenizer's tokens for the source and target language codes.

    Without `codes`, the languages are those that the tokenizer was saved with.
    """
    known = {token.strip("_"): token for token in language_tokens(tokenizer).values()}
    advice = f"give --languages SOURCE TARGET, in codes such as {min(known, default='')}"
    codes = codes or (tokenizer.src_lang, tokenizer.tgt_lang)
    if not all(codes) or len(codes) != 2:
        raise FluinadError(f"it translates between many languages; {advice}")
    unknown = [code for code in codes if code.strip("_") not in known]
    if unknown:
        raise FluinadError(f"it has no language {unknown[0]!r}; {advice}")
    return [known[code.strip("_")] for code in codes]


def own_prompt(config: PretrainedConfig, languages: Sequence[str | None]) -> str | None:
    """The task prefix that a model's config gives for a language pair, as T5's does, or None."""
    tasks = getattr(config, "task_specific_params", None) or {}
    prefix: str | None = tasks.get("translation_{}_to_{}".format(*languages), {}).get("prefix")
    return prefix


def _check_that_none_is_needed(config: PretrainedConfig) -> None:
    """Raise if the model cannot translate without a prompt."""
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = [
        task.get("prefix") for name, task in tasks.items() if name.startswith("translation")
    ]
    if any(prefixes) or not config.is_encoder_decoder:
        example = next(filter(None, prefixes), "Translate into German: {source}")
        raise FluinadError(f"it needs a prompt, as in --prompt {example!r}")
