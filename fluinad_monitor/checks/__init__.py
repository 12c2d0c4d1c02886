"""Checks for errors that leave nearly every word right. A new one is a file, and a line here."""

from fluinad_monitor.checks import (
    chatter,
    copies,
    language,
    meaning,
    named,
    names,
    negation,
    numbers,
    omission,
    script,
    terms,
    untranslated,
    verbatim,
)
from fluinad_monitor.checks.check import Check

CHECKS: list[Check] = [
    numbers.NUMBERS,
    negation.NEGATION,
    names.NAMES,
    named.COUNTRIES,
    omission.OMISSION,
    untranslated.UNTRANSLATED,
    copies.COPIES,
    verbatim.VERBATIM,
    terms.TERMS,
    language.LANGUAGE,
    script.SCRIPT,
    chatter.CHATTER,
    meaning.MEANING,
]
