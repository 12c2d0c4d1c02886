"""`prepare` gives a copy of the parent the characters that its tokenizer lacks."""

import json
import logging
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import fluinad_monitor as fluinad
from tests import hugging_face_runs
from tests.toy_task import read, snapshot, write

NEW = "<>{}Ä"
SPECIAL = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
SIZE = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
ALPHABET = list("abcdefghijklmnopqrstuvwxyz0123456789():/_.")


def fast_tokenizer(kind, lines):
    settings = {"vocab_size": 200, "special_tokens": list(SPECIAL.values())}
    settings |= {"initial_alphabet": ALPHABET, "show_progress": False}
    cutting, decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    if kind == "unigram":
        model, trainer = models.Unigram(), trainers.UnigramTrainer(unk_token="<unk>", **settings)
    elif kind == "bpe with word ends":
        model = models.BPE(unk_token="<unk>", end_of_word_suffix="</w>")
        trainer = trainers.BpeTrainer(end_of_word_suffix="</w>", **settings)
        cutting, decoder = pre_tokenizers.WhitespaceSplit(), decoders.BPEDecoder()
    elif kind == "bytes":
        settings |= {"initial_alphabet": pre_tokenizers.ByteLevel.alphabet(), "vocab_size": 400}
        model, trainer = models.BPE(), trainers.BpeTrainer(**settings)
        cutting, decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    else:
        model = models.BPE(unk_token="<unk>" if kind == "bpe" else None)
        trainer = trainers.BpeTrainer(**settings)
    backend = Tokenizer(model)
    backend.pre_tokenizer, backend.decoder = cutting, decoder
    backend.train_from_iterator(lines, trainer)
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<late>"]})
    return tokenizer


def marian_tokenizer(folder, lines, *, separate):
    files = {}
    for side, size in (("source", 120), ("target", 140)):
        with (folder / f"{side}.spm").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter([*lines, *ALPHABET * 9]),
                model_writer=file,
                vocab_size=size,
                character_coverage=1,
                minloglevel=2,
            )
        model = sentencepiece.SentencePieceProcessor(str(folder / f"{side}.spm"))
        files[side] = [model.id_to_piece(n) for n in range(3, size)]
    if not separate:
        files = dict.fromkeys(files, sorted({*files["source"], *files["target"]}))
    for side, pieces in files.items():
        numbered = {piece: n for n, piece in enumerate(["</s>", "<unk>", *pieces, "<pad>"])}
        write(folder / f"{side}.json", [json.dumps(numbered)])
    paths = [str(folder / name) for name in ("source.spm", "target.spm", "source.json")]
    own = {"target_vocab_file": str(folder / "target.json")} if separate else {}
    return hf.MarianTokenizer(*paths, separate_vocabs=separate, **own)


def saved_parent(kind, task, folder):
    folder.mkdir()
    lines = [*read(task.train_src), *read(task.train_trg)]
    hf.set_seed(1)
    if kind.startswith("marian"):
        separate = kind != "marian"
        tokenizer = marian_tokenizer(folder, lines, separate=separate)
        targets = len(tokenizer.target_encoder if separate else tokenizer)
        size = {
            f"{s}_{k}": 2 for s in ("encoder", "decoder") for k in ("layers", "attention_heads")
        }
        config = hf.MarianConfig(
            vocab_size=len(tokenizer.encoder),
            decoder_vocab_size=targets,
            share_encoder_decoder_embeddings=not separate,
            pad_token_id=tokenizer.pad_token_id,
            decoder_start_token_id=targets - 1,
            **{"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, **size},
        )
        model = hf.MarianMTModel(config)
        model.final_logits_bias.normal_()
        model.generation_config.bad_words_ids = [[targets - 1]]
    else:
        tokenizer = fast_tokenizer(kind, lines)
        config = hf.T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **SIZE)
        model = hf.T5ForConditionalGeneration(config)
    model.generation_config.max_length = 8
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return folder / "model"


@pytest.fixture
def text(task, tmp_path):
    pairs = hugging_face_runs.pairs(task.folder, "train", "medical")
    for row, (source, target) in enumerate(pairs[:2]):
        pairs[row] = f"{source} < 7 {{a}}", f"{target} Ärger < 7 {{a}}"
    sides = zip(*pairs, strict=True)
    return [write(tmp_path / name, lines) for name, lines in zip("st", sides, strict=True)]


def loaded(folder):
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(folder)
    return hf.AutoTokenizer.from_pretrained(folder), model


