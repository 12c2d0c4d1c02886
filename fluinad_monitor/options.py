"""Users' settings, validated where they are made. Nothing heavy is imported here."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath

TOKENIZERS = ("13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none")
STOP_RULES = ("plateau", "risen", "target")
KENLM_MAX_ORDER = 6


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        names = ", ".join(str(choice) for choice in choices if choice is not None)
        raise FluinadError(f"--{option} must be one of {names}, not {value!r}")


def check_range(option: str, value: float, low: float, high: float = math.inf) -> None:
    if not low <= value <= high:
        span = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise FluinadError(f"--{option} must be {span}, not {value}")


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How a profile is built. Each field is the `fluinad fit` flag of the same name."""

    language: str | None = None
    tokenizer: str | None = None
    source_tokenizer: str | None = None
    lm: StrPath | None = None
    order: int = 5
    prune: bool | None = None
    vectors: StrPath | None = None
    encoder: StrPath | None = None
    fluency: str = "word_lp_mid"
    adequacy: str = "bleu+bvss"
    fm: str = "absolute"
    thresholds: Mapping[str, float] = field(default_factory=dict)
    max_tokens: int = 10_000_000
    seed: int = 1

    def __post_init__(self) -> None:
        check_choice("tokenizer", self.tokenizer, (None, *TOKENIZERS))
        check_choice("source-tokenizer", self.source_tokenizer, (None, *TOKENIZERS))
        check_choice("adequacy", self.adequacy, ("bleu+bvss", "encoder"))
        check_choice("fm", self.fm, ("absolute", "relative"))
        check_range("max-tokens", self.max_tokens, 1000)
        check_range("seed", self.seed, 0, 2**32 - 1)
        if not 2 <= self.order <= KENLM_MAX_ORDER:
            raise FluinadError(f"--order must be from 2 to {KENLM_MAX_ORDER}, KenLM's build limit")
        if self.adequacy == "encoder" and not self.encoder:
            raise FluinadError("--adequacy encoder needs a model: add --encoder")
        for name, value in self.thresholds.items():
            known = ("fluency", "bleu", "bvss", "xam", "encoder_reference", "encoder_source")
            check_choice("threshold", name, known)
            if not math.isfinite(value):
                raise FluinadError(f"--threshold {name} must be a finite number, not {value}")


@dataclass(frozen=True, kw_only=True)
class StopPolicy:
    """When to end training. With no rules, never."""

    rules: Sequence[str] = ()
    patience: int = 5
    target: float | None = None
    warmup: int = 3

    def __post_init__(self) -> None:
        rules = (self.rules,) if isinstance(self.rules, str) else tuple(self.rules)
        object.__setattr__(self, "rules", rules)
        for rule in rules:
            check_choice("stop", rule, STOP_RULES)
        check_range("patience", self.patience, 1)
        check_range("warmup", self.warmup, 0)
        if ("target" in rules) != (self.target is not None):
            raise FluinadError("--stop target and --target-fi PERCENT go together")
        if self.target is not None:
            check_range("target-fi", self.target, 0, 100)


@dataclass(frozen=True, kw_only=True)
class SelectPolicy:
    """Which checkpoint to choose, and how many contenders' weights to keep while training."""

    margin: float = 1.0
    max_forgetting: Mapping[str, float] = field(default_factory=dict)
    keep: int = 5

    def __post_init__(self) -> None:
        check_range("margin", self.margin, 0, 100)
        check_range("keep", self.keep, 1)
        for points in self.max_forgetting.values():
            check_range("max-forgetting", points, -100, 100)


@dataclass(frozen=True)
class DevSet:
    """A further dev set. `source` may list factor files after the text itself."""

    name: str
    source: StrPath | Sequence[StrPath]
    references: StrPath | Sequence[StrPath]

    def __post_init__(self) -> None:
        check_dev_set_name(self.name)


def check_dev_set_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise FluinadError(f"a dev set's name takes only letters, digits, _ and -, not {name!r}")


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The monitor's side of `fluinad train`."""

    python: StrPath | None = None
    profile: StrPath | None = None
    recalibrate: bool = False
    references: StrPath | Sequence[StrPath] = ()
    dev_sets: Sequence[DevSet] = ()
    fit: FitOptions = field(default_factory=FitOptions)
    stop: StopPolicy = field(default_factory=StopPolicy)
    select: SelectPolicy = field(default_factory=SelectPolicy)
    timeout: float = 300.0
    device: str = "cpu"

    def __post_init__(self) -> None:
        check_range("timeout", self.timeout, 1, 86_400)
