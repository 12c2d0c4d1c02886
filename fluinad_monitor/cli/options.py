"""Turning the declarations in `fluinad_monitor.options` into click's, and their values back."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, Field, fields, replace
from functools import wraps
from typing import Any, TypeVar, cast

import click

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
    "Where models run: cpu, cuda or cuda:N. By default Sockeye translates on the device that it "
    "was trained on, Hugging Face on a GPU if there is one, and an encoder or a judge runs on the "
    "CPU."
)


class NamedNumber(click.ParamType):  # type: ignore[type-arg]
    """An argument of the form NAME=NUMBER."""

    name = "NAME=NUMBER"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, float]:
        name, _, number = value.partition("=")
        try:
            return name, float(number)
        except ValueError:
            self.fail(f"expected NAME=NUMBER, not {value!r}", param, ctx)


class _Limit(NamedNumber):
    """A limit on forgetting. `NAME=none` is an infinite one, and `none` is one with no name."""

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

    def __init__(self, *arguments: Any, field: Field[Any], **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._field = field

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        return record and (record[0], _help_of(self._field, ctx.command.name))


def _help_of(field: Field[Any], command: str | None) -> str:
    about: str = field.metadata["help"]
    if field.name == "device" and command in _TRANSLATING:
        return _DEVICE_TO_TRANSLATE_ON
    if field.default is MISSING or not field.default:
        return about
    if field.name in _KEPT_BY_A_RUN and command != "compare":
        return f"{about}  [default: the run's own, or else {field.default}]"
    return f"{about}  [default: {field.default}]"


def _reading(field: Field[Any]) -> _Reading:
    return _BY_NAME.get(field.name) or _BY_TYPE[field.type]


def declared(options: type[Any], *only: str) -> Callable[[Callback], Callback]:
    """Give a command the flags of a dataclass's fields: all of them, or those named."""

    def decorate(command: Callback) -> Callback:
        for field in reversed(fields(options)):
            if field.metadata and (field.name in only or not only):
                command = _option(field)(command)
        return command

    return decorate


def _option(field: Field[Any]) -> Callable[[Callback], Callback]:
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
        default=None,
        metavar=field.metadata["metavar"],
        **_reading(field)[0] | value_is_optional,
    )


