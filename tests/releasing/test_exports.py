"""Exports to CTranslate2, of tiny models of the real classes. Marian's are with the toolkits."""

import json
import shutil
import sys
from types import SimpleNamespace

import ctranslate2
import pytest
import sacrebleu
import sentencepiece
import torch
import transformers as hf

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.evaluation import Evaluator
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.profile.profile import as_profile
from fluinad_monitor.releasing import exports
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import translator_of
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.served import ServedHuggingFace
from tests import hugging_face_runs as runs
from tests.toy_task import read, write

SIZE = {"layers": 1, "attention_heads": 2, "ffn_dim": 64, "layerdrop": 0.0}
SIZE = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in SIZE.items()}
SIZE |= {"d_model": 32, "max_position_embeddings": 64, "activation_function": "relu"}


@pytest.fixture(scope="module")
def pieces(task, tmp_path_factory):
    """A SentencePiece model, with the vocabularies that OPUS-MT and M2M-100 keep beside one."""
    folder = tmp_path_factory.mktemp("pieces")
    with (folder / "sentencepiece.bpe.model").open("wb") as file:
        text = iter(read(task.train_src) + read(task.train_trg))
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=text,
            model_writer=file,
            model_type="bpe",
            vocab_size=1300,
            minloglevel=2,
        )
    names = sentencepiece.SentencePieceProcessor(file.name).id_to_piece(list(range(3, 1300)))
    for family, tokens in {
        "opus": ["</s>", "<unk>", *names, "<pad>"],
        "m2m": ["<s>", "<pad>", "</s>", "<unk>", *names],
    }.items():
        write(folder / family / "vocab.json", [json.dumps({t: n for n, t in enumerate(tokens)})])
    return folder


def opus_mt(pieces):
    files = [pieces / "sentencepiece.bpe.model"] * 2 + [pieces / "opus/vocab.json"]
    words = hf.MarianTokenizer(*map(str, files))
    pad = words.pad_token_id
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = hf.MarianConfig(
        vocab_size=len(words), scale_embedding=True, dropout=0.0, init_std=0.1, **ids, **SIZE
    )
    hf.set_seed(1)
    model = hf.MarianMTModel(config)
    model.generation_config.bad_words_ids = [[pad]]
    return model, words


def untrained(family, pieces, task):
    """A model whose output depends on its source, with its tokenizer and its prompting."""
    hf.set_seed(1)
    search = {"max_new_tokens": 9, "beams": 1, "batch_size": 8}
    if family in ("t5", "gpt2", "llama"):
        words = runs.tokenizer(task.folder, ends=False)
        ids = {"vocab_size": len(words), "eos_token_id": 1, "pad_token_id": 0}
        if family == "t5":
            size = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
            config = hf.T5Config(decoder_start_token_id=0, initializer_factor=3.0, **ids, **size)
            how = Prompting("Translate: ", " </s>", [1], **search)
            return hf.T5ForConditionalGeneration(config), words, how
        size = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        size |= {"max_position_embeddings": 40, "initializer_range": 0.3, "bos_token_id": 1}
        config = hf.AutoConfig.for_model(family, intermediate_size=32, **ids, **size)
        words.bos_token = "</s>"
        how = Prompting("<user> ", " <end> <assistant>", [5], **search)
        return hf.AutoModelForCausalLM.from_config(config), words, how
    kind, codes = {
        "nllb": ("NllbTokenizer", ["tur_Latn", "eng_Latn"]),
        "m2m": ("M2M100Tokenizer", ["__tr__", "__en__"]),
        "mbart50": ("MBart50Tokenizer", ["tr_TR", "en_XX"]),
        "mbart25": ("MBartTokenizer", ["tr_TR", "en_XX"]),
    }[family]
    if family == "m2m":
        files = pieces / "m2m/vocab.json", pieces / "sentencepiece.bpe.model"
        words = hf.M2M100Tokenizer(*map(str, files))
    else:
        words = getattr(hf, kind).from_pretrained(pieces, additional_special_tokens=codes)
    last = max([*words.get_vocab().values(), *getattr(words, "lang_code_to_id", {}).values()])
    rows = last + 1 + getattr(words, "num_madeup_words", 0)
    settings = {"vocab_size": rows, "decoder_start_token_id": 2, "init_std": 0.5, **SIZE}
    if "mbart" in family:
        settings |= {"normalize_before": True, "forced_eos_token_id": None}
    config = hf.AutoConfig.for_model("mbart" if "mbart" in family else "m2m_100", **settings)
    how = Prompting("", "</s>", [2], **search, languages=codes, is_language_last="25" in family)
    model = hf.AutoModelForSeq2SeqLM.from_config(config)
    model.get_input_embeddings().weight.data[last + 1 :] = 0  # No token stands for these rows.
    return model, words, how


