"""Putting a PEFT adapter on its base, and merging the two without changing what they compute."""

import warnings
from collections import defaultdict
from typing import TYPE_CHECKING

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel

if TYPE_CHECKING:
    import torch


def with_adapter(base: PreTrainedModel, adapter: str, tokens: int) -> PreTrainedModel:
    """The `base` model with a PEFT adapter on it. Raises if any weight does not fit.

    PEFT itself only warns of that. `tokens` is the size of the tokenizer, which may have grown for
    the adapter's training.
    """
    import peft
    import torch

    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)  # New rows are random, and exports must not be.
        base.resize_token_embeddings(_vocabulary_size(base, adapter, tokens), mean_resizing=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = peft.PeftModel.from_pretrained(base, adapter, torch_device="cpu")
        if model.active_peft_config.is_prompt_learning:
            return model
        report = model.load_adapter(adapter, model.active_adapter, torch_device="cpu")
    misfits = [*report.unexpected_keys, *report.missing_keys]
    if misfits:
        raise FluinadError(
            f"the adapter does not fit its base, a {type(base).__name__}: {len(misfits)} weights "
            f"have no place there or are missing, such as {misfits[0]}"
        )
    return model


def _vocabulary_size(base: PreTrainedModel, adapter: str, tokens: int) -> int | None:
    """The vocabulary size that the base was given for this adapter, or None if it is unchanged."""
    import peft

    table, saved = base.get_input_embeddings(), peft.load_peft_weights(adapter, "cpu")
    weights = base.named_parameters(remove_duplicate=False)
    names = {f"base_model.model.{name}" for name, weight in weights if weight is table.weight}
    sizes = [len(rows) for key, rows in saved.items() if key.replace(".base_layer", "") in names]
    size = sizes[0] if sizes else max(tokens, len(table.weight))
    return None if size == len(table.weight) else size


def merge(adapted: PreTrainedModel) -> tuple[PreTrainedModel, bool]:
    """Merge a PEFT adapter's weights into its base model.

    Returns the merged model, and whether its tied embedding tables came apart.

    An adapter on one of two tied tables changes only that one, so each is merged into a copy.
    """
    import torch
    from peft.tuners.tuners_utils import BaseTunerLayer

    base = adapted.get_base_model()
    is_tied = getattr(base.config, "tie_word_embeddings", False)
    was_one_table = _has_one_table(base)
    groups = tied_layers(base)
    tied = {layer for group in groups for layer in group}
    for module in base.modules():
        if isinstance(module, BaseTunerLayer) and module.get_base_layer() in tied:
            layer = module.get_base_layer()
            layer.weight = torch.nn.Parameter(layer.weight.detach().clone())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about ties.
        model = adapted.merge_and_unload()
    model.config.tie_word_embeddings = is_tied  # PEFT clears it, which changes what T5 computes.
    in_use = set(model.modules())
    are_tied = [_tie_again([layer for layer in group if layer in in_use]) for group in groups]
    return model, not all(are_tied) or (was_one_table and not _has_one_table(model))


def _has_one_table(model: PreTrainedModel) -> bool:
    """Whether the input and output embeddings are one table.

    Where PEFT trains a table whole, the original that it keeps is the one that counts.
    """
    layers = (model.get_input_embeddings(), model.get_output_embeddings())
    first, last = (getattr(layer, "original_module", layer) for layer in layers)
    weights = [getattr(layer, "base_layer", layer) for layer in (first, last)]
    return last is not None and weights[0].weight is weights[1].weight


def tied_layers(model: PreTrainedModel) -> list[list["torch.nn.Module"]]:
    """The groups of a model's layers that share one weight tensor."""
    layers = defaultdict(list)
    for module in model.modules():
        weight = dict(module.named_parameters(recurse=False)).get("weight")
        if weight is not None:
            layers[id(weight)].append(module)
    return [group for group in layers.values() if len(group) > 1]


def _tie_again(layers: list["torch.nn.Module"]) -> bool:
    """Have the layers share one weight again, if theirs are equal. Returns whether they are."""
    if not all(layer.weight.equal(layers[0].weight) for layer in layers[1:]):
        return False
    for layer in layers[1:]:
        layer.weight = layers[0].weight
    return True
