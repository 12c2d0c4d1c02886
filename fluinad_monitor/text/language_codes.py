"""Languages by any of their usual codes and names, as Unicode's CLDR knows them."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

# CLDR uses the codes on the left. The language identifier and the word lists use the others.
_KEPT = {"fil": "tl", "nb": "no"}


@cache
def language_code(name: str) -> str | None:
    """The shortest ISO 639 code for a language's code or English name, or else None.

    >>> [language_code(name) for name in ("tha_Thai", "pt-BR", "ger", "cmn", "Japanese", "xx_1")]
    ['th', 'pt', 'de', 'zh', 'ja', None]
    """
    name = name.strip().strip("_<>[]").lower()
    code, *_ = re.split(r"[-_.@]", name)
    code = get_global("language_aliases").get(code, code).split("_")[0]
    names = Locale("en").languages
    if code not in names and code not in get_global("likely_subtags"):
        by_name = {english.lower(): known.split("_")[0] for known, english in names.items()}
        code = by_name.get(name, code if re.fullmatch("[a-z]{3}", code) else "")
    return _KEPT.get(code, code) or None


@cache
def script_of(name: str) -> str | None:
    """The ISO 15924 script for a language code: the one it names, or else the usual one.

    >>> script_of("yue"), script_of("zh-Latn-pinyin"), script_of("jav_Java")
    ('Hant', 'Latn', 'Java')
    """
    likely = get_global("likely_subtags").get(language_code(name) or "", "")
    subtags = (*re.split("[-_]", name)[1:], *likely.split("_")[1:])
    return next((tag.title() for tag in subtags if len(tag) == 4 and tag.isalpha()), None)


def language_name(code: str) -> str:
    """The English name of a language, or its code if it has no known name.

    >>> language_name("uk"), language_name("qaa")
    ('Ukrainian', 'qaa')
    """
    return str(Locale("en").languages.get(code, code))
