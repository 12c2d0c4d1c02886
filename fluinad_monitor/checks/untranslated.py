"""Words of the source that are left in the output where a translation was due."""

from collections.abc import Iterator

import regex

from fluinad_monitor.checks.check import NO_LANGUAGE, Check, Finding, finding, finding_if, parted
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import LANGUAGES, Language, Languages
from fluinad_monitor.text.codes import without_options
from fluinad_monitor.text.dictionary import has_dictionary, is_ordinary, lemma
from fluinad_monitor.text.language_codes import script_of
from fluinad_monitor.text.length import size
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.scripts import UNSPACED, has_unspaced, letter_of

# Letters that are part of a handle, a hashtag, a file name or a code are no word.
_WORD = regex.compile(
    rf"(?V1){UNSPACED}+|(?<![[\w@#/\\.]--{UNSPACED}])[[\p{{L}}\p{{M}}]--{UNSPACED}]{{2,}}+(?![\d_/]|\.[a-z])"
)
# Titles, quotations and glosses keep their own language.
_QUOTED = regex.compile(
    r"\([^()]*\)|（[^（）]*）|[\"“„«「《][^\"“”„«»」》]{1,80}[\"”“»」》]|(?<!\w)['‘‚][^'‘’]{1,80}['’‘](?!\w)"
)
_is_latin = regex.compile(r"\p{Latin}").match
_WORDS_OF_PROSE = 3  # With this many words in lower case, copied text is surely prose.
_SHORTEST_ALONE = 4
_LARGE_SHARE = 0.15
_MOST_LOANS = 3


@feature
def _words(sentences: Sentences) -> Array:
    """Map each sentence's words in lower case to how they are written."""
    texts = (without_options(prose) for prose, _ in parted(sentences))
    return objects([{word.lower(): word for word in _WORD.findall(text)} for text in texts])


def _is_due(word: str, written: str, languages: Languages, source: Language) -> bool:
    """Whether the source's word is an ordinary one of its language, and none of the target's."""
    target, lower = languages.target, word.lower()
    is_foreign = not letter_of(target.code).search(word)
    if is_foreign and not _is_latin(word):
        return True
    if not is_foreign and (lower in target.vocabulary or lower in languages.names):
        return False
    if not _is_ordinary_in(source, word, languages):
        return False
    if is_foreign:
        return True
    if written.istitle() or (written.isupper() and target.words("nouns_are_capitalised")):
        return has_dictionary(target.code) and not lemma(written.title(), target.code)
    return has_dictionary(target.code) and not is_ordinary(lower, target.code)


def _is_ordinary_in(source: Language, word: str, languages: Languages) -> bool:
    """Whether a word is an ordinary one of the source language, and so no name or code."""
    if not (word.islower() or word.isupper() or word.istitle()):
        return False
    if word.islower() and word.lower() in source.vocabulary and languages.names:
        return True
    if word.istitle() and source.words("nouns_are_capitalised"):
        return bool(lemma(word, source.code))
    return is_ordinary(word, source.code)


def needs_translating(scores: Segments, row: int) -> bool:
    """Whether an output has copied any word of its source that had to be translated."""
    languages, ours = scores.models[LANGUAGES], _words(scores.output)[row]
    words = [word for key, word in _words(scores.source)[row].items() if key in ours]
    if sum(word.islower() for word in words) >= _WORDS_OF_PROSE or not languages.target.code:
        return any(not word.isupper() for word in words) or len(words) >= _WORDS_OF_PROSE
    source = languages.of_source(scores.source.text[row])
    unshared = (
        copied
        for copied in words
        if all(copied.lower() not in _words(reference)[row] for reference in scores.references)
    )
    due = [word for word in unshared if _is_due(word, word, languages, source)]
    return any(len(word) >= _SHORTEST_ALONE or not word.isascii() for word in due)


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    scores = labelling.scores
    languages = scores.models[LANGUAGES]
    known = languages.target.vocabulary if _is_one_script(languages) else frozenset()
    sides = (_words(side) for side in (scores.output, scores.source, *scores.references))
    for row, (ours, source, *references) in enumerate(zip(*sides, strict=True)):
        left = [
            word
            for word in ours
            if word in source
            and word not in known
            and all(word not in reference for reference in references)
        ]
        unspaced = [word for word in ours if word not in source and _is_left_run(word, scores, row)]
        if (left or unspaced) and not labelling["copied"][row]:
            yield _judged(scores, row, left + unspaced)
        else:
            yield []


def _is_one_script(languages: Languages) -> bool:
    return script_of(languages.target.code or "") == script_of(languages.source.code or "")


def _is_left_run(word: str, scores: Segments, row: int) -> bool:
    """Whether a word in a script without spaces is part of a longer run in the source."""
    if word.isascii() or word not in scores.source.text[row] or not has_unspaced(word):
        return False
    return all(word not in side.text[row] for side in scores.references)


def _due_words(
    scores: Segments, row: int, left: list[str], source: Language, outside: str
) -> list[str]:
    """Pick out the words `left` that had to be translated, as the output writes them.

    `outside` is the output without its quotations.
    """
    languages, text = scores.models[LANGUAGES], scores.source.text[row]
    ours, theirs = _words(scores.output)[row], _words(scores.source)[row]
    has_case = text != text.upper()
    # Inside a sentence a capital marks a name, unless every noun has one.
    may_be_noun = scores.references and source.words("nouns_are_capitalised")
    due = []
    for word in left:
        given = theirs.get(word, word)
        if has_case and (ours[word] != given or not (given == word or may_be_noun)):
            continue
        if ours[word] in outside and _is_due(given, ours[word], languages, source):
            due.append(ours[word])
    return due


def _judged(scores: Segments, row: int, left: list[str]) -> list[Finding]:
    """The finding or hint for the source's words that are `left` in one output, if any."""
    languages = scores.models[LANGUAGES]
    source = languages.of_source(scores.source.text[row])
    outside = _QUOTED.sub(" ", scores.output.text[row])
    due = _due_words(scores, row, left, source, outside)
    if not due:
        return []
    is_native = letter_of(languages.target.code).search
    if len(due) > _MOST_LOANS or not all(_is_latin(word) or is_native(word) for word in due):
        return [finding("untranslated", due, [])]
    # A word or two in a long sentence are loan words, unless a large training text never has them.
    is_much = sum(map(size, due)) >= _LARGE_SHARE * size(outside)
    is_no_loan = languages.is_well_read and any(word in source.vocabulary for word in due)
    is_plain = len(due) > 1 or (
        scores.references and any(len(spelling) >= _SHORTEST_ALONE for spelling in due)
    )
    is_sure = (is_much or is_no_loan) and is_plain
    if not (is_sure or scores.references or len(due) > 1):
        return []
    return [finding_if(is_sure, finding("untranslated", due, []))]


def _obstacle(labelling: Labelling) -> str | None:
    if not labelling.scores.has_source:
        return "finding untranslated words needs the source; give --src"
    return None if labelling.scores.models[LANGUAGES].target.code else NO_LANGUAGE


UNTRANSLATED = Check(["untranslated"], _find, _obstacle, version=3)
