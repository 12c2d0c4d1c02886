"""`watch --outputs`, for any toolkit that writes its validation output."""

import os
import threading
import time
import zipfile

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.readers.lines import read_parallel
from fluinad_monitor.trainers import files, trainer_of
from tests.readers.bilingual_files import memory
from tests.sockeye_runs import wait_for
from tests.toy_task import history, read, snapshot, write


def steps(folder):
    return [line["checkpoint"] for line in history(folder)]


@pytest.fixture
def command(task, profile, tmp_path):
    own = ["--outputs", tmp_path / "run[1]/{step}.hyps", "--profile", profile.path, "--once"]
    return ["watch", tmp_path / "run[1]", *own, "--ref", task.dev_trg]


def test_the_same_translations_give_sockeyes_numbers_in_any_wrapping(
    task, profile, tmp_path, cli, command
):
    outputs, folder = [task.output(wrong) for wrong in (30, 20, 9, 3)], tmp_path / "run[1]"
    fluinad.watch(task.decode_folder(tmp_path / "s", outputs), profile=profile.path, once=True)
    write(folder / "0050.hyps", outputs[0])
    write(
        folder / "100.hyps",
        [f"{n} ||| {x} ||| -1" for n, o in enumerate(outputs[1]) for x in (o, "a")],
    )
    write(folder / "1000.hyps", [f"H-{n}\t-0.5\t{line}" for n, line in enumerate(outputs[2])][::-1])
    (folder / "2000.hyps").write_text("\r\n".join([*outputs[3], ""]), "utf-8-sig")
    write(folder / "best.hyps", ["not a step"])
    assert cli(*command, "--src", task.dev_src)[0] == 0
    assert steps(folder) == [50, 100, 1000, 2000]
    unlike = dict.fromkeys(("checkpoint", "time", "seconds", "schemes"))
    assert [x | unlike for x in history(folder)] == [x | unlike for x in history(tmp_path / "s")]

    moved = folder.rename(tmp_path / "moved")
    write(moved / "3000.hyps", task.references)
    assert list(fluinad.watch(moved, once=True))[-1] == fluinad.select(moved).checkpoint == 3000
    assert fluinad.explain(moved, checkpoint=50).flagged == 30


@pytest.mark.parametrize(("after_output", "after_references"), [(2, 0), (0, 2), (1, 2)])
def test_blank_lines_at_the_end_of_a_file_change_nothing(
    task, profile, tmp_path, after_output, after_references
):
    write(tmp_path / "1.hyps", task.output(9) + [""] * after_output)
    write(tmp_path / "2.hyps", task.output(9)[:-1])
    write(tmp_path / "3.hyps", [*task.output(9), "", "", "one line too many"])
    references = write(tmp_path / "dev", task.references + [""] * after_references)
    options = {"outputs": tmp_path / "{step}.hyps", "references": references, "once": True}
    results = fluinad.watch(tmp_path, profile=profile.path, **options)
    clean = fluinad.Scorer(profile, task.references).score(task.output(9)).result
    assert list(results) == [1]
    assert (results[1].segments, results[1].means) == (clean.segments, clean.means)


def test_a_live_run_is_followed_and_no_half_written_file_is_read(
    task, profile, tmp_path, monkeypatch
):
    monkeypatch.setattr(files, "_STILL", 3)
    text = "".join(f"{line}\n" for line in task.output(5))
    options = {"outputs": tmp_path / "{step}.out", "references": task.dev_trg, "interval": 0.02}
    watcher = threading.Thread(
        target=fluinad.watch, args=[tmp_path], kwargs={"profile": profile.path, **options}
    )
    watcher.start()
    for step in (1, 2):
        for cut in (0, 500, -9, None):
            (tmp_path / f"{step}.out").write_text(text[:cut])
            time.sleep(0.2)
        wait_for(
            lambda n=step: (tmp_path / "fluinad/history.jsonl").exists() and n in steps(tmp_path)
        )
    watcher.join(120)
    assert not watcher.is_alive()
    whole = fluinad.score(profile, tmp_path / "1.out", ref=task.dev_trg)
    assert [line["bleu"] for line in history(tmp_path)] == [whole.bleu] * 2
    assert not (tmp_path / "fluinad/discarded").exists()


