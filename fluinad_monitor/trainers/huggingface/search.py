"""The settings of the search that a run's translations come from, as a generation config."""

import copy
from collections.abc import Sequence

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.trainers.huggingface.library import (
    GenerationConfig,
    PretrainedConfig,
    PreTrainedTokenizerBase,
)
from fluinad_monitor.trainers.huggingface.prompting import Prompting

_AMPLE_TOKENS = 256
_ONLY_FOR_SAMPLING = (
    "temperature",
    "top_k",
    "top_p",
    "top_h",
    "min_p",
    "typical_p",
    "epsilon_cutoff",
    "eta_cutoff",
)
_ONLY_FOR_BEAMS = ("length_penalty", "early_stopping")
_NO_SETTINGS = ("_from_model_config", "transformers_version", "compile_config")
_MORE_OUTPUT = ("output_attentions", "output_hidden_states", "output_scores", "output_logits")


def token_ids(ids: int | Sequence[int] | None) -> list[int]:
    """Turn None, one token id or several token ids into a list of ids."""
    return [int(token) for token in np.ravel([] if ids is None else ids)]


def padding_id(tokenizer: PreTrainedTokenizerBase) -> int:
    """The id to pad with: that of the padding token, or else of the end token, or else 0."""
    return next(n for n in (tokenizer.pad_token_id, tokenizer.eos_token_id, 0) if n is not None)


def positions_of(model: PretrainedConfig) -> int:
    """The longest sequence of tokens that a model can take."""
    return getattr(model.get_text_config(), "max_position_embeddings", None) or 10**9


def language_id(tokenizer: PreTrainedTokenizerBase, language: str) -> int:
    """The id of a language's token. Raises if the tokenizer has none for it."""
    token: int | None = tokenizer.convert_tokens_to_ids(language)
    if token is None or token == tokenizer.unk_token_id:
        raise FluinadError(f"the model has no language {language!r}")
    return token


def language_setting(model: PretrainedConfig, how: Prompting) -> str:
    """The name of the generation setting that chooses the target language."""
    is_start = how.is_language_last and model.model_type == "mbart"
    return "decoder_start_token_id" if is_start else "forced_bos_token_id"


def run_search(
    models_config: GenerationConfig, tokenizer: PreTrainedTokenizerBase, how: Prompting
) -> GenerationConfig:
    """Copy a generation config, setting the beam size and end tokens that a run is scored with.

    Sampling is turned off, and the length limits are cleared.
    """
    config = copy.deepcopy(models_config)
    config.eos_token_id = sorted({*how.end_tokens, *token_ids(models_config.eos_token_id)}) or None
    config.do_sample, config.use_cache, config.num_return_sequences = False, True, 1
    config.num_beams = how.beams or models_config.num_beams or 1
    config.pad_token_id = padding_id(tokenizer)
    config.max_length = config.max_new_tokens = None
    return config


def without_idle_settings(config: GenerationConfig) -> GenerationConfig:
    """A copy of a generation config without the settings that have no effect.

    transformers refuses to save those, such as a temperature in a greedy search.
    """
    idle = [*_NO_SETTINGS, *_MORE_OUTPUT, "return_dict_in_generate"]
    if not config.do_sample:
        idle += _ONLY_FOR_SAMPLING
    if (config.num_beams or 1) == 1:
        idle += _ONLY_FOR_BEAMS
    settings = config.to_diff_dict().items()
    return type(config)(**{key: value for key, value in settings if key not in idle})


def ample_limit(models_config: GenerationConfig, model: PretrainedConfig, how: Prompting) -> int:
    """A `max_new_tokens` generous enough for any segment, within the model's context length.

    It is the trainer's own limit if `how` has no `longest_prompt`, and is never below that limit.
    """
    if how.longest_prompt is None:
        return how.max_new_tokens
    room = positions_of(model) - (1 if model.is_encoder_decoder else how.longest_prompt)
    max_length = models_config.max_length if model.is_encoder_decoder else 0
    models_limit = models_config.max_new_tokens or max_length or 0
    return max(how.max_new_tokens, min(max(models_limit, _AMPLE_TOKENS), room))


def set_limit(config: GenerationConfig, model: PretrainedConfig, new_tokens: int) -> None:
    """Limit a translation's length in a generation config.

    An encoder-decoder gets `max_length`, which a caller's own limit of either kind overrides.
    """
    if model.is_encoder_decoder:
        config.max_length = min(new_tokens + 1, positions_of(model))
    else:
        config.max_new_tokens = new_tokens


def line_ends(tokenizer: PreTrainedTokenizerBase) -> set[int]:
    """The ids of the tokens that hold a line break."""
    texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    return {token for token, text in enumerate(texts) if "\n" in text}
