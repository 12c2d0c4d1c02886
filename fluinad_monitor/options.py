"""Users' settings. Each is declared once, here, and that gives its flag and its config key.

Nothing heavy is imported.
"""

import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath

TOKENIZERS = ("13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none")
STOP_RULES = ("plateau", "risen", "target")
NONE = "none"  # The value of a flag that lifts what a run has stored.
KENLM_MAX_ORDER = 6
MOST_PROBES = 10_000
JUDGE_TIMEOUT = 60.0
COMMAND_TIMEOUT = 600.0
BUSY_TIMEOUTS = 10  # How many of those a command may spend at work without writing any output.
COMET = "comet"
COMET_MODEL = "Unbabel/wmt22-comet-da"
DEFAULT_JUDGE = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

_PYTHON_IS_FOR_COMET = "--judge-python names the interpreter that has COMET; add --judge comet"
_SomePolicy = TypeVar("_SomePolicy", bound="_Policy")


def flag(metavar: str, description: str, name: str | None = None) -> dict[str, Any]:
    """How a field appears on the command line, where it goes by its own name or by `name`."""
    return {"metavar": metavar, "help": description, "name": name}


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        names = ", ".join(str(choice) for choice in choices if choice is not None)
        raise FluinadError(f"--{option} must be one of {names}, not {value!r}")


def check_jobs(jobs: int) -> None:
    """As in joblib, -1 is every core, and -2 all but one."""
    if not jobs:
        raise FluinadError("--jobs must be a number of processes, or -1 for all cores")


def check_range(option: str, value: float, low: float, high: float = math.inf) -> None:
    if not low <= value <= high:
        span = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise FluinadError(f"--{option} must be {span}, not {value}")


