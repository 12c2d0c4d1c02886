"""Scoring against the text behind the tokens, with real tokenizers that lose some of it."""

import json
import shutil

import pytest
import sacrebleu
import sentencepiece
import transformers as hf
from datasets import Dataset

import fluinad_monitor as fluinad
from fluinad_monitor.trainers import trainer_of
from tests.hugging_face_runs import dev_set, monitored, pairs, small_trainer
from tests.toy_task import discarded, history, read, read_jsonl, write

PROMPT = "translate English to German: "
DEV = [
    ("Doctors help.", "Ärzte helfen."),
    ("Use <b>{name}</b> here.", "Hier <b>{name}</b> verwenden."),
    ("The cat sleeps.", "Die Katze schläft."),
    ("A dog barks.", "Ein Hund bellt."),
]
TRAIN = [
    ("Ärger is German.", "Ärger ist deutsch."),
    *((f"Take {n}.", f"Nimm {n}.") for n in range(9)),
]


@pytest.fixture(scope="module")
def t5():
    return hf.AutoTokenizer.from_pretrained("google-t5/t5-small")


def rows(words, text, columns=lambda source, target: {}, **limit):
    return [{**words(PROMPT + s, text_target=t, **limit), **columns(s, t)} for s, t in text]


def translation(source, target):
    return {"id": "a7", "translation": {"de": target, "en": source}}


def with_prompt(source, target):
    return {"input": PROMPT + source, "output": target}


@pytest.mark.parametrize(
    ("columns", "wrap"), [(translation, Dataset.from_list), (with_prompt, list)]
)
def test_the_true_text_is_scored_and_the_loss_is_named(
    t5, profile, tmp_path, caplog, columns, wrap
):
    train, dev = (wrap(rows(t5, text, columns)) for text in (TRAIN, DEV))
    run = monitored(small_trainer(t5, tmp_path, train, dev), profile)
    assert dev_set(run) == DEV
    assert "characters Ä < { } in 2 of 4 dev pairs and 1 of 10 training pairs" in caplog.text
    assert "scored against the true text" in caplog.text
    assert list(zip(*map(read, trainer_of(run).training_text()), strict=True)) == TRAIN


def test_truncated_examples_are_scored_whole_and_known_as_trained_on(t5, profile, tmp_path):
    text = [
        (f"{n} cats sleep on the warm roof", f"{n} Katzen schlafen dort oben") for n in range(4)
    ]
    data = rows(t5, text, translation, max_length=9, truncation=True)
    run = monitored(small_trainer(t5, tmp_path, data[:2], data), profile)
    assert dev_set(run) == text
    asked = [source for source, _ in text]
    assert trainer_of(run).seen_in_training(asked) == [True, True, False, False]
    assert trainer_of(run).seen_in_training([f"{asked[0]} too", f"{asked[2]} too"]) == [True, False]


def test_without_the_text_a_run_says_how_to_give_it_and_resumes_on_it(
    t5, profile, tmp_path, caplog
):
    def train(steps, *columns, **options):
        sets = {"new": rows(t5, DEV, *columns), "old": rows(t5, DEV[::-1], *columns)}
        trainer = small_trainer(t5, tmp_path, rows(t5, TRAIN), sets, steps=steps)
        return monitored(trainer, profile, select=fluinad.SelectPolicy(margin=100), **options)

    run = train(2)
    assert "in 4 of 8 dev pairs and 1 of 10 training pairs (it has no token for Ä <" in caplog.text
    assert "keep the source and target text as columns" in caplog.text
    references = [reference for _, reference in dev_set(run)]
    assert references[:2] == ["□rzte helfen.", "Hier □b>□name□/b> verwenden."]
    best_output = ["rzte helfen.", DEV[2][1]]
    true_bleu = sacrebleu.corpus_bleu(best_output, [[DEV[0][1], DEV[2][1]]]).score
    scored = fluinad.Scorer(None, references[::2]).score(best_output)
    assert scored.result.bleu == pytest.approx(true_bleu) != 100
    asked = ["Ärger is German.", "Take 3.", "Take 30."]
    assert trainer_of(run).seen_in_training(asked) == [True, True, False]

    before = history(run)
    train(4, translation, resume=True)
    assert dev_set(run) == DEV
    assert [line["checkpoint"] for line in history(run)] == [0, 2, 4]
    assert len({line["texts"] for line in history(run)} - {before[0]["texts"]}) == 1
    assert read_jsonl(run / "fluinad/segments/00000.jsonl")[0]["reference"] == "Ärzte helfen."
    assert read_jsonl(run / "fluinad/segments/old/00002.jsonl")[3]["reference"] == "Ärzte helfen."
    assert read_jsonl(run / "fluinad/rescored/1/history.jsonl") == before
    assert not discarded(run)
    assert fluinad.select(run, top=2).top.keys() == {2, 4}

    # As a kill leaves it, when the history has been replaced and the dev text has not.
    shutil.copy(run / "fluinad/rescored/1/dev.reference", run / "fluinad/dev.reference")
    train(6, translation, resume=True)
    assert ([line["checkpoint"] for line in history(run)], dev_set(run)) == ([0, 2, 4, 6], DEV)


