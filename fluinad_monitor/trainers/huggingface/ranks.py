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
    return trainer.accelerator.unwrap_model(trainer.model, keep_torch_compile=False)


def check_not_sharded(trainer: Trainer) -> None:
    """Ranks that each hold a part of the model would wait for each other for ever."""
    state = trainer.accelerator.state
    parallel = getattr(state, "parallelism_config", None)
    sharded = {
        "FSDP": trainer.is_fsdp_enabled,
        "ZeRO stage 3": getattr(getattr(state, "deepspeed_plugin", None), "zero_stage", 0) == 3,
        "tensor parallelism": max(trainer.get_tp_size(), getattr(parallel, "tp_size", 1)) > 1,
        "sequence parallelism": max(getattr(parallel, n, 1) for n in ("cp_size", "sp_size")) > 1,
    }
    if name := next((name for name, is_used in sharded.items() if is_used), None):
        raise FluinadError(f"no rank can translate on its own under {name}")


def on_every_rank(trainer: Trainer, work: Callable[[], T]) -> list[T]:
    """Each rank's result. A fault in one is raised in all, so that none is left waiting."""
    from accelerate.utils import gather_object

    outcome: tuple[T | None, str | None]
    try:
        with undisturbed(whole_model(trainer)):
            outcome = work(), None
    except Exception as error:
        outcome = None, describe(error)[:500]
    results, faults = zip(*gather_object([outcome]), strict=True)
    if fault := next(filter(None, faults), None):
        raise FluinadError(fault)
    return list(results)


def translate_together(trainer: Trainer, data: Data) -> dict[str, list[Translation]]:
    """Every evaluation set, in the trainer's own precision."""

    def share() -> dict[str, dict[int, Translation]]:
        generator = Generator(whole_model(trainer), data.tokenizer, data.how)
        rank = trainer.args.process_index, trainer.args.world_size
        with trainer.accelerator.autocast():
            return {
                name: dict(generator.generate(prompts, rank))
                for name, prompts in data.prompts().items()
            }

    shares = on_every_rank(trainer, share)
    placed = {name: sorted(p for one in shares for p in one[name].items()) for name in shares[0]}
    return {name: [translation for _, translation in pairs] for name, pairs in placed.items()}
