"""Exported model folders, as plain transformers loads them."""

import json
import resource
import shutil
import signal
import subprocess
import sys

import peft
import pytest
import torch
import transformers as hf
import trl
from datasets import Dataset

import fluinad_monitor as fluinad
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import translator_of
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend, save_model
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from tests.hugging_face_runs import arguments, decoder, pairs, tokenizer
from tests.toy_task import read_jsonl

HOW = Prompting("<user> ", " <end> <assistant>", [5], 12, None, 8, longest_prompt=10)
TEXT = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "head_dim": 32}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.2}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
VISION |= {"num_attention_heads": 2, "image_size": 28, "patch_size": 14}
TOKENS = torch.arange(10, 18)[None]


@pytest.fixture(scope="module")
def words(task):
    return tokenizer(task.folder, ends=False)


@pytest.fixture
def backend(tmp_path):
    return HuggingFaceBackend(Layout(tmp_path / "run"), ModelOptions())


def llama(words, seed=1, **more):
    hf.set_seed(seed)
    return hf.LlamaForCausalLM(hf.LlamaConfig(vocab_size=len(words), **TEXT, **more))


def t5(words):
    size = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = hf.T5Config(vocab_size=len(words), decoder_start_token_id=0, **size)
    return hf.T5ForConditionalGeneration(config)


def reads_images(family, words):
    hf.set_seed(1)
    text = {**TEXT, "vocab_size": len(words)}
    if family == "Qwen3_5":
        vision = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2}
        parts = {"text_config": text | {"layer_types": ["full_attention"]}}
        parts["vision_config"] = vision | {"out_hidden_size": 64}
    elif family == "Mistral3":
        parts = {"text_config": text, "vision_config": VISION | {"head_dim": 8}}
    else:
        parts = {"text_config": text, "vision_config": VISION, "mm_tokens_per_image": 4}
    config = getattr(hf, f"{family}Config")(**parts)
    return getattr(hf, f"{family}ForConditionalGeneration")(config)


def saved(model, words, folder, how=HOW):
    save_model(model, words, how, folder)
    return folder


def reloaded(model, folder, **settings):
    model.save_pretrained(folder)
    return type(model).from_pretrained(folder, **settings)


def with_lora(base, *targets, **more):
    """Random, as a trained adapter is not zero."""
    config = peft.LoraConfig(target_modules=list(targets), init_lora_weights=False, **more)
    return peft.get_peft_model(base, config)


def logits(model):
    more = {"decoder_input_ids": TOKENS} if model.config.is_encoder_decoder else {}
    with torch.no_grad():
        return model.eval()(input_ids=TOKENS, **more).logits


def plainly_loaded(folder):
    (name,) = hf.AutoConfig.from_pretrained(folder).architectures
    return getattr(hf, name).from_pretrained(folder)


def translated(translator, sources):
    return [one.text for one in translator.translate([(source,) for source in sources])]


def generated(folder, prompts):
    model, words = plainly_loaded(folder), hf.AutoTokenizer.from_pretrained(folder)
    inputs = [words(prompt, return_tensors="pt")["input_ids"] for prompt in prompts]
    rows = (model.generate(ids)[0, ids.shape[1] :] for ids in inputs)
    return [words.decode(row, skip_special_tokens=True) for row in rows]


@pytest.mark.parametrize("family", ["Qwen3_5", "Mistral3"])
def test_lora_under_trl_ships_the_trained_model(family, task, profile, backend, tmp_path):
    text = map(" ".join, pairs(task.folder, "train"))
    words = hf.Qwen3_5Tokenizer().train_new_from_iterator(text, 600)  # Qwen3.5 loads no other kind.
    reads_images(family, words).save_pretrained(tmp_path / "base")
    rows = [
        {"prompt": f"Translate: {source} English:", "completion": f" {target} "}
        for source, target in pairs(task.folder, "train", most=8)
    ]
    settings = arguments(tmp_path / "run", 2, bf16=False, eval_steps=2, learning_rate=0.05)
    trainer = trl.SFTTrainer(
        str(tmp_path / "base"),
        trl.SFTConfig(**settings),
        train_dataset=Dataset.from_list(rows),
        eval_dataset=Dataset.from_list(rows),
        processing_class=words,
        peft_config=peft.LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj", "v_proj"]),
        callbacks=[fluinad.HuggingFaceCallback(profile)],
    )
    trainer.train()
    backend.export([(tmp_path / "run/checkpoint-2", 1)], tmp_path / "model")
    assert logits(plainly_loaded(tmp_path / "model")).allclose(logits(trainer.model), atol=1e-3)
    before, after = (read_jsonl(tmp_path / f"run/fluinad/segments/0000{n}.jsonl") for n in (0, 2))
    outputs = translated(backend.load(tmp_path / "model"), [row["source"] for row in after])
    assert outputs == [row["output"] for row in after] != [row["output"] for row in before]


