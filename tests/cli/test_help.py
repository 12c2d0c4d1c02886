"""What `--help` says, and in which order."""

import re
import shlex

import click
import pytest

from fluinad_monitor.cli.main import fluinad

COMMANDS = sorted(fluinad.commands)
MAIN = ["prepare", "train", "release"]
FOR_LOOKING_CLOSER = ["score", "compare", "probe", "review", "explain", "report", "watch"]
OTHERS = ["fit", "clean", "harden", "select", "blend", "marian", "demo"]


def options_of(name):
    return [param for param in fluinad.commands[name].params if isinstance(param, click.Option)]


def listed_flags(text):
    """The first long flag of each row."""
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.partition("Options")[2] or text, re.M)


def test_the_three_main_commands_come_first_and_the_rare_ones_share_a_line(cli):
    text = cli("--help")[1]
    assert re.findall(r"^  ([a-z]+)  ", text, re.M) == MAIN + FOR_LOOKING_CLOSER
    assert f": {', '.join(OTHERS)}\n" in text
    assert sorted(MAIN + FOR_LOOKING_CLOSER + OTHERS) == COMMANDS
    assert "..." not in text.partition("\n")[2]  # No description is cut short.


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_listed_once(name, cli):
    flags = [option.opts[-1] for option in options_of(name)]
    assert sorted(listed_flags(cli(name, "--help")[1])) == sorted([*flags, "--help"])


@pytest.mark.parametrize(
    ("name", "usual", "for_experts"),
    [
        ("prepare", "--parent", "--old-share"),
        ("train", "--dev-set", "--order"),
        ("release", "--accept", "--margin"),
    ],
)
def test_the_flags_for_experts_come_last(name, usual, for_experts, cli):
    before, after = cli(name, "--help")[1].split("Options for experts:")
    assert usual in listed_flags(before)
    assert for_experts in listed_flags(after)


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"marian"}))  # Marian's is its own command.
def test_each_example_is_a_command_that_parses(name, cli):
    example = cli(name, "--help")[1].partition("Example:\n")[2].partition("\n\n")[0]
    lines = example.replace("\\\n", "").splitlines()
    assert lines
    for line in lines:
        program, command, *arguments = shlex.split(line)
        assert (program, command) == ("fluinad", name)
        assert not fluinad.commands[name].make_context(name, arguments).args


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_names_only_whole_flags_that_the_command_has(name, cli):
    own = {flag for option in options_of(name) for flag in (*option.opts, *option.secondary_opts)}
    rows = cli(name, "--help")[1].partition("Options:")[2]
    named = re.findall(r"(?<!other commands as )--[\w-]+", " ".join(rows.split()))
    assert set(named) <= own | {"--help"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_default_that_the_command_line_holds_is_shown(name):
    for option in options_of(name):
        if type(option.default) in (int, float, str) and option.default:
            assert option.show_default, option.name
