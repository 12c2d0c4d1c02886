"""Turning the declarations in `fluinad_monitor.options` into click's, and their values back."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, Field, fields, replace
from functools import wraps
from typing import Any, TypeVar, cast

import click

from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.options import (
    BUSY_TIMEOUTS,
    COMMAND_TIMEOUT,
    NONE,
    Bilingual,
    Command,
    DevSet,
    FitOptions,
    JudgeFunction,
    OwnJudge,
    SelectPolicy,
    StopPolicy,
    TrainOptions,
    as_judge,
)
from fluinad_monitor.storage import StrPath

Callback = TypeVar("Callback", bound=Callable[..., Any])
_TEXTS = {
    *("source", "target", "src", "ref", "references"),
    *("hyp", "hyps", "held_out", "held_out_source", "old_source", "old_target"),
}
_KEPT_BY_A_RUN = {field.name for policy in (StopPolicy, SelectPolicy) for field in fields(policy)}
_TRANSLATING = ("blend", "compare", "harden", "prepare", "probe", "release")
_DEVICE_TO_TRANSLATE_ON = (
    "The device that models run on: cpu, cuda or cuda:N. By default Sockeye and Marian translate "
    "where they were trained, Hugging Face on a GPU if there is one, and an encoder or a judge "
    "runs on the CPU."
)
PYTHON_TO_TRANSLATE_WITH = (
    "The Python interpreter in which Sockeye or pymarian is installed, for a model of that "
    "toolkit. By default it is the one that runs fluinad."
)
DEV_SET_TO_ADD = (
    "A further dev set to test the weights on, such as the old domain's, to see how much of it "
    "they have forgotten. By default only the run's own dev sets are used. Repeat the flag for "
    "each set. Files of source factors and more references follow their file, after commas."
)
ENCODER_TO_CLEAN_WITH = (
    "A sentence-transformers model, by its folder or its name on the Hugging Face hub, that looks "
    "for misaligned pairs. It helps a small corpus, but is slow. By default there is none."
)


class NamedNumber(click.ParamType):  # type: ignore[type-arg]
    """An argument of the form NAME=NUMBER."""

    name = "NAME=NUMBER"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, float]:
        """The name and the number in a flag's value."""
        name, _, number = value.partition("=")
        try:
            return name, float(number)
        except ValueError:
            self.fail(f"expected NAME=NUMBER, not {value!r}", param, ctx)


class _Limit(NamedNumber):
    """A limit on forgetting. `NAME=none` reads as infinite, and so does `none`, with no name."""

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, float]:
        name, _, number = value.rpartition("=")
        return (name, math.inf) if number == NONE else super().convert(value, param, ctx)


def _limits(pairs: Sequence[tuple[str, float]]) -> dict[str, float]:
    limits = dict(pairs)
    if limits.get("") != math.inf:
        return limits
    if len(limits) > 1:
        raise click.UsageError(f"--max-forgetting {NONE} lifts every limit, so give it alone")
    return {}


def _dev_sets(rows: Sequence[tuple[str, str, str]]) -> list[DevSet]:
    return [
        DevSet(name, source.split(","), reference.split(",")) for name, source, reference in rows
    ]


# How click reads a field, and what makes the field's value of that.
_Reading = tuple[dict[str, Any], Callable[[Any], Any]]
_BY_NAME: dict[str, _Reading] = {"max_forgetting": ({"type": _Limit(), "multiple": True}, _limits)}
_BY_TYPE: dict[object, _Reading] = {
    **dict.fromkeys(
        (str, str | None, StrPath | None, StrPath | JudgeFunction | None), ({"type": str}, str)
    ),
    str | Command | None: ({"type": str}, lambda command: command),
    **dict.fromkeys((int, int | None), ({"type": int}, int)),
    **dict.fromkeys((float, float | None), ({"type": float}, float)),
    **dict.fromkeys((bool, bool | None), ({"is_flag": True}, bool)),
    **dict.fromkeys((Sequence[str], StrPath | Sequence[StrPath]), ({"multiple": True}, tuple)),
    Mapping[str, float]: ({"type": NamedNumber(), "multiple": True}, dict),
    Sequence[DevSet]: ({"nargs": 3, "multiple": True}, _dev_sets),
}


