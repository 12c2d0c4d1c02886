"""Tokens that are no words: telling them from words, and leaving them alone in edits."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Editor
from fluinad_monitor.text.codes import codes_in

CODES = ["%m", "$2", "--no-cache", "-x", "idle_timeout", "\\copy", "/etc/hosts", "app.yaml", "@kim"]
CODES += ["getName", "std::move", "x86"]
WORDS = [
    "well-known",
    "and/or",
    "U.S.",
    "e.g.",
    "don't",
    "50%",
    "$20",
    "3rd",
    "Straße",
    "-",
    "end.",
]


@given(
    st.lists(st.sampled_from(CODES + WORDS), max_size=8), st.sampled_from(["{}", "({})", "“{}”,"])
)
def test_the_codes_and_only_those_are_found_in_any_company(tokens, frame):
    found = codes_in(" ".join(map(frame.format, tokens)))
    assert [code.text for code in found] == [token for token in tokens if token in CODES]


@pytest.mark.parametrize("for_training", [False, True])
def test_no_edit_changes_a_code_or_a_match_of_the_users_pattern(for_training):
    kept = ["--force", "retry_limit", "Widget 4711"]
    rows = [
        (
            f"Before the {noun} Anna gives --force and retry_limit to Widget 4711 for 25 minutes.",
            f"Vor dem {noun} gibt Anna --force und retry_limit für 25 Minuten an Widget 4711.",
        )
        for noun in ("update", "backup", "export", "import")
    ]
    editor = Editor(rows, None, for_training=for_training, verbatim=[r"Widget \d+"])
    kinds = [kind for kind in KINDS if kind.keeps_sentence]
    tries = (editor.edit(kind, rows[: kind.pairs], Random(n)) for kind in kinds for n in range(20))
    edits = list(filter(None, tries))
    assert {"typo", "name", "punctuation"} <= {one.kind for one in edits}
    assert all(code in side for one in edits for side in one.edit[:2] for code in kept)
