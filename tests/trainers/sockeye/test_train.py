"""`fluinad train` on the real Sockeye 3."""

import json
import re
import shlex
import shutil
import socket
import sys
import venv
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from tests.sockeye_runs import STOP_SOON, Run, finish, prepare_data
from tests.toy_task import curve, discarded, history, read, read_jsonl, write
from tests.two_languages import TwoLanguages

CONFIGS = Path(__file__).parents[3] / "configs"


def checkpoints(run):
    return [line["checkpoint"] for line in history(run.folder)]


@pytest.fixture(scope="module")
def plain(task, tmp_path_factory):
    run = Run(task, tmp_path_factory.mktemp("plain") / "model")
    run.plain(4)
    return run


@pytest.fixture(scope="module")
def monitored(task, tmp_path_factory):
    run = Run(task, tmp_path_factory.mktemp("monitored") / "model")
    run.log = run.monitored(4, "--config", CONFIGS / "monitor.yaml")
    return run


def test_the_weights_are_those_of_an_unmonitored_run(plain, monitored):
    assert monitored.weights(4) == plain.weights(4) != plain.weights(3)
    arguments = [
        SockeyeFolder(run.folder).arguments() | {"output": None} for run in (plain, monitored)
    ]
    assert arguments[0] == arguments[1]


def test_each_checkpoint_is_in_the_log_metrics_history_and_tensorboard(monitored):
    rates = [line["fi_percent"] for line in history(monitored.folder)]
    assert checkpoints(monitored) == [1, 2, 3, 4]
    assert any(rates)
    assert monitored.metrics("fi-val") == rates
    assert curve(monitored.folder) == list(enumerate(rates, 1))
    logged = re.findall(r"checkpoint (\d+): FI ", (monitored.folder / "log").read_text())
    assert logged == ["1", "2", "3", "4"]
    assert monitored.log.count("decode more with Sockeye's --decode-and-evaluate") == 1
    assert not monitored.scorers()


def test_the_log_ends_with_the_command_that_releases_the_run(monitored):
    command = shlex.join(["fluinad", "release", str(monitored.folder), "--python", sys.executable])
    last_line = (monitored.folder / "log").read_text().splitlines()[-1]
    assert f"Next step: `{command}`" in last_line
    assert monitored.log.count("Next step:") == 1


def test_outputs_that_met_the_length_limit_are_known_as_cut_off(task, profile, tmp_path):
    """A model that has learnt nothing seldom ends a sentence."""
    run = Run(task, tmp_path / "model", "--initial-learning-rate", 1e-9)
    run.monitored(1, "--profile", profile.path, "--dev-set", "old", *task.files("medical")[2:])
    for name in ("", "old"):
        rows = read_jsonl(run.folder / "fluinad/segments" / name / "00001.jsonl")
        lengths = [len(row["output"].split()) for row in rows if row["cut_off"]]
        assert len(lengths) > len(rows) / 2
        assert min(lengths) > 5


def test_watch_fits_the_same_profile_and_writes_the_same_history(plain, monitored):
    fluinad.watch(plain.folder)
    for watched, trained in zip(history(plain.folder), history(monitored.folder), strict=True):
        # Only the hook knows what was cut off, which makes an omission certain.
        assert watched["findings"].pop("omission") <= trained["findings"].pop("omission")
        assert watched["means"].pop("risk") <= trained["means"].pop("risk")
        assert watched | {"time": 0, "seconds": 0} == trained | {"time": 0, "seconds": 0}
    assert fluinad.select(plain.folder).params.is_file()


def test_resuming_refits_nothing_and_fills_what_plain_sockeye_trained(task, monitored, tmp_path):
    run = Run(task, tmp_path / "model")
    shutil.copytree(monitored.folder, run.folder, symlinks=True)
    saved = run.folder / "args.yaml"
    saved.write_text(saved.read_text().replace(str(monitored.folder), str(run.folder)))
    run.plain(5)
    assert "fitting a profile" not in run.monitored(6, "--stop", "risen", "--keep", 9)
    assert checkpoints(run) == [step for step, _ in curve(run.folder)] == [1, 2, 3, 4, 5, 6]
    assert None not in run.metrics("fi-val")

    run.arguments.append("--overwrite-output")
    assert "fitted on the same text" in run.monitored(2)
    assert checkpoints(run) == [step for step, _ in curve(run.folder)] == [1, 2]
    assert len(discarded(run.folder)) == 6
    assert Settings.read(Layout(run.folder)) == Settings()


def test_a_stop_honours_the_minimum_is_final_and_leaves_a_resumable_run(task, lenient, tmp_path):
    run = Run(task, tmp_path / "model", "--min-updates", 80)
    assert "stopping at checkpoint 4. target:" in run.monitored(
        9, "--profile", lenient.path, *STOP_SOON
    )
    assert [bool(line["stop"]) for line in history(run.folder)] == [False, False, False, True]
    assert "ended at checkpoint 4" in run.monitored(9)
    shutil.copytree(run.folder.rename(tmp_path / "original"), run.folder)  # Links become files.
    assert "ended at checkpoint 4" in run.monitored(9, *STOP_SOON)
    assert len(run.metrics("epoch")) == 4
    run.plain(6)
    assert len(run.metrics("epoch")) == 6
    assert "stopping at checkpoint 7" in run.monitored(9)
    assert "stopping at" not in run.monitored(9, "--stop", "none")
    assert checkpoints(run)[-1] == 9


