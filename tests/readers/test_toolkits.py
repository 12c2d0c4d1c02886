"""Sentences that have been through real tokenisers score as the plain ones do."""

import io
import random

import pytest
import sacremoses
import sentencepiece
import tokenizers
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe
from tokenizers import models, pre_tokenizers, trainers

import fluinad_monitor as fluinad
from tests.toy_task import read, write

EXTRAS = [
    *("café", "Zürich", "NASA", "well-known", "didn't", "the dog's", "(twice)", '"so"', "R&D"),
    *("3.5", "1,000", "50%", "£20", "naïve,", "McDonald", "ŁÓDŹ", "and/or", "yes!", "北京"),
]
# These cannot be undone to the letter, so only the folded BLEU is that of the plain text.
LOSSY = ("moses", "wordpiece", "end of word")
FIGURES = (
    "bleu_folded",
    "chrf_folded",
    "fi_percent",
    "critical_percent",
    "fluent_percent",
    "looping_percent",
)


def sentences(lines, seed):
    rng = random.Random(seed)
    for line in lines:
        words = line.removesuffix(".").split()
        for extra in rng.sample(EXTRAS, rng.randint(0, 2)):
            words.insert(rng.randint(1, len(words)), extra)
        yield f"{words[0].capitalize()} {' '.join(words[1:])}{rng.choice('.?')}"


def by_sentencepiece(text, _, **options):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=(model := io.BytesIO()),
        **{"vocab_size": 150, "character_coverage": 1, "minloglevel": 2, **options},
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return lambda line: " ".join(processor.encode(line, out_type=str))


def by_moses(*_, **options):
    moses = sacremoses.MosesTokenizer("en")
    return lambda line: moses.tokenize(line, return_str=True, **options)


def by_subword_nmt(text, _, first=str):
    learn_bpe(list(map(first, text)), codes := io.StringIO(), 80)
    bpe = BPE(codes)
    return lambda line: bpe.segment(first(line))


def by_onmt(text, folder, mode="aggressive", learner=None, **options):
    pyonmttok = pytest.importorskip("pyonmttok")
    tokenizer = pyonmttok.Tokenizer(mode, **options)
    if learner:
        learn = pyonmttok.BPELearner(tokenizer=tokenizer, symbols=80)
        for line in text:
            learn.ingest(line)
        tokenizer = learn.learn(str(folder / "codes"))

    def tokenize(line):
        tokens, features = tokenizer.tokenize(line)
        return " ".join(map("￨".join, zip(tokens, *features or (), strict=True)))

    return tokenize


def by_hugging_face(text, _, model, splitter, trainer, template="{}", **options):
    tokenizer = tokenizers.Tokenizer(model(**options))
    tokenizer.pre_tokenizer = splitter
    tokenizer.train_from_iterator(text, trainer(vocab_size=200, show_progress=False, **options))
    return lambda line: template.format(" ".join(tokenizer.encode(line).tokens))


def hub(model, splitter, trainer, **options):
    return by_hugging_face, {"model": model, "splitter": splitter, "trainer": trainer, **options}


BERT = pre_tokenizers.BertPreTokenizer()
MODES = {
    "unigram": (by_sentencepiece, {}),
    "bpe": (by_sentencepiece, {"model_type": "bpe"}),
    "characters": (by_sentencepiece, {"model_type": "char"}),
    "bytes": (
        by_sentencepiece,
        {"byte_fallback": True, "character_coverage": 0.98, "vocab_size": 400},
    ),
    "no prefix": (by_sentencepiece, {"add_dummy_prefix": False}),
    "suffix": (by_sentencepiece, {"treat_whitespace_as_suffix": True}),
    "moses": (by_moses, {}),
    "moses, dashes": (by_moses, {"aggressive_dash_splits": True}),
    "moses, unescaped": (by_moses, {"escape": False}),
    "subword-nmt": (by_subword_nmt, {}),
    "moses, subword-nmt": (by_subword_nmt, {"first": by_moses(aggressive_dash_splits=True)}),
    "joiner": (by_onmt, {"joiner_annotate": True, "learner": True}),
    "conservative": (by_onmt, {"joiner_annotate": True, "mode": "conservative"}),
    "lone joiner": (by_onmt, {"joiner_annotate": True, "joiner_new": True, "learner": True}),
    "@@ joiner": (by_onmt, {"joiner_annotate": True, "joiner": "@@", "learner": True}),
    "spacer": (by_onmt, {"spacer_annotate": True, "learner": True}),
    "lone spacer": (by_onmt, {"spacer_annotate": True, "spacer_new": True}),
    "case markup": (by_onmt, {"joiner_annotate": True, "case_markup": True, "learner": True}),
    "case, spacer": (by_onmt, {"spacer_annotate": True, "case_markup": True}),
    "case feature": (
        by_onmt,
        {"joiner_annotate": True, "case_feature": True, "segment_case": True},
    ),
    "byte level": hub(
        models.BPE,
        pre_tokenizers.ByteLevel(False),
        trainers.BpeTrainer,
        template="{} <|endoftext|>",
    ),
    "metaspace": hub(
        models.BPE,
        pre_tokenizers.Metaspace(),
        trainers.BpeTrainer,
        template="<pad> eng_Latn {} </s>",
    ),
    "wordpiece": hub(models.WordPiece, BERT, trainers.WordPieceTrainer, template="[CLS] {} [SEP]"),
    "end of word": hub(models.BPE, BERT, trainers.BpeTrainer, end_of_word_suffix="</w>"),
}


@pytest.fixture(scope="module")
def text(task):
    return list(sentences(read(task.train_trg), 0))


@pytest.fixture(scope="module")
def cased(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cased")
    return fluinad.fit(write(folder / "text", text), folder / "profile")


@pytest.mark.parametrize("mode", MODES)
def test_tokenised_text_scores_as_the_plain_text(mode, task, text, cased, tmp_path):
    make, options = MODES[mode]
    tokenize = make(text, tmp_path, **options)
    for seed in range(3):
        references = list(sentences(task.references, seed))
        output = [*sentences(task.output(10), seed + 1)][:60] + references[60:]
        plain = fluinad.Scorer(cased, references).score(output)
        for theirs in (references, map(tokenize, references)):
            scored = fluinad.Scorer(cased, theirs).score(map(tokenize, output))
            for ours, expected in zip(scored.segments, plain.segments, strict=True):
                assert ours["chrf"] == expected["chrf"], (ours["output"], expected["output"])
                assert ours["critical"] == expected["critical"], ours
            for figure in FIGURES if mode.startswith(LOSSY) else (*FIGURES, "bleu", "chrf"):
                assert getattr(scored.result, figure) == getattr(plain.result, figure)
            assert scored.result.means == plain.result.means
            assert scored.result.warnings == plain.result.warnings
