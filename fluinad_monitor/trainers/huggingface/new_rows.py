"""Giving a model's embeddings a row for each new piece.

A new row starts from the row of the unknown token, since a pretrained model has learnt to write
that token wherever such a character belongs. To that it adds the direction of the piece's plain
letter, if it has one, and a random direction of its own.

A mean of other rows would not do. Its score is never above all of theirs, so the model would write
one of them in its place: `>` for `<`, which is a fluent error in place of a visible one.
"""

import unicodedata
from random import Random
from typing import TYPE_CHECKING

from fluinad_monitor.trainers.huggingface.library import PreTrainedModel
from fluinad_monitor.trainers.huggingface.new_pieces import NewPieces

if TYPE_CHECKING:
    from torch import Tensor

# The length of each direction, as a share of a usual row's distance from the mean row.
_LIKE_ITS_LETTER = 0.3
_ITS_OWN = 0.3
_ROWS_IN_A_DIRECTION = 64
_TOKEN_SETTINGS = ("pad_token_id", "decoder_start_token_id", "bad_words_ids", "suppress_tokens")


def add_rows(
    model: PreTrainedModel, source: NewPieces, target: NewPieces, unknown: str | None
) -> None:
    """Extend a model's embedding tables and output biases for the tokens added to its tokenizer."""
    import torch

    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        if source.size > len(model.get_input_embeddings().weight):
            model.resize_token_embeddings(source.size, mean_resizing=False)
        if target.size > len(model.get_output_embeddings().weight):
            model.resize_decoder_token_embeddings(target.size)
        for table, pieces in _tables(model, source, target):
            _start_rows(table, pieces, unknown)
        for bias in _biases(model):
            usual = bias[list(target.vocabulary.values())].median()
            _move_rows(bias, target)
            bias[list(target.characters)] = usual
    for config in (model.config, model.generation_config):
        for name in _TOKEN_SETTINGS:
            if getattr(config, name, None) is not None:
                setattr(config, name, _renumbered(getattr(config, name), target.moved))


def _tables(
    model: PreTrainedModel, source: NewPieces, target: NewPieces
) -> list[tuple["Tensor", NewPieces]]:
    """Each embedding table with its new pieces, once however many layers share it."""
    layers = [(model.get_input_embeddings(), source), (model.get_output_embeddings(), target)]
    if model.config.is_encoder_decoder:
        layers.append((model.get_encoder().embed_tokens, source))
        layers.append((model.get_decoder().embed_tokens, target))
    tables = {layer.weight.data_ptr(): (layer.weight, pieces) for layer, pieces in layers}
    return list(tables.values())


def _biases(model: PreTrainedModel) -> list["Tensor"]:
    biases = (model.get_output_embeddings().bias, getattr(model, "final_logits_bias", None))
    return [bias.view(-1) for bias in biases if bias is not None]


def _move_rows(table: "Tensor", pieces: NewPieces) -> None:
    for old, new in pieces.moved.items():
        table[new] = table[old]


def _start_rows(table: "Tensor", pieces: NewPieces, unknown: str | None) -> None:
    vocabulary = pieces.vocabulary
    ordinary = sorted(set(vocabulary.values()) - set(pieces.moved))
    mean = table[: ordinary[-1] + 1].mean(0).float()
    start = table[vocabulary[unknown]].float().clone() if unknown in vocabulary else mean
    _move_rows(table, pieces)
    for number, character in pieces.characters.items():
        # Other tokens' rows, with random signs, point where the model's layers can see them.
        random = Random(character)
        drawn = table[random.choices(ordinary, k=_ROWS_IN_A_DIRECTION)].float()
        direction = (drawn[::2] - drawn[1::2]).sum(0) / _ROWS_IN_A_DIRECTION**0.5
        row = start + _ITS_OWN * direction
        letters = [vocabulary[text] for text in _plain_letters(character) if text in vocabulary]
        if letters:
            row += _LIKE_ITS_LETTER * (table[letters].float().mean(0) - mean)
        table[number] = row.to(table.dtype)


def _plain_letters(character: str) -> list[str]:
    """A letter in its other case, and without its accent.

    >>> _plain_letters("Ä"), _plain_letters("<")
    (['ä', 'A'], [])
    """
    if not character.isalpha():
        return []
    return [character.swapcase(), unicodedata.normalize("NFKD", character)[0]]


def _renumbered(setting: object, moved: dict[int, int]) -> object:
    """A setting that holds token ids, with the new id of each token that has moved."""
    if isinstance(setting, list):
        return [_renumbered(item, moved) for item in setting]
    return moved.get(setting, setting) if isinstance(setting, int) else setting
