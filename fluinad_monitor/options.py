"""The user's settings. Each is declared once, here, and that gives its flag and its config key.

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
    """A field's metadata, which gives it a flag with this help. `name` replaces the field's own."""
    return {"metavar": metavar, "help": description, "name": name}


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Raise unless `value` is one of the `choices` that the flag `--option` takes."""
    if value not in choices:
        names = ", ".join(str(choice) for choice in choices if choice is not None)
        raise FluinadError(f"--{option} must be one of {names}, not {value!r}")


def check_jobs(jobs: int) -> None:
    """Raise if `--jobs` is 0. As in joblib, -1 is every core, and -2 all but one."""
    if not jobs:
        raise FluinadError("--jobs must be a number of processes, or -1 for all cores")


def check_range(option: str, value: float, low: float, high: float = math.inf) -> None:
    """Raise unless the value of the flag `--option` is from `low` to `high`."""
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
                "a judge of your own is comet, a URL that starts with http(s)://, or "
                "module:function; an entailment model has to be calibrated, so give it to "
                "`fluinad fit` as --judge"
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
        """Whether the judge is a server, named by its URL."""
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
    """The patterns of `--verbatim` as a tuple, whether one or several were given."""
    return (patterns,) if isinstance(patterns, str) else tuple(patterns)


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How a profile is built. Each field is the `fluinad fit` flag of the same name."""

    language: str | None = field(
        default=None,
        metadata=flag(
            "CODE",
            "The target language, as a code such as th or tha_Thai. By default it is detected. "
            "Give it if that goes wrong, since the checks and the tokeniser depend on it.",
        ),
    )
    scheme: str | None = field(
        default=None,
        metadata=flag(
            "NAME",
            "The subword or markup scheme to undo before the text is scored, such as bpe or "
            "sentencepiece, or none. By default it is detected.",
        ),
    )
    tokenizer: str | None = field(
        default=None,
        metadata=flag(
            "NAME",
            f"The tokeniser for the target text: {', '.join(TOKENIZERS)}. By default it is 13a, "
            "or the one that a language without spaces needs.",
        ),
    )
    source_tokenizer: str | None = field(
        default=None,
        metadata=flag(
            "NAME",
            "The tokeniser for the source text, with the same choices as --tokenizer. By default "
            "it is 13a, or char for a text without spaces.",
        ),
    )
    lm: StrPath | None = field(
        default=None,
        metadata=flag(
            "FILE",
            "Your own language model to measure fluency with: an ARPA or KenLM binary file, made "
            "from lower-cased text. By default one is fitted on the training text.",
        ),
    )
    order: int = field(
        default=5,
        metadata=flag(
            "N",
            "The n-gram order of the language model that measures fluency, from 2 to "
            f"{KENLM_MAX_ORDER}.",
        ),
    )
    prune: bool | None = field(
        default=None,
        metadata=flag(
            "",
            "Whether to drop rare n-grams from the language model, which saves memory. By "
            "default they are dropped if the training text has over a million tokens.",
        ),
    )
    vectors: StrPath | None = field(
        default=None,
        metadata=flag(
            "VECTORS",
            "Your own word vectors, to measure how alike in meaning a translation and its "
            "reference are: a fastText, GloVe or word2vec file, or a model on the Hugging Face "
            "hub. By default they are learned from the training text.",
        ),
    )
    encoder: StrPath | None = field(
        default=None,
        metadata=flag(
            "MODEL",
            "A sentence-transformers model, by its folder or its name on the Hugging Face hub, "
            "that adds scores for likeness in meaning. It is slow, and by default there is none.",
        ),
    )
    judge: StrPath | JudgeFunction | None = field(
        default=None,
        metadata=flag(
            "[JUDGE]",
            "A model that judges each translation, to find errors of meaning that the checks "
            "miss: comet, the URL of an OpenAI-compatible server, your own module:function, or "
            "an entailment model. With no value, it downloads a 0.6 GB entailment model. By "
            "default there is no judge, unless a profile that you give has an entailment model.",
        )
        | {"alone": DEFAULT_JUDGE},
    )
    judge_model: str | None = field(
        default=None,
        metadata=flag(
            "NAME",
            "The model to ask on the server that --judge names. With --judge comet it is COMET's "
            f"model, which by default is {COMET_MODEL}.",
        ),
    )
    judge_python: StrPath | None = field(
        default=None,
        metadata=flag(
            "EXE",
            "The Python interpreter in which COMET is installed, for --judge comet. By default "
            "it is the one that runs fluinad.",
        ),
    )
    judge_timeout: float = field(
        default=JUDGE_TIMEOUT,
        metadata=flag(
            "SECONDS", "How long to wait for a reply from the server that --judge names."
        ),
    )
    glossary: StrPath | None = field(
        default=None,
        metadata=flag(
            "FILE",
            "Terms that translations must use, as a table or a TBX file. By default, terms are "
            "learned from the training text, if there is any.",
        ),
    )
    verbatim: Sequence[str] = field(
        default=(),
        metadata=flag(
            "REGEX",
            "A regular expression for text that a translation must keep as it is, such as your "
            "product codes. URLs, tags and placeholders are checked anyway. Repeat the flag for "
            "each pattern.",
        ),
    )
    fluency: str = field(
        default="word_lp_mid",
        metadata=flag(
            "SCORE",
            "The language-model score that decides whether a translation is fluent, such as "
            "word_lp_mean or slor. With strict, a few badly placed words or a loop also make it "
            "disfluent.",
        ),
    )
    adequacy: str = field(
        default="bleu+bvss",
        metadata=flag(
            "TEST",
            "How to decide that a translation is inadequate, which means unrelated to its "
            "reference: bleu+bvss goes by shared and similar words, and encoder by the --encoder "
            "model.",
        ),
    )
    fm: str = field(
        default="absolute",
        metadata=flag(
            "FORM",
            "The form of the fluency half of the AM-FM score: absolute, or relative to the "
            "reference's. AM-FM is only reported, and decides nothing.",
        ),
    )
    thresholds: Mapping[str, float] = field(
        default_factory=dict,
        metadata=flag(
            "NAME=VALUE",
            "Your own threshold for a score, such as fluency, bleu, bvss or judge. By default "
            "each is calibrated on reference translations. Repeat the flag for each score.",
            "threshold",
        ),
    )
    max_tokens: int = field(
        default=10_000_000,
        metadata=flag(
            "N",
            "The most tokens of the training text to hold in memory for fitting. A larger text "
            "is sampled.",
        ),
    )
    seed: int = field(
        default=1,
        metadata=flag(
            "N", "The seed for every random sample. The same seed gives the same result."
        ),
    )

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
        """The judge, if it is the user's own: COMET, a server or a function."""
        judge = as_judge(self.judge, self.judge_model, self.judge_timeout, self.judge_python)
        return judge if isinstance(judge, OwnJudge) else None

    @property
    def without_own_judge(self) -> "FitOptions":
        """These options without the user's own judge, which has no bearing on a stored profile."""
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
    """The rules that end training early. With no rule, the monitor never ends it.

    `rate` names the label that the rules follow. A resumed run keeps each field that is left out
    here, and `rules=()` switches its stopping off.
    """

    rules: Sequence[str] = field(
        default=(),
        metadata=flag(
            "RULE",
            "Stop training early: plateau when the error rate no longer falls, risen when it has "
            "gone up again, or target when it is under --target-fi. Repeat the flag for each "
            "rule. By default a new run never stops early, and a resumed run keeps its rules "
            f"until `--stop {NONE}`.",
            "stop",
        ),
    )
    patience: int = field(
        default=5,
        metadata=flag(
            "N",
            "Number of checkpoints in a row at which a --stop rule must hold before training ends.",
        ),
    )
    target: float | None = field(
        default=None,
        metadata=flag(
            "PERCENT",
            "The error rate, in percent, under which --stop target ends training. That rule "
            "needs it.",
            "target-fi",
        ),
    )
    warmup: int = field(
        default=3,
        metadata=flag(
            "N", "Number of checkpoints at the start of training that the --stop rules ignore."
        ),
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
        default=1.0,
        metadata=flag(
            "POINTS",
            "How many points of BLEU below the best checkpoint's you will accept, for weights "
            "that make fewer errors or have forgotten less.",
        ),
    )
    max_forgetting: Mapping[str, float] = field(
        default_factory=dict,
        metadata=flag(
            "NAME=POINTS",
            "Rule out weights that have lost more than POINTS on the dev set NAME, against the "
            "model that you started from. The loss is the largest fall in BLEU or chrF, or rise "
            "in an error rate. Repeat the flag for each dev set. By default the run's own limits "
            f"hold, and a new run has none. NAME={NONE} lifts one limit, and {NONE} lifts all.",
        ),
    )
    keep: int = field(
        default=5,
        metadata=flag(
            "N",
            "Number of the best checkpoints whose weights are copied, so that the trainer cannot "
            "delete them.",
        ),
    )
    rate: str = field(
        default="fi",
        metadata=flag(
            "[fi|critical|judge]",
            "The measure by which the best weights are chosen, and early stopping is decided: fi "
            "is the rate of translations that read well but are unrelated to their reference, "
            "critical is the rate of errors such as a changed number, and judge is the mean "
            "score from the run's judge.",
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
    """A further dev set, such as the old domain's, on which forgetting is measured.

    `source` may list files of source factors after the text itself.
    """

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
    """A file in several languages. `languages` names the source's and then the target's."""

    path: StrPath
    languages: Sequence[str]

    def __post_init__(self) -> None:
        if isinstance(self.languages, str) or len(self.languages) != 2:
            raise FluinadError("a pair of languages is two codes, the source's first")

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


def check_dev_set_name(name: object) -> None:
    """Raise unless a dev set's name is fit to be a folder's name and a part of a curve's."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w-]{0,63}", name)):
        raise FluinadError(f"a dev set's name takes only letters, digits, _ and -, not {name!r}")


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The options of `fluinad train` that are the monitor's, and not Sockeye's."""

    python: StrPath | None = field(
        default=None,
        metadata=flag(
            "EXE",
            "The Python interpreter in which Sockeye is installed. By default it is the one that "
            "runs fluinad.",
        ),
    )
    profile: StrPath | None = field(
        default=None,
        metadata=flag(
            "DIR",
            "A folder from `fluinad fit`, with the models and thresholds to score with. Give it "
            "to save time on a large corpus. By default a profile is fitted on the run's "
            "training text.",
        ),
    )
    recalibrate: bool | None = field(
        default=None,
        metadata=flag(
            "",
            "Whether to set the thresholds of --profile afresh, on the references that are being "
            "scored. By default that is done only if the profile's own do not suit them.",
        ),
    )
    references: StrPath | Sequence[StrPath] = field(
        default=(),
        metadata=flag(
            "FILE",
            "Another reference translation of Sockeye's validation set. Repeat the flag for each "
            "file.",
            "ref",
        ),
    )
    dev_sets: Sequence[DevSet] = field(
        default=(),
        metadata=flag(
            "NAME SOURCE REFERENCE",
            "A further dev set to translate at each checkpoint, such as the old domain's, to see "
            "how much of it the model forgets. Repeat the flag for each set. Files of source "
            "factors and more references follow their file, after commas.",
            "dev-set",
        ),
    )
    fit: FitOptions = field(default_factory=FitOptions)
    stop: StopPolicy = field(default_factory=StopPolicy)
    select: SelectPolicy = field(default_factory=SelectPolicy)
    timeout: float = field(
        default=300.0,
        metadata=flag(
            "SECONDS",
            "How long training waits for a checkpoint to be scored, before it goes on without "
            "the score.",
        ),
    )
    device: str = field(
        default="cpu",
        metadata=flag(
            "DEVICE", "The device for an encoder or a judge, if you use one: cpu, cuda or cuda:N."
        ),
    )
    log_to: Sequence[str] = field(
        default=(),
        metadata=flag(
            "TRACKER",
            "Send the curves and the worst sentences to mlflow or wandb, as well as to "
            "TensorBoard. Repeat the flag for both.",
        ),
    )
    probes: bool = field(
        default=False,
        metadata=flag(
            "",
            "At each checkpoint, also translate probes: dev sentences that are edited to provoke "
            "errors. This adds about a third to the decoding time, and is off by default.",
        ),
    )
    probe_count: int | None = field(
        default=None,
        metadata=flag(
            "N",
            "Number of probes of each kind, with --probes. By default it is as many as add about "
            "a third to the decoding time.",
        ),
    )
    segment: str | Command | None = field(
        default=None,
        metadata=flag(
            "COMMAND",
            "A shell command that cuts plain text into the model's subwords, such as "
            "'subword-nmt apply-bpe -c codes'. For a model that takes subwords, only two kinds "
            "of probe can be made without it.",
        ),
    )

    def __post_init__(self) -> None:
        check_range("timeout", self.timeout, 1, 86_400)
