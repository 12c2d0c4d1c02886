"""A chat model's talk around its translation, and its refusals."""

import re

from fluinad_monitor.checks.check import Check, Finding, finding, finding_if, language_of
from fluinad_monitor.checks.omission import size_due, sizes
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments

# Chat models talk English whatever they translate into, and sometimes the target language.
_TRANSLATION = (
    r"(?:translat|übersetz|tradu|vertal|översätt|tłumacz|překlad|перев[ое]д|переклад|"
    r"翻译|译文|翻訳)\w*"
)
_ASSENT = (
    r"(?:sure|certainly|of course|okay|ok|absolutely|gerne?|natürlich|klar|bien sûr|¡? ?claro|"
    r"конечно|当然|好的|もちろん)(?: thing)? ?[,!.:，！、]"
)
_HERE_IS = (
    r"(?:here(?:'s| is| are| you go| it is)|below is|hier (?:ist|sind|kommt)|voici|"
    r"aquí (?:está|tienes?)|aqui está|ecco|hier is|вот|oto|以下是|以下は|这是)"
)
_PHRASES = {
    "chatter": (
        rf"^(?:{_ASSENT} ?)?{_HERE_IS}[^:：.!?]{{0,60}}?"
        rf"(?:{_TRANSLATION}[^:：.!?]{{0,40}}[:：.!]?|[:：])",
        rf"^{_ASSENT}[^:：]{{0,60}}?{_TRANSLATION}",
        rf"^\W*(?:\w+ ){{0,2}}{_TRANSLATION}(?: of .{{0,300}}?)?(?: \w+){{0,4}}\W{{0,3}}[:：]",
        r"\b(?:can be translated|translates) (?:in)?(?:to|as)(?: \w+ as)? ?[\"':]",
        r"[.!?\"。] ?(?:please )?let me know if (?:you(?: need| have|'d| would)|there)\b",
        r"[.!?\"。] ?(?:i )?hope (?:this|that) helps\b",
        rf"\bwould you like me to {_TRANSLATION}",
        r"[.!?\"。] ?[(*]{0,2}(?:explanation|reasoning|rationale|alternative\w*|notes?)\** ?:",
        rf"\bnote ?:.{{0,80}}?{_TRANSLATION}|\( ?(?:note|literal(?:ly| translation)) ?:",
    ),
    "refusal": (
        r"\bas an? (?:ai|(?:ai |large )?language model|ai (?:model|assistant)) ?,? i\b",
        r"\bi(?: can ?(?:no|')t| won't| will not|(?:'m| am) (?:unable|not able) to) (?:translate|"
        r"assist|comply|fulfil+|help (?:you )?with (?:th(?:at|is)|translat)|"
        r"provide (?:a|the) trans)",
        r"\b(?:nicht übersetzen|pas traduire|no puedo traducir|не могу перевести)|无法翻译",
    ),
}
_PATTERNS = {kind: re.compile("|".join(phrases)) for kind, phrases in _PHRASES.items()}
# Every phrase has one of these words and few sentences do, so most are never searched.
_SIGN = re.compile(rf"{_TRANSLATION}|[:：]|перевести|\b(?:i|me|helps|ai|model)\b")
_END_OF_TRANSLATION = '.!?"。'  # A phrase may begin with the mark that ends the sentence before it.
_USUAL_LENGTH = (0.75, 1.25)  # Of a translation, against the length that is due.
_PIECE = re.compile(r"[^\W\d_]{1,5}")


def _is_sign(word: str) -> bool:
    return bool(_SIGN.search(word))


def _find(labelling: Labelling) -> list[list[Finding]]:
    scores = labelling.scores
    evidence: list[list[Finding]] = [[] for _ in range(len(scores.output))]
    for row in scores.output.spaced.rows_with(_is_sign):
        for kind, pattern in _PATTERNS.items():
            match = pattern.search(scores.output.plain[row])
            others = (side.plain[row] for side in scores.sides[1:])
            if match and not any(_may_say(match[0], other, pattern) for other in others):
                talk = finding(kind, [match[0][:80].lstrip(_END_OF_TRANSLATION).strip()], [])
                evidence[row].append(finding_if(not _may_be_translated(scores, row), talk))
    return evidence


def _may_be_translated(scores: Segments, row: int) -> bool:
    """Whether an English output's phrase may translate its source, with no reference to say.

    That is so when the output is about as long as a translation of the source should be.
    """
    if scores.references or language_of(scores.output).code != "en":
        return False
    low, high = _USUAL_LENGTH
    return bool(low < sizes(scores.output)[row] / scores.once(size_due)[row] < high)


def _may_say(phrase: str, text: str, pattern: re.Pattern[str]) -> bool:
    """Whether the phrase could be a translation of something in a reference or a source."""
    if pattern.search(text) or (phrase.endswith((":", "：")) and re.search("[:：](?!\\d|/)", text)):
        return True
    pieces = _PIECE.findall(phrase)
    return 2 * sum(map(set(_PIECE.findall(text)).__contains__, pieces)) > len(pieces)


CHATTER = Check(list(_PATTERNS), _find, version=3)
