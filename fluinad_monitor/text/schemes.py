"""The marks that toolkits leave in text, such as BPE's `@@`: how to detect and undo them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fluinad_monitor.text.pipeline import UNKNOWN

ALWAYS = 0.0

_CODE = r"[a-z]{2,3}(?:[_-](?:[A-Za-z]{4}|[A-Za-z]{2}))?"
# These name the target language even on the source side, where the others may name the source.
_TO_TAG = rf"<2(?P<to>{_CODE})>|>>(?P<into>{_CODE})<<|__opt_tgt_(?P<opt>{_CODE})"
_OWN_TAG = (
    rf"__{_CODE}__|<{_CODE}>|\[{_CODE}\]|｟{_CODE}｠"
    r"|[a-z]{3}_(?:[A-Z][a-z]{3}|latn|cyrl|arab|han[st]|deva|jpan|hang|thai)|[a-z]{2}_(?:[A-Z]{2}|xx)"
)
# Tags that are also HTML's, or a transcriber's.
_NO_TAG = r"(?!<(?:br|hr|em|li|ol|ul|td|th|tr|dd|dl|dt|div|img|pre|sub|sup|unk)>|\[sic\])"
LANGUAGE_TAG = re.compile(
    rf"^(?:\s*{_NO_TAG}(?:{_TO_TAG}|(?P<own>{_OWN_TAG})))+|(?<!\w){_NO_TAG}(?P<last>{_OWN_TAG})\s*$"
)

_SPECIAL = (
    r"</?s>|</?(?i:eos|bos|sos|pad)>|<blank>|\[(?:CLS|SEP|PAD|EOS|BOS)\]|<end_of_turn>"
    r"|<[|｜][\w ▁]{1,30}[|｜]>"
)
_UNKNOWN = r"⁇|<<unk>>|<UNK>|\[(?:UNK|unk)\]|｟unk｠|&lt;unk&gt;|UNKNOWNTOKENIN(?:HYP|REF)"
_BYTE = r"(?i:(?:<|&lt;|｟|\[)0x([0-9a-f]{2})(?:>|&gt;|｠|\])|\\x([89a-f][0-9a-f]))"
_CASE_MARK = r"｟mrk_(case_modifier|begin_case_region|end_case_region)_(\w)｠"

# Byte-level BPE writes each byte as a visible character: itself if it has one, and else the next
# of those from U+0100 on.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(0x100) if byte not in _VISIBLE]
_BYTE_OF = {**{chr(b): b for b in _VISIBLE}, **{chr(0x100 + n): b for n, b in enumerate(_HIDDEN)}}
_THREE_BYTES = r"[à-é](?: ?[¡-¿Ģ-Ń]){2}"


@dataclass(frozen=True)
class Scheme:
    """A kind of markup in preprocessed text, such as BPE's `@@`, and how to find and undo it."""

    name: str
    mark: re.Pattern[str]
    undo: Callable[[str], str]
    # The share of a file's lines that must hold the mark. With ALWAYS, the mark means nothing else
    # and undoing it touches nothing else, so it may first appear anywhere in the file.
    share: float


def _scheme(name: str, mark: str, undo: Callable[[str], str] | str, share: float) -> Scheme:
    """Make a scheme. If `undo` is a string, it replaces each mark."""
    pattern = re.compile(mark)
    return Scheme(
        name, pattern, partial(pattern.sub, undo) if isinstance(undo, str) else undo, share
    )


def _replacing(pattern: str, replacement: str) -> Callable[[str], str]:
    return partial(re.compile(pattern).sub, replacement)


def _capitalised(token: str) -> str:
    return re.sub(r"[^\W\d_]", lambda letter: letter[0].upper(), token, count=1)


def _drop_factors(line: str) -> str:
    """Keep the surface of each `word|factor` token, with the case that its first factor gives."""

    def surface(token: str) -> str:
        word, *factors = re.split("(?<=.)[|￨]", token)
        return {"C": _capitalised(word), "U": word.upper()}.get("".join(factors[:1]), word)

    return " ".join(map(surface, line.split()))


