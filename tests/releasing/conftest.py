import json

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor import trainers
from tests import tiny_toolkit
from tests.toy_task import read, write


class Workshop:
    """Runs of the tiny toolkit, on a domain `new` and a domain `old` of the toy task."""

    def __init__(self, task, profile, folder):
        self.folder, self.profile = folder, profile
        pairs = list(dict(zip(read(task.train_src), read(task.train_trg), strict=True)).items())
        self.text = {"new": pairs[:160], "old": pairs[160:320], "train": pairs[320:400]}
        self.text["test"] = pairs[400:500]
        self.phrases = {
            source: ("old" if name == "old" else "new", target)
            for name, some in self.text.items()
            for source, target in some
        }
        self.old, self.test = (self.files(name, folder / name) for name in ("old", "test"))

    def files(self, name, stem, ends=(".src", ".ref")):
        sides = zip(ends, zip(*self.text[name], strict=True), strict=True)
        return [write(stem.with_suffix(end), lines) for end, lines in sides]

    def weights(self, path, new, old=1):
        return write(path, [json.dumps({"new": new, "old": old})])

    def output(self, weights, name="new"):
        skills = tiny_toolkit.load(weights)
        return [tiny_toolkit.translate(skills, self.phrases, s) for s, _ in self.text[name]]

    def train(self, name, *skills, parent=None, first=1):
        """A watched run whose checkpoints have those skills in the new and the old domain."""
        run = self.folder / name
        write(run / "tiny.phrases", [json.dumps(self.phrases)])
        self.files("new", run / "dev")
        self.files("train", run / "train", (".src", ".trg"))
        if parent:
            (run / "parent").write_text(str(parent))
            write(run / "0.output", self.output(parent))
        for step, skill in enumerate(skills, first):
            write(
                run / f"{step}.output", self.output(self.weights(run / f"{step}.weights", *skill))
            )
        fluinad.watch(run, profile=self.profile.path, once=True)
        return run

    def adapt(self, *skills, name="run"):
        return self.train(name, *skills, parent=self.weights(self.folder / "parent.weights", 0.2))

    @property
    def old_set(self):
        return ["--dev-set", "old", *self.old]


@pytest.fixture
def shop(task, profile, tmp_path, monkeypatch):
    """Listing the toolkit is all that it takes to add it."""
    monkeypatch.setattr(trainers, "TRAINERS", [tiny_toolkit.Tiny, *trainers.TRAINERS])
    monkeypatch.chdir(tmp_path)
    tiny_toolkit.DECODED.clear()
    return Workshop(task, profile, tmp_path)


@pytest.fixture
def late_refusal(cli):
    """Run `release` until it fails, after some translating; returns its last line."""

    def run(*arguments):
        status, out, err = cli("release", *arguments, "--probes", 0)
        assert (status, out) == (2, "")
        return err.splitlines()[-1]

    return run


@pytest.fixture
def release(cli):
    """Run `release` without probes; returns its status and its JSON."""

    def run(*arguments):
        status, out, err = cli("release", *arguments, "--probes", 0, "--format", "json")
        assert out, err
        return status, json.loads(out)

    return run
