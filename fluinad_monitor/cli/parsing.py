"""Flags, and config files that hold the same options under the same names."""

import argparse
import difflib
from pathlib import Path
from typing import Any, NoReturn

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import read_yaml


class Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag.
        super().__init__(allow_abbrev=False, **kwargs)

    def error(self, message: str) -> NoReturn:
        raise FluinadError(f"{message}; see `{self.prog} --help`")


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"fluinad {version('fluinad-monitor')}")
        parser.exit()


def parse_with_config(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """Parse a command's arguments. A flag replaces the config file's value for that option."""
    passed_on: list[str] = []
    passes_on = parser.get_default("sockeye_args") is not None
    if passes_on and "--" in argv:
        argv, passed_on = argv[: argv.index("--")], argv[argv.index("--") + 1 :]
    if "--config" in parser._option_string_actions:
        early = Parser(prog=parser.prog, add_help=False)
        early.add_argument("--config", type=Path)
        if config := early.parse_known_args(argv)[0].config:
            flags = {argument.partition("=")[0] for argument in argv}
            argv = argv + _config_arguments(parser, config, flags)
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = "; Sockeye's own arguments go after --" if passes_on else ""
        parser.error(f"unknown argument {unknown[0]}{_suggestion(parser, unknown[0], '--')}{hint}")
    args.sockeye_args = passed_on
    return args


def _config_arguments(parser: argparse.ArgumentParser, path: Path, flags: set[str]) -> list[str]:
    config = read_yaml(path) or {}
    if not isinstance(config, dict):
        raise FluinadError(f"{path} must hold lines of the form `option: value`")
    argv = []
    for key, value in config.items():
        flag = f"--{str(key).replace('_', '-')}"
        action = parser._option_string_actions.get(flag)
        if not action or flag in ("--config", "--help"):
            raise FluinadError(f"{path}: unknown option {key!r}{_suggestion(parser, flag, '')}")
        if value is not None and not flags.intersection(action.option_strings):
            argv += _as_arguments(action, flag, value, f"{path}: {key}")
    return argv


def _as_arguments(action: argparse.Action, flag: str, value: Any, where: str) -> list[str]:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise FluinadError(f"{where} must be true or false, not {value!r}")
        return [flag] if value else list(action.option_strings[1:])  # Its --no- form, if any.
    if isinstance(value, dict) and action.nargs:
        rows = ([name, *_listed(parts)] for name, parts in value.items())
        return [
            word for row in rows for word in (flag, *(",".join(map(str, _listed(p))) for p in row))
        ]
    if isinstance(value, dict):
        value = [f"{name}={number}" for name, number in value.items()]
    if isinstance(value, list) and not isinstance(action.default, list):
        raise FluinadError(f"{where} takes one value")
    return [f"{flag}={item}" for item in _listed(value)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _suggestion(parser: argparse.ArgumentParser, flag: str, prefix: str) -> str:
    names = [name[2:] for name in parser._option_string_actions if name.startswith("--")]
    nearest = difflib.get_close_matches(flag.lstrip("-"), names, 1, 0.6 if prefix else 0)
    return f" (did you mean {prefix}{nearest[0]}?)" if nearest else ""
