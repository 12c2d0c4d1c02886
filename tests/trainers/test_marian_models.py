"""Marian's model folders, as far as numpy can tell. `test_other_toolkits` runs Marian itself."""

import shutil
import zipfile

import numpy as np
import pytest
import yaml

import fluinad_monitor as fluinad
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import trainer_of, translator_of
from fluinad_monitor.trainers.marian.folder import Marian
from fluinad_monitor.trainers.marian.translator import MarianTranslator
from fluinad_monitor.trainers.marian.vocabulary import read_tokens
from tests.toy_task import snapshot, write

OPTIONS = np.frombuffer(b"type: transformer" + bytes(12), np.int8)


def weights(path, seed, **shapes):
    random = np.random.default_rng(seed)
    shapes = {"Wemb": (5, 4), "W1": (4, 4), "b1": (1, 4)} | shapes
    tensors = {name: random.normal(size=shape).astype("f4") for name, shape in shapes.items()}
    path.parent.mkdir(exist_ok=True)
    np.savez(path, **tensors, **{"special:model.yml": OPTIONS})
    return path


def save_options(run, **options):
    """As Marian saves them: with the paths that were typed in the folder above."""
    saved = {"model": "run/model.npz", "vocabs": ["data/src.yml", "run/trg.spm"], "beam-size": 3}
    saved |= {"normalize": 0.6, "allow-unk": False, "valid-max-length": 80, "max-length": 50}
    write(run / "model.npz.yml", [yaml.safe_dump(saved | options)])


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A training's folder, on a machine without Marian."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    run = tmp_path / "run"
    write(tmp_path / "data/src.yml", ["</s>: 0", "<unk>: 1", "lo@@: 2", "w: 3", "no: 4"])
    write(run / "trg.spm", ["pieces"])
    save_options(run)
    config = {"models": [weights(run / "model.npz", 0).relative_to(tmp_path).as_posix()]}
    config |= {"vocabs": ["data/src.yml", "run/trg.spm"], "relative-paths": False}
    write(run / "model.npz.decoder.yml", [yaml.safe_dump(config)])
    weights(run / "model.npz.optimizer.npz", 9)
    return run


def backend(run):
    return trainer_of(run).backend(ModelOptions())


def test_a_folder_has_the_mean_the_vocabularies_and_the_runs_own_search(run, tmp_path):
    files = [weights(tmp_path / f"{seed}.npz", seed) for seed in range(3)]
    shares = list(zip(files, (0.5, 0.3, 0.2), strict=True))
    for name in ("one", "two"):
        backend(run).export(shares, tmp_path / name)
    folder = tmp_path / "one"
    assert snapshot(folder) == snapshot(tmp_path / "two")
    assert {m.date_time[0] for m in zipfile.ZipFile(folder / "model.npz").infolist()} == {1980}

    mean = np.load(folder / "model.npz")
    assert mean["special:model.yml"].tobytes() == OPTIONS.tobytes()
    for name in ("Wemb", "W1", "b1"):
        expected = sum(share * np.load(file)[name] for file, share in shares)
        assert mean[name].dtype == np.float32
        np.testing.assert_allclose(mean[name], expected, atol=1e-6)

    config = yaml.safe_load((folder / "decoder.yml").read_text())
    assert config["relative-paths"] is True
    assert (config["beam-size"], config["normalize"], config["max-length"]) == (3, 0.6, 80)
    assert [name[-3:] for name in config["vocabs"]] == ["yml", "spm"]
    names = {"decoder.yml", *config["models"], *config["vocabs"]}
    assert {file.name for file in folder.iterdir()} == names