@pytest.mark.parametrize("family", ["t5", "nllb", "m2m", "mbart50", "mbart25", "gpt2", "llama"])
def test_a_conversion_alone_translates_as_transformers_does(family, pieces, task, tmp_path):
    model, words, how = untrained(family, pieces, task)
    checkpoint, folder = tmp_path / "weights", tmp_path / "model"
    model.save_pretrained(checkpoint)
    words.save_pretrained(checkpoint)
    how.write(checkpoint)
    HuggingFaceBackend(Layout(tmp_path), ModelOptions()).export([(checkpoint, 1)], folder)
    sources = [[line] for line in [*task.sources[:12], " ".join(task.sources[:20])]]
    with translator_of(folder, ModelOptions(device="cpu")) as translator:
        expected = translator.translate(sources)
    assert len(set(expected)) > 4

    ServedHuggingFace.convert(folder, tmp_path / "served", None)
    shutil.rmtree(folder)
    shutil.rmtree(checkpoint)
    assert ServedHuggingFace(tmp_path / "served").translate(sources) == expected


class StartsFromZero(hf.TrainerCallback):
    """As in a model that Marian trained, the embedding that the decoder starts from is zero."""

    def on_step_end(self, args, state, control, model, **_):
        model.get_input_embeddings().weight.data[model.config.pad_token_id] = 0


@pytest.fixture(scope="module")
def released(pieces, task, profile, tmp_path_factory):
    """An OPUS-MT model that has learnt the toy task, released with both exports."""
    model, words = opus_mt(pieces)

    def rows(part):
        return [dict(words(s, text_target=t)) for s, t in runs.pairs(task.folder, part)]

    settings = runs.arguments(tmp_path_factory.mktemp("run"), 200, eval_steps=200, save_steps=200)
    trainer = hf.Seq2SeqTrainer(
        model,
        hf.Seq2SeqTrainingArguments(**settings, generation_num_beams=2),
        hf.DataCollatorForSeq2Seq(words),
        rows("train"),
        rows("dev"),
        processing_class=words,
        callbacks=[StartsFromZero()],
    )
    run = runs.monitored(trainer, profile.path)
    return fluinad.release(run, export=["ctranslate2:int8", "ctranslate2"], probes=5)


def test_a_kept_export_is_served_as_its_folder_says(released, task):
    assert released.results[MAIN].bleu > 25
    folder = released.model / "ctranslate2-int8"
    assert released.exports == {
        "ctranslate2:int8": folder,
        "ctranslate2": released.model / "ctranslate2",
    }
    (account,) = (line for line in released.reasons if "int8" in line)
    assert f"the release's is {released.results[MAIN].bleu:.1f}" in account
    assert "could have missed" in account
    assert 'ctranslate2.Translator("ctranslate2-int8")' in account
    assert not list(released.model.glob(".*"))

    serving = json.loads((folder / "serving.json").read_text())
    assert (serving["format"], serving["search"]["beam_size"]) == (1, 2)
    words, model = hf.AutoTokenizer.from_pretrained(folder), ctranslate2.Translator(str(folder))
    assert model.compute_type.startswith("int8")
    batch = [words.convert_ids_to_tokens(words.encode(line)) for line in task.sources]
    results = model.translate_batch(batch, **serving["search"])
    outputs = [words.convert_tokens_to_string(result.hypotheses[0]) for result in results]
    bleu = sacrebleu.corpus_bleu(outputs, [task.references], force=True).score
    assert bleu == pytest.approx(released.results[MAIN].bleu, abs=5)