class _Flag(click.Option):
    """The flag of a field. Its help gives the default that the command at hand really has."""

    def __init__(self, *arguments: Any, field: Field[Any], about: str, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._field, self._about = field, about

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        if not record:
            return None
        return record[0], _help_of(self._field, self._about, ctx.command.name)


def _help_of(field: Field[Any], about: str, command: str | None) -> str:
    if field.name == "device" and command in _TRANSLATING:
        return _DEVICE_TO_TRANSLATE_ON
    if field.default is MISSING or not field.default:
        return about
    if field.name in _KEPT_BY_A_RUN and command != "compare":
        return f"{about}  [default: the run's own, or else {field.default}]"
    return f"{about}  [default: {field.default}]"


def _reading(field: Field[Any]) -> _Reading:
    return _BY_NAME.get(field.name) or _BY_TYPE[field.type]


def declared(options: type[Any], *only: str, **own_help: str) -> Callable[[Callback], Callback]:
    """Give a command the flags of a dataclass's fields: all of them, or those named.

    A field that is named as a keyword gets that text as its help, in this command alone.
    """
    wanted = {*only, *own_help}

    def decorate(command: Callback) -> Callback:
        for field in reversed(fields(options)):
            if field.metadata and (field.name in wanted or not wanted):
                about = own_help.get(field.name, field.metadata["help"])
                command = _option(field, about)(command)
        return command

    return decorate


def _option(field: Field[Any], about: str) -> Callable[[Callback], Callback]:
    flag = field.metadata["name"] or field.name.replace("_", "-")
    names = f"--{flag}/--no-{flag}" if field.type == bool | None else f"--{flag}"
    alone = field.metadata.get("alone")
    value_is_optional = {"is_flag": False, "flag_value": alone} if alone else {}
    # Click gets no default, so that the dataclass's own, or a run's stored one, stands.
    return click.option(
        names,
        field.name,
        cls=_Flag,
        field=field,
        about=about,
        default=None,
        metavar=field.metadata["metavar"],
        **_reading(field)[0] | value_is_optional,
    )


def given(options: type[Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the dataclass `options` that the user has set, with their values."""
    return {
        field.name: _reading(field)[1](values[field.name])
        for field in fields(options)
        if field.type in _BY_TYPE and values.get(field.name) not in (None, ())
    }


def output_format(**more: str) -> Callable[[Callback], Callback]:
    """Give a command the flag `--format`. Each keyword is a further format, with what it is."""
    formats = {"table": "text for people", "json": "for programs", **more}
    described = "; ".join(f"{name} is {about}" for name, about in formats.items())
    return click.option(
        "--format",
        "form",
        type=click.Choice(list(formats)),
        default="table",
        show_default=True,
        help=f"How to print the result: {described}.",
    )


glossary_output = click.option(
    "--write-glossary",
    metavar="FILE.tsv",
    help="Also write the terms that were learned from the training text to this file. "
    "You can edit it, and give it to other commands as --glossary.",
)


def language_pair(command: Callback) -> Callback:
    """Give a command `--pair`, which names the two languages to take from each bilingual file."""

    def paired(value: Any, pair: Sequence[str]) -> Any:
        if isinstance(value, list | tuple):
            return [paired(member, pair) for member in value]
        return Bilingual(value, pair) if isinstance(value, str) and os.path.isfile(value) else value

    @wraps(command)
    def with_pair(pair: Sequence[str] | None, **values: Any) -> Any:
        texts = _TEXTS & values.keys() if pair else ()
        return command(**values | {name: paired(values[name], pair or ()) for name in texts})

    about = (
        "The source and target language to take from a TMX, XLIFF, PO, JSON Lines or table file, "
        "as in en zh-TW. By default the file must have two, and its first is the source."
    )
    return cast(
        Callback, click.option("--pair", nargs=2, metavar="SOURCE TARGET", help=about)(with_pair)
    )


def own_text(command: Callback) -> Callback:
    """Give a command the flags that name a run's dev set and training text."""
    for option in (
        click.option(
            "--target",
            metavar="FILE",
            help="The target side of the training text that --source names.",
        ),
        click.option(
            "--source",
            metavar="FILE",
            help="The source side of the training text, from which the monitor learns what good "
            "output looks like. By default it is the file that the trainer's saved settings "
            "name.",
        ),
        click.option(
            "--src",
            metavar="FILE",
            help="The source text of the dev set that the trainer translates. Sockeye's and "
            "Marian's are found by default.",
        ),
        click.option(
            "--ref",
            "references",
            multiple=True,
            metavar="FILE",
            help="The reference translations of the dev set. Sockeye's and Marian's are found by "
            "default, and for Sockeye this adds to them. Repeat the flag for each file.",
        ),
    ):
        command = option(command)
    return command


class TakesModels(ExplainedCommand):
    """A command whose systems may be shell commands, which keep their place among the others."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        about = (
            "A system that is a shell command, which reads lines and writes their translations. "
            "It counts among the other systems at the place where you give it. Repeat the flag "
            "for each command."
        )
        self.params.append(
            click.Option(["--command"], expose_value=False, metavar="COMMAND", help=about)
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments, with each `--command` among the systems where it was typed."""
        left = super().parse_args(ctx, _with_commands_as_arguments(args))
        name = next(str(param.name) for param in self.params if isinstance(param, click.Argument))
        ctx.params[name] = [
            Command(word.line) if isinstance(word, _CommandWord) else word
            for word in ctx.params[name]
        ]
        return left


def _with_commands_as_arguments(args: list[str]) -> list[str]:
    """The command line, with each `--command` and its value made into one positional argument."""
    words, rest = list[str](), iter(args)
    for word in rest:
        flag, has_value, line = word.partition("=")
        if flag == "--command" and not has_value:
            line = next(rest, "")
        if flag == "--command" and line:
            words.append(_CommandWord(line))
        elif word == "--":
            words += [word, *rest]
        else:
            words.append(word)
    return words


class _CommandWord(str):
    """A shell command, in a form that click's parser takes for an argument."""

    line: str

    def __new__(cls, line: str) -> "_CommandWord":
        word = super().__new__(cls, "command")
        word.line = line
        return word


def command_timeout(command: Callback) -> Callback:
    """Give a command `--command-timeout`: how long `--segment` or a `--command` may be silent."""

    def timed(value: Any, seconds: float) -> Any:
        if isinstance(value, list):
            return [timed(member, seconds) for member in value]
        return replace(value, timeout=seconds) if isinstance(value, Command) else value

    @wraps(command)
    def with_timeout(command_timeout: float | None, **values: Any) -> Any:
        if command_timeout is None:
            return command(**values)
        if values["segment"]:
            values["segment"] = Command(values["segment"])
        return command(**{name: timed(value, command_timeout) for name, value in values.items()})

    about = (
        "How long a shell command of yours, such as that of --segment, may write no output before "
        f"it counts as stuck. It gets {BUSY_TIMEOUTS} times as long while it computes or logs.  "
        f"[default: {COMMAND_TIMEOUT:g}]"
    )
    option = click.option("--command-timeout", type=float, metavar="SECONDS", help=about)
    return cast(Callback, option(with_timeout))


def model_options(command: Callback) -> Callback:
    """Give a command the flags that say how to translate with a model of any toolkit."""
    for option in (
        command_timeout,
        declared(TrainOptions, python=PYTHON_TO_TRANSLATE_WITH),
        click.option(
            "--src-factor",
            "src_factors",
            multiple=True,
            metavar="FILE",
            help="A file of Sockeye source factors for --src, if the model takes factors. Repeat "
            "the flag for each factor.",
        ),
        click.option(
            "--languages",
            nargs=2,
            callback=lambda context, option, value: value or (),
            metavar="SOURCE TARGET",
            help="The source and target language for a multilingual Hugging Face model, in its "
            "own codes, as in eng_Latn deu_Latn. By default they are those that it was "
            "saved with.",
        ),
        click.option(
            "--prompt",
            metavar="TEXT",
            help="The prompt for a Hugging Face model that needs one and was not trained under "
            "the monitor, as in 'translate English to German: '. The source replaces "
            "{source}, or else follows the prompt.",
        ),
    ):
        command = option(command)
    return command


def with_own_judge(values: Mapping[str, Any]) -> dict[str, Any]:
    """A command's values, with `--judge` and its settings joined into the one value `judge`."""
    rest = dict(values)
    names = ("judge", "judge_model", "judge_timeout", "judge_python")
    judge, model, timeout, python = map(rest.pop, names)
    seconds = OwnJudge.timeout if timeout is None else timeout
    return rest | {"judge": as_judge(judge, model, seconds, python)}


judge_settings = declared(FitOptions, "judge_model", "judge_python", "judge_timeout")


def test_set(command: Callback) -> Callback:
    """Give a command the flags that name a test set, and say how it is scored."""
    for option in (
        declared(TrainOptions, "device"),
        output_format(),
        judge_settings,
        declared(
            FitOptions,
            "scheme",
            "judge",
            "verbatim",
            glossary="Terms that translations must use, as a table or a TBX file. By default they "
            "are those of the profile, if there is one.",
        ),
        click.option(
            "--language",
            metavar="CODE",
            help="The target language, as a code such as de. It is used only without a profile, "
            "and by default it is detected.",
        ),
        click.option(
            "--src",
            metavar="FILE",
            help="The source text that was translated. It makes the checks more precise, and is "
            "enough to score against if you have no references.",
        ),
        click.option(
            "--ref",
            multiple=True,
            metavar="FILE",
            help="The reference translations to score against. Repeat the flag for each file.",
        ),
    ):
        command = option(command)
    return command
