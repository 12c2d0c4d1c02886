"""A finding or a hint is described so that a translator understands it alone."""

import pytest

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.checks.check import finding, hint_in_words, in_words

KINDS = [kind for check in CHECKS for kind in check.kinds if kind != "language"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_description_has_the_kind_and_tells_written_words_from_expected_ones(kind):
    sides = [(["a"], ["b"]), (["a"], []), ([], ["a"])]
    changed, added, missing = (in_words(finding(kind, *side)) for side in sides)
    assert changed.startswith(f"{kind}: “a” for “b”")
    assert added != missing
    assert all(text.startswith(f"{kind}: “a” ") for text in (added, missing))


def test_a_hint_says_that_it_is_not_certain():
    assert "not certain" in hint_in_words(finding("number", ["3"], ["4"]))


def test_evidence_without_words_still_says_what_is_wrong():
    assert "too short" in in_words(finding("omission", [], []))
    assert in_words({**finding("meaning", [], []), "note": "its score"}) == "meaning: its score"


def test_a_language_without_a_name_keeps_its_code():
    assert in_words(finding("language", ["de"], ["qaa"])) == "language: German instead of qaa"
