import pytest

from fluinad_monitor import OwnJudge
from fluinad_monitor.releasing.request import ReleaseRequest


def test_the_command_repeats_the_judge():
    judge = OwnJudge("http://localhost:8000/v1", "small")
    command = ReleaseRequest(model_dir="run", judge=judge).command_line()
    assert command[-4:] == ["--judge", "http://localhost:8000/v1", "--judge-model", "small"]


@pytest.mark.parametrize("url", ["http://me:secret@localhost/v1", "http://localhost/v1?key=secret"])
def test_a_secret_in_the_judges_address_is_put_into_no_command(url):
    assert ReleaseRequest(model_dir="run", judge=OwnJudge(url, "small")).command_line() is None