def test_a_parent_may_have_another_vocabulary_but_not_be_another_model(run, tmp_path):
    own, larger = run / "model.npz", weights(tmp_path / "larger.npz", 1, Wemb=(9, 4))
    backend(run).export([(own, 0.7), (larger, 0.3)], tmp_path / "blend")
    assert np.array_equal(np.load(tmp_path / "blend/model.npz")["Wemb"], np.load(own)["Wemb"])
    other = weights(tmp_path / "other.npz", 1, Wemb=(9, 8), W1=(8, 8))
    with pytest.raises(fluinad.FluinadError, match=r"other\.npz holds the weights of another kind"):
        backend(run).export([(own, 0.7), (other, 0.3)], tmp_path / "refused")
    with pytest.raises(fluinad.FluinadError, match=r"trg\.spm is not a whole \.npz"):
        backend(run).export([(run / "trg.spm", 1)], tmp_path / "no weights")


def test_a_renamed_run_finds_its_files_and_names_one_that_is_gone(run, tmp_path):
    before = backend(run).settings()
    run = run.rename(tmp_path / "renamed")
    assert backend(run).settings() == before
    (tmp_path / "data/src.yml").rename(tmp_path / "elsewhere.yml")
    with pytest.raises(fluinad.FluinadError, match=r"data/src\.yml is not there; copy it into"):
        backend(run).settings()
    shutil.copy(tmp_path / "elsewhere.yml", run / "src.yml")
    assert backend(run).settings() == before


def test_the_parent_is_the_pretrained_model_unless_marian_overwrites_that(run, tmp_path):
    parent = weights(tmp_path / "parent/model.npz", 1)
    assert trainer_of(run).parent_weights() is None
    for given, expected in (("parent/model.npz", parent), ("run/model.npz", None)):
        save_options(run, **{"pretrained-model": given})
        assert trainer_of(run).parent_weights() == expected


def test_without_marian_its_best_is_released_on_stored_outputs(run, task, profile):
    texts = {"references": task.dev_trg, "src": task.dev_src, "profile": profile.path}
    for step, wrong in ((100, 30), (200, 3), (300, 2)):
        weights(run / f"model.iter{step}.npz", step)
        fluinad.marian(write(run / f"valid.{step}.out", task.output(wrong)), **texts)
    assert trainer_of(run).best_step() is None
    best = shutil.copy(run / "model.iter200.npz", run / "model.npz.best-translation.npz")
    assert trainer_of(run).best_step() == 200

    done = fluinad.release(run)
    assert (done.model / "model.npz").read_bytes() == best.read_bytes()
    assert any("was not loaded" in line and "--python" in line for line in done.reasons)
    assert isinstance(trainer_of(done.model), Marian)
    with pytest.raises(fluinad.FluinadError, match="pymarian with --python"):
        translator_of(done.model, ModelOptions())


def test_a_translator_is_known_by_its_content_and_knows_its_vocabulary(run, tmp_path):
    def translator(name, seed):
        backend(run).export([(weights(tmp_path / "w.npz", seed), 1)], tmp_path / name)
        return MarianTranslator(tmp_path / name, ["marian-decoder"], "cpu")

    first, same, other = translator("a", 1), translator("b", 1), translator("c", 2)
    save_options(run, **{"beam-size": 4})
    assert same.identity() == first.identity() != other.identity()
    assert first.identity() != translator("d", 1).identity()

    assert first.limits.unknown("lo@@ w won ä no") == ["won", "ä"]
    assert first.limits.fits("w " * 79, "w") and not first.limits.fits("w " * 80, "w")
    first.refuse_other_subwords([["lo@@ w no"]])
    with pytest.raises(fluinad.FluinadError, match="other subwords"):
        first.refuse_other_subwords([["l@@ ow no"]])


def test_a_vocabulary_has_every_token_that_marian_reads(tmp_path):
    lines = [
        '"</s>": 0',
        "on: 2",
        "1: 1",
        "~: 3",
        r'"\"": 4',
        "a\x85b: 5",
        "\u2028: 6",
        r'"\x01": 7',
    ]
    tokens = ["</s>", "1", "on", "~", '"', "a\x85b", "\u2028", "\x01"]
    assert read_tokens(write(tmp_path / "vocab.yml", lines)) == tokens
    assert read_tokens(write(tmp_path / "vocab.txt", tokens)) == tokens