def test_an_adapter_of_the_text_part_alone_gets_that_class(words, backend, tmp_path):
    reads_images("Qwen3_5", words).save_pretrained(tmp_path / "base")
    model = with_lora(hf.AutoModelForCausalLM.from_pretrained(tmp_path / "base"), "v_proj")
    backend.export([(saved(model, words, tmp_path / "adapter"), 1)], tmp_path / "model")
    assert logits(plainly_loaded(tmp_path / "model")).allclose(logits(model), atol=1e-3)


def test_an_adapter_whose_weights_have_no_place_is_refused(words, backend, tmp_path):
    deep = hf.LlamaConfig(vocab_size=len(words), **TEXT | {"num_hidden_layers": 2})
    model = with_lora(reloaded(hf.LlamaForCausalLM(deep), tmp_path / "base"), "v_proj")
    adapter = saved(model, words, tmp_path / "adapter")
    llama(words).save_pretrained(tmp_path / "base")
    with pytest.raises(fluinad.FluinadError, match=r"does not fit its base.*layers\.1"):
        backend.export([(adapter, 1)], tmp_path / "model")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("targets", "more", "stays_tied"),
    [
        (["v_proj"], {}, True),
        (["lm_head"], {}, False),
        (["embed_tokens"], {}, False),
        (["v_proj"], {"modules_to_save": ["lm_head"]}, False),
        (["v_proj"], {"trainable_token_indices": [11, 12]}, True),
    ],
)
def test_an_adapter_on_tied_tables_ships_as_trained(
    targets, more, stays_tied, words, backend, tmp_path
):
    base = reloaded(llama(words, tie_word_embeddings=True), tmp_path / "base")
    model = with_lora(base, *targets, **more)
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data += 0.05 * torch.randn_like(weight)
    backend.export([(saved(model, words, tmp_path / "adapter"), 1)], tmp_path / "model")
    shipped = plainly_loaded(tmp_path / "model")
    assert logits(shipped).allclose(logits(model), atol=1e-3)
    assert (shipped.lm_head.weight is shipped.model.embed_tokens.weight) == stays_tied


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_adapter_on_t5s_tied_head_ships_as_trained(words, backend, tmp_path):
    model = with_lora(reloaded(t5(words), tmp_path / "base"), "lm_head")
    backend.export([(saved(model, words, tmp_path / "adapter"), 1)], tmp_path / "model")
    assert logits(plainly_loaded(tmp_path / "model")).allclose(logits(model), atol=1e-3)


@pytest.mark.parametrize("is_stored_so", [True, False])
def test_a_blend_on_a_base_in_4_bits_has_its_share_of_the_adapter(
    is_stored_so, words, backend, tmp_path
):
    bits = hf.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    base = reloaded(llama(words), tmp_path / "base", quantization_config=bits)
    if is_stored_so:
        base = reloaded(base, tmp_path / "base-4bit")
    model = with_lora(base, "v_proj")
    trained = saved(model, words, tmp_path / "trained")
    (second_factor,) = (w for name, w in model.named_parameters() if "lora_B" in name)
    whole = second_factor.data.clone()
    second_factor.data = 0 * whole
    parent = saved(model, words, tmp_path / "parent")
    backend.export([(trained, 0.75), (parent, 0.25)], tmp_path / "model")
    shipped = logits(plainly_loaded(tmp_path / "model"))
    from_parent = (shipped - logits(model)).abs().mean()
    second_factor.data = 0.75 * whole
    assert (shipped - logits(model)).abs().mean() < from_parent / 10


