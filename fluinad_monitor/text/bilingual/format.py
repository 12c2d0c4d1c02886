"""What each format declares, and how two of a file's languages are chosen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.language_codes import language_code

Tags = tuple[str | None, str | None]


@dataclass(frozen=True)
class Format:
    """A kind of file with sources and their translations."""

    # From its name, its first bytes, and whether it is all that the user gave.
    recognises: Callable[[StrPath, bytes, bool], bool]
    languages: Callable[[StrPath, Sequence[str] | None], Tags]  # Given any that the user names.
    pairs: Callable[[StrPath, Tags], Iterator[tuple[str, str]]]


def tidy_tag(tag: str) -> str:
    return tag.strip().replace("_", "-").lower()


def best_match(wanted: str | None, tags: Sequence[str]) -> str | None:
    """The very tag, or else the first of the same language."""
    if not wanted:
        return None
    code = language_code(wanted)
    exact = (tag for tag in tags if tidy_tag(tag) == tidy_tag(wanted))
    return next(exact, None) or next((t for t in tags if code and language_code(t) == code), None)


def two_of(path: StrPath, tags: Sequence[str], wanted: Sequence[str] | None) -> Tags:
    """`tags` has the source's first. Regions of one language count as one, beside another."""
    named = ", ".join(tags[:12]) or "none"
    if wanted:
        source = best_match(wanted[0], tags)
        target = best_match(wanted[1], [tag for tag in tags if tag != source])
        if not (source and target):
            raise FluinadError(f"{path} lacks {wanted[bool(source)]}; its languages are {named}")
        return source, target
    firsts = list({language_code(tag) or tag: None for tag in tags})
    choices = [best_match(code, tags) for code in firsts] if firsts[1:] else [*tags]
    if len(choices) != 2:
        raise FluinadError(f"{path} has the languages {named}; name two with --pair SOURCE TARGET")
    return choices[0], choices[1]
