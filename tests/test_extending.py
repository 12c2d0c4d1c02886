"""A command, a public call and an option of a run, each added to a copy of the package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fluinad_monitor

GREETING = """
def greet(name: str) -> str:
    return f"Hello, {name}"
"""
GREET_COMMAND = '''
import click

import fluinad_monitor as fluinad


@click.command("greet")
@click.argument("name")
def command(name):
    """Say hello."""
    print(fluinad.greet(name))
'''
OPTION = """    volume: int = field(default=3, metadata=flag("N", "How loud to be."))\n"""
# Prints the option as it is in the request that the run is set up from.
PRINT_THE_OPTION = """
import sys
from fluinad_monitor.cli.main import main
from fluinad_monitor.trainers.sockeye import launch

launch.Request.__post_init__ = lambda request: sys.exit(print(request.volume))
sys.exit(main())
"""


def insert(path, line, *, before):
    text = path.read_text("utf-8")
    assert before in text
    path.write_text(text.replace(before, line + before, 1), "utf-8")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    package = folder / "fluinad_monitor"
    shutil.copytree(Path(fluinad_monitor.__file__).parent, package)

    (package / "greeting.py").write_text(GREETING)
    insert(package / "__init__.pyi", "from .greeting import greet as greet\n", before="from .")
    (package / "cli/greet.py").write_text(GREET_COMMAND)
    insert(package / "cli/main.py", '"greet", ', before='"release"')
    insert(package / "options.py", OPTION, before="    probe_count: ")
    return folder


def python(checkout, *arguments):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_command_is_one_file_and_one_line(checkout):
    assert "Say hello." in python(checkout, "-m", "fluinad_monitor", "--help")
    assert python(checkout, "-m", "fluinad_monitor", "greet", "Ada") == "Hello, Ada\n"


def test_a_public_call_is_one_line_and_is_imported_on_first_use(checkout):
    program = """
import json, sys, fluinad_monitor as fluinad
def is_loaded():
    return "fluinad_monitor.greeting" in sys.modules
print(json.dumps(["greet" in fluinad.__all__, is_loaded(), fluinad.greet("Ada"), is_loaded()]))
"""
    assert json.loads(python(checkout, "-c", program)) == [True, False, "Hello, Ada", True]


def test_an_option_of_a_run_is_one_field(checkout):
    words = python(checkout, "-m", "fluinad_monitor", "train", "--help").split()
    assert "--volume N How loud to be. [default: 3]" in " ".join(words)
    (checkout / "run.yaml").write_text("volume: 7\n")
    for arguments, volume in ((["--volume", 5], "5\n"), (["--config", "run.yaml"], "7\n")):
        assert python(checkout, "-c", PRINT_THE_OPTION, "train", *arguments, "--", "-h") == volume
