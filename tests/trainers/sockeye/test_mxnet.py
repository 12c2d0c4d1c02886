"""Sockeye 1 and 2, in the environments that `make test-mxnet` builds."""

from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from tests.sockeye_runs import STOP_SOON, Run, finish
from tests.toy_task import history, read

pytestmark = pytest.mark.mxnet
# Plain Sockeye 1 cannot read its own training state under a current numpy without this.
PLAIN = """
import functools, numpy, sockeye.train
numpy.load = functools.partial(numpy.load, allow_pickle=True)
sockeye.train.main()
"""
SAME = """
import sys, mxnet, numpy
ours, theirs = map(mxnet.nd.load, sys.argv[1:])
assert ours.keys() == theirs.keys()
assert all(numpy.allclose(ours[name].asnumpy(), theirs[name].asnumpy(), 0, 1e-6) for name in ours)
"""


@pytest.fixture(params=[1, 2], ids=["sockeye1", "sockeye2"])
def generation(request):
    return request.param


@pytest.fixture
def new_run(task, tmp_path, generation):
    python = Path(__file__).parents[3] / f".venv-sockeye{generation}/bin/python"
    return lambda name, *more, **options: Run(
        task, tmp_path / name, *more, python=python, **options
    )


def decode(run, checkpoint):
    return read(next(run.folder.glob(f"decode.output.*{checkpoint:05d}")))


def test_logging_selection_and_adaptation_leave_the_weights_alone(
    new_run, generation, task, profile
):
    plain, monitored = new_run("plain"), new_run("monitored", "--keep-last-params", 2)
    plain.plain(4)
    monitored.monitored(4, "--profile", profile.path, "--margin", 100, "--probes")
    assert all(line["probes"]["off"] for line in history(monitored.folder))
    assert (monitored.folder / "params.00004").read_bytes() == (
        plain.folder / "params.00004"
    ).read_bytes()
    assert monitored.metrics("fi-val") == [line["fi_percent"] for line in history(monitored.folder)]
    watched = fluinad.watch(plain.folder, profile=profile.path)
    assert [result.fi_percent for result in watched.values()] == monitored.metrics("fi-val")

    selection = fluinad.select(monitored.folder, apply=True)
    assert (monitored.folder / "params.fi_best").samefile(selection.params)
    assert monitored.translate("fi_selected") == decode(monitored, selection.checkpoint)

    children = [new_run(name, *plain.parent_arguments(), domain="medical") for name in "ab"]
    children[0].plain(2)
    dev_set = ["--dev-set", "general", task.dev_src, task.dev_trg] * (generation == 2)
    children[1].monitored(2, *dev_set, "--probes")
    assert len({(child.folder / "params.00002").read_bytes() for child in children}) == 1
    lines = history(children[1].folder)
    assert all(line["probes"] for line in lines)
    assert [(line["checkpoint"], len(line["dev_sets"])) for line in lines] == [
        (n, generation - 1) for n in range(3)
    ]


def test_a_stopped_run_resumes_with_and_without_the_monitor(new_run, generation, lenient):
    run = new_run("model", "--min-updates", 60)
    decided = 2 if generation == 1 else 3  # Sockeye 1 learns of checkpoint 2 at update 60.
    assert f"stopping at checkpoint {decided}" in run.monitored(
        9, "--profile", lenient.path, *STOP_SOON
    )
    assert len(run.metrics("epoch")) == len(history(run.folder)) == 3
    assert f"ended at checkpoint {decided}" in run.monitored(9, *STOP_SOON)
    run.plain(5, entry=("-c", PLAIN))
    assert len(run.metrics("epoch")) == 5
    run.monitored(6)
    assert [line["checkpoint"] for line in history(run.folder)] == [1, 2, 3, 4, 5, 6]


def test_guarded_fi_can_be_sockeyes_own_metric(new_run, profile):
    run = new_run("model", "--optimized-metric", "fi")
    run.monitored(4, "--profile", profile.path)
    guarded = run.metrics("fi-guarded-val")
    assert guarded[fluinad.select(run.folder).sockeye_best - 1] <= min(guarded[:3])


def test_each_generations_own_trap_is_refused(new_run, generation):
    more, cause = (
        (["--keep-last-params", 1], "2 or more") if generation == 1 else (["--horovod"], "Horovod")
    )
    assert cause in finish(new_run("model", *more).command(1), status=2)


def test_a_blend_is_sockeyes_own_average_and_translates(new_run, task, profile, tmp_path):
    run = new_run("model")
    run.monitored(3, "--profile", profile.path)
    policy = fluinad.SelectPolicy(margin=100)
    blend = fluinad.blend(run.folder, policy=policy, top=2, python=run.python)
    files = [run.folder / f"params.{n:05d}" for n in blend.checkpoints]
    finish([run.python, "-m", "sockeye.average", *files, "-o", tmp_path / "average"])
    finish([run.python, "-c", SAME, blend.params, tmp_path / "average"])
    texts = {"src": task.dev_src, "ref": task.dev_trg}
    assert fluinad.compare(profile, [blend.folder], **texts, python=run.python)[0].result.chrf > 5
    with pytest.raises(fluinad.FluinadError, match="has Sockeye 3"):
        fluinad.blend(run.folder)