def _apply_case_marks(line: str) -> str:
    """Restore the case that OpenNMT's case markup describes, and remove the marks."""
    tokens, capitalise, in_region = [], False, False
    for token in line.split():
        mark = re.fullmatch(_CASE_MARK, token.strip("￭▁"))
        if mark:
            capitalise = mark[1] == "case_modifier"
            if not capitalise:
                in_region = mark[1] == "begin_case_region"
            tokens.append(token.replace(mark[0], ""))
        elif token.startswith("｟") or not any(map(str.isalpha, token)):
            tokens.append(token)
        else:
            tokens.append(_cased(token, capitalise=capitalise, in_region=in_region))
            capitalise = False
    return " ".join(filter(None, tokens))


def _cased(token: str, *, capitalise: bool, in_region: bool) -> str:
    if in_region:
        return token.upper()
    return _capitalised(token) if capitalise else token


def _spaces_from(mark: str) -> Callable[[str], str]:
    return lambda line: re.sub(mark, " ", "".join(line.split()))


def _from_visible_bytes(line: str) -> str:
    parts = (bytes([_BYTE_OF[c]]) if c in _BYTE_OF else c.encode() for c in "".join(line.split()))
    return b"".join(parts).decode(errors="replace")


def _from_byte_pieces(line: str) -> str:
    def decoded(run: re.Match[str]) -> str:
        return bytes.fromhex("".join(map("".join, re.findall(_BYTE, run[0])))).decode(
            errors="replace"
        )

    # A space is a real one unless it falls inside a character.
    return re.sub(rf"{_BYTE}(?:(?: (?=\S{{0,4}}?[xX][89abAB]))?{_BYTE})*", decoded, line)


def _closing_up(undo: Callable[[str], str]) -> Callable[[str], str]:
    """Extend `undo` to remove the spaces that these tokenisers put around a mark inside a word."""
    inside_a_word = re.compile(
        r"(?<=\w) (-) (?=\w)|(?<=\d) (\.) (?=\d)|(?<=\d) (,) (?=\d{3}\b)|(?<=\b\w) (') (?=\w)"
    )
    return lambda line: inside_a_word.sub(lambda match: match[0].strip(), undo(line))


# In the order in which they are undone. A mark that starts with a plain character is found sooner.
SCHEMES = (
    _scheme("factors", r"^(?:\S[^\s|￨]*[|￨]\S+(?: |$))+$", _drop_factors, 0.9),
    _scheme("case-markup", _CASE_MARK, _apply_case_marks, ALWAYS),
    _scheme("joiner", "￭", _replacing(r" ?￭(?: ?￭)* ?", ""), ALWAYS),
    _scheme("at-joiner", r" @@[^\s@]", _replacing(r" ?@@(?: ?@@)* ?", ""), 0.2),
    _scheme("bpe", r"@@(?<=\S..)(?!\S)", _replacing(r"@@(?:\s|$)", ""), ALWAYS),
    _scheme("sentencepiece", r"▁(?:(?<!\S.)|(?!\S))", _spaces_from("▁"), 0.5),
    _scheme("byte-level", rf"Ġ.*Ġ|^(?: ?{_THREE_BYTES}){{2}}", _from_visible_bytes, 0.5),
    _scheme("end-of-word", r"(?:</w>|_EOW)(?: |$)", _closing_up(_spaces_from("</w>|_EOW")), 0.5),
    _scheme("wordpiece", r" ##(?<=\S...)\w", _closing_up(_replacing(r" ##(?=\S)", "")), 0.03),
    _scheme("byte-pieces", _BYTE, _from_byte_pieces, ALWAYS),
    _scheme(
        "moses", r"&apos;.* [.?!]$", _replacing(r"(?<=\w)(?: &apos;|&apos; )(?=\w)", "'"), 1e-9
    ),
    _scheme("special-tokens", _SPECIAL, " ", ALWAYS),
    _scheme("unknown-marks", _UNKNOWN, UNKNOWN, ALWAYS),
    _scheme("bare-unk", r"UNK(?<!\w...)\b", UNKNOWN, 0.02),
    _scheme("language-tags", LANGUAGE_TAG.pattern, " ", 0.3),
)
NOT_SUBWORDS = frozenset(("moses", "special-tokens", "unknown-marks", "bare-unk", "language-tags"))
# Every mark of an ALWAYS scheme holds one of these, and most lines hold none.
SIGN = re.compile(r"@|￭|｟|<|⁇|\[|\\|&lt;|UNKNOWNT")
# The schemes that the first release did not know. A run that it began goes on without them, so
# that all of the run's records are comparable.
LATER_SCHEMES = frozenset(s.name for s in SCHEMES) - {"bpe", "sentencepiece", "byte-pieces"}
