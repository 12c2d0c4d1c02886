"""NLLB, M2M-100 and mBART: tiny models of the real classes, with their real tokenizers."""

import json

import peft
import pytest
import sentencepiece
import transformers as hf

import fluinad_monitor as fluinad
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import trainer_of
from tests.hugging_face_runs import arguments, pairs
from tests.toy_task import history, read, read_jsonl, write

# The tokenizer, the model, and the codes of the source and of two targets.
FAMILIES = {
    "nllb": ("NllbTokenizer", "M2M100", ("tur_Latn", "eng_Latn", "fra_Latn")),
    "m2m": ("M2M100Tokenizer", "M2M100", ("tr", "en", "fr")),
    "mbart50": ("MBart50Tokenizer", "MBart", ("tr_TR", "en_XX", "fr_XX")),
    "mbart25": ("MBartTokenizer", "MBart", ("tr_TR", "en_XX", "fr_XX")),
}
LONGEST = 12


def other_language(sentence):
    return " ".join(word[::-1] for word in sentence.split())


@pytest.fixture(scope="module")
def pieces(task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    text = [
        *read(task.train_src),
        *read(task.train_trg),
        *map(other_language, read(task.train_trg)),
    ]
    with (folder / "sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(text),
            model_writer=file,
            model_type="bpe",
            vocab_size=1500,
            minloglevel=2,
        )
    model = sentencepiece.SentencePieceProcessor(file.name)
    words = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *model.id_to_piece(list(range(1500)))])
    write(folder / "m2m/vocab.json", [json.dumps({word: n for n, word in enumerate(words)})])
    return folder


