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
    """Split an ICU message into its prose, and the syntax that a translation must keep.

    Languages differ in their number of branches, so what these hold counts once.

    >>> split_plurals("{n, plural, one{A {x}} few{# {x}s} other{{n} {x}s}}!")[1]
    ['other{', '{n, plural', '{n}', '{x}', '}']
    """
    message, place = _Message(), 0
    while place < len(text):
        end = message.read(text, place)
        if end is None:
            break
        place = end
    return " ".join([*message.prose, text[place:]]), message.syntax()


class _Message:
    """The prose and the syntax of a message, as far as it has been read."""

    def __init__(self) -> None:
        self.prose: list[str] = []
        self._closed: list[str] = []  # The syntax of the outermost arguments that have ended.
        self._open: list[_Argument] = []  # The innermost is last.

    def syntax(self) -> list[str]:
        """The syntax read so far. An argument that was never closed lacks its closing brace."""
        unclosed = [item for argument in self._open for item in sorted(argument.items - {"}"})]
        return self._closed + unclosed

    def read(self, text: str, place: int) -> int | None:
        """Take in the next piece of syntax. Returns where it ends, or None if there is none."""
        if self._open and not self._open[-1].in_branch:
            match = _BETWEEN_BRANCHES.match(text, place)
            if match:
                self._take_selector(match[1])
        else:
            match = (_IN_PROSE if self._open else OPENING).search(text, place)
            if match:
                self.prose.append(text[place : match.start()])
                self._take_mark(match)
        return match.end() if match else None

    def _take_selector(self, selector: str | None) -> None:
        """Open a branch, or with no selector end the innermost argument."""
        inner = self._open[-1]
        inner.items.update(_selector(inner, selector))
        if selector:
            inner.in_branch = True
            return
        self._open.pop()
        if self._open:
            self._open[-1].items.update(inner.items)
        else:
            self._closed += sorted(inner.items)

    def _take_mark(self, mark: re.Match[str]) -> None:
        """Take in what interrupts prose: a new argument, the end of a branch, or a placeholder."""
        name, kind = mark[1], mark[2]
        if name:
            self._open.append(_Argument(name, kind == "select", {f"{{{name}, {kind}"}))
            return
        inner = self._open[-1]
        if mark[0] == "}":
            inner.in_branch = False
        elif mark[0] == "#":
            inner.items.add(f"{{{inner.name}}}")
        else:
            inner.items.add(mark[0].replace(" ", ""))


def _selector(argument: _Argument, selector: str | None) -> Iterator[str]:
    """The syntax that a selector adds. Plural categories other than `other` vary by language."""
    if not selector:
        yield "}"
    elif argument.is_select or not (selector in _OPTIONAL or selector.startswith("=")):
        yield f"{selector}{{"