def test_kept_weights_are_the_scored_ones_through_pruning_and_reloads(task, lenient, tmp_path):
    # Perplexity on another domain soon stops improving, and Sockeye goes back to its best weights.
    more = ["--learning-rate-reduce-num-not-improved", 1, "--keep-last-params", 1]
    general = ["-s", task.train_src, "-t", task.train_trg]
    run = Run(task, tmp_path / "model", *more, domain="medical", data=general)
    log = run.monitored(8, "--profile", lenient.path, "--keep", 5, "--margin", 100)
    reloads = {
        n
        for n, part in enumerate(log.split("\tLearning-rate="), 1)
        if "from best checkpoint" in part
    }
    recorded = json.loads((run.folder / "fluinad/reloads.json").read_text())["checkpoints"]
    assert recorded == {str(n): n in reloads for n in range(1, 9)}

    selection = fluinad.select(run.folder, top=5)
    assert (run.folder / "params.fi_best").samefile(selection.params)
    assert len(list((run.folder / "fluinad/weights").iterdir())) == 5
    assert len(selection.top) == 5
    assert reloads & set(selection.top), "this run no longer meets the trap that it is here to test"
    finish(
        [sys.executable, "-m", "sockeye.average", *selection.top.values(), "-o", tmp_path / "mean"]
    )
    trapped = min(reloads & set(selection.top))
    scored = read(run.folder / f"decode.output.0.{trapped:05d}")
    assert run.translate() != scored
    (run.folder / "params.best").unlink()
    (run.folder / "params.best").symlink_to(selection.top[trapped])
    assert run.translate() == scored


def test_plain_sockeye_trains_on_alike_after_a_selection_is_applied(task, lenient, tmp_path):
    # Perplexity on reversed text only rises, so Sockeye goes back to checkpoint 1 every time.
    backwards = [" ".join(reversed(line.split())) for line in task.references]
    target = write(tmp_path / "backwards", backwards)
    run = Run(task, tmp_path / "model", "-vt", target, "--learning-rate-reduce-num-not-improved", 1)
    run.monitored(2, "--profile", lenient.path, "--ref", task.dev_trg, "--margin", 0)
    untouched = shutil.copytree(run.folder, tmp_path / "untouched", symlinks=True)
    selection = fluinad.select(run.folder, apply=True)
    assert selection.checkpoint != selection.sockeye_best, "the choice must be another"
    scored = read(run.folder / f"decode.output.0.{selection.checkpoint:05d}")
    assert run.translate("fi_selected") == scored
    assert "from best checkpoint" in run.plain(3)
    after_applying = run.weights(3)
    shutil.rmtree(run.folder)
    untouched.rename(run.folder)
    run.plain(3)
    assert after_applying == run.weights(3)


def test_adaptation_scores_the_parent_and_further_dev_sets_without_harm(task, plain, tmp_path):
    runs = [
        Run(task, tmp_path / name, *plain.parent_arguments(), domain="medical") for name in "ab"
    ]
    runs[0].plain(3)
    general = ["--dev-set", "general", task.dev_src, task.dev_trg]
    runs[1].monitored(3, "--config", CONFIGS / "adapt.yaml", *general)
    assert runs[0].weights(3) == runs[1].weights(3)
    lines = history(runs[1].folder)
    assert [line["checkpoint"] for line in lines] == [0, 1, 2, 3]
    assert lines[3]["against_parent"]["points"] == lines[3]["fi_percent"] - lines[0]["fi_percent"]
    assert lines[3]["bleu"] > lines[0]["bleu"]
    before, after = (lines[n]["dev_sets"]["general"] for n in (0, 3))
    assert before["bleu"] > after["bleu"]
    assert before["thresholds"] != lines[0]["thresholds"]
    assert before["reference_fluent_percent"] > 70


def test_probes_are_scored_at_each_checkpoint_and_change_no_weight(task, profile, tmp_path):
    larger = ["--max-seq-len", 26, "--checkpoint-interval", 100, "--initial-learning-rate", 0.008]
    plain, probed = (Run(task, tmp_path / name, *larger) for name in ("plain", "probed"))
    plain.plain(10)
    probed.monitored(10, "--profile", profile.path, "--probes", "--probe-count", 30)
    log = probed.monitored(15)  # A resumed run keeps its probes.
    assert probed.weights(2) == plain.weights(2)
    last = history(probed.folder)[-1]["probes"]
    (again,) = fluinad.probe(probed.folder, count=30)
    assert last["kinds"]["joined"] == again.to_dict()["kinds"]["joined"]
    assert curve(probed.folder, "probes/joined")[-1] == (
        3,
        pytest.approx(again.kinds["joined"].percent),
    )
    assert "capitals" in last["off"]
    listed = log.rpartition("probes failed: ")[2].partition("\n")[0]
    for kind, rate in last["kinds"].items():  # The log lists the kinds that have any failure.
        assert (f"{kind} {rate['failed']} of {rate['probes']}" in listed) == bool(rate["failed"])
    assert again.kinds["verbatim"].vocabulary == again.kinds["verbatim"].failed > 0