def given(options: type[Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a dataclass that the user has set."""
    return {
        field.name: _reading(field)[1](values[field.name])
        for field in fields(options)
        if field.type in _BY_TYPE and values.get(field.name) not in (None, ())
    }


def output_format(*more: str) -> Callable[[Callback], Callback]:
    choices = click.Choice(("table", "json", *more))
    return click.option(
        "--format", "form", type=choices, default="table", show_default=True, help="What to print."
    )


glossary_output = click.option(
    "--write-glossary",
    metavar="FILE.tsv",
    help="Write the terms learned from the training text, to edit and give as --glossary.",
)
checkpoint = click.option(
    "--checkpoint", type=int, metavar="N", help="By default the selected checkpoint."
)


def language_pair(command: Callback) -> Callback:
    """The flag that says which two languages to take from each file that has more."""

    def paired(value: Any, pair: Sequence[str]) -> Any:
        if isinstance(value, list | tuple):
            return [paired(one, pair) for one in value]
        return Bilingual(value, pair) if isinstance(value, str) and os.path.isfile(value) else value

    @wraps(command)
    def with_pair(pair: Sequence[str] | None, **values: Any) -> Any:
        texts = _TEXTS & values.keys() if pair else ()
        return command(**values | {name: paired(values[name], pair or ()) for name in texts})

    about = "The languages to take from a TMX, XLIFF, PO, JSON Lines or table file, as in en zh-TW."
    return cast(
        Callback, click.option("--pair", nargs=2, metavar="SOURCE TARGET", help=about)(with_pair)
    )


def own_text(command: Callback) -> Callback:
    """For a trainer whose folder may not say what it was trained and validated on."""
    for option in (
        click.option("--target", metavar="FILE", help="Its target side."),
        click.option("--source", metavar="FILE", help="The training text, to fit a profile on."),
        click.option("--src", metavar="FILE", help="The dev set's source."),
        click.option(
            "--ref",
            "references",
            multiple=True,
            metavar="FILE",
            help="The dev set's references, beyond any that Sockeye has; repeatable.",
        ),
    ):
        command = option(command)
    return command


class TakesModels(click.Command):
    """A command whose systems may be shell commands, which keep their place among the others."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        about = "A shell command that reads lines and writes their translations; repeatable."
        self.params.append(
            click.Option(["--command"], expose_value=False, metavar="COMMAND", help=about)
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words, rest = list[Any](), iter(args)
        for word in rest:
            flag, has_value, value = word.partition("=")
            if flag == "--command" and (line := value if has_value else next(rest, None)):
                words.append(_CommandWord(line))
            else:
                words += [word, *rest] if word == "--" else [word]
        left = super().parse_args(ctx, words)
        name = next(str(one.name) for one in self.params if isinstance(one, click.Argument))
        given = ctx.params[name]
        ctx.params[name] = [Command(w.line) if isinstance(w, _CommandWord) else w for w in given]
        return left


class _CommandWord(str):
    """A shell command, in a form that click's parser takes for an argument."""

    line: str

    def __new__(cls, line: str) -> "_CommandWord":
        word = super().__new__(cls, "command")
        word.line = line
        return word


def command_timeout(command: Callback) -> Callback:
    """The flag that says how long `--segment` and each `--command` may be silent."""

    def timed(value: Any, seconds: float) -> Any:
        if isinstance(value, list):
            return [timed(one, seconds) for one in value]
        return replace(value, timeout=seconds) if isinstance(value, Command) else value

    @wraps(command)
    def with_timeout(command_timeout: float | None, **values: Any) -> Any:
        if command_timeout is None:
            return command(**values)
        if values["segment"]:
            values["segment"] = Command(values["segment"])
        return command(**{name: timed(value, command_timeout) for name, value in values.items()})

    about = (
        f"How long a shell command may write no output before it fails; {BUSY_TIMEOUTS} times as "
        f"long while it computes or logs.  [default: {COMMAND_TIMEOUT:g}]"
    )
    option = click.option("--command-timeout", type=float, metavar="SECONDS", help=about)
    return cast(Callback, option(with_timeout))


def model_options(command: Callback) -> Callback:
    """For a command that translates with any model."""
    for option in (
        command_timeout,
        declared(TrainOptions, "python", "segment"),
        click.option(
            "--src-factor",
            "src_factors",
            multiple=True,
            metavar="FILE",
            help="A Sockeye model's source factor; repeatable.",
        ),
        click.option(
            "--languages",
            nargs=2,
            callback=lambda context, option, value: value or (),
            metavar="SOURCE TARGET",
            help="For a multilingual model, in its own codes.",
        ),
        click.option(
            "--prompt",
            metavar="TEXT",
            help="For a model of no monitored run; the source follows it, or replaces {source}.",
        ),
    ):
        command = option(command)
    return command


def with_own_judge(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `test_set`, with the judge's flags made one argument."""
    rest = dict(values)
    names = ("judge", "judge_model", "judge_timeout", "judge_python")
    judge, model, timeout, python = map(rest.pop, names)
    seconds = OwnJudge.timeout if timeout is None else timeout
    return rest | {"judge": as_judge(judge, model, seconds, python)}


# What a command can add to a profile for one call.
additions = declared(
    FitOptions, "judge", "judge_model", "judge_python", "judge_timeout", "glossary", "verbatim"
)


def test_set(command: Callback) -> Callback:
    for option in (
        declared(TrainOptions, "device"),
        output_format(),
        additions,
        declared(FitOptions, "scheme"),
        click.option("--language", metavar="CODE", help="The target's, if there is no profile."),
        click.option("--src", metavar="FILE", help="Source text; enough without references."),
        click.option("--ref", multiple=True, metavar="FILE", help="References; repeatable."),
    ):
        command = option(command)
    return command
