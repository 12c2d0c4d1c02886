"""What `pytest --quick` leaves out, and what it fails."""

import re
import subprocess
import sys
from pathlib import Path

from tests import quick

TESTS = Path(__file__).parent
EXAMPLES = """
import subprocess, sys
import pytest

def test_harmless():
    subprocess.run([sys.executable, "-c", "pass"], check=True)

@pytest.mark.slow
def test_marked():
    pass

def test_with_a_slow_fixture(browser):
    pass

def test_sockeye():
    subprocess.run([sys.executable, "-m", "sockeye.train", "--help"])

def test_hugging_face():
    import transformers.trainer

def test_browser():
    subprocess.run(["chromium", "--version"])

def test_download():
    sys.audit("socket.getaddrinfo", "hub.invalid", 443, 0, 0, 0)  # Only the event: no look-up.

def test_caught():
    with pytest.raises(BaseException):
        subprocess.run(["fluinad", "train", "--help"])
"""


def test_slow_tests_are_left_out_and_any_other_that_acts_like_one_fails(tmp_path):
    (tmp_path / "test_examples.py").write_text(EXAMPLES)
    command = [sys.executable, "-m", "pytest", "-c", TESTS.parent / "pyproject.toml", "--quick"]
    command += ["-v", "-p", "no:cacheprovider", "--rootdir", tmp_path, "test_examples.py"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert dict(re.findall(r"::test_(\w+) (PASSED|FAILED|ERROR)", printed)) == {
        "harmless": "PASSED",
        **dict.fromkeys(("sockeye", "hugging_face", "browser", "download", "caught"), "FAILED"),
    }
    for offence in ("a trainer", "a browser", "a download"):
        assert f"a quick test starts {offence}" in printed


def test_each_pattern_for_slow_tests_still_matches_one():
    names = [
        f"{file.as_posix()}::{test}"
        for file in TESTS.rglob("test_*.py")
        for test in re.findall(r"^def (test_\w+)", file.read_text("utf-8"), re.MULTILINE)
    ]
    assert [p for p in quick.SLOW if not any(quick.matches(name, p) for name in names)] == []
