"""Writing a profile's learned terms as a glossary that the user can edit."""

import os

from fluinad_monitor.destinations import check_destination, writing
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.learned_terms import LEARNED_TERMS
from fluinad_monitor.storage import StrPath


def check_glossary_file(output: StrPath) -> None:
    """Refuse to write a glossary over a file that has anything in it."""
    check_destination(output)
    if os.path.isfile(output) and os.path.getsize(output):
        raise FluinadError(f"{output} exists, and may hold someone's edits; name a new file")


def write_glossary(models: Models, output: StrPath) -> int:
    """Write the terms learned from training text as a TSV glossary, and return their number.

    Its cells hold only letters, so a spreadsheet takes none for a formula.
    """
    check_glossary_file(output)
    if LEARNED_TERMS not in models:
        raise FluinadError(
            "this profile has learned no terms; `fluinad fit` learns them from --source and "
            "--target, if there is one target language"
        )
    terms = models[LEARNED_TERMS].terms
    rows = ["source\ttarget", *(f"{term.source}\t{term.target}" for term in terms)]
    with writing(output) as file:  # Excel takes a file without the mark for another encoding.
        file.write("".join(f"{row}\n" for row in rows).encode("utf-8-sig"))
    return len(terms)