def test_a_resumed_run_keeps_the_true_text_when_the_columns_are_gone(t5, profile, tmp_path, caplog):
    train = rows(t5, TRAIN)
    monitored(small_trainer(t5, tmp_path, train, rows(t5, DEV, translation)), profile)
    run = monitored(small_trainer(t5, tmp_path, train, rows(t5, DEV), steps=4), resume=True)
    assert ([line["checkpoint"] for line in history(run)], dev_set(run)) == ([0, 2, 4], DEV)
    assert "is not in the data set" not in caplog.text


def test_other_dev_examples_still_begin_a_new_history(t5, profile, tmp_path):
    train = rows(t5, TRAIN)
    monitored(small_trainer(t5, tmp_path, train, rows(t5, DEV)), profile)
    trainer = small_trainer(t5, tmp_path, train, rows(t5, TRAIN[:4]), steps=4)
    run = monitored(trainer, profile, resume=True)
    assert ([line["checkpoint"] for line in history(run)], len(discarded(run))) == ([4], 2)


def marian_tokenizer(task, folder):
    files = []
    for name, text in (("source", task.train_src), ("target", task.train_trg)):
        with (folder / f"{name}.spm").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                input=text, model_writer=file, model_type="bpe", vocab_size=200, minloglevel=2
            )
        pieces = sentencepiece.SentencePieceProcessor(file.name).id_to_piece(list(range(3, 200)))
        vocabulary = {piece: n for n, piece in enumerate(["<pad>", "</s>", "<unk>", *pieces])}
        files += [file.name, str(write(folder / f"{name}.json", [json.dumps(vocabulary)]))]
    return hf.MarianTokenizer(*files[::2], *files[1::2], separate_vocabs=True)


def test_marians_sources_are_decoded_with_their_own_vocabulary(task, profile, tmp_path):
    words = marian_tokenizer(task, tmp_path)
    size = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    size = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in size.items()}
    size |= {"d_model": 16, "vocab_size": 200, "decoder_vocab_size": 200, "init_std": 1.0}
    ids = {"pad_token_id": 0, "decoder_start_token_id": 0, "eos_token_id": 1}
    config = hf.MarianConfig(share_encoder_decoder_embeddings=False, **size, **ids)
    text = {part: pairs(task.folder, part, most=20) for part in ("train", "dev")}
    train, dev = ([dict(words(s, text_target=t)) for s, t in part] for part in text.values())
    trainer = small_trainer(words, tmp_path / "run", train, dev, model=hf.MarianMTModel(config))
    run = monitored(trainer, profile)
    assert dev_set(run) == text["dev"]
    asked = [text["train"][0][0], text["dev"][0][0]]
    assert trainer_of(run).seen_in_training(asked) == [True, False]
    files = {"src": run / "fluinad/dev.source", "ref": run / "fluinad/dev.reference"}
    (system,) = fluinad.compare(profile, [run / "checkpoint-2"], **files)
    scored = [row["output"] for row in read_jsonl(run / "fluinad/segments/00002.jsonl")]
    assert [segment["output"] for segment in system.segments] == scored
    assert len(set(scored)) > 1