def test_guarded_fi_can_be_sockeyes_own_metric(task, profile, tmp_path):
    run = Run(task, tmp_path / "model", "--optimized-metric", "fi")
    run.monitored(5, "--profile", profile.path)
    guarded, raw = run.metrics("fi-guarded-val"), run.metrics("fi-val")
    best = fluinad.select(run.folder).sockeye_best
    assert best == guarded.index(min(guarded)) + 1
    assert raw[0] == min(raw)
    assert best > 1


def test_prepared_data_a_config_file_factors_and_more_references(task, tmp_path):
    def factor(path):
        return write(
            tmp_path / f"{path.name}.f", [" ".join(w[0] for w in s.split()) for s in read(path)]
        )

    factors = ["-sf", factor(task.train_src), "-tf", factor(task.train_trg)]
    settings = {"prepared_data": str(prepare_data(task, tmp_path / "prepared", *factors))}
    more = ["--source-factors-num-embed", 4, "--target-factors-num-embed", 4]
    more += ["-vsf", factor(task.dev_src), "-vtf", factor(task.dev_trg)]
    data = ["--config", write(tmp_path / "sockeye.yaml", [json.dumps(settings)])]
    run = Run(task, tmp_path / "model", *more, "--max-updates", 40, data=data)
    dev_set = fluinad.DevSet("again", [task.dev_src, factor(task.dev_src)], task.dev_trg)
    second = write(tmp_path / "second", task.references[::-1])
    assert (
        fluinad.train(run.arguments, fluinad.TrainOptions(references=second, dev_sets=[dev_set]))
        == 0
    )
    assert checkpoints(run) == [1, 2]
    assert history(run.folder)[1]["signature"].endswith("refs:2")
    assert history(run.folder)[1]["dev_sets"]["again"]["bleu"] > 0


def test_two_ranks_have_one_scorer_and_stop_together(task, lenient, tmp_path):
    run = Run(
        task, tmp_path / "model", "--dist", data=["-d", prepare_data(task, tmp_path / "data")]
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", _free_port()]
    finish([*torchrun, *run.command(1, "--profile", lenient.path, *STOP_SOON)[1:]])
    log = finish([*torchrun, *run.command(9)[1:]])  # Each rank has to find the stored rule.
    assert checkpoints(run) == [1, 2]
    assert (log.count("checkpoint 2: FI"), log.count("Training finished")) == (1, 2)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize(
    ("more", "remedy"),
    [
        (["--decode-and-evaluate", 0], "use 500, or -1"),
        (["--local_rank", 0], "DeepSpeed"),
        (["--prepared-data", "{prepared}"], "pass it as --profile"),
        (["--amp", "--apex-amp"], "Use either --amp"),
        (["--no-such-flag"], "unrecognized arguments: --no-such-flag"),
    ],
)
def test_what_could_not_be_monitored_is_refused_before_training(
    task, tmp_path, refusal, more, remedy
):
    write(tmp_path / "data.info", ["!DataInfo", "sources: [/gone.de]", "targets: [/gone.en]"])
    run = Run(task, tmp_path / "model", *(str(word).format(prepared=tmp_path) for word in more))
    assert remedy in refusal("train", "--", *run.arguments, "--max-updates", 20)
    assert not run.folder.exists()


def test_a_new_run_needs_the_target_of_its_rule(task, tmp_path, refusal):
    run = Run(task, tmp_path / "model", "--max-updates", 20)
    assert "--target-fi" in refusal("train", "--stop", "target", "--", *run.arguments)
    assert not run.folder.exists()


def test_an_interpreter_without_sockeye_gets_the_install_command(tmp_path, refusal):
    venv.create(tmp_path / "bare", symlinks=True)
    line = refusal("train", "--python", tmp_path / "bare/bin/python", "--", "-o", "x")
    assert f"{tmp_path}/bare/bin/python -m pip install --no-deps sockeye==3.1.34" in line
    assert "No such file" in refusal("train", "--python", tmp_path / "absent", "--", "-o", "x")


def test_two_target_languages_get_a_curve_each(task, tmp_path):
    two = TwoLanguages(task, tmp_path, tags=True, spaced=True)
    run = Run(two, tmp_path / "model", "--max-seq-len", 30)
    assert "; in the language 'zh': FI" in run.monitored(2)
    for code in ("en", "zh"):
        assert [step for step, _ in curve(run.folder, f"languages/{code}/fi_percent")] == [1, 2]
