"""Writing a copy of a model that has the characters which its tokenizer lacks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.trainers.huggingface import search
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.limits import TokenizerLimits
from fluinad_monitor.trainers.huggingface.models import StoredModel
from fluinad_monitor.trainers.huggingface.new_pieces import FixedVocabularyError, save_with_pieces
from fluinad_monitor.trainers.huggingface.new_rows import add_rows


def write_with_characters(
    stored: StoredModel, characters: Sequence[str], sentences: Sequence[str], folder: Path
) -> list[str]:
    """Copy a model to a new folder, adding characters to its tokenizer and embeddings.

    Returns the characters that the copy gained.

    The copy's tokenizer is loaded again and tried on the `sentences`. `FixedVocabularyError` means
    that this kind of model cannot be given characters, and that the folder is of no use.
    """
    if stored.adapter or hasattr(stored.config, "quantization_config"):
        raise FixedVocabularyError("its weights are an adapter or are quantised")
    try:
        folder.mkdir()
        source, target = save_with_pieces(stored.tokenizer, characters, folder)
        model = stored.load()
        add_rows(model, source, target, stored.tokenizer.unk_token)
        model.generation_config = search.without_idle_settings(model.generation_config)
        model.save_pretrained(folder)
        extended = StoredModel(folder).tokenizer
    except FluinadError:
        raise
    except Exception as error:  # A full disk is no OSError to safetensors or tokenizers.
        raise FluinadError(f"cannot write a copy of {stored.name}: {describe(error)}") from error
    if stored.prompting:
        replace(stored.prompting, generation=None).write(folder)
    _check_other_text(stored.tokenizer, extended, sentences)
    limits = TokenizerLimits(extended)
    gained = [c for c in characters if not (limits.unreadable(c) or limits.unwritable(c))]
    if not gained:
        raise FixedVocabularyError("its tokenizer drops them before it looks for their pieces")
    return gained


def _check_other_text(
    before: PreTrainedTokenizerBase, after: PreTrainedTokenizerBase, sentences: Sequence[str]
) -> None:
    limits = TokenizerLimits(before)
    others = [line for line in sentences if not limits.unreadable(line)]
    if others and before(others, verbose=False).input_ids != after(others, verbose=False).input_ids:
        raise FixedVocabularyError("its tokenizer would then cut other text differently")
