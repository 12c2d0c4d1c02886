import json
import socket
import subprocess
import sys

import pytest

import fluinad_monitor as fluinad
from tests import scripted
from tests.toy_task import history, read, write

mlflow = pytest.importorskip("mlflow")


def train(folder, profile, task, wrong, log_to):
    with fluinad.Monitor(folder, profile, task.references, log_to=log_to) as monitor:
        for step, count in wrong.items():
            monitor.update(step, task.output(count))


def test_mlflow_gets_each_step_once_also_after_it_was_down(
    profile, task, tmp_path, monkeypatch, caplog
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        train(tmp_path / "run", profile, task, {1: 30}, "mlflow")
    assert caplog.text.count("cannot log to mlflow") == 1
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/mlflow.db")
    for wrong in ({2: 6}, {3: 3}):
        train(tmp_path / "run", profile, task, wrong, "mlflow")
    client = mlflow.MlflowClient(uri)
    (run,) = (found.info for found in client.search_runs(["0"]))
    points = client.get_metric_history(run.run_id, "fluinad/fi_percent")
    assert [(point.step, point.value) for point in points] == [(1, 25), (2, 5), (3, 2.5)]
    table = json.loads(next(tmp_path.rglob("worst_segments.json")).read_text())
    rows = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    assert [row["step"] for row in rows] == [1] * 20 + [2] * 6 + [3] * 3
    assert {row["output"] for row in rows[-3:]} == set(task.output(3)[:3])
    assert (run.run_name, run.status) == ("run", "FINISHED")


def test_a_run_that_the_environment_names_gets_the_curves_and_is_left_running(
    profile, task, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/mlflow.db")
    client = mlflow.MlflowClient(uri)
    monkeypatch.setenv("MLFLOW_RUN_ID", run_id := client.create_run("0").info.run_id)
    train(tmp_path / "run", profile, task, {1: 30}, "mlflow")
    (run,) = client.search_runs(["0"])
    assert (run.info.run_id, run.info.status) == (run_id, "RUNNING")
    assert run.data.metrics["fluinad/fi_percent"] == 25


def test_wandb_gets_the_curves_and_the_table_offline(profile, task, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("WANDB_MODE", "offline")
    for name in ("WANDB_SWEEP_ID", "WANDB_RUN_ID"):  # As a sweep's agent sets them.
        monkeypatch.setenv(name, "thesweeps")
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")  # Some versions call it regardless.
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("DATA", "CACHE", "CONFIG"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / name))
    folder = task.decode_folder(tmp_path / "run", [task.output(30), task.output(3)])
    _, _, err = cli("watch", folder, "--once", "--profile", profile.path, "--log-to", "wandb")
    assert "cannot log" not in err
    (log,) = folder.glob("wandb/offline-run-*/*.wandb")
    assert b"thesweeps" not in log.read_bytes()
    assert log.read_bytes().count(b"fluinad/critical_percent") >= 2
    tables = [json.loads(f.read_text())["data"] for f in log.parent.rglob("worst*.table.json")]
    assert sorted(map(len, tables)) == [3, 20]


def test_probes_reach_a_tracker_as_curves_and_rows(profile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/mlflow.db")
    dev = map(write, (tmp_path / "s", tmp_path / "r"), zip(*scripted.pairs(50), strict=True))
    src, ref = fluinad.write_probes(*dev, tmp_path / "valid", count=10)
    output = write(
        tmp_path / "run/7.out", [scripted.translate(line, "joined") for line in read(src)]
    )
    fluinad.marian(output, src=src, references=ref, profile=profile.path, log_to=["mlflow"])
    (run,) = mlflow.MlflowClient(uri).search_runs(["0"])
    assert run.data.metrics["fluinad/probes/joined"] == 100
    assert "joined probe" in next(tmp_path.rglob("worst_segments.json")).read_text()


def test_a_tracker_that_hangs_costs_a_warning(profile, task, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("fluinad_monitor.monitor.loop._FOR_TRACKERS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        train(tmp_path, profile, task, {1: 3, 2: 1}, ["mlflow"])
    assert "cannot log to mlflow: it does not answer" in caplog.text
    assert len(history(tmp_path)) == 2


def test_an_unknown_tracker_is_refused_and_none_is_imported_unasked(tmp_path, refusal):
    assert "one of mlflow, wandb" in refusal("train", "--log-to", "comet", "--", "-o", tmp_path)
    code = "import sys, fluinad_monitor as f; f.watch, f.blend, f.Monitor; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mlflow", "wandb", "transformers", "torch", "peft"} & set(loaded)


def test_mlflow_gets_a_new_run_in_another_store_or_for_a_deleted_one(
    profile, task, tmp_path, monkeypatch
):
    def steps_after(step, store):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/{store}.db")
        train(tmp_path / "run", profile, task, {step: 0}, "mlflow")
        client = mlflow.MlflowClient(uri)
        (run,) = (found.info.run_id for found in client.search_runs(["0"]))
        points = client.get_metric_history(run, "fluinad/fi_percent")
        client.delete_run(run)
        return [point.step for point in points]

    monkeypatch.chdir(tmp_path)
    assert list(map(steps_after, (1, 2, 3), "abb")) == [[1], [1, 2], [1, 2, 3]]
