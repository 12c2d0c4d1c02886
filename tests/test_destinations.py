"""Output never replaces input."""

import json
import subprocess
import sys

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import read, snapshot, write


@pytest.fixture
def run(task, profile, tmp_path):
    run = task.decode_folder(tmp_path / "run", [task.output(9)])
    write(run / "params.00001", ["weights"])
    (run / "params.best").symlink_to("params.00001")
    fluinad.watch(run, profile=profile.path, once=True)
    return run


@pytest.fixture
def commands(run, task):
    test_set = ["--profile", run / "fluinad/profile", "--ref", task.dev_trg]
    return [
        ["score", *test_set, "--hyp", task.dev_trg, "--segments"],
        ["report", run, "-o"],
        ["compare", *test_set, task.dev_trg, "-o"],
    ]


def test_a_runs_files_a_profile_and_weights_anywhere_are_refused(run, commands, tmp_path, refusal):
    (tmp_path / "model.bin").write_bytes(b"PK\3\4\0\0")
    (tmp_path / "link").symlink_to(run / "fluinad/history.jsonl")
    names = ["params.best", "params.fi_best", "metrics", "fluinad/history.jsonl", "fluinad/new"]
    names += ["fluinad/segments/00001.jsonl", "fluinad/profile/lm.arpa", "../model.bin", "../link"]
    before = snapshot(tmp_path)
    for command in commands:
        for name in names:
            assert "write the result to another file" in refusal(*command, run / name)
    assert snapshot(tmp_path) == before


def test_a_result_replaces_an_earlier_one_and_goes_through_a_link(run, commands, tmp_path, cli):
    for number, command in enumerate(commands[:2]):
        (link := tmp_path / f"link{number}").symlink_to(run / f"result{number}")
        assert [cli(*command, link)[0] for _ in range(2)] == [0, 0]
        assert link.is_symlink()
        assert (run / f"result{number}").stat().st_size > 10_000


def test_standard_output_that_is_a_file_gets_the_segments_and_the_result(commands, tmp_path):
    with (tmp_path / "out").open("w") as out:
        command = [sys.executable, "-m", "fluinad_monitor", *commands[0], "/dev/stdout"]
        subprocess.run(command, stdout=out, check=True)
    lines = read(tmp_path / "out")
    assert [json.loads(line)["line"] for line in lines[:120]] == list(range(1, 121))
    assert lines[120].split() == ["segments", "120"]


@pytest.mark.parametrize(
    "content", ["my notes", "<!doctype html><title>Mine</title>", '{"line":1,"reason":"copy"}']
)
def test_a_file_that_is_no_earlier_result_is_refused_anywhere(commands, tmp_path, refusal, content):
    mine = write(tmp_path / "elsewhere/far/away/mine", [content])
    for command in commands:
        assert "not an earlier result" in refusal(*command, mine)
    assert read(mine) == [content]


def test_another_programs_folder_is_not_taken_for_ours(task, profile, tmp_path, refusal):
    write(tmp_path / "a/profile.json", ['{"name": "mine"}'])
    write(tmp_path / "b/SYNTHETIC", ["my own note"])
    run = task.decode_folder(tmp_path / "c", [task.references])
    write(run / "fluinad/notes.txt", ["mine"])
    before = snapshot(tmp_path)
    assert "profile.json" in refusal("fit", "--target", task.train_trg, "-o", tmp_path / "a")
    assert "holds other files" in refusal("demo", tmp_path / "b")
    assert "fluinad" in refusal("watch", run, "--once", "--profile", profile.path)
    assert snapshot(tmp_path) == before
