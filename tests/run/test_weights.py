"""A selected file is whole, and is what was scored."""

import io
import os
import shutil

import pytest
import torch

import fluinad_monitor as fluinad
from tests.toy_task import discarded, history, read, write

PLATEAU = ["learning_rate_scheduler_type: plateau-reduce", "learning_rate_reduce_factor: 0.9"]


def weights(number):
    torch.save({"w": torch.full((500,), float(number))}, buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.fixture
def run(task, tmp_path):
    """Sockeye prefers checkpoint 4, and only 3 is significantly better."""
    run = task.decode_folder(tmp_path / "run", [task.output(n) for n in (50, 40, 3, 22)])
    for checkpoint in (1, 2, 3, 4):
        (run / f"params.{checkpoint:05d}").write_bytes(weights(checkpoint))
    (run / "params.best").symlink_to("params.00004")
    return run


@pytest.fixture
def chosen(run, profile):
    def watch_and_select():
        fluinad.watch(run, profile=profile.path, once=True)
        selection = fluinad.select(run)
        assert (run / "params.fi_best").samefile(selection.params)
        return selection.checkpoint, selection.params.read_bytes()

    return watch_and_select


@pytest.mark.parametrize("written", [0, 2, 900, -1])
def test_half_written_weights_wait_until_they_are_whole(run, chosen, written):
    (run / "params.00003").write_bytes(weights(3)[:written])
    assert chosen() == (4, weights(4))
    (run / "params.00003").write_bytes(weights(3))
    assert chosen() == (3, weights(3))


def test_weights_whose_format_cannot_show_their_end_are_copied_again_as_they_grow(run, chosen):
    (run / "decode.output.0.00004").unlink()
    for content in (b"first half", b"first half, second half"):
        (run / "params.00003").write_bytes(content)
        assert chosen() == (3, content)


def test_changed_weights_are_never_named(run, chosen):
    chosen()
    (run / "params.00003").write_bytes(weights(9))
    assert chosen() == (3, weights(3))
    (run / "params.fi_best").write_bytes(weights(9))
    assert "checkpoint 3" in fluinad.select(run).explanation[0]
    assert chosen() == (4, weights(4))


def test_writing_to_params_best_after_applying_loses_neither_file(run, chosen):
    chosen()
    (run / "params.00003").unlink()
    fluinad.select(run, apply=True)
    (run / "params.best").write_bytes(b"an average")
    assert chosen() == (3, weights(3))
    assert fluinad.undo_selection(run)
    (average,) = run.glob("fluinad/discarded/*/weights/*")
    assert (average.read_bytes(), os.readlink(run / "params.best")) == (
        b"an average",
        "params.00004",
    )


@pytest.mark.parametrize(
    "edit", [lambda line: line.replace("e", "e@@ ", 1), str.upper, "{} x".format]
)
def test_an_edited_decode_changes_neither_the_record_nor_the_weights(run, chosen, edit):
    chosen()
    (run / "params.00003").unlink()
    before = history(run)
    for file in run.glob("decode.output.*"):
        write(file, map(edit, read(file)))
    assert (chosen(), history(run)) == ((3, weights(3)), before)


def test_a_checkpoint_that_was_trained_again_sets_the_old_one_aside(run, chosen, task):
    chosen()
    write(run / "decode.output.0.00003", task.output(1))
    (run / "params.00003").write_bytes(weights(33))
    assert chosen() == (3, weights(33))
    assert [line["checkpoint"] for line in discarded(run)] == [3]
    assert [f.read_bytes() for f in run.glob("fluinad/discarded/*/weights/*")] == [weights(3)]


def test_a_copy_that_has_files_for_links_is_undone_and_applied_again(run, chosen, tmp_path):
    chosen()
    fluinad.select(run, apply=True)
    copy = shutil.copytree(run, tmp_path / "copy")
    assert fluinad.select(copy, apply=True).sockeye_best == 4
    copy = shutil.copytree(copy, tmp_path / "again")
    assert (copy / "params.best").read_bytes() == weights(3)
    assert fluinad.undo_selection(copy)
    assert (copy / "params.best").read_bytes() == weights(4)
    assert not fluinad.undo_selection(copy)


def stalls_at_3(run, *rates):
    rows = zip((9, 8, 8.5, 8.6), rates, strict=False)
    write(run / "args.yaml", PLATEAU)
    write(
        run / "metrics",
        [f"{n}\tlearning-rate={r}\tperplexity-val={p}" for n, (p, r) in enumerate(rows, 1)],
    )


def test_without_the_hooks_record_a_reload_is_known_by_the_weights_themselves(run, chosen):
    stalls_at_3(run, 1, 1, 1, 1)
    (run / "params.00003").write_bytes(weights(2))
    assert chosen() == (4, weights(4))


@pytest.mark.parametrize(
    ("rates", "choice", "doubts"), [((1, 1, 1, 1), 3, 0), ((1, 1, 1, 0.9), 4, 1)]
)
def test_or_by_the_learning_rate_and_what_is_not_known_is_said(run, chosen, rates, choice, doubts):
    stalls_at_3(run, *rates)
    (run / "params.00002").unlink()
    assert chosen() == (choice, weights(choice))
    assert sum("is not known" in line for line in fluinad.select(run).explanation) == doubts