class Family:
    def __init__(self, name, pieces, task):
        kind, self.kind, (self.source, *self.targets) = FAMILIES[name]
        self.name, self.task = name, task
        if name == "m2m":
            files = pieces / "m2m/vocab.json", pieces / "sentencepiece.bpe.model"
            self.words = hf.M2M100Tokenizer(*map(str, files))
        else:
            self.words = getattr(hf, kind).from_pretrained(
                pieces, additional_special_tokens=list(FAMILIES[name][2])
            )
        self.words.src_lang = self.source

    def examples(self, part, most=None):
        """Each source twice, so that only the label says which language is wanted."""
        rows = []
        for source, target in pairs(self.task.folder, part, most=most):
            for code, text in zip(self.targets, (target, other_language(target)), strict=True):
                self.words.tgt_lang = code
                rows.append(dict(self.words(source, text_target=text)))
        self.words.tgt_lang = None
        return rows

    def model(self):
        hf.set_seed(1)
        size = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
        size = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in size.items()}
        size |= {"d_model": 32, "vocab_size": 1800, "decoder_start_token_id": 2, "init_std": 0.2}
        size |= {"encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0}
        config = getattr(hf, f"{self.kind}Config")(**size)
        return getattr(hf, f"{self.kind}ForConditionalGeneration")(config)

    def train(self, model, output, steps):
        trainer = hf.Seq2SeqTrainer(
            model,
            hf.Seq2SeqTrainingArguments(
                **arguments(output, steps, eval_steps=steps, generation_max_length=LONGEST)
            ),
            hf.DataCollatorForSeq2Seq(self.words),
            self.examples("train"),
            self.examples("dev", 12),
            processing_class=self.words,
            callbacks=[fluinad.HuggingFaceCallback(select=fluinad.SelectPolicy(margin=100))],
        )
        trainer.train()
        return trainer.model.eval()

    def by_hand(self, model, source, code, **more):
        """As the model's own documentation says."""
        token = self.words.convert_tokens_to_ids(f"__{code}__" if self.name == "m2m" else code)
        more["decoder_start_token_id" if self.name == "mbart25" else "forced_bos_token_id"] = token
        ids = model.generate(
            **self.words(source, return_tensors="pt"), max_length=LONGEST + 1, **more
        )
        return self.words.decode(ids[0, 1 + (self.name != "mbart25") :], skip_special_tokens=True)


def outputs(folder, step):
    return [row["output"] for row in read_jsonl(folder / f"fluinad/segments/{step:05d}.jsonl")]


def compared(folder, model, **options):
    texts = {"src": folder / "fluinad/dev.source", "ref": folder / "fluinad/dev.reference"}
    (system,) = fluinad.compare(folder / "fluinad/profile", [model], **texts, **options)
    return [segment["output"] for segment in system.segments]


@pytest.mark.parametrize("name", FAMILIES)
def test_each_example_is_decoded_into_its_own_language(name, pieces, task, tmp_path):
    family = Family(name, pieces, task)
    model, sources = family.train(family.model(), tmp_path, 80), task.sources[:12]
    expected = [family.by_hand(model, s, code) for s in sources for code in family.targets]
    assert expected[::2] != expected[1::2]
    assert outputs(tmp_path, 80) == compared(tmp_path, tmp_path) == expected
    rows = read_jsonl(tmp_path / "fluinad/segments/00080.jsonl")
    assert [row["source"] for row in rows[::2]] == [row["source"] for row in rows[1::2]] == sources
    assert [row["reference"] for row in rows[::2]] == task.references[:12]

    exported = tmp_path / "exported"
    trainer_of(tmp_path).backend(ModelOptions()).export([(tmp_path / "checkpoint-80", 1)], exported)
    words = hf.AutoTokenizer.from_pretrained(exported)
    inputs = words(sources[0], return_tensors="pt")
    assert inputs["input_ids"].tolist() == [family.words(sources[0])["input_ids"]]
    ids = hf.AutoModelForSeq2SeqLM.from_pretrained(exported).generate(**inputs)
    assert words.decode(ids[0, 1 + (name != "mbart25") :], skip_special_tokens=True) == expected[0]

    model.save_pretrained(plain := tmp_path.with_name(f"plain-{name}"))
    family.words.save_pretrained(plain)
    texts = {"src": write(tmp_path / "src", sources), "ref": write(tmp_path / "ref", sources)}
    codes = family.source, family.targets[1]
    (system,) = fluinad.compare(tmp_path / "fluinad/profile", [plain], **texts, languages=codes)
    for segment, start in zip(system.segments, expected[1::2], strict=True):
        assert segment["output"][:20] == start[:20]
    for languages, cause in (((), "give --languages"), ((codes[0], "xx"), "no language 'xx'")):
        with pytest.raises(fluinad.FluinadError, match=cause):
            fluinad.compare(tmp_path / "fluinad/profile", [plain], **texts, languages=languages)


def test_an_adapter_of_a_resized_model_decodes_and_blends_as_its_run_did(pieces, task, tmp_path):
    family, run = Family("nllb", pieces, task), tmp_path / "run"
    family.train(family.model(), tmp_path / "general", 60).save_pretrained(tmp_path / "base")
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "base")
    family.words.add_tokens([f"new{n}" for n in range(1820 - len(family.words))])
    model.resize_token_embeddings(1820, pad_to_multiple_of=64)
    model.generation_config.no_repeat_ngram_size = 1
    lora = peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["q_proj", "v_proj"])
    family.train(peft.get_peft_model(model, lora), run, 20)
    assert compared(run, run / "checkpoint-20") == outputs(run, 20)

    blend = fluinad.blend(run, top=1)
    assert blend.mixtures[-1].result.bleu == history(run)[0]["bleu"]
    mixed = hf.AutoModelForSeq2SeqLM.from_pretrained(blend.folder)
    assert mixed.generation_config.no_repeat_ngram_size == 1
    ids = mixed.generate(
        **family.words(task.sources[0], return_tensors="pt"), max_length=LONGEST + 1
    )
    assert family.words.decode(ids[0], skip_special_tokens=True) == compared(run, blend.folder)[0]
