"""Names for the types of transformers, which is imported only where it is used."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transformers import (
        GenerationConfig,
        PretrainedConfig,
        PreTrainedModel,
        PreTrainedTokenizerBase,
        Trainer,
        TrainerControl,
        TrainerState,
        TrainingArguments,
    )
else:
    GenerationConfig = PretrainedConfig = PreTrainedModel = PreTrainedTokenizerBase = Trainer = (
        object
    )
    TrainerControl = TrainerState = TrainingArguments = object

__all__ = [
    "GenerationConfig",
    "PreTrainedModel",
    "PreTrainedTokenizerBase",
    "PretrainedConfig",
    "Trainer",
    "TrainerControl",
    "TrainerState",
    "TrainingArguments",
]
