"""What a translation must carry over letter for letter: addresses, placeholders and tags."""

import re

from fluinad_monitor.text.pipeline import UNKNOWN

# Each allows for the spaces that a tokeniser puts around marks.
_HOST = r"(?:[\w-]+ ?\. ?){1,6}(?:com|org|net|edu|gov|info|io|[a-z]{2})(?!\w)"
_KINDS = {
    "tag": r"< ?/? ?[a-z][\w:-]{0,30}(?: [\w:-]+ ?= ?[^<>]{1,300})? ?/? ?>",
    "url": r"(?:(?:https?|ftp)://|www\.)[^\s<>\"]*[^\s<>\"'.,;:!?)\]。，、]"
    rf"|(?:(?:https?|ftp) : / / |www \. ){_HOST}(?: / [\w-]+)*",
    "email": rf"(?<![\w.+-])[\w.+-]{{1,64}}(?:@[\w-]+(?:\.[\w-]+)+| @ {_HOST})",
    "placeholder": r"(?:\$ ?)?\{ ?(?:\{ ?)?[\w.:]{0,40}(?: _ \w+)* ?\}(?: ?\})?"
    r"|(?<!\d)%(?:\d\$|\(\w+\))?(?:\.\d)?[sdif@](?!\w)|(?<![\w%])%\d\b|\$[a-z_]\w{2,}",
}
_ANY = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.A | re.I
)
_SIGN = re.compile(r": ?/|[%$][\w(]")
_MODEL_MARKS = (UNKNOWN, "<s>", "</s>", "<pad>")
KINDS = tuple(_KINDS)


def split_verbatim(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text without them, and the kind and spelling of each.

    >>> split_verbatim("Mail <b>{name}</b> at jo@x.org, or see https://x.org/a.")[1][1:]
    [('placeholder', '{name}'), ('tag', '</b>'), ('email', 'jo@x.org'), ('url', 'https://x.org/a')]
    """
    is_marked = "<" in text or "{" in text or "@" in text or "www" in text or "WWW" in text
    if not (is_marked or (("/" in text or "%" in text or "$" in text) and _SIGN.search(text))):
        return text, []
    items = [(str(m.lastgroup), m[0]) for m in _ANY.finditer(text) if m[0] not in _MODEL_MARKS]
    return _ANY.sub(" ", text), items
