"""A run's folder holds no training text, and still knows which sentences were trained on."""

import json
import os
import shutil
from pathlib import Path

import pytest
from datasets import Dataset

import fluinad_monitor as fluinad
from fluinad_monitor.run import data_directory, stray_text
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.trainers import trainer_of
from fluinad_monitor.trainers.huggingface import fingerprinting, session
from tests import format_3
from tests.hugging_face_runs import files_with, monitored, pairs, small_trainer, tokenizer
from tests.toy_task import history, read, snapshot, write


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def text(task):
    """Training pairs that are longer than the profile's n-grams, and dev pairs apart from them."""
    train = [pair for pair in pairs(task.folder, "train") if len(pair[1].split()) > 6][:120]
    return train, [pair for pair in pairs(task.folder, "dev", most=8) if pair not in train]


@pytest.fixture
def make_trainer(task, text, tmp_path):
    words = tokenizer(task.folder, ends=True)

    def rows(some, prompt="Translate:"):
        return [dict(words(f"{prompt} {source}", text_target=target)) for source, target in some]

    def make(train=text[0], *, wrap=Dataset.from_list, prompt="Translate:", **more):
        return small_trainer(
            words, tmp_path / "run", wrap(rows(train, prompt)), rows(text[1]), **more
        )

    return make


def seen(run, some):
    return trainer_of(run).seen_in_training([source for source, _ in some])


def test_the_text_is_never_in_the_folder_and_only_its_owner_reads_it(
    make_trainer, text, tmp_path, home, monkeypatch, cli
):
    sentences, while_fitting = [side for pair in text[0] for side in pair], []
    real_stage = session.LiveRun.stage

    def stage(self, staged, **options):
        files = real_stage(self, staged, **options)
        while_fitting.append(files_with(tmp_path / "run", sentences))
        assert self.seen_in_training([text[0][0][0], text[1][0][0]]) == [True, False]
        return files

    monkeypatch.setattr(session.LiveRun, "stage", stage)
    run = monitored(make_trainer())
    assert fluinad.explain(run).training_pairs == len(text[0])
    assert while_fitting == [[]]
    assert not files_with(run, sentences)
    private = files_with(home, sentences)
    assert {path.stat().st_mode & 0o777 for path in private} == {0o600}
    assert private[0].parent.stat().st_mode & 0o777 == 0o700

    moved = run.rename(tmp_path / "moved")
    assert fluinad.explain(moved).training_pairs == len(text[0])
    shutil.rmtree(home)
    assert "give --source and --target" in cli("explain", moved)[2]
    assert seen(moved, text[0] + text[1]) == [True] * len(text[0]) + [False] * len(text[1])


def test_a_model_that_was_trained_on_the_test_text_is_not_released(make_trainer, text, tmp_path):
    run = monitored(make_trainer(), select=fluinad.SelectPolicy(margin=100))
    src, ref = (write(tmp_path / str(side), [pair[side] for pair in text[0]]) for side in (0, 1))
    with pytest.raises(fluinad.FluinadError, match="120 of its segments are in the training text"):
        fluinad.release(run, src=src, ref=ref)


def test_a_run_needs_no_data_directory(make_trainer, text, home, caplog):
    home.write_text("A file is in the way.")
    run = monitored(make_trainer())
    assert "will need --source and --target" in caplog.text
    assert [line["checkpoint"] for line in history(run)] == [0, 2]
    assert all(seen(run, text[0]))


def test_an_evaluation_outside_training_keeps_nothing(make_trainer, home):
    trainer = make_trainer()
    trainer.add_callback(fluinad.HuggingFaceCallback())
    assert "eval_fi_percent" in trainer.evaluate()
    assert not home.exists()


@pytest.fixture
def small_slices(monkeypatch):
    """The sample has 30 rows, and each slice of the rest has 10."""
    for module in (session, fingerprinting):
        monkeypatch.setattr(module, "MOST_ROWS", 30)
    monkeypatch.setattr(fingerprinting, "_ROWS_A_BATCH", 10)
    monkeypatch.setattr(fingerprinting, "_LONGEST_SLICE", -1)


def test_all_of_a_large_set_is_known_and_a_resumed_run_adds_to_it(
    make_trainer, text, profile, small_slices, caplog
):
    first, second = text[0][:90], text[0][90:]
    run = monitored(make_trainer(first), profile)
    assert len(read(trainer_of(run).training_text()[0])) == 30
    assert seen(run, text[0]) == [True] * 90 + [False] * 30
    monitored(make_trainer(second, steps=4, prompt="English:"), resume=True)
    assert all(seen(run, text[0]))
    assert "knows only" not in caplog.text


def test_a_run_that_was_cut_short_says_that_it_knows_only_some(
    make_trainer, text, profile, small_slices, caplog
):
    trainer = make_trainer()
    trainer.training_step = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        monitored(trainer, profile)
    assert 30 <= sum(seen(trainer.args.output_dir, text[0])) <= 40
    assert "knows only" in caplog.text