def test_a_toolkit_may_leave_out_the_last_line_end(task, tmp_path, cli, command):
    (folder := tmp_path / "run[1]").mkdir()
    for step in (1, 2):
        (folder / f"{step}.hyps").write_text("\n".join(task.references))
    cli(*command)
    assert steps(folder) == [1, 2]


def test_weights_are_kept_once_they_are_whole(task, tmp_path, cli, command):
    folder = tmp_path / "run[1]"
    for step, wrong in ((1, 9), (2, 1), (3, 0)):
        write(folder / f"{step}.hyps", task.output(wrong))
        with zipfile.ZipFile(folder / f"model-{step}.pt", "w") as archive:
            archive.writestr("data", f"weights {step}")
    os.truncate(folder / "model-3.pt", 40)
    expected = (folder / "model-2.pt").read_bytes()
    cli(*command, "--weights", folder / "model-{step}.pt")
    (folder / "model-2.pt").unlink()
    assert fluinad.select(folder).params.read_bytes() == expected


def test_a_profile_is_fitted_on_the_text_that_is_named(task, profile, tmp_path, cli, refusal):
    write(tmp_path / "1.hyps", task.output(4))
    command = ["watch", tmp_path, "--once", "--outputs", tmp_path / "{step}.hyps"]
    command += ["--ref", task.dev_trg, "--src", task.dev_src]
    assert "--source and --target, or give a --profile" in refusal(*command)
    assert not (tmp_path / "fluinad").exists()
    cli(*command, "--source", task.train_src, "--target", task.train_trg)
    assert history(tmp_path)[0]["signature"].startswith(profile.signature)


def test_mistakes_and_other_text_are_refused(task, tmp_path, cli, refusal, command):
    folder = write(tmp_path / "run[1]/notes", []).parent
    assert "no file matches" in refusal(*command)
    assert "add --ref" in refusal(*command[:-2])
    assert "needs {step}" in refusal(*command, "--outputs", "*.hyps")
    assert "go with --outputs" in refusal("watch", folder, "--src", task.dev_src)
    write(folder / "1.hyps", task.output(4))
    cli(*command)
    before = snapshot(folder)
    assert "would not compare" in refusal(*command, "--src", task.dev_src)
    assert "would not compare" in refusal(*command[:-1], write(tmp_path / "other", task.output(1)))
    assert snapshot(folder) == before


def test_eoles_dumped_predictions_are_scored(task, profile, tmp_path, cli, command):
    rows = zip(task.sources, task.references, task.output(12), strict=True)
    blocks = [f"SOURCE: {s}\nRAW REF: {r}\nREF: {r}\nPRED: {p}\n" for s, r, p in rows]
    write(tmp_path / "run[1]/500.hyps", blocks)
    assert cli(*command)[0] == 0
    assert history(tmp_path / "run[1]")[0]["fi_percent"] == 10


@pytest.mark.parametrize("languages", [("de", "en"), ("de", "en", "fr")])
def test_the_run_remembers_which_pair_of_a_memory_it_trained_on(
    task, tmp_path, cli, command, languages
):
    pairs = list(zip(read(task.train_src), read(task.train_trg), strict=True))[:50]
    units = (dict(zip(languages, (target, source, "x"), strict=False)) for source, target in pairs)
    tmx = write(tmp_path / "memory.tmx", [memory(*units)])
    write(tmp_path / "run[1]/1.hyps", task.output(9))
    assert cli(*command, "--src", task.dev_src, "--source", tmx, "--pair", "en", "de")[0] == 0
    assert cli(*command, "--src", task.dev_src)[0] == 0
    assert list(read_parallel(trainer_of(tmp_path / "run[1]").training_text())) == pairs
    assert fluinad.explain(tmp_path / "run[1]").training_pairs == 50
