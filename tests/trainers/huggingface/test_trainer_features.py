"""What else a `Trainer` can do either works with the callback, or is refused by name."""

import optuna
import peft
import pytest
import torch
import transformers as hf

import fluinad_monitor as fluinad
from tests.hugging_face_runs import pairs, seq2seq, weights
from tests.toy_task import history, read_jsonl, snapshot, write


def monitored(trainer, *arguments, **options):
    trainer.add_callback(fluinad.HuggingFaceCallback(*arguments, **options))
    return trainer


def outputs(folder, step):
    return [row["output"] for row in read_jsonl(folder / f"fluinad/segments/{step:05d}.jsonl")]


@pytest.fixture(scope="module")
def plain(task, tmp_path_factory):
    """A run without the monitor."""
    seq2seq(task.folder, folder := tmp_path_factory.mktemp("plain"), 120, save_steps=60).train()
    return folder


@pytest.fixture
def texts(task, tmp_path):
    src, ref = zip(*pairs(task.folder, "dev", most=40), strict=True)
    return {"src": write(tmp_path / "src", src), "ref": write(tmp_path / "ref", ref)}


def trained(plain):
    return hf.AutoModelForSeq2SeqLM.from_pretrained(plain / "checkpoint-120")


def test_a_search_has_the_objective_that_it_has_without_the_callback(task, profile, tmp_path):
    def objectives(with_callback):
        trainer = seq2seq(task.folder, tmp_path / str(with_callback), 20)
        trainer.model_init = lambda: seq2seq(task.folder, tmp_path, 20).model
        best = (monitored(trainer, profile) if with_callback else trainer).hyperparameter_search(
            lambda trial: {"learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2)},
            n_trials=2,
            backend="optuna",
            sampler=optuna.samplers.RandomSampler(1),
        )
        return best.objective, best.hyperparameters

    assert objectives(True) == objectives(False)
    assert [line["checkpoint"] for line in history(tmp_path / "True")] == [0, 20]


def test_an_evaluation_alone_has_the_metrics_of_its_own_set_and_keeps_nothing(
    plain, task, tmp_path
):
    domains = "general", "medical"
    trainer = monitored(seq2seq(task.folder, tmp_path, 20, model=trained(plain), domains=domains))
    before = trainer.evaluate()
    assert not snapshot(tmp_path)
    trainer.train()
    files, (first, last) = snapshot(tmp_path), history(tmp_path)
    after, other = trainer.evaluate(), trainer.evaluate(trainer.eval_dataset["medical"])
    for metrics, line in ((before, first), (after, last)):
        assert metrics["eval_fluinad_bleu"] == line["bleu"] > 1
        assert metrics["eval_medical_fi_percent"] == line["dev_sets"]["medical"]["fi_percent"]
    assert other["eval_fluinad_bleu"] == pytest.approx(last["dev_sets"]["medical"]["bleu"])
    assert snapshot(tmp_path) == files


def test_decoding_has_the_trainers_precision_and_changes_no_weight(
    task, profile, tmp_path, monkeypatch
):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")  # transformers 4 leaves it set.
    trainer, kinds = monitored(seq2seq(task.folder, tmp_path, 20, bf16=True), profile), set()
    layer = trainer.model.model.encoder.layers[0].fc1
    layer.register_forward_hook(lambda _, __, output: kinds.add(output.dtype))
    trainer.train()
    (without := seq2seq(task.folder, tmp_path / "without", 20, bf16=True)).train()
    assert (kinds, len(history(tmp_path))) == ({torch.bfloat16}, 2)
    assert weights(trainer) == weights(without)


def test_a_model_that_samples_is_decoded_without_sampling(plain, task, profile, tmp_path):
    for name, settings in {"greedy": {}, "hot": {"do_sample": True, "temperature": 5.0}}.items():
        (model := trained(plain)).generation_config.update(**settings)
        monitored(seq2seq(task.folder, tmp_path / name, 1, model=model), profile).train()
    assert outputs(tmp_path / "hot", 0) == outputs(tmp_path / "greedy", 0)


def test_prompt_tuning_is_scored_and_compared_but_not_blended(
    plain, task, profile, tmp_path, texts
):
    config = peft.PromptTuningConfig(task_type="SEQ_2_SEQ_LM", num_virtual_tokens=2)
    model = peft.get_peft_model(trained(plain), config)
    monitored(seq2seq(task.folder, tmp_path, 20, model=model), profile).train()
    (system,) = fluinad.compare(profile, [tmp_path / "checkpoint-20"], **texts)
    assert [segment["output"] for segment in system.segments] == outputs(tmp_path, 20)
    with pytest.raises(fluinad.FluinadError, match="prompt tuning"):
        fluinad.blend(tmp_path)
    with pytest.raises(fluinad.FluinadError, match="abacus"):
        fluinad.blend(tmp_path, device="abacus")


def test_tensor_parallelism_is_refused_before_the_first_step(task, profile, tmp_path):
    trainer = monitored(seq2seq(task.folder, tmp_path, 20, metric_for_best_model="fi"), profile)
    trainer.model._tp_size = 2  # As `from_pretrained(tp_plan="auto")` leaves it.
    with pytest.raises(fluinad.FluinadError, match="under tensor parallelism"):
        trainer.train()
    assert trainer.state.global_step == 0


def test_a_folder_of_no_monitored_run_translates_with_its_prompt(
    plain, task, profile, tmp_path, texts
):
    monitored(seq2seq(task.folder, tmp_path, 1, model=trained(plain)), profile).train()
    models = [plain, plain / "checkpoint-120", plain / "checkpoint-60"]
    run, last, early = fluinad.compare(profile, models, **texts, prompt="Translate:")
    assert run.segments == last.segments != early.segments
    assert [segment["output"] for segment in last.segments] == outputs(tmp_path, 0)


def test_another_toolkits_config_is_not_taken_for_a_model(profile, tmp_path, texts):
    write(tmp_path / "eole/config.json", ['{"model": {"architecture": "transformer"}}'])
    write(tmp_path / "eole/model.00.safetensors", ["weights"])
    with pytest.raises(fluinad.FluinadError, match="no known toolkit"):
        fluinad.compare(profile, [tmp_path / "eole"], **texts)


def test_a_cut_off_translation_is_a_warning(plain, task, profile, tmp_path, texts):
    trainer = seq2seq(task.folder, tmp_path, 1, model=trained(plain), generation_max_length=4)
    monitored(trainer, profile).train()
    cut, whole = fluinad.compare(profile, [tmp_path, plain], **texts, prompt="Translate:")
    assert "40 of 40 translations reached the decoder's length limit" in cut.result.warnings[0]
    assert "length limit" not in str(whole.result.warnings)


def test_a_model_on_the_hub_needs_only_its_prompt(profile, tmp_path, refusal):
    src = write(tmp_path / "src", ["The house is small.", "I have two dogs."])
    ref = write(tmp_path / "ref", ["Das Haus ist klein.", "Ich habe zwei Hunde."])
    name, prompt = "google-t5/t5-small", "translate English to German: "
    assert prompt in refusal("compare", name, "--profile", profile.path, "--src", src, "--ref", ref)
    (system,) = fluinad.compare(profile, [name], src=src, ref=ref, prompt=prompt)
    assert system.result.bleu == pytest.approx(100)