def test_an_endless_stream_is_known_as_far_as_it_was_trained_on(
    make_trainer, text, profile, small_slices
):
    def endless(rows):
        return Dataset.from_list(rows).to_iterable_dataset().repeat(None)

    run = monitored(make_trainer(wrap=endless), profile)
    assert seen(run, text[0]) == [True] * 70 + [False] * 50


SECRET = "only the training text has this sentence"


@pytest.fixture
def earlier(tmp_path):
    """A run of the last release, with each further place in which that left training text."""
    run = format_3.unpack(tmp_path / "runs") / "huggingface"
    root = run / "_fluinad"
    explanation = json.loads((root / "explanation.json").read_text())
    pair = {"file": str(root / "training.source"), "line": 3, "source": "nun", "target": SECRET}
    segment = {"line": 1, "dev_line": 1, "source": "a", "reference": "b", "output": "c"}
    origin = {**segment, "kind": None, "findings": [], "pairs": [pair | {"why": "recited"}]}
    for folder in (root, root / "discarded/1", root / "discarded/2/_fluinad"):
        write(folder / "explanation.json", [json.dumps(explanation | {"origins": [origin]})])
    for folder in ("discarded/1", "discarded/2/_fluinad", ".start.7.tmp"):
        write(root / folder / "training.source", [f"{SECRET} {folder}"])
        write(root / folder / "training.target", [f"{SECRET} in {folder}"])
    for draft in (".explanation.json.7.tmp", ".start.8.tmp/.training.target.8.tmp"):
        write(root / draft, [SECRET])
    return run


def samples_in(folder):
    return [path for path in folder.rglob("*training.*") if path.is_file()]


@pytest.mark.parametrize("command", ["select", "explain", "report", "watch"])
def test_any_command_moves_an_earlier_releases_text_out_whole(
    earlier, command, cli, home, tmp_path
):
    stored = {path.read_bytes() for path in samples_in(earlier) if ".tmp" not in str(path)}
    flags = {"report": ["-o", tmp_path / "page.html"], "watch": ["--once"]}.get(command, [])
    status, _, log = cli(command, earlier, *flags)
    assert (status, str(data_directory.folder()) in log) == (0, True)
    assert samples_in(earlier) == files_with(earlier, [SECRET]) == []
    assert len(stored) == 6
    assert stored <= {path.read_bytes() for path in data_directory.folder().iterdir()}
    if command != "explain":
        assert SECRET in fluinad.report(earlier, tmp_path / "page.html").read_text("utf-8")


def test_a_mended_folder_knows_its_sources_on_another_machine(earlier, home, tmp_path):
    copy = shutil.copytree(earlier, tmp_path / "copy")  # Its links become folders.
    fluinad.select(copy)
    assert not samples_in(copy)
    shutil.rmtree(home)
    trained = read(earlier.parent / "data/new.train.src")
    asked = [*trained, "nun nun masko", "ugo"]
    assert trainer_of(copy).seen_in_training(asked) == [True] * len(trained) + [False] * 2


def test_a_kill_at_any_removal_loses_nothing(earlier, monkeypatch):
    real_remove, before = stray_text.remove, read(earlier / "_fluinad/training.target")

    def remove_and_die(path):
        real_remove(path)
        raise KeyboardInterrupt

    monkeypatch.setattr(stray_text, "remove", remove_and_die)
    while samples_in(earlier):
        with pytest.raises(KeyboardInterrupt):
            stray_text.move_stray_text(Layout(earlier))
    source, target = map(read, trainer_of(earlier).training_text())
    assert (len(source), target) == (len(before), before)


@pytest.mark.parametrize("obstacle", ["read-only", "no data directory", "a monitor runs"])
def test_a_folder_that_cannot_be_mended_opens_with_a_warning(
    earlier, home, obstacle, monkeypatch, cli, tmp_path
):
    if obstacle == "read-only":  # No mode would stop a test that runs as root.
        real_access = os.access
        monkeypatch.setattr(
            os, "access", lambda path, mode: mode != os.W_OK and real_access(path, mode)
        )
    elif obstacle == "no data directory":
        home.write_text("A file is in the way.")
    else:
        with monkeypatch.context() as patch:
            patch.setattr("fluinad_monitor.run.lock.move_stray_text", lambda layout: None)
            lock = Lock(Layout(earlier))
    before = {
        path: content for path, content in snapshot(earlier).items() if ".tmp" not in str(path)
    }
    status, _, log = cli("report", earlier, "-o", tmp_path / "page.html")
    assert (status, log.count("holds training text")) == (0, 1)
    assert SECRET in Path(tmp_path / "page.html").read_text("utf-8")
    assert before.items() <= snapshot(earlier).items()
    trained = read(earlier.parent / "data/new.train.src")[:5]
    assert all(trainer_of(earlier).seen_in_training(trained))
    if obstacle == "a monitor runs":
        lock.release()
