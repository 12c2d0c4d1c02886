"""The layout of a command's `--help`: what it does, an example, and its flags in two groups."""

from collections.abc import Iterable, Sequence
from inspect import cleandoc
from typing import Any

import click

_UNBREAKABLE_HYPHEN = "\N{NON-BREAKING HYPHEN}"


class _WholeFlagFormatter(click.HelpFormatter):
    """A formatter that breaks no line at a hyphen, so that a flag in a sentence stays whole."""

    def write_text(self, text: str) -> None:
        super().write_text(_unbreakable(text))

    def write_dl(self, rows: Iterable[tuple[str, str]], *arguments: Any, **named: Any) -> None:
        super().write_dl([(term, _unbreakable(text)) for term, text in rows], *arguments, **named)

    def getvalue(self) -> str:
        return super().getvalue().replace(_UNBREAKABLE_HYPHEN, "-")


def _unbreakable(text: str) -> str:
    return text.replace("-", _UNBREAKABLE_HYPHEN)


class _HelpContext(click.Context):
    formatter_class = _WholeFlagFormatter


class ExplainedCommand(click.Command):
    """A command whose help has an example, and lists the flags for experts last.

    `example` is printed as it is written. `usual` names the flags that most users need, in the
    order in which to list them, with spaces between. Every other flag is for experts. Without
    `usual`, all flags are listed together.
    """

    context_class = _HelpContext

    def __init__(self, *arguments: Any, example: str, usual: str = "", **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.example = cleandoc(example)
        self.usual_flags = usual.split()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the example, the usual flags, and then the flags for experts."""
        with formatter.section("Example"):
            for line in self.example.splitlines():
                formatter.write(f"{' ' * formatter.current_indent}{line}\n")
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        if not self.usual_flags:
            _list_flags("Options", options, ctx, formatter)
            return
        by_flag = {flag: option for option in options for flag in option.opts}
        usual = [by_flag[flag] for flag in (*self.usual_flags, "--help")]
        _list_flags("Options", usual, ctx, formatter)
        for_experts = [option for option in options if option not in usual]
        _list_flags("Options for experts", for_experts, ctx, formatter)


def _list_flags(
    title: str, options: Sequence[click.Option], ctx: click.Context, formatter: click.HelpFormatter
) -> None:
    rows = [option.get_help_record(ctx) for option in options]
    with formatter.section(title):
        formatter.write_dl([row for row in rows if row], col_max=24)
