import gc
import os
import shutil
import signal

# Before numpy or torch load: one thread each keeps parallel tests quick and training repeatable.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ["PYTHONPATH"] = os.path.join(os.path.dirname(__file__), "site")

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import fluinad_monitor as fluinad
from fluinad_monitor.cli.main import main
from tests.toy_task import Task

# A shell ignores SIGINT for its background jobs, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

gc.set_threshold(100_000)  # As site/sitecustomize.py does for the processes under test.

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The files that train go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: ("test_manual" not in item.nodeid, "trainers/" not in item.nodeid))


@pytest.fixture(scope="session", autouse=True)
def data_home(tmp_path_factory):
    """The user's data directory, for the tests and the processes that they start."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("data-home")
        patch.setenv("XDG_DATA_HOME", str(folder))
        yield folder


@pytest.fixture(scope="session")
def task(tmp_path_factory):
    return Task(tmp_path_factory.mktemp("task"))


@pytest.fixture(scope="session")
def profile(task):
    return task.fit(task.folder / "profile")


@pytest.fixture(scope="session")
def lenient(task):
    """Under this profile a barely trained model is fluent, so stopping rules may fire early."""
    options = fluinad.FitOptions(thresholds={"fluency": -9, "bleu": 1})
    return task.fit(task.folder / "lenient", options)


@pytest.fixture
def cli(capsys):
    """Run `fluinad` in this process; returns the exit status, standard output and error."""

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refusal(cli):
    """Run a command that must fail as a user's mistake does; returns its one line."""

    def run(*arguments):
        status, out, err = cli(*arguments)
        assert (status, out) == (2, "")
        (line,) = (line for line in err.splitlines() if not line.startswith("fluinad: warning: "))
        assert line.startswith("fluinad: error: ")
        return line

    return run


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        system = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=system)


@pytest.fixture
def page(browser):
    """A page on which any script error or alert fails the test."""
    page, problems = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog) or dialog.dismiss())
    yield page
    page.close()
    assert not problems
