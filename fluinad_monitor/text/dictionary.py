"""What simplemma's dictionaries, of some 50 languages, know of a word.

A dictionary takes up to a few seconds to load, so callers ask only when nothing else can tell.
"""

from functools import cache, lru_cache

_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}


@cache
def has_dictionary(language: str | None) -> bool:
    """Whether the lemmatiser library simplemma has a dictionary of a language."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return _CODES.get(language or "", language) in SUPPORTED_LANGUAGES


@lru_cache(2**16)
def lemma(word: str, language: str | None) -> str | None:
    """The dictionary form of a word, or None if the dictionary does not have the word.

    >>> lemma("mice", "en"), lemma("paris", "en"), lemma("zorp", "en"), lemma("mice", "ja")
    ('mouse', 'Paris', None, None)
    """
    if not (language and has_dictionary(language)):
        return None
    from simplemma import is_known, lemmatize

    code = _CODES.get(language, language)
    return lemmatize(word, code, low_memory=True) if is_known(word, code, low_memory=True) else None


def is_ordinary(word: str, language: str | None) -> bool:
    """Whether a language's dictionary lists a word in lower case, and not only as a name."""
    return (lemma(word.lower(), language) or "").islower()
