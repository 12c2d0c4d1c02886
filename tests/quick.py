"""The quick tests, which `pytest --quick` runs: all but those that are slow.

A test is slow if it has the mark `slow`, uses one of `SLOW_FIXTURES`, or is listed in `SLOW`.
Any other test fails under `--quick` if it starts a trainer, a browser or a download.
"""

import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

# A browser, and the folder in which the demo has trained its models.
SLOW_FIXTURES = {"browser", "checkout"}
# Patterns for FILE or FILE::TEST. A file's name is matched in whatever folder it is.
_TRAIN_OR_DOWNLOAD = """
    test_encoder.py
    test_format_2.py
    test_format_3.py
    test_judge.py
    test_marian_models.py
    test_other_toolkits.py
    test_own_judge.py::test_a_real_server_*
    test_own_judge.py::test_under_sockeye_*
    test_policies.py::test_the_callback_*
    test_released_programs.py::test_a_sockeye_run_*
    trainers/huggingface/*
    trainers/sockeye/*
"""
_TAKE_SECONDS = """
    test_any_toolkit.py
    test_bilingual.py::test_a_memory_is_one_command_*
    test_bilingual.py::test_a_memory_streams_*
    test_board.py
    test_chat.py
    test_checks.py::test_a_negation_that_is_added_or_lost_*
    test_cleaning.py::test_a_killed_worker_*
    test_cleaning.py::test_joblib_and_dask_*
    test_cleaning.py::test_memory_does_not_grow_*
    test_command.py
    test_explanation.py
    test_exports.py
    test_extending.py
    test_fitting.py
    test_gate.py::test_equal_systems_seldom_fail
    test_gate.py::test_the_ci_example_*
    test_harden.py
    test_judge_process.py
    test_kills.py
    test_names.py::test_any_split_*
    test_next_steps.py
    test_numbers.py::test_numbers_spelt_by_another_library_*
    test_overlap.py::test_chrf_splits_marks_*
    test_policies.py::test_a_monitor_*
    test_prepare.py
    test_probe.py
    test_release.py
    test_stopping.py::test_risen_fires_falsely_*
    test_suitability.py
    test_tiers.py
    test_toolkits.py
    test_trackers.py
    test_translators.py
    test_weights.py
    trainers/test_files.py
"""
SLOW = [*_TRAIN_OR_DOWNLOAD.split(), *_TAKE_SECONDS.split()]

_TRAINER = re.compile(
    r"fluinad(_monitor)? (train|demo)\b|-m sockeye\.|/(fluinad_)?hooks\b"
    r"|\b(torchrun|torch\.distributed\.run|pymarian|joeynmt)\b"
)
_BROWSER = re.compile(r"\brun-driver\b|(^|/)chromium\b")
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1")


def matches(name, pattern):
    """Whether a pattern covers this file or test, which is named as pytest names it."""
    file, test = name.partition("::")[0], name.partition("[")[0]
    return fnmatchcase(file, f"*/{pattern}") or fnmatchcase(test, f"*/{pattern}")


def is_listed(name):
    return any(matches(name, pattern) for pattern in SLOW)


def offence(event, arguments):
    """What a quick test must not do, if this audit event of Python's is such a thing."""
    if event == "subprocess.Popen":
        words = arguments[1] if isinstance(arguments[1], list | tuple) else [arguments[1]]
        command = " ".join(map(os.fsdecode, words))
        if _TRAINER.search(command):
            return "starts a trainer"
        if _BROWSER.search(command):
            return "starts a browser"
    if event == "socket.getaddrinfo" and not _LOOPBACK.fullmatch(str(arguments[0] or "localhost")):
        return "starts a download"
    if event == "import" and arguments[0] == "transformers.trainer":
        return "starts a trainer"
    return None


class Guard:
    """The plugin that leaves out the slow tests, and fails any other that does what they do."""

    def __init__(self):
        self._offences = None  # A list while a test or its fixtures run.
        sys.addaudithook(self._audit)

    def _audit(self, event, arguments):
        if self._offences is not None:
            self._refuse(offence(event, arguments))

    def _refuse(self, reason):
        if reason:
            self._offences.append(reason)
            pytest.fail(f"a quick test {reason}; mark it with @pytest.mark.slow")

    def pytest_ignore_collect(self, collection_path):
        """A file of slow tests may take seconds even to import."""
        return is_listed(collection_path.as_posix()) or None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config, items):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self):
        return (yield from self._watching())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        return (yield from self._watching())

    def _watching(self):
        self._offences = offences = []
        with pytest.MonkeyPatch.context() as patch:
            if "transformers.trainer" in sys.modules:  # Some file imported it as it was collected.
                trainer = sys.modules["transformers.trainer"].Trainer
                patch.setattr(trainer, "train", lambda *_, **__: self._refuse("starts a trainer"))
            try:
                outcome = yield
            finally:
                self._offences = None
        # The failure may have been raised in another thread, or caught.
        assert not offences, f"a quick test {offences[0]}; mark it with @pytest.mark.slow"
        return outcome


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that are slow")


def pytest_configure(config):
    if config.getoption("--quick"):
        # No process finds a model then, whether in the user's cache or on the Hub.
        nowhere = Path(__file__).with_name("no-models")
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(nowhere))
        config.pluginmanager.register(Guard())


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames) or is_listed(item.nodeid):
        item.add_marker("slow")