@pytest.fixture
def altered(released, task, profile, tmp_path):
    """A copy of the release, to be changed and then exported."""
    folder = tmp_path / "model"
    shutil.copytree(released.model, folder, ignore=shutil.ignore_patterns("ctranslate2*"))
    model = hf.MarianMTModel.from_pretrained(folder).requires_grad_(False)

    def export(*forms, segments=60):
        model.save_pretrained(folder)
        sources = [[line] for line in task.sources[:segments]]
        text = EvaluationSet(sources=sources, references=[task.references[:segments]])
        evaluator = Evaluator(as_profile(profile.path, "cpu"), [text])

        def evaluate(translator):
            return evaluator.evaluate({MAIN: translator.translate(sources)})

        backend = HuggingFaceBackend(Layout(tmp_path), ModelOptions(device="cpu"))
        before = set(folder.iterdir())
        made = exports.make_exports(
            forms, backend, folder, evaluate(backend.load(folder)), evaluate
        )
        assert set(folder.iterdir()) - before == {folder / e.folder for e in made if e.folder}
        return made

    return SimpleNamespace(model=model, export=export)


def test_a_loss_from_quantisation_is_refused_and_named(altered):
    """A unit that never fires gets huge weights, beside which int8 rounds the others to nothing."""
    for layer in (*altered.model.model.encoder.layers, *altered.model.model.decoder.layers):
        layer.fc1.weight[0], layer.fc1.bias[0], layer.fc2.weight[:, 0] = 0, -1, 1e4
    (export,) = altered.export("ctranslate2:int8")
    assert export.folder is None
    assert "Quantisation caused the loss" in export.account


def test_a_loss_from_conversion_is_refused_and_named(altered):
    """CTranslate2 starts OPUS-MT's decoder from zero, whatever fine-tuning has put there."""
    model = altered.model
    table, positions = model.get_input_embeddings().weight, model.model.decoder.embed_positions
    shift = 3 * torch.randn(32, generator=torch.Generator().manual_seed(1))
    table[model.config.pad_token_id] = shift / 32**0.5
    positions.weight[0] -= shift  # So transformers computes what it did before.
    model._keys_to_ignore_on_save = None
    for export in altered.export("ctranslate2", "ctranslate2:int8"):
        assert export.folder is None
        assert "The conversion caused the loss" in export.account


def test_an_export_that_cannot_be_judged_is_not_written(altered):
    (export,) = altered.export("ctranslate2", segments=10)
    assert export.folder is None
    assert "cannot be judged" in export.account
    assert "caused" not in export.account


def test_a_converters_failure_is_only_reported(altered):
    altered.model.config.activation_function = "mish"  # CTranslate2 has none.
    (export,) = altered.export("ctranslate2:int8")
    assert export.folder is None
    assert "the conversion failed" in export.account


def test_what_cannot_be_converted_is_refused_at_once(shop, refusal, monkeypatch, tmp_path):
    run = shop.adapt((0.9,))
    assert "ctranslate2:int8" in refusal("release", run, "--export", "onnx")
    assert "no converter" in refusal("release", run, "--export", "ctranslate2")
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    backend = HuggingFaceBackend(Layout(tmp_path), ModelOptions())
    with pytest.raises(fluinad.FluinadError, match="needs the 'ctranslate2' extra"):
        exports.check_exports(["ctranslate2"], backend)
