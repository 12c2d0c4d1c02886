"""What training changed, from two models' translations of the same segments."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Stored
from fluinad_monitor.text.terms import term_words

_LEAST_TIMES = 2
_WORDS_TO_LIST = 8
_LONGEST_SENTENCE = 200  # In words.
_LONGEST_TERM = 2
_EXAMPLES = 2

Pair = tuple[Segment, Segment]


@dataclass(frozen=True)
class Changes:
    """The errors that a later model fixed and made, and the wording that it changed."""

    kinds: dict[str, Stored]  # For each kind of error, the lines that are `fixed` and `broken`.
    # Each swap of words: `now` took the place of `before` so many `times`, and the count under
    # `reference` says how often the reference has the new wording.
    words: list[Stored]
    terms: dict[str, int]  # By how many segments each term is missed less often.
    examples: list[Stored]  # Segments, each with its `change`, `kind` and the output `before`.


def changes_between(before: Sequence[Segment], after: Sequence[Segment]) -> Changes:
    """Find the errors that a later model fixed and made, and the wording that it changed."""
    pairs = list(zip(before, after, strict=True))
    # Each change's segments, as the translation with the error and then the sound one.
    moved = {
        "fixed": [(old, new) for old, new in pairs if _is_wrong(old) and _is_sound(new)],
        "broken": [(new, old) for old, new in pairs if _is_wrong(new) and _is_sound(old)],
    }
    kinds: dict[str, Stored] = {}
    examples = []
    for change, changed in moved.items():
        plainest: dict[str, Pair] = {}
        for wrong, sound in sorted(changed, key=lambda pair: pair[1].risk):
            for kind in wrong.kinds or ["blank"]:
                plainest.setdefault(kind, (wrong, sound))
                lines = kinds.setdefault(kind, {"fixed": [], "broken": []})[change]
                lines.append(_line(sound if change == "fixed" else wrong))
        commonest = sorted(plainest, key=lambda kind: -len(kinds[kind][change]))
        distinct = {plainest[kind][0].line: plainest[kind] for kind in commonest}
        examples += [_example(change, *pair) for pair in list(distinct.values())[:_EXAMPLES]]
    missed = _missed_terms(before)
    missed.subtract(_missed_terms(after))
    terms = sorted((item for item in missed.items() if item[1]), key=lambda item: -abs(item[1]))
    by_size = sorted(kinds.items(), key=lambda item: -sum(map(len, item[1].values())))
    return Changes(dict(by_size), _words(pairs), dict(terms[:_WORDS_TO_LIST]), examples)


def _line(segment: Segment) -> int:
    return segment.dev_line or segment.line


def _example(change: str, wrong: Segment, sound: Segment) -> Stored:
    old, new = (wrong, sound) if change == "fixed" else (sound, wrong)
    about = {"change": change, "line": _line(new), "kind": wrong.causes, "before": old.output}
    return about | {key: new.row[key] for key in ("source", "reference", "output")}


def _is_wrong(segment: Segment) -> bool:
    return segment.has(segment.broadest_rate)


def _is_sound(segment: Segment) -> bool:
    return not (_is_wrong(segment) or segment.has("inadequate"))


def _missed_terms(segments: Sequence[Segment]) -> Counter[str]:
    evidence = (sign for segment in segments for sign in (*segment.findings, *segment.hints))
    return Counter(term for sign in evidence if sign["kind"] == "term" for term in sign["expected"])


def _words(pairs: Sequence[Pair]) -> list[Stored]:
    """The commonest swaps of one wording for another, in sentences that are much the same."""
    times, agreed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for pair in pairs:
        old, new, reference = (
            term_words((text or "").lower())[:_LONGEST_SENTENCE]
            for text in (pair[0].output, pair[1].output, pair[1].reference)
        )
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        spans = matcher.get_opcodes() if matcher.ratio() >= 0.5 else ()
        swaps = {
            (" ".join(old[a:b]), " ".join(new[c:d]))
            for action, a, b, c, d in spans
            if action == "replace" and max(b - a, d - c) <= _LONGEST_TERM
        }
        times.update(swaps)
        agreed.update(swap for swap in swaps if f" {swap[1]} " in f" {' '.join(reference)} ")
    # A swap that also goes the other way is chance.
    net = {swap: count - times[swap[1], swap[0]] for swap, count in sorted(times.items())}
    return [
        {"before": old, "now": new, "times": times[old, new], "reference": agreed[old, new]}
        for (old, new), count in Counter(net).most_common(_WORDS_TO_LIST)
        if count >= _LEAST_TIMES
    ]
