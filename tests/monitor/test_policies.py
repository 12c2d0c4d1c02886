"""A run keeps its policies, field by field, until a flag or an argument changes them."""

import copy
import json
import math
import pickle
from dataclasses import replace

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor import SelectPolicy, StopPolicy
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.settings import GivenPolicies, Settings
from tests import format_3
from tests.toy_task import history, snapshot, write

STOP = StopPolicy(rules=["risen", "target"], target=4, patience=2, warmup=0, rate="critical")
SELECT = SelectPolicy(margin=100, max_forgetting={"a": 50, "b": 60}, keep=7, rate="critical")


def stored(folder):
    return Settings.read(Layout(folder))


def kept(folder):
    return len(list(Layout(folder).weights.iterdir()))


@pytest.fixture
def layout(tmp_path):
    Settings(STOP, SELECT).write(Layout(tmp_path))
    return Layout(tmp_path)


@pytest.mark.parametrize(
    ("given", "changes"),
    [
        ({}, {}),
        ({"patience": 5}, {"patience": 5}),
        ({"target": 9}, {"target": 9}),
        ({"rules": "target"}, {"rules": "target"}),
        ({"rules": "plateau"}, {"rules": "plateau", "target": None}),
        ({"rules": ()}, {"rules": (), "target": None}),
        ({"rules": "none"}, {"rules": (), "target": None}),
    ],
)
def test_only_the_named_fields_of_stopping_change(layout, given, changes):
    settings = GivenPolicies(stop=StopPolicy(**given)).for_run(layout, resuming=True)
    assert settings == Settings(replace(STOP, **changes), SELECT)