def test_a_mean_keeps_the_precision_and_the_ties(words, backend, tmp_path):
    models = [llama(words, seed, tie_word_embeddings=True).bfloat16() for seed in (1, 2, 3)]
    shares = [0.5, 0.25, 0.25]
    folders = [saved(model, words, tmp_path / str(n)) for n, model in enumerate(models)]
    for name in ("mean", "again"):
        backend.export(list(zip(folders, shares, strict=True)), tmp_path / name)
    assert checksum_of(tmp_path / "mean") == checksum_of(tmp_path / "again")
    sizes = {(f / "model.safetensors").stat().st_size for f in (folders[0], tmp_path / "mean")}
    assert len(sizes) == 1
    for name, tensor in plainly_loaded(tmp_path / "mean").state_dict().items():
        parts = (s * m.state_dict()[name].double() for m, s in zip(models, shares, strict=True))
        assert tensor.equal(sum(parts).bfloat16())
    with pytest.raises(fluinad.FluinadError, match="another kind of model"):
        backend.export(
            [(folders[0], 1), (saved(t5(words), words, tmp_path / "t5"), 1)], tmp_path / "no"
        )


MEASURE = """
import re, sys
from pathlib import Path
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend

def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

folder = Path(sys.argv[1])
backend = HuggingFaceBackend(Layout(folder / "run"), ModelOptions())
backend.export([(folder / "small", 0.5)] * 2, folder / "imports-are-done")
before = kilobytes("VmRSS")
backend.export([(folder / "large", 0.4), *[(folder / "adapter", 0.3)] * 2], folder / "mean")
print(1024 * (kilobytes("VmHWM") - before))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_averaging_fits_in_two_and_a_half_times_the_models_size(words, tmp_path):
    size = TEXT | {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 4}
    config = hf.LlamaConfig(vocab_size=50_000, tie_word_embeddings=True, **size)
    with torch.device("meta"):
        large = hf.LlamaForCausalLM(config).bfloat16()
    large.to_empty(device="cpu").tie_weights()
    for weight in large.parameters():
        weight.data.fill_(0.01)
    saved(large, words, tmp_path / "large")
    base = hf.LlamaForCausalLM.from_pretrained(tmp_path / "large")
    saved(with_lora(base, "up_proj"), words, tmp_path / "adapter")
    small = reloaded(llama(words), tmp_path / "small-base")
    saved(with_lora(small, "up_proj"), words, tmp_path / "small")
    peak = int(subprocess.check_output([sys.executable, "-c", MEASURE, tmp_path]))
    model_size = (tmp_path / "large/model.safetensors").stat().st_size
    print(f"the peak is {peak / model_size:.2f} times {model_size:,} bytes")
    assert 200e6 < model_size < peak < 2.5 * model_size
    for name in ("large", "mean"):
        shutil.rmtree(tmp_path / name)


def test_one_checkpoint_is_copied_and_gives_the_same_bytes_from_anywhere(words, backend, tmp_path):
    first = saved(llama(words), words, tmp_path / "first")
    second = shutil.copytree(first, tmp_path / "second")
    (second / "optimizer.pt").write_bytes(b"state")
    backend.export([(first, 1)], tmp_path / "a")
    backend.export([(second, 1)], tmp_path / "b")
    assert checksum_of(tmp_path / "a") == checksum_of(tmp_path / "b")
    assert checksum_of(tmp_path / "a/model.safetensors") == checksum_of(first / "model.safetensors")


@pytest.mark.parametrize("samples", [True, False])
def test_plain_generate_is_the_runs_search(samples, words, backend, task, tmp_path):
    model = decoder(words)
    model.generation_config.do_sample, model.generation_config.temperature = samples, 5.0
    how = Prompting("<user> ", " <end> <assistant>", [5], 24, 3, 8)
    checkpoint = saved(model, words, tmp_path / "checkpoint", how)
    assert model.generation_config.temperature == 5.0
    backend.export([(checkpoint, 1)], tmp_path / "model")
    sources = task.sources[:3]
    prompts = [how.prefix + source + how.suffix for source in sources]
    judged = translated(backend.load(checkpoint), sources)
    assert generated(tmp_path / "model", prompts) == judged
    assert translated(backend.load(tmp_path / "model"), sources) == judged
    file = tmp_path / "model/generation_config.json"
    config = json.loads(file.read_text())
    assert (config["num_beams"], config["eos_token_id"]) == (3, [1, 5])

    identity = backend.load(tmp_path / "model").identity()
    file.write_text(json.dumps(config | {"max_new_tokens": 2}))
    changed = backend.load(tmp_path / "model")
    assert translated(changed, sources) == generated(tmp_path / "model", prompts) != judged
    assert changed.identity() != identity


def test_a_model_that_was_not_trained_to_end_stops_at_a_line_break(backend, tmp_path):
    pieces = hf.AutoTokenizer.from_pretrained("openai-community/gpt2")
    how = Prompting("", " =", [], 12, None, 8, longest_prompt=10)
    checkpoint = saved(decoder(pieces), pieces, tmp_path / "checkpoint", how)
    backend.export([(checkpoint, 1)], tmp_path / "model")
    config = hf.GenerationConfig.from_pretrained(tmp_path / "model")
    assert {*pieces.encode("\n"), *pieces.encode("\n\n")} < set(config.eos_token_id)
    assert config.max_new_tokens == 64 - 10  # All the positions that a prompt leaves.


def test_a_model_that_reads_images_keeps_its_processors_files(words, backend, tmp_path):
    model = reloaded(reads_images("Gemma3", words), tmp_path / "base")
    files = {
        "preprocessor_config.json": '{"image_processor_type": "Gemma3ImageProcessor"}',
        "processor_config.json": '{"processor_class": "Gemma3Processor", "image_seq_length": 4}',
    }
    for name, text in files.items():
        (tmp_path / "base" / name).write_text(text)
    whole = saved(model, words, tmp_path / "whole")
    adapter = saved(with_lora(model, "v_proj"), words, tmp_path / "adapter")
    for weights in (whole, adapter):
        backend.export([(weights, 1)], folder := tmp_path / f"{weights.name}-model")
        assert {name: (folder / name).read_text() for name in files} == files
    assert logits(plainly_loaded(folder)).allclose(logits(model), atol=1e-3)


@pytest.mark.parametrize("kind", ["copy", "merge", "mean"])
def test_a_full_disk_is_one_line(kind, words, backend, tmp_path):
    model = reloaded(llama(words), tmp_path / "base")
    weights = saved(with_lora(model, "v_proj") if kind == "merge" else model, words, tmp_path / "w")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(fluinad.FluinadError, match=r"cannot write a model.*too large"):
            backend.export([(weights, 1)] * (2 if kind == "mean" else 1), tmp_path / "model")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_an_adapters_identity_follows_its_base(words, backend, tmp_path):
    model = with_lora(reloaded(llama(words), tmp_path / "base"), "v_proj")
    adapter = saved(model, words, tmp_path / "run/checkpoint-1")
    before = backend.load(adapter).identity(), backend.settings()
    (adapter / "optimizer.pt").write_bytes(b"state")
    assert (backend.load(adapter).identity(), backend.settings()) == before
    llama(words, seed=2).save_pretrained(tmp_path / "base")
    assert backend.load(adapter).identity() != before[0]
    assert backend.settings() != before[1]


def test_a_hub_model_is_known_by_its_commit_and_refuses_subwords():
    translator = translator_of("google-t5/t5-small", ModelOptions(prompt="translate: "))
    commit = hf.utils.cached_file("google-t5/t5-small", "config.json").split("/")[-2]
    assert commit in json.dumps(translator.identity())
    translator.refuse_other_subwords([("write to me@@ once",), *[("a small house",)] * 9])
    for line in ("a sm@@ all house", "▁a ▁sm all ▁house"):
        with pytest.raises(fluinad.FluinadError, match="takes plain text"):
            translated(translator, [line] * 9)