# From a batch's sources, outputs and references, of which two may hold None, to a verdict on each.
JudgeFunction = Callable[[list[Any], list[str], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class OwnJudge:
    """A judge that the user brings. A profile stores only its name.

    `judge` is the URL of an OpenAI-compatible server that has the model `model`, a function, or
    the name of one as `module:function`. A server may be silent for `timeout` seconds.

    It may also be "comet". Then `model` is one of COMET's, by its name on the hub or its folder,
    and `python` is the interpreter that has COMET.
    """

    judge: str | JudgeFunction
    model: str | None = None
    timeout: float = JUDGE_TIMEOUT
    python: str | None = None

    def __post_init__(self) -> None:
        if not _is_own(self.judge):
            raise FluinadError(  # It quotes nothing, since a mistyped URL may hold a password.
                "here --judge takes comet, a URL that starts with http(s)://, or module:function; "
                "an entailment model has to be calibrated, so give it to `fluinad fit`"
            )
        if self.is_server != bool(self.model) and self.judge != COMET:
            raise FluinadError("--judge URL and --judge-model NAME go together")
        if self.python and self.judge != COMET:
            raise FluinadError(_PYTHON_IS_FOR_COMET)
        if self.python and os.path.dirname(self.python):  # The program may change its directory.
            object.__setattr__(self, "python", os.path.abspath(self.python))
        check_range("judge-timeout", self.timeout, 0.1, 3_600)

    @property
    def is_server(self) -> bool:
        return isinstance(self.judge, str) and "://" in self.judge


def _is_own(judge: object) -> bool:
    if not isinstance(judge, str):
        return callable(judge)
    return (
        judge == COMET
        or "://" in judge
        or bool(re.fullmatch(r"[\w.]+:[\w.]+", judge) and not os.path.isdir(judge))
    )


AnyJudge = OwnJudge | StrPath | JudgeFunction  # A name or a folder may be an entailment model's.


def as_judge(
    judge: AnyJudge | None,
    model: str | None = None,
    timeout: float = JUDGE_TIMEOUT,
    python: StrPath | None = None,
) -> OwnJudge | StrPath | None:
    """The judge that the flags name: one of the user's own, or else an entailment model."""
    if not isinstance(judge, OwnJudge | os.PathLike) and _is_own(judge):
        return OwnJudge(cast(str, judge), model, timeout, os.fspath(python) if python else None)
    if model:
        raise FluinadError("--judge URL and --judge-model NAME go together")
    if python:
        raise FluinadError(_PYTHON_IS_FOR_COMET)
    return cast(OwnJudge | StrPath | None, judge)


def as_patterns(patterns: str | Iterable[str]) -> tuple[str, ...]:
    return (patterns,) if isinstance(patterns, str) else tuple(patterns)


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How a profile is built. Each field is the `fluinad fit` flag of the same name."""

    language: str | None = field(
        default=None,
        metadata=flag(
            "CODE", "The one target language, as in th or tha_Thai; by default detected."
        ),
    )
    scheme: str | None = field(
        default=None,
        metadata=flag(
            "NAME", "The subword or markup scheme to undo, or none; by default detected."
        ),
    )
    tokenizer: str | None = field(
        default=None,
        metadata=flag(
            "NAME",
            f"The target's tokeniser: {', '.join(TOKENIZERS)}. By default 13a, or the one that a "
            "--language without spaces needs.",
        ),
    )
    source_tokenizer: str | None = field(
        default=None,
        metadata=flag(
            "NAME", "The source's tokeniser; by default 13a, or char if it has no spaces."
        ),
    )
    lm: StrPath | None = field(
        default=None, metadata=flag("FILE", "Your own ARPA or KenLM binary, of lower-cased text.")
    )
    order: int = field(default=5, metadata=flag("N", "The language model's n-gram order."))
    prune: bool | None = field(
        default=None,
        metadata=flag(
            "", "Drop rare n-grams from the language model; by default for a large text."
        ),
    )
    vectors: StrPath | None = field(
        default=None,
        metadata=flag("X", "Word vectors: a fastText, GloVe or word2vec file, or a hub model."),
    )
    encoder: StrPath | None = field(
        default=None, metadata=flag("X", "A sentence-transformers model, by hub name or folder.")
    )
    judge: StrPath | JudgeFunction | None = field(
        default=None,
        metadata=flag(
            "[JUDGE]",
            "A model that judges each translation: comet, your server's URL, module:function, or "
            "an entailment model. Alone, the flag takes our choice of entailment model.",
        )
        | {"alone": DEFAULT_JUDGE},
    )
    judge_model: str | None = field(
        default=None,
        metadata=flag(
            "NAME", f"The model to ask on the --judge server; or COMET's, by default {COMET_MODEL}."
        ),
    )
    judge_python: StrPath | None = field(
        default=None,
        metadata=flag(
            "EXE", "The interpreter that has COMET, for --judge comet; by default this one."
        ),
    )
    judge_timeout: float = field(
        default=JUDGE_TIMEOUT,
        metadata=flag("SECONDS", "How long the --judge server may go without replying."),
    )
    glossary: StrPath | None = field(
        default=None,
        metadata=flag(
            "FILE",
            "Terms that translations must use, as a table or TBX. They take the place of the terms "
            "that are learned from the training text.",
        ),
    )
    verbatim: Sequence[str] = field(
        default=(),
        metadata=flag(
            "REGEX", "A pattern for text that translations must keep as it is; repeatable."
        ),
    )
    fluency: str = field(
        default="word_lp_mid", metadata=flag("SCORE", "The fluency test: a score, or strict.")
    )
    adequacy: str = field(
        default="bleu+bvss", metadata=flag("TEST", "The adequacy test: bleu+bvss or encoder.")
    )
    fm: str = field(
        default="absolute",
        metadata=flag("FORM", "AM-FM's fluency: absolute, or relative to the reference."),
    )
    thresholds: Mapping[str, float] = field(
        default_factory=dict,
        metadata=flag("NAME=VALUE", "Your own threshold for fluency, bleu, bvss, ...", "threshold"),
    )
    max_tokens: int = field(
        default=10_000_000,
        metadata=flag("N", "Fit on a sample of this size if the text is larger."),
    )
    seed: int = field(default=1, metadata=flag("N", "For all sampling."))

    def __post_init__(self) -> None:
        if isinstance(self.judge, bool):  # As the flag alone does, True asks for the default.
            object.__setattr__(self, "judge", DEFAULT_JUDGE if self.judge else None)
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
            if not math.isfinite(value):
                raise FluinadError(f"--threshold {name} must be a finite number, not {value}")
        object.__setattr__(self, "verbatim", as_patterns(self.verbatim))
        as_judge(self.judge, self.judge_model, self.judge_timeout, self.judge_python)

    @property
    def own_judge(self) -> OwnJudge | None:
        judge = as_judge(self.judge, self.judge_model, self.judge_timeout, self.judge_python)
        return judge if isinstance(judge, OwnJudge) else None

    @property
    def without_own_judge(self) -> "FitOptions":
        """Those that bear on what a profile stores."""
        if not self.own_judge:
            return self
        return replace(
            self, judge=None, judge_model=None, judge_python=None, judge_timeout=JUDGE_TIMEOUT
        )


class _Policy:
    """A policy that remembers the arguments it was made with.

    Only those change a run's stored policy, so `keep=5` differs from leaving `keep` out.
    """

    def __new__(cls: type[_SomePolicy], **arguments: Any) -> _SomePolicy:
        policy = super().__new__(cls)
        object.__setattr__(policy, "arguments", arguments)
        return policy

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """A policy that was read from a file was made with no call, and names every field."""
        return dict(vars(self))


@dataclass(frozen=True, kw_only=True)
class StopPolicy(_Policy):
    """The rules that end training. With none, it never ends early.

    `rate` names the label that the rules follow. A resumed run keeps each field that is left out
    here, and `rules=()` switches its stopping off.
    """

    rules: Sequence[str] = field(
        default=(),
        metadata=flag(
            "RULE",
            f"A rule that ends training: {', '.join(STOP_RULES)}; repeatable. A new run has no "
            f"rule, and {NONE} lifts those of a resumed run.",
            "stop",
        ),
    )
    patience: int = field(
        default=5, metadata=flag("N", "Checkpoints in a row at which a --stop rule must hold.")
    )
    target: float | None = field(
        default=None,
        metadata=flag("PERCENT", "The rate that --stop target waits for.", "target-fi"),
    )
    warmup: int = field(
        default=3, metadata=flag("N", "Number of first checkpoints that --stop ignores.")
    )
    rate: str = "fi"

    def __post_init__(self) -> None:
        rules = (self.rules,) if isinstance(self.rules, str) else tuple(self.rules)
        for rule in rules:
            check_choice("stop", rule, (*STOP_RULES, NONE))
        if NONE in rules:
            if set(rules) != {NONE}:
                raise FluinadError(f"--stop {NONE} switches stopping off, so give it alone")
            rules = ()
            object.__setattr__(self, "target", None)  # A config file may still name one.
        object.__setattr__(self, "rules", rules)
        check_range("patience", self.patience, 1)
        check_range("warmup", self.warmup, 0)
        if self.target is not None:
            check_range("target-fi", self.target, 0, 100)


@dataclass(frozen=True, kw_only=True)
class SelectPolicy(_Policy):
    """The rule that chooses a checkpoint, and how many contenders' weights are kept.

    A run keeps each field that is left out here, and each limit that `max_forgetting` does not
    name. A limit of `math.inf` lifts that limit, and `max_forgetting={}` lifts them all.
    """

    margin: float = field(
        default=1.0, metadata=flag("BLEU", "How much BLEU may be given up for fewer errors.")
    )
    max_forgetting: Mapping[str, float] = field(
        default_factory=dict,
        metadata=flag(
            "NAME=POINTS",
            "How far errors on the further dev set NAME may rise; repeatable. "
            f"NAME={NONE} lifts the run's limit on that set, and {NONE} lifts all its limits.",
        ),
    )
    keep: int = field(
        default=5, metadata=flag("N", "How many of the best checkpoints' weights to keep.")
    )
    rate: str = field(
        default="fi",
        metadata=flag(
            "[fi|critical|judge]",
            "The error rate to act on. With judge, the best weights are those with the highest "
            "mean score from --judge.",
        ),
    )

    def __post_init__(self) -> None:
        check_range("margin", self.margin, 0, 100)
        check_range("keep", self.keep, 1)
        limits = {name: most for name, most in self.max_forgetting.items() if most != math.inf}
        object.__setattr__(self, "max_forgetting", limits)
        for points in limits.values():
            check_range("max-forgetting", points, -100, 100)


@dataclass(frozen=True)
class DevSet:
    """A further dev set. `source` may list factor files after the text itself."""

    name: str
    source: StrPath | Sequence[StrPath]
    references: StrPath | Sequence[StrPath]

    def __post_init__(self) -> None:
        check_dev_set_name(self.name)


@dataclass(frozen=True)
class Command:
    """A shell command that reads a sentence a line, and writes a line for each.

    It fails if it writes no output for `timeout` seconds, or for ten times as long while it uses
    the processor or writes to standard error.
    """

    line: str
    timeout: float = COMMAND_TIMEOUT

    def __post_init__(self) -> None:
        check_range("command-timeout", self.timeout, 0.1)

    def __str__(self) -> str:
        return self.line


@dataclass(frozen=True)
class Bilingual:
    """A file in several languages, with the source's and the target's among its `languages`."""

    path: StrPath
    languages: Sequence[str]

    def __post_init__(self) -> None:
        if isinstance(self.languages, str) or len(self.languages) != 2:
            raise FluinadError("a pair of languages is two codes, the source's first")

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


def check_dev_set_name(name: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w-]{0,63}", name)):
        raise FluinadError(f"a dev set's name takes only letters, digits, _ and -, not {name!r}")


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The monitor's side of `fluinad train`."""

    python: StrPath | None = field(
        default=None, metadata=flag("EXE", "The interpreter that has Sockeye; by default this one.")
    )
    profile: StrPath | None = field(
        default=None, metadata=flag("DIR", "Use this profile instead of fitting one on the run.")
    )
    recalibrate: bool | None = field(
        default=None,
        metadata=flag(
            "",
            "Always, or never as in the paper, set the thresholds of --profile on the scored "
            "references. By default they are set whenever the profile does not suit those.",
        ),
    )
    references: StrPath | Sequence[StrPath] = field(
        default=(),
        metadata=flag("FILE", "Further references for the validation set; repeatable.", "ref"),
    )
    dev_sets: Sequence[DevSet] = field(
        default=(),
        metadata=flag(
            "NAME SOURCE REFERENCE",
            "A further dev set; list source factors and more references with commas.",
            "dev-set",
        ),
    )
    fit: FitOptions = field(default_factory=FitOptions)
    stop: StopPolicy = field(default_factory=StopPolicy)
    select: SelectPolicy = field(default_factory=SelectPolicy)
    timeout: float = field(
        default=300.0, metadata=flag("SECONDS", "How long training waits for the scorer.")
    )
    device: str = field(
        default="cpu",
        metadata=flag("NAME", "Where an encoder or a judge runs: cpu, cuda or cuda:N."),
    )
    log_to: Sequence[str] = field(
        default=(), metadata=flag("TRACKER", "Also log to mlflow or wandb; repeatable.")
    )
    probes: bool = field(
        default=False, metadata=flag("", "Also translate probes at each checkpoint.")
    )
    probe_count: int | None = field(
        default=None, metadata=flag("N", "Probes of each kind; by default, what the time allows.")
    )
    segment: str | Command | None = field(
        default=None,
        metadata=flag("COMMAND", "A shell command that cuts lines into the model's subwords."),
    )

    def __post_init__(self) -> None:
        check_range("timeout", self.timeout, 1, 86_400)
