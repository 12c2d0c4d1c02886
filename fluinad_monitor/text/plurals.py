"""The plural and select arguments of ICU's MessageFormat, whose branches are prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENING = r"\{ ?(\w+) ?, ?(plural|selectordinal|select) ?,(?: ?offset ?: ?\d+)?"
OPENING = re.compile(_OPENING)
_IN_PROSE = re.compile(rf"{_OPENING}|\{{[^{{}}]{{0,80}}\}}|[{{}}#]")
_BETWEEN_BRANCHES = re.compile(r"\s*(?:(= ?\d+|[\w-]+)\s*\{|\})")
_OPTIONAL = {"zero", "one", "two", "few", "many"}


@dataclass
class _Argument:
    """A plural or select argument that is still open."""

    name: str
    is_select: bool
    items: set[str]
    in_branch: bool = False


def split_plurals(text: str) -> tuple[str, list[str]]:
    """The prose of all branches, and the syntax that a translation must keep.

    Languages differ in their number of branches, so what these hold counts once.

    >>> split_plurals("{n, plural, one{A {x}} few{# {x}s} other{{n} {x}s}}!")[1]
    ['other{', '{n, plural', '{n}', '{x}', '}']
    """
    prose, items, stack, place = [], list[str](), list[_Argument](), 0
    while place < len(text):
        inner = stack[-1] if stack else None
        if inner and not inner.in_branch:
            if not (found := _BETWEEN_BRANCHES.match(text, place)):
                break
            inner.items.update(_selector(inner, found[1]))
            inner.in_branch = bool(found[1])
            if not found[1]:
                stack.pop()
                (stack[-1].items.update if stack else items.extend)(sorted(inner.items))
        elif found := (_IN_PROSE if inner else OPENING).search(text, place):
            prose.append(text[place : found.start()])
            if found[1]:
                stack.append(
                    _Argument(found[1], found[2] == "select", {f"{{{found[1]}, {found[2]}"})
                )
            elif inner and found[0] == "}":
                inner.in_branch = False
            elif inner:
                inner.items.add(
                    f"{{{inner.name}}}" if found[0] == "#" else found[0].replace(" ", "")
                )
        else:
            break
        place = found.end()
    return " ".join([*prose, text[place:]]), items + [
        i for one in stack for i in sorted(one.items - {"}"})
    ]


def _selector(argument: _Argument, selector: str | None) -> Iterator[str]:
    if not selector:
        yield "}"
    elif argument.is_select or not (selector in _OPTIONAL or selector.startswith("=")):
        yield f"{selector}{{"