@pytest.mark.parametrize(
    ("given", "changes"),
    [
        ({}, {}),
        ({"keep": 5, "rate": "fi"}, {"keep": 5, "rate": "fi"}),
        ({"max_forgetting": {"a": 1}}, {"max_forgetting": {"a": 1, "b": 60}}),
        ({"max_forgetting": {"a": math.inf}}, {"max_forgetting": {"b": 60}}),
        ({"max_forgetting": {}}, {"max_forgetting": {}}),
    ],
)
def test_only_the_named_fields_of_selection_change(layout, given, changes):
    policy = SelectPolicy(**given)
    for same in (policy, copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        settings = GivenPolicies(select=same).for_run(layout, resuming=True)
        assert settings == Settings(STOP, replace(SELECT, **changes))


@pytest.mark.parametrize("given", [{"rules": "target"}, {"target": 3}])
def test_a_new_run_takes_no_half_of_a_target_from_the_folder(layout, given):
    with pytest.raises(fluinad.FluinadError, match="go together"):
        GivenPolicies(stop=StopPolicy(**given)).for_run(layout, resuming=False)


@pytest.fixture
def loop(task, profile, tmp_path):
    """Runs a new monitor over some steps, and returns its last update."""

    def run(steps, wrong=5, names="ab", **policies):
        further = dict.fromkeys(names, task.references)
        with fluinad.Monitor(
            tmp_path, profile, task.references, dev_sets=further, **policies
        ) as monitor:
            for step in steps:
                weights = write(tmp_path / "model.txt", [step])
                update = monitor.update(step, task.output(wrong), dev_sets=further, weights=weights)
        return update

    return run


def test_a_monitor_keeps_its_weights_and_its_rules_until_they_are_lifted(loop, tmp_path):
    stop = StopPolicy(rules="risen", patience=1, warmup=0)
    loop(range(7), stop=stop, select=SELECT)
    assert loop([0, 7], wrong=45).stop.startswith("risen")
    assert (stored(tmp_path), kept(tmp_path)) == (Settings(stop, SELECT), 7 + 1)  # The parent.
    assert not loop([8], wrong=45, stop=StopPolicy(rules=())).stop
    assert not loop([9], wrong=45).stop


def test_a_monitor_that_starts_over_inherits_nothing_and_loses_no_weights(loop, tmp_path):
    loop(range(1, 8), stop=STOP, select=SELECT)
    loop([1, 2, 3], select=SelectPolicy(margin=50))
    assert (stored(tmp_path), kept(tmp_path)) == (Settings(select=SelectPolicy(margin=50)), 3)
    assert len(list(tmp_path.glob("fluinad/discarded/*/weights/*"))) == 7
    assert [line["checkpoint"] for line in history(tmp_path)] == [1, 2, 3]


def test_validating_the_only_step_again_is_no_new_start(loop, tmp_path):
    loop([1], select=SELECT)
    loop([1, 2])
    assert stored(tmp_path).select == SELECT


def test_a_limit_whose_dev_set_is_left_out_is_refused_until_it_is_lifted(loop, tmp_path):
    loop([1], select=SELECT)
    before = snapshot(tmp_path)
    with pytest.raises(fluinad.FluinadError, match="b=none"):
        loop([2], names="a")
    assert snapshot(tmp_path) == before
    loop([2], names="a", select=SelectPolicy(max_forgetting={"b": math.inf}))
    assert stored(tmp_path).select.max_forgetting == {"a": 50}


@pytest.mark.parametrize("lifting", ["a=none", "none"])
def test_select_can_lift_a_limit_without_changing_the_run(task, profile, tmp_path, cli, lifting):
    further, policy = {"a": task.references}, SelectPolicy(max_forgetting={"a": 5})
    with fluinad.Monitor(
        tmp_path, profile, task.references, dev_sets=further, select=policy
    ) as monitor:
        for step, (wrong, forgotten) in enumerate([(40, 0), (20, 0), (0, 30)]):
            monitor.update(step, task.output(wrong), dev_sets={"a": task.output(forgotten)})
    lifted = cli("select", tmp_path, "--max-forgetting", lifting, "--format", "json")[1]
    assert json.loads(lifted)["checkpoint"] == 2
    assert fluinad.select(tmp_path, SelectPolicy(margin=100)).checkpoint == 1


def test_marian_keeps_its_policy_until_it_starts_over(task, profile, tmp_path, cli):
    negated = [f"never {line}" for line in task.references[:12]] + task.references[12:]

    def validate(step, *flags):
        texts = ["--ref", task.dev_trg, "--src", task.dev_src, "--profile", profile.path]
        return float(cli("marian", *texts, *flags, write(tmp_path / f"{step}.out", negated))[1])

    first = validate(100, "--rate", "critical", "--keep", 9)
    assert first == validate(200, "--margin", 3) == pytest.approx(191, abs=0.1)
    assert stored(tmp_path).select == SelectPolicy(rate="critical", keep=9, margin=3)
    assert validate(100) == pytest.approx(201, abs=0.1)
    assert stored(tmp_path) == Settings()


def test_the_callback_stops_and_guards_by_the_runs_policy_until_it_starts_over(tmp_path):
    folder = format_3.unpack(tmp_path)
    run = folder / "huggingface"

    def train(steps, resuming=True, **policies):
        trainer = format_3.hugging_face_trainer(folder, steps, start="huggingface/release")
        callback = fluinad.HuggingFaceCallback(folder / "profile", recalibrate=True, **policies)
        trainer.add_callback(callback)
        trainer.train(resume_from_checkpoint=resuming)
        guarded = [
            row["eval_fi_guarded"] for row in trainer.state.log_history if "eval_fi_guarded" in row
        ]
        return trainer.state.global_step, guarded[-1]

    # The run has forgotten `old`, so under this limit no checkpoint may be preferred.
    stop = StopPolicy(rules="target", target=100, patience=4, warmup=0)
    assert train(120, stop=stop, select=SelectPolicy(max_forgetting={"old": 1}))[0] == 120
    step, guarded = train(400)
    assert (step, guarded > 100) == (160, True)
    step, guarded = train(240, stop=StopPolicy(rules=()), select=SelectPolicy(max_forgetting={}))
    assert (step, guarded < 100) == (240, True)
    train(40, resuming=False)
    assert stored(run) == Settings()
