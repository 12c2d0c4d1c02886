"""The flags that several commands share, and the options that they become."""

import argparse
from dataclasses import fields
from typing import Any

from fluinad_monitor.options import TOKENIZERS, FitOptions, SelectPolicy


def named_number(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name, float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, not {text!r}") from None


def given(args: argparse.Namespace, options: type[Any]) -> dict[str, Any]:
    """The fields of a dataclass that the user has set. Its own defaults stand for the others."""
    values = {field.name: getattr(args, field.name, None) for field in fields(options)}
    for name in {"thresholds", "max_forgetting"} & values.keys():
        values[name] = dict(values[name] or ())
    return {name: value for name, value in values.items() if value not in (None, [], {})}


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="YAML file of these options; flags win")


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cpu", help="where an encoder runs (default: cpu)")


def add_format(parser: argparse.ArgumentParser, *more: str) -> None:
    parser.add_argument("--format", choices=("table", "json", *more), default="table")


def add_references(parser: argparse.ArgumentParser, description: str) -> None:
    parser.add_argument("--ref", action="append", default=[], metavar="FILE", help=description)


def add_test_set(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", required=True, help="a folder that `fluinad fit` built")
    add_references(parser, "references; repeat the flag for several")
    parser.add_argument("--src", metavar="FILE", help="source text; enough without references")
    add_format(parser)
    add_device(parser)


def add_run_profile(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--profile", help="use this profile instead of fitting one on the run's text")
    add("--recalibrate", action="store_true", help="reset its thresholds on the run's references")
    add_references(parser, "further references for the validation set; repeatable")
    add_config(parser)
    add_device(parser)


def add_fitting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("fitting a profile").add_argument
    add("--language", metavar="CODE", help="target language; zh, ja, ko and th pick a tokeniser")
    add("--tokenizer", metavar="NAME", help=f"one of {', '.join(TOKENIZERS)} (default: 13a)")
    add("--source-tokenizer", metavar="NAME", help="default: 13a, or char for text without spaces")
    add("--lm", metavar="FILE", help="your own ARPA or KenLM binary, of lower-cased text")
    add("--order", type=int, metavar="N", help=f"n-gram order (default: {FitOptions.order})")
    add(
        "--prune",
        action=argparse.BooleanOptionalAction,
        help="drop singletons of order 3 and up; by default, above a million tokens",
    )
    add("--vectors", metavar="X", help="fastText or GloVe text file, or a hub model or its folder")
    add("--encoder", metavar="X", help="sentence-transformers model, by hub name or folder")
    add("--fluency", metavar="SCORE", help=f"the fluency test (default: {FitOptions.fluency})")
    add("--adequacy", metavar="TEST", help="bleu+bvss (default) or encoder")
    add("--fm", metavar="FORM", help="absolute (default), or relative to the reference")
    add(
        "--threshold",
        dest="thresholds",
        action="append",
        default=[],
        type=named_number,
        metavar="NAME=VALUE",
        help="your own threshold for fluency, bleu, bvss, xam, encoder_reference or encoder_source",
    )
    add(
        "--max-tokens",
        type=int,
        metavar="N",
        help=f"sample a larger text down to this (default: {FitOptions.max_tokens:,})",
    )
    add("--seed", type=int, metavar="N", help=f"for all sampling (default: {FitOptions.seed})")


def fit_options(args: argparse.Namespace) -> FitOptions:
    return FitOptions(**given(args, FitOptions))


def add_selection(parser: argparse.ArgumentParser, *, while_training: bool) -> None:
    add = parser.add_argument_group("selecting a checkpoint").add_argument
    default = SelectPolicy.margin if while_training else "the run's, else 1.0"
    add("--margin", type=float, metavar="BLEU", help=f"BLEU to give up for FI (default: {default})")
    add(
        "--max-forgetting",
        action="append",
        default=[],
        type=named_number,
        metavar="NAME=POINTS",
        help="how far FI on a further dev set may rise above the parent's",
    )
    if while_training:
        add("--keep", type=int, metavar="N", help=f"weights to keep (default: {SelectPolicy.keep})")
