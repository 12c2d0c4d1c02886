import json
import re
import shutil
import sys

import peft
import pytest
import torch
import transformers as hf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import fluinad_monitor as fluinad
from fluinad_monitor.trainers.huggingface import generation
from tests import format_3
from tests.hugging_face_runs import pairs, seq2seq, weights
from tests.sockeye_runs import finish
from tests.toy_task import curve, discarded, history, read, read_jsonl, write


def steps(folder):
    return [line["checkpoint"] for line in history(folder)]


def train(trainer, *arguments, resume=None, **options):
    trainer.add_callback(fluinad.HuggingFaceCallback(*arguments, **options))
    trainer.train(resume)
    return trainer


def by_hand(folder, sources):
    """One sentence at a time, with nothing but transformers."""
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(folder)
    words = hf.AutoTokenizer.from_pretrained(folder)
    prompts = (words(f"Translate: {source}", return_tensors="pt") for source in sources)
    ids = (model.generate(prompt["input_ids"], max_new_tokens=29)[0] for prompt in prompts)
    return [words.decode(row, skip_special_tokens=True) for row in ids]


def outputs(folder, step):
    return [row["output"] for row in read_jsonl(folder / f"fluinad/segments/{step:05d}.jsonl")]


@pytest.fixture(scope="module")
def general(task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("general")
    options = {"save_total_limit": 1, "save_steps": 70, "report_to": "tensorboard"}
    return folder, train(seq2seq(task.folder, folder, 200, **options), probes=15)


def test_with_nothing_prepared_the_weights_are_a_plain_runs(general, task, tmp_path):
    folder, trainer = general
    (plain := seq2seq(task.folder, tmp_path, 200)).train()
    assert weights(trainer) == weights(plain)
    assert steps(folder) == [step for step, _ in curve(folder)] == list(range(0, 201, 20))
    texts = (read(folder / f"fluinad/dev.{side}") for side in ("source", "reference"))
    assert list(zip(*texts, strict=True)) == pairs(task.folder, "dev", most=40)
    assert history(folder)[-1]["bleu"] > 15


def test_the_rates_reach_the_trainers_metrics_and_its_reporters(general):
    folder, trainer = general
    ours = [(line["checkpoint"], line["critical_percent"]) for line in history(folder)[1:]]
    logged = (entry for entry in trainer.state.log_history if "eval_loss" in entry)
    assert [(entry["step"], entry["eval_critical_percent"]) for entry in logged] == ours
    events = EventAccumulator(str(next(folder.glob("runs/*")))).Reload()
    assert [(e.step, e.value) for e in events.Scalars("eval/critical_percent")] == ours
    trainer.evaluate()
    assert len(history(folder)) == 11


def test_probes_have_a_curve_and_are_those_of_the_command(general):
    folder, trainer = general
    (probed,) = fluinad.probe(folder / "checkpoint-200", count=15)
    last, logged = (
        history(folder)[-1]["probes"],
        [e for e in trainer.state.log_history if "eval_loss" in e],
    )
    assert last["kinds"] == probed.to_dict()["kinds"] != {}
    for kind, rate in probed.kinds.items():
        assert curve(folder, f"probes/{kind}")[-1] == (200, pytest.approx(rate.percent))
        assert logged[9][f"eval_fluinad_probes_{kind}"] == rate.percent


def test_the_selected_weights_outlast_the_trainers_and_give_what_was_scored(general, task):
    folder, _ = general
    assert [path.name for path in folder.glob("checkpoint-*")] == ["checkpoint-200"]
    sources = [source for source, _ in pairs(task.folder, "dev", most=40)]
    for step, path in fluinad.select(folder, top=2).top.items():
        assert by_hand(path, sources) == outputs(folder, step)
    assert fluinad.explain(folder).training_pairs == len(read(task.train_src))


def test_junk_never_becomes_the_trainers_best(task, profile, tmp_path):
    options = {"metric_for_best_model": "fi_percent", "greater_is_better": False, "eval_steps": 4}
    trainer = seq2seq(task.folder, tmp_path, 160, **options, load_best_model_at_end=True)
    train(trainer, profile)
    lines = {line["checkpoint"]: line for line in history(tmp_path)[1:]}
    best, plain = trainer.state.best_global_step, min(lines, key=lambda n: lines[n]["fi_percent"])
    assert lines[plain]["bleu"] < 2 < 10 < lines[best]["bleu"]


def test_adapting_with_lora_measures_forgetting_and_blends(general, task, tmp_path, cli):
    parent = fluinad.select(general[0])
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(parent.params)
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_2_SEQ_LM", lora_alpha=32))
    folder = tmp_path / "medical"
    trainer = seq2seq(task.folder, folder, 60, model=model, domains=("medical", "general"))
    train(trainer, select=fluinad.SelectPolicy(margin=100))
    first, *_, last = (line["dev_sets"]["general"]["bleu"] for line in history(folder))
    assert first == parent.result.bleu > last
    assert trainer.state.log_history[-2]["eval_general_fluinad_bleu"] == last
    assert (fluinad.select(folder).params / "adapter_config.json").exists()

    blend = fluinad.blend(folder, top=2)
    base = hf.AutoModelForSeq2SeqLM.from_pretrained(parent.params).state_dict()
    name = "model.encoder.layers.0.self_attn.q_proj"
    adapters = (peft.load_peft_weights(folder / f"checkpoint-{n}") for n in blend.checkpoints)
    key = f"base_model.model.{name}.lora_{{}}.weight".format
    change = sum(4 * one[key("B")] @ one[key("A")] for one in adapters) / 2
    mixed = hf.AutoModelForSeq2SeqLM.from_pretrained(blend.folder).state_dict()[f"{name}.weight"]
    expected = base[f"{name}.weight"] + (1 - blend.parent_share) * change
    assert torch.allclose(mixed, expected, atol=1e-5)
    assert blend.mixtures[-1].dev_sets["general"].bleu == pytest.approx(first)

    texts = ["--src", folder / "fluinad/dev.source", "--ref", folder / "fluinad/dev.reference"]
    command = ["compare", *texts, "--profile", folder / "fluinad/profile", "--format", "json"]
    systems = json.loads(cli(*command, general[0], blend.folder)[1])["systems"]
    # The first run means its model as it would ship, whose length limit lets a loop run longer.
    assert systems[0]["bleu"] == pytest.approx(history(folder)[0]["bleu"], abs=0.2)
    assert systems[1]["bleu"] == pytest.approx(blend.chosen.result.bleu)


def test_resuming_goes_on_and_starting_over_sets_the_history_aside(task, profile, tmp_path):
    train(seq2seq(task.folder, tmp_path, 60), profile)
    before = history(tmp_path)
    shutil.rmtree(tmp_path / "checkpoint-60")
    train(seq2seq(task.folder, tmp_path, 80), resume=True)
    assert steps(tmp_path) == [step for step, _ in curve(tmp_path)] == [0, 20, 40, 60, 80]
    assert history(tmp_path)[:3] == before[:3]
    assert history(tmp_path)[3]["output"] == before[3]["output"]
    train(seq2seq(task.folder, tmp_path, 30, eval_strategy="no"), profile, segments=25)
    assert steps(tmp_path) == [0, 20, 30]
    assert len(discarded(tmp_path)) == 6
    rows = read_jsonl(tmp_path / "fluinad/segments/00030.jsonl")
    assert [row["reference"] for row in rows] == [task.references[r["dev_line"] - 1] for r in rows]
    assert (len(rows), rows[-1]["dev_line"] > 25) == (25, True)


def test_the_log_ends_with_the_command_that_releases_the_run(task, profile, tmp_path, caplog):
    trainer = train(seq2seq(task.folder, tmp_path / "my run", 20), profile)
    assert caplog.messages[-1].startswith(f"Next step: `fluinad release '{tmp_path}/my run'` ")
    trainer.evaluate()
    assert caplog.text.count("Next step:") == 1


def test_a_fault_is_a_warning_and_never_the_best(task, profile, tmp_path, monkeypatch, caplog):
    calls, real = [], generation.Generator.generate

    def failing_once(*arguments):
        calls.append(torch.rand(1))
        if len(calls) == 2:
            raise torch.OutOfMemoryError("no room")
        return real(*arguments)

    monkeypatch.setattr(generation.Generator, "generate", failing_once)
    trainer = seq2seq(task.folder, tmp_path / "a", 40, metric_for_best_model="critical_percent")
    train(trainer, profile)
    assert "step 20 is not scored" in caplog.text
    assert (steps(tmp_path / "a"), trainer.state.best_global_step) == ([0, 40], 40)

    unmonitored = train(seq2seq(task.folder, tmp_path / "b", 40), tmp_path / "absent")
    assert "without the monitor" in caplog.text
    assert caplog.text.count("Next step:") == 1  # The unmonitored run has nothing to release.
    assert weights(unmonitored) == weights(trainer)
    with pytest.raises(fluinad.FluinadError, match="is not a profile"):
        train(seq2seq(task.folder, tmp_path / "c", 40, metric_for_best_model="fi"), tmp_path)


def test_two_ranks_share_the_decoding_and_stop_together(task, lenient, tmp_path):
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command += ["--local-addr=127.0.0.1", "-m", "tests.hugging_face_runs"]
    ends = re.findall(
        r"ended at (\d+) with (.*?);", finish([*command, task.folder, tmp_path, lenient.path])
    )
    last = history(tmp_path)[-1]
    assert ends[0] == ends[1]
    assert int(ends[0][0]) == last["checkpoint"] < 200
    assert last["stop"].startswith("target")
    assert last["probes"]["off"]
    chosen, sources = fluinad.select(tmp_path), task.sources[:40]
    assert by_hand(chosen.params, sources) == outputs(tmp_path, chosen.checkpoint)


def test_a_checkpoint_is_one_line_and_a_release_loads_in_plain_transformers(task, tmp_path):
    script = f"""
from pathlib import Path
from tests.hugging_face_runs import fluinad, seq2seq
trainer = seq2seq(Path({str(task.folder)!r}), {str(tmp_path)!r}, 60)
trainer.add_callback(fluinad.HuggingFaceCallback())
trainer.train()
"""
    log = finish([sys.executable, "-c", script])
    logged = re.findall(r"fluinad: checkpoint (\d+)(?: \(parent\))?: ", log)
    assert logged == ["0", "20", "40", "60"]
    assert log.count("is no percentage") == 1
    sources, references = zip(*pairs(task.folder, "dev")[40:80], strict=True)
    unseen = {"src": write(tmp_path / "src", sources), "ref": write(tmp_path / "ref", references)}
    done = fluinad.release(tmp_path, probes=10, **unseen)
    assert (done.verdict, done.against, done.model.name) == ("better", "the parent", "_release")
    assert "harden" not in (done.next_command or [])  # The run has only a sample of its text.
    result = fluinad.Scorer(None, references).score(by_hand(tmp_path / "release", sources)).result
    assert result.bleu == pytest.approx(done.results[""].bleu, abs=8)
    stored = b"".join(file.read_bytes() for file in done.model.iterdir())
    assert not [line for line in (*sources, *references) if line.encode() in stored]


@pytest.mark.parametrize("keep", [1, 3])
def test_the_link_is_the_choice_when_training_ends(task, profile, tmp_path, keep):
    """The model hardly learns, so the trainer's best, its last, is not overruled."""
    trainer = seq2seq(task.folder, tmp_path, 8, eval_steps=2, save_steps=2, learning_rate=1e-4)
    select = fluinad.SelectPolicy(keep=keep, margin=100)
    train(trainer, profile, select=select, segments=10)
    selection, link = fluinad.select(tmp_path), tmp_path / "params.fi_best"
    assert (selection.checkpoint, link.samefile(selection.params)) == (8, True)
    assert not (link / "optimizer.pt").exists()
    assert by_hand(link, task.sources[:1]) == by_hand(tmp_path / "checkpoint-8", task.sources[:1])


def test_a_stored_best_of_folded_bleu_becomes_sacrebleus(tmp_path, monkeypatch):
    monkeypatch.chdir(format_3.unpack(tmp_path))
    file = tmp_path / "huggingface/checkpoint-80/trainer_state.json"
    # The two are equal on this lower-case text. On real text the folded one is higher.
    folded = history(tmp_path / "huggingface")[-1]["dev_sets"]["old"]["bleu"] + 4
    best = {"best_metric": folded, "best_global_step": 80}
    file.write_text(json.dumps(json.loads(file.read_text()) | best))
    trainer = format_3.hugging_face_trainer(tmp_path, steps=81)
    trainer.args.metric_for_best_model, trainer.args.greater_is_better = "old_fluinad_bleu", True
    at_the_start = []

    class Reader(hf.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            at_the_start.append(state.best_metric)

    trainer.add_callback(Reader())
    train(trainer, "profile", recalibrate=True, probes=2, resume=True)
    (line,) = (line for line in history(tmp_path / "huggingface") if line["checkpoint"] == 80)
    assert at_the_start == [line["dev_sets"]["old"]["bleu"]] != [folded]
