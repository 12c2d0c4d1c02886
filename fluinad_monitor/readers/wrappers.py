"""Output with more in it than the translation: JSON, scores, alignments and n-best lists."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from fluinad_monitor.errors import FluinadError

_SCORE = r"-?(?:\d+\.\d+(?:e[-+]?\d+)?|inf|nan)"
_LINKS = r"\d+-\d+(?: \d+-\d+)*"
DUMP = "dump_preds"  # Eole's and OpenNMT-py's: a block of labelled lines for each segment.
_LEAST_TO_REFUSE = 3  # Lines.
JSON_KEYS = ("translation", "translation_text", "translations", "hypothesis", "prediction")


class UnwrappingError(Exception):
    """A fault met while taking translations out of a toolkit's format, such as an n-best list.

    Its text follows the file's name and format in a message.
    """


@dataclass(frozen=True)
class Wrapper:
    """A toolkit's output format that holds more than the translations, such as JSON or n-best."""

    name: str
    line: re.Pattern[str]  # How its lines begin.
    unwrap: Callable[["Wrapper", Iterable[str]], Iterator[str]] | None  # With None, it is refused.
    advice: str = ""
    share: float = 0.9  # Of a file's lines.

    def matches(self, lines: Iterable[str]) -> Iterator[re.Match[str] | None]:
        """Match each line against the format. A blank line gives None, and any other must fit."""
        for number, line in enumerate(lines, 1):
            if not (match := self.line.match(line)) and line.strip():
                raise UnwrappingError(f"but line {number} is not in that format")
            yield match


def _each_line(wrapper: Wrapper, lines: Iterable[str]) -> Iterator[str]:
    return (match["text"] or "" if match else "" for match in wrapper.matches(lines))


def _best_of_each(wrapper: Wrapper, lines: Iterable[str]) -> Iterator[str]:
    for _, candidates in groupby(filter(None, wrapper.matches(lines)), lambda match: match["id"]):
        yield next(candidates)["text"]


def _from_dump(wrapper: Wrapper, lines: Iterable[str]) -> Iterator[str]:
    return (match["text"] for match in wrapper.matches(lines) if match and match["side"] == "PRED")


def _from_fairseq(wrapper: Wrapper, lines: Iterable[str]) -> Iterator[str]:
    """fairseq sorts by length. It gives the best hypothesis first, as `H-` and then as `D-`."""
    by_kind: dict[str, dict[int, str]] = {"H": {}, "D": {}}
    for match in filter(None, map(wrapper.line.match, lines)):
        by_kind[match["kind"]].setdefault(int(match["id"]), match["text"] or "")
    return (text for _, text in sorted((by_kind["H"] | by_kind["D"]).items()))


def _from_json(wrapper: Wrapper, lines: Iterable[str]) -> Iterator[str]:
    def first(value: object) -> object:
        return value[0] if isinstance(value, list) and value else value

    for number, line in enumerate(lines, 1):
        try:
            fields = first(json.loads(line)) if line.strip() else {"translation": ""}
        except (ValueError, RecursionError) as error:
            raise UnwrappingError(f"but line {number} is not valid JSON") from error
        fields = fields if isinstance(fields, dict) else {}
        texts = [first(fields[key]) for key in JSON_KEYS if key in fields][:1]
        texts = texts or [value for value in fields.values() if isinstance(value, str)]
        if len(texts) != 1 or not isinstance(texts[0], str):
            raise UnwrappingError(
                f"and line {number} has no single translation among its keys "
                f"({', '.join(fields)[:100]}); extract it with `jq -r .KEY`"
            )
        yield texts[0].encode(errors="replace").decode()


def _read(name: str, line: str) -> Wrapper:
    return Wrapper(name, re.compile(line), _each_line)


def _refused(name: str, line: str, advice: str, share: float = 0.5) -> Wrapper:
    return Wrapper(name, re.compile(line), None, advice, share)


_TAKE_OUT = "write the translations one to a line"

# The first that fits is taken.
WRAPPERS = (
    _refused("a JSON document", r'\s*[\[{]\s*$|\["[^"]*", ?"|\[\{".*\}, ?\{".*\]$', _TAKE_OUT, 0),
    Wrapper("json", re.compile(r'\[?\{\s*"[^"]*"\s*:'), _from_json),
    Wrapper(
        "n-best", re.compile(r"(?P<id>\d+) \|\|\| ?(?P<text>.*?) ?(?:\|\|\||$)"), _best_of_each
    ),
    Wrapper(
        "fairseq",
        re.compile(rf"(?P<kind>[HD])-(?P<id>\d+)\t{_SCORE}(?:\t(?P<text>.*))?$"),
        _from_fairseq,
        share=0.02,
    ),
    Wrapper(DUMP, re.compile(r"(?P<side>SOURCE|RAW REF|REF|PRED): ?(?P<text>.*)"), _from_dump),
    _read("benchmark", r"input=[^\t]*\toutput=(?P<text>[^\t]*)\tinput_tokens="),
    _read("score-first", rf"{_SCORE}(?:\t(?:[^\t]*\t)?| \|\|\| ?)(?P<text>[^\t]*)$"),
    _read("score-last", rf"(?P<text>[^\t]*)\t{_SCORE}$"),
    _read(
        "alignments", rf"(?P<text>.*?)(?:\t| ?\|\|\| )(?:{_LINKS}|WordScores=.*|[\d.]+,[\d., ]+) *$"
    ),
    _read("numbered", r"\d+\t(?P<text>[^\t]*)$"),
    _refused("scores without translations", rf"{_SCORE}$", "decode to translations", 0.9),
    _refused("Python objects", r"\[?\{'\w+': |\['.*'\]$", _TAKE_OUT),
    _refused("SGML or XML", r"\s*<seg id=", _TAKE_OUT, 0.2),
    _refused("OpenNMT's log", r"(?:\[.*\] )?PRED \d+:", "give its -output file", 0.05),
    _refused(
        "Marian's factored pieces",
        r"\S+\|(?:c[ian]|w[be]n?|g[lr][+-])\b",
        "have Marian decode them",
    ),
)


def wrapper_of(head: Sequence[str]) -> Wrapper | None:
    """Detect whether an output file is in a toolkit's format, such as JSON or n-best, and which.

    `head` is the file's first lines that are not blank. A wrapper whose share is 0 is tested on the
    very first alone.
    """
    for wrapper in WRAPPERS if head else ():
        lines = head if wrapper.share else head[:1]
        hits = sum(map(bool, map(wrapper.line.match, lines)))
        is_chance = not wrapper.unwrap and wrapper.share and hits < _LEAST_TO_REFUSE
        if hits and hits >= wrapper.share * len(lines) and not is_chance:
            return wrapper
    return None


def unwrapped(wrapper: Wrapper, lines: Iterable[str], name: object) -> Iterator[str]:
    """Extract the translations from lines in a toolkit's output format, such as JSON or n-best.

    An error calls the file `name`.
    """
    try:
        if not wrapper.unwrap:
            raise UnwrappingError(f"so {wrapper.advice}")
        yield from wrapper.unwrap(wrapper, lines)
    except UnwrappingError as error:
        kind = f"{wrapper.name} output" if wrapper.unwrap else wrapper.name
        raise FluinadError(
            f"{name} holds {kind}, {error} (or use --scheme none to score it as it stands)"
        ) from error
