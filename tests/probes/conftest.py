import shlex
import sys

import pytest

import fluinad_monitor as fluinad
from tests import scripted
from tests.toy_task import write


@pytest.fixture(scope="session")
def command():
    return lambda *fault: fluinad.Command(shlex.join([sys.executable, scripted.__file__, *fault]))


@pytest.fixture
def files(tmp_path):
    def of(rows, name="dev"):
        sides = zip(("src", "ref"), zip(*rows, strict=True), strict=True)
        return {side: write(tmp_path / f"{name}.{side}", lines) for side, lines in sides}

    return of


@pytest.fixture
def dev(files):
    return files(scripted.pairs(200))
