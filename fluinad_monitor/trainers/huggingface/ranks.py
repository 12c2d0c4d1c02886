"""Working with a live trainer's model, on every process of a distributed run."""

from collections.abc import Callable
from typing import TypeVar

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.text.translation import Translation
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.generation import Generator, undisturbed
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel, Trainer

T = TypeVar("T")


def whole_model(trainer: Trainer) -> PreTrainedModel:
    """The trainer's model, without the wrappers for distributed training and compilation."""
    return trainer.accelerator.unwrap_model(trainer.model, keep_torch_compile=False)


def check_not_sharded(trainer: Trainer) -> None:
    """Raise if training splits the model or its input across processes, as FSDP does.

    Translating would then hang.
    """
    state = trainer.accelerator.state
    parallel = getattr(state, "parallelism_config", None)
    sharded = {
        "FSDP": trainer.is_fsdp_enabled,
        "ZeRO stage 3": getattr(getattr(state, "deepspeed_plugin", None), "zero_stage", 0) == 3,
        "tensor parallelism": max(trainer.get_tp_size(), getattr(parallel, "tp_size", 1)) > 1,
        "sequence parallelism": max(getattr(parallel, n, 1) for n in ("cp_size", "sp_size")) > 1,
    }
    for name, is_used in sharded.items():
        if is_used:
            raise FluinadError(
                f"the monitor cannot translate under {name}, because each rank holds only a part "
                "of the model or of its input; use plain data parallelism"
            )


def on_every_rank(trainer: Trainer, work: Callable[[], T]) -> list[T]:
    """Call `work` in every process of a distributed training, and gather all the results.

    A fault in one rank is raised in all, so that none is left waiting.
    """
    from accelerate.utils import gather_object

    outcome: tuple[T | None, str | None]
    try:
        with undisturbed(whole_model(trainer)):
            outcome = work(), None
    except Exception as error:
        outcome = None, describe(error)[:500]
    results, faults = zip(*gather_object([outcome]), strict=True)
    fault = next(filter(None, faults), None)
    if fault:
        raise FluinadError(fault)
    return list(results)


def translate_together(trainer: Trainer, data: Data) -> dict[str, list[Translation]]:
    """Translate every evaluation set, shared between the ranks, in the trainer's own precision."""

    def share() -> dict[str, dict[int, Translation]]:
        generator = Generator(whole_model(trainer), data.tokenizer, data.how)
        rank = trainer.args.process_index, trainer.args.world_size
        with trainer.accelerator.autocast():
            return {
                name: dict(generator.generate(prompts, rank))
                for name, prompts in data.prompts().items()
            }

    shares = on_every_rank(trainer, share)
    translations = {}
    for name in shares[0]:
        indexed = sorted(pair for of_rank in shares for pair in of_rank[name].items())
        translations[name] = [translation for _, translation in indexed]
    return translations
