"""`release` for a run of `watch` or `Monitor`, whose toolkit is not known."""

import json
import shlex
import sys

import pytest

import fluinad_monitor as fluinad
from tests import tiny_toolkit
from tests.toy_task import write

SKILLS = {0: 0.2, 1: 0.5, 2: 0.9}


@pytest.fixture(params=["watch", "Monitor"])
def run(shop, request):
    folder, (src, ref) = shop.folder / "a run", shop.files("new", shop.folder / "dev")
    weights = {n: shop.weights(folder / f"{n}.pt", skill) for n, skill in SKILLS.items()}
    if request.param == "watch":
        for step, file in weights.items():
            write(folder / f"{step}.hyps", shop.output(file))
        patterns = {"outputs": folder / "{step}.hyps", "weights": folder / "{step}.pt"}
        fluinad.watch(
            folder, **patterns, references=ref, src=src, profile=shop.profile.path, once=True
        )
        return folder
    sources, references = zip(*shop.text["new"], strict=True)
    with fluinad.Monitor(folder, shop.profile, references, sources=sources) as monitor:
        for step, file in weights.items():
            monitor.update(step, shop.output(file), weights=file)
    return folder


@pytest.fixture
def command(shop):
    phrases = write(shop.folder / "phrases", [json.dumps(shop.phrases)])
    script = shlex.join([sys.executable, tiny_toolkit.__file__])
    return lambda weights: f"{script} {weights} {phrases}"


def test_without_a_command_it_confirms_on_stored_outputs_and_says_so(run, shop, cli, refusal):
    assert "--command" in refusal("release", run, "--src", shop.test[0], "--ref", shop.test[1])
    status, out, _ = cli(*fluinad.select(run).next_command[1:], "--format", "json")
    done = json.loads(out)
    assert (status, done["verdict"], done["results"][""]["segments"]) == (0, "better", 80)
    assert "The written folder was not loaded" in " ".join(done["reasons"])
    assert (run / "release/weights.pt").read_bytes() == (run / "2.pt").read_bytes()


def test_a_command_translates_with_any_checkpoint(run, shop, command, release):
    test_set = ["--src", shop.test[0], "--ref", shop.test[1]]
    status, done = release(run, *test_set, "--command", command("'{weights}'"))
    assert (status, done["verdict"], done["results"][""]["segments"]) == (0, "better", 100)
    assert "not loaded" not in " ".join(done["reasons"])


def test_a_command_that_ignores_the_weights_is_refused(run, command, refusal, late_refusal):
    fixed = command(shlex.quote(str(run / "0.pt")))
    assert "needs {weights}" in refusal("release", run, "--command", fixed)
    line = late_refusal(run, "--command", f": {{weights}}; {fixed}")
    assert "check that --command uses {weights}" in line
