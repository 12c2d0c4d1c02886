import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.models import kneser_ney
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.training_text import read_held_out
from fluinad_monitor.text.corpus import Corpus
from tests.toy_task import read, write


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_equal_text_gives_an_equal_profile_however_it_is_saved(task, profile, tmp_path):
    saved = tmp_path / "train.gz"
    saved.write_bytes(
        gzip.compress(b"\xef\xbb\xbf" + task.train_trg.read_bytes().replace(b"\n", b" \r\n"))
    )
    held_out = {"held_out": task.dev_trg, "held_out_source": task.dev_src}
    fluinad.fit(saved, tmp_path / "again", source=task.train_src, **held_out)
    assert contents(tmp_path / "again") == contents(profile.path)


def test_thresholds_pass_nine_references_in_ten_and_catch_mismatched_pairs(profile, task):
    scorer = fluinad.Scorer(profile, task.references)
    assert scorer.score(task.references).result.fluent_percent == pytest.approx(90, abs=1)
    shifted = (task.references[n:] + task.references[:n] for n in range(1, 21))
    rates = [scorer.score(lines).result.inadequate_percent for lines in shifted]
    assert 97 < sum(rates) / len(rates) < 99.9


@pytest.mark.parametrize("held_out", [None, "train"])
def test_the_fluency_threshold_never_comes_from_memorised_text(task, tmp_path, held_out, caplog):
    lines = read(task.train_trg)
    text = write(tmp_path / "train", lines * 2)  # Every kept-out line has a twin.
    fitted = fluinad.fit(text, tmp_path / "profile", held_out=held_out and text)
    assert fluinad.Scorer(fitted, task.references).score(task.references).result.fluent_percent > 80
    assert ("held-out text is training text" in caplog.text) == bool(held_out)


def test_own_thresholds_and_settings_are_used_and_signed(task, profile, tmp_path):
    options = fluinad.FitOptions(fluency="slor", fm="relative", thresholds={"bleu": 100, "bvss": 1})
    scored = fluinad.Scorer(task.fit(tmp_path / "p", options), task.references).score(
        task.references
    )
    assert scored.result.inadequate_percent == 100
    assert scored.result.means["fm"] == 1
    assert "fluency:slor" in scored.result.signature
    assert "fm:relative" in scored.result.signature
    assert not scored.result.signature.startswith(profile.signature)


def arpa(path, task, order=3, change=str):
    corpus = Corpus.of(change(line).split() for line in read(task.train_trg))
    kneser_ney.estimate(corpus, path, order=order, prune=False)
    return path


def test_an_own_language_model_is_used_as_it_is(task, tmp_path):
    import kenlm

    plain = arpa(tmp_path / "own.arpa", task)
    forms = [plain, tmp_path / "own.arpa.gz"]
    forms[1].write_bytes(gzip.compress(plain.read_bytes().replace(b"\n", b"\r\n")))
    if shutil.which("build_binary"):
        forms.append(tmp_path / "own.bin")
        subprocess.run(["build_binary", plain, forms[-1]], check=True, capture_output=True)
    line = task.references[0]
    expected = kenlm.Model(str(plain)).score(line) / (len(line.split()) + 1)
    for form in forms:
        fitted = task.fit(tmp_path / "profile", fluinad.FitOptions(lm=form))
        assert fluinad.Scorer(fitted, [line]).score([line]).segments[0]["mean_lp"] == pytest.approx(
            expected
        )


def test_a_language_model_in_another_case_is_warned_of(task, tmp_path, caplog):
    task.fit(tmp_path / "p", fluinad.FitOptions(lm=arpa(tmp_path / "lm", task, change=str.upper)))
    assert "check the case and tokenisation" in caplog.text


def test_own_vectors_report_their_coverage(task, tmp_path, cli):
    vectors = write(tmp_path / "few.vec", ["The 1 0", "Goat 0 1"])
    status, _, err = cli(
        "fit", "--target", task.train_trg, "--vectors", vectors, "-o", tmp_path / "p"
    )
    assert status == 0
    assert "of the references' words have a vector" in err


def test_bad_parts_are_refused_and_nothing_is_left(task, tmp_path, refusal):
    command = ["fit", "--target", task.train_trg, "-o", tmp_path / "out/profile"]
    assert "build limit" in refusal(*command, "--lm", arpa(tmp_path / "seven", task, order=7))
    assert "build limit" in refusal(*command, "--order", 7)
    assert "dev.trg is not an ARPA" in refusal(*command, "--lm", task.dev_trg)
    assert "typo.vec: No such file" in refusal(*command, "--vectors", "typo.vec")
    assert "dev.src has 120" in refusal(*command, "--source", task.dev_src)
    assert "word_lp_mid" in refusal(*command, "--fluency", "best")
    assert "at least 20" in refusal(*command, "--target", write(tmp_path / "few", ["a", "b", ""]))
    assert not list((tmp_path / "out").iterdir())


def test_a_folder_of_other_files_is_never_replaced(task, tmp_path, refusal):
    notes = write(tmp_path / "notes.txt", ["mine"])
    assert "notes.txt" in refusal("fit", "--target", task.train_trg, "-o", tmp_path)
    assert read(notes) == ["mine"]


@pytest.mark.parametrize("language", ["zh", "ja"])
def test_text_without_spaces_needs_its_language(tmp_path, cli, refusal, language):
    words = ["先生", "学生", "電車", "公園", "新聞", "料理", "音楽", "時間"]
    rng = random.Random(0)
    lines = ["".join(rng.choices(words, k=6)) + "。" for _ in range(300)]
    command = ["fit", "--target", write(tmp_path / "text", lines), "-o", tmp_path / "p"]
    assert "--language" in refusal(*command)
    assert f"tok:{language}" in cli(*command, "--language", language, "--format", "json")[1]
    assert 40 < fluinad.Scorer(tmp_path / "p", lines[:1]).score([lines[0][2:]]).result.bleu < 100


def test_markers_in_the_training_text_change_nothing(task, profile, tmp_path):
    marked = write(tmp_path / "train", [f"<s> {line} <unk> </s>" for line in read(task.train_trg)])
    held_out = {"held_out": task.dev_trg, "held_out_source": task.dev_src}
    assert (
        fluinad.fit(marked, tmp_path / "p", source=task.train_src, **held_out).signature
        == profile.signature
    )


def test_a_large_text_is_sampled_aloud_and_on_record(task, tmp_path, caplog):
    task.fit(tmp_path / "p", fluinad.FitOptions(max_tokens=5000))
    origin = json.loads((tmp_path / "p/profile.json").read_text())["origin"]
    assert "seeded sample" in caplog.text
    assert origin["sampled"]
    assert 4900 < origin["sample_tokens"] <= 5000
    assert origin["lm"]["sampled"] == (origin["lm"]["estimator"] == "built-in")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_fit_leaves_the_old_profile_whole(profile, tmp_path, number):
    folder = shutil.copytree(profile.path, tmp_path / "out/profile")
    os.mkfifo(text := tmp_path / "slow")
    command = [sys.executable, "-m", "fluinad_monitor", "fit", "--target", text, "-o", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, text.open("w"):
        time.sleep(0.2)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode
    assert contents(folder) == contents(profile.path)
    assert number == signal.SIGKILL or os.listdir(folder.parent) == ["profile"]


def test_several_held_out_references_all_count(task, tmp_path):
    second = write(tmp_path / "second", [f"{line} !" for line in task.references])
    targets = read_held_out([task.dev_trg, second], None, 1, Reader()).targets
    assert (len(targets), sum(line.endswith("!") for line in targets)) == (120, 60)
