"""What a translation must carry over letter for letter: addresses, placeholders and tags."""

import re

from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.plurals import OPENING, split_plurals

# Each pattern allows for the spaces that a tokeniser puts around marks.
_HOST = r"(?:[\w-]{1,63} ?\. ?){1,6}(?:com|org|net|edu|gov|info|io|[a-z]{2})(?!\w)"
_LETTERS = "À-ÖØ-öø-ɏͰ-ԯ"  # Latin, Greek and Cyrillic. Other scripts may abut a URL.
PRINTF = (
    r"%(?:(?P<place>\d\d?)\$|(?P<key>\(\w+\)|<\w+>))?"
    r"(?P<form>[-+#0]{0,2}(?:\d\d?|\*)?(?:\.(?:\d\d?|\*))?(?:hh?|ll?|z)?[sdiufxgcv@])(?-i:(?![a-z]))"
)
_PLACEHOLDERS = (
    r"\{%[^{}%]{1,100}%\}",  # Jinja and Liquid.
    # Python, .NET, Fluent, Ruby and others.
    r"(?:[$%#] ?(?=\{))?\{ ?(?:\{ ?)?[$-]? ?[\w.]{0,40}(?: _ \w+){0,9}"
    r"(?:[:!,|][^{}]{0,40}| ?\| ?\w+)? ?\}(?: ?\})?",
    r"(?<![\d%])%[a-z_]\w{1,40}%",  # Windows.
    rf"(?<![\d%]){PRINTF}",
    r"(?<![\w%])%L?\d\b(?!')",  # Qt.
    r"\$t\([^()]{1,80}\)|\$\(\w+\)|\$[a-z_]\w{2,}\$?",  # i18next, make, shells and WebExtensions.
    r"(?<![^\s(])(?-i::[a-z_]{3,30})(?![\w:])",  # Laravel.
    r"\[\[\w{1,40}\]\]|(?<!\w)__[a-z]\w{0,40}__|(?<![\w@])@\w{1,40}@(?!\w)|\\[nt]",
)
_MARKUP = (
    r"< ?/? ?(?:[a-z][\w:.-]{0,30}|\d\d?(?= ?/? ?>))(?: [\w:-]+ ?= ?[^<>]{1,300})? ?/? ?>",
    r"\[/?(?:[biu]|url|color|size|quote|code|img)(?:=[^\[\]]{1,300})?\]",  # BBCode.
    r"(?<!`)`[\w./$-][\w ./=:()$*-]{0,60}`(?!`)"  # Markdown.
    r"|(?<![\w*])\*\*(?=\w)|(?<=[\w.!?:])\*\*(?![\w*])",
)
_KINDS = {
    "tag": "|".join(_MARKUP),
    "url": r"\]\([^\s()]{1,500}\)"
    rf"|(?:(?:https?|ftp)://|www\.(?=[^\s.]{{1,63}}\.\w))[!#-;=?-~{_LETTERS}]*[\w/#=&%+~{_LETTERS}-]"
    rf"|(?:(?:https?|ftp) : / / |www \. ){_HOST}(?: / [\w-]+)*",
    "email": rf"(?<![\w.+-])[\w.+-]{{1,64}}(?:@[\w-]+(?:\.[\w-]+)+| @ {_HOST})",
    "placeholder": "|".join(_PLACEHOLDERS),
}
_ANY = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.A | re.I
)
_SIGN = re.compile(r"[<{@`\\\]]|www|WWW|: ?/|%[^\s,]|\$[^\s\d]|\*\*|__| :[a-z]")
_MODEL_MARKS = (UNKNOWN, "<s>", "</s>", "<pad>")
KINDS = tuple(_KINDS)


def split_verbatim(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Separate a text's prose from its URLs, e-mail addresses, placeholders and markup tags.

    Returns the text that is left, and the kind and spelling of each item.

    >>> split_verbatim("Mail <b>{name}</b> at jo@x.org, or see https://x.org/a.")[1][1:]
    [('placeholder', '{name}'), ('tag', '</b>'), ('email', 'jo@x.org'), ('url', 'https://x.org/a')]
    """
    if not _SIGN.search(text):
        return text, []
    syntax: list[str] = []
    if OPENING.search(text):
        text, syntax = split_plurals(text)
    items = [
        (str(match.lastgroup), match[0])
        for match in _ANY.finditer(text)
        if match[0] not in _MODEL_MARKS
    ]
    return _ANY.sub(" ", text), items + [("placeholder", item) for item in syntax]