@pytest.mark.parametrize(
    "kind",
    ["unigram", "bpe", "bpe with no unknown", "bpe with word ends", "marian", "marian, separate"],
)
def test_the_copy_has_the_characters_and_treats_other_text_as_the_parent_does(
    kind, task, text, tmp_path
):
    parent = saved_parent(kind, task, tmp_path / "parent")
    before = snapshot(parent)
    done = fluinad.prepare(*text, tmp_path / "out", parent=parent)
    assert (snapshot(parent), done.parent) == (before, str(tmp_path / "out/parent"))
    assert set(NEW) <= set(done.added_characters)
    (old_words, old_model), (words, model) = loaded(parent), loaded(done.parent)

    sentence = "the Ärger<i>of {{a}} a < 7"
    assert words.decode(words(text_target=sentence).input_ids, skip_special_tokens=True) == sentence
    assert words.unk_token_id not in words(sentence).input_ids
    pair = {"text": f"{task.sources[0]} <late>"[: None if "mar" not in kind else -7]}
    pair |= {"text_target": task.references[0], "return_tensors": "pt"}
    old, new = old_words(**pair), words(**pair)
    assert (old.input_ids.tolist(), old.labels.tolist()) == (
        new.input_ids.tolist(),
        new.labels.tolist(),
    )
    with torch.no_grad():
        old_logits, logits = (
            one(input_ids=old.input_ids, labels=old.labels).logits for one in (old_model, model)
        )
    shared = old_logits.shape[-1] - 1  # Marian's padding has moved.
    assert logits[..., :shared].allclose(old_logits[..., :shared], atol=1e-5)
    if kind == "marian":
        last = logits.shape[-1] - 1
        assert (words.pad_token_id, model.generation_config.bad_words_ids) == (last, [[last]])

    for character in "<{}Ä":
        assert sum(character in line for line in read(done.target)) >= 10
    for source, target in zip(read(done.source), read(done.target), strict=True):
        assert [source.count(mark) for mark in "<>{}"] == [target.count(mark) for mark in "<>{}"]


def test_old_pairs_bring_no_character_that_the_copy_lacks(task, text, tmp_path):
    pairs = hugging_face_runs.pairs(task.folder, "train", "general")[:200]
    pairs[0] = f"ž {pairs[0][0]}", pairs[0][1]
    sides = zip(("os", "ot"), zip(*pairs, strict=True), strict=True)
    source, target = (write(tmp_path / name, lines) for name, lines in sides)
    parent = saved_parent("unigram", task, tmp_path / "parent")
    old = {"old_source": source, "old_target": target, "old_share": 0.5}
    done = fluinad.prepare(*text, tmp_path / "out", parent=parent, **old)
    assert done.old_pairs > 100
    assert "ž" not in "".join(read(done.source))


def test_a_byte_level_tokenizer_needs_no_copy(task, text, tmp_path):
    parent = saved_parent("bytes", task, tmp_path / "parent")
    done = fluinad.prepare(*text, tmp_path / "out", parent=parent)
    assert (done.parent, done.forecast.lost_characters) == (str(parent), [])
    assert (done.character_pairs, (tmp_path / "out/parent").exists()) == (0, False)


def test_a_second_call_writes_the_same_copy_and_never_replaces_a_changed_one(task, text, tmp_path):
    parent = saved_parent("unigram", task, tmp_path / "parent")
    copy = Path(fluinad.prepare(*text, tmp_path / "out", parent=parent).parent)
    first = snapshot(copy)
    fluinad.prepare(*text, tmp_path / "out", parent=parent)
    assert snapshot(copy) == first
    write(copy / "notes", ["mine"])
    with pytest.raises(fluinad.FluinadError, match="has been changed"):
        fluinad.prepare(*text, tmp_path / "out", parent=parent)
    assert read(copy / "notes") == ["mine"]


def test_the_callback_warns_of_forgetting_unless_the_text_was_prepared(task, tmp_path, caplog):
    parent = saved_parent("unigram", task, tmp_path / "parent")
    new, old = task.files("medical"), task.files("general")
    prepared = fluinad.prepare(
        *new[:2], tmp_path / "out", old_source=old[0], old_target=old[1], old_share=0.05
    )

    def warnings(name, source, target):
        words, model = loaded(parent)

        def examples(*files):
            pairs = zip(*map(read, files), strict=True)
            return [dict(words(one, text_target=other)) for one, other in pairs]

        train, dev = examples(source, target), examples(*new[2:])[:10]
        trainer = hugging_face_runs.small_trainer(words, tmp_path / name, train, dev, model=model)
        caplog.clear()
        with caplog.at_level(logging.WARNING, "fluinad_monitor"):
            hugging_face_runs.monitored(trainer)
        return caplog.text

    assert f"--parent {parent}" in warnings("plain", *new[:2])
    assert "fluinad prepare" not in warnings("mixed", prepared.source, prepared.target)
