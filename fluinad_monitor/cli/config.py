"""`--config FILE`: YAML that holds a command's options, under the names of their flags."""

import difflib
from pathlib import Path
from typing import Any

import click
import yaml

from fluinad_monitor.cli.options import NamedNumber
from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.options import NONE

_MAX_BYTES = 65_536
_UNSET = ("", "~", "null", "Null", "NULL")
_LIFTED_WHEN_EMPTY = ("stop", "max-forgetting")


class _Loader(yaml.BaseLoader):
    """A YAML loader that makes nothing but strings, lists and mappings, and takes each key once."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> object:
        """A node that holds itself becomes a list, which is refused later as any nested list is."""
        return [] if node in self.recursive_objects else super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                twice = f"duplicate key {key.value}"
                raise yaml.MarkedYAMLError(problem=twice, problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def _apply(context: click.Context, _: click.Parameter, path: str | None) -> None:
    """Make the file's values the command's defaults, which a flag then replaces."""
    if path is None:
        return
    options = {
        flag[2:]: option
        for option in context.command.params
        if isinstance(option, click.Option) and option.expose_value
        for flag in option.opts
        if flag.startswith("--")
    }
    defaults: dict[str, Any] = {}
    for key, value in _read(Path(path)).items():
        name = str(key).replace("_", "-") if isinstance(key, str) else "?"
        option = options.get(name)
        if not option:
            (nearest,) = difflib.get_close_matches(name, options, 1, 0)
            raise FluinadError(f"{path}: unknown option {name!r} (did you mean {nearest}?)")
        if str(option.name) in defaults:
            raise FluinadError(f"{path}: {name} is given twice")
        if name in _LIFTED_WHEN_EMPTY and value in ([], {}):
            defaults[str(option.name)] = [NONE]
        elif value not in _UNSET:
            defaults[str(option.name)] = _as_typed(option, value, f"{path}: {key}")
    context.default_map = defaults


def _read(path: Path) -> dict[Any, Any]:
    """Read a config file, and refuse one that is too large or is no mapping.

    Every value stays a string, so `no` is still Norwegian and `1.10` still a folder.
    """
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise FluinadError(f"{path} is over {_MAX_BYTES // 1024} kB, the limit for a config file")
    try:
        config = yaml.load(content, _Loader) or {}
    except RecursionError as error:
        raise FluinadError(f"{path} is nested far too deeply for a config file") from error
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = f"line {mark.line + 1}: {problem}" if mark and problem else describe(error)
        raise FluinadError(f"{path} is not valid YAML: {cause[:200]}") from error
    if not isinstance(config, dict):
        raise FluinadError(f"{path} must hold lines of the form `option: value`")
    return config


def _as_typed(option: click.Option, value: Any, where: str) -> Any:
    """The value as it would have been typed after the flag."""
    if not option.multiple:
        return _one_value(option, value, where)
    if option.nargs > 1:
        return _named_rows(option, value, where)
    if isinstance(value, dict) and isinstance(option.type, NamedNumber):
        return ["=".join(_words(list(pair), where)) for pair in value.items()]
    return _words(value, where)


def _one_value(option: click.Option, value: Any, where: str) -> Any:
    """The value of an option that is given only once."""
    if not isinstance(value, str):
        raise FluinadError(f"{where} takes one value")
    if not option.is_flag and isinstance(option.flag_value, str):  # Its value is optional.
        return {"true": option.flag_value, "false": None}.get(value.lower(), value)
    try:
        return option.type(value)
    except click.BadParameter as error:
        cause = "must be true or false" if option.is_flag else f"is wrong: {error.message}"
        raise FluinadError(f"{where} {cause}") from error


def _named_rows(option: click.Option, value: Any, where: str) -> list[list[str]]:
    """The values of an option that takes a name and some files, as `--dev-set` does."""
    if not isinstance(value, dict) or not all(
        isinstance(row, list) and len(row) == option.nargs - 1 for row in value.values()
    ):
        raise FluinadError(f"{where} takes lines of the form `name: [source, reference]`")
    return [
        [*_words(name, where), *(",".join(_words(part, where)) for part in row)]
        for name, row in value.items()
    ]


def _words(value: Any, where: str) -> list[str]:
    """A plain value, or a list of them, as a list."""
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise FluinadError(f"{where} holds a list or mapping where a plain value belongs")
    return list(items)


config_file = click.option(
    "--config",
    metavar="FILE",
    callback=_apply,
    is_eager=True,
    expose_value=False,
    help="A YAML file with values for this command's flags, in lines such as `seed: 2`. "
    "A flag on the command line overrides the file.",
)
