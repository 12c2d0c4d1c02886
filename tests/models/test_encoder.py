import json
import shutil
import sys

import pytest
from sentence_transformers import SentenceTransformer, models

import fluinad_monitor as fluinad
from fluinad_monitor.models.encoder import ENCODER, Encoder
from tests.toy_task import read, write

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SOURCES = ["Der Bauer füttert die Ziege.", "Der Bauer füttert die Ziege."]
REFERENCES = ["the farmer feeds the goat in the barn ."] * 2
OUTPUTS = ["a shepherd gives food to goats .", "the teacher signs the letter in the office ."]


@pytest.fixture(scope="module")
def encoded(task, tmp_path_factory):
    """The toy source language means nothing to the encoder, so English stands in for it."""
    options = fluinad.FitOptions(encoder=MODEL, adequacy="encoder")
    folder = tmp_path_factory.mktemp("encoded")
    text = write(folder / "text", read(task.train_trg)[:1000])
    return fluinad.fit(text, folder / "profile", source=text, options=options)


def test_the_encoder_replaces_bleu_and_bvss_and_is_named(encoded):
    scored = fluinad.Scorer(encoded, REFERENCES, sources=SOURCES).score(OUTPUTS)
    paraphrase, unrelated = scored.segments
    assert unrelated["inadequate"]
    assert unrelated["risk"] > paraphrase["risk"] + 0.2
    assert list(scored.result.thresholds) == ["word_lp_mid", "encoder_reference"]
    assert "encoder:paraphrase-multilingual-MiniLM-L12-v2" in scored.result.signature
    assert "adequacy:encoder_reference" in scored.result.signature
    a, b = encoded.loaded_models[ENCODER]._model.encode(
        [OUTPUTS[0], SOURCES[0]], normalize_embeddings=True
    )
    assert paraphrase["encoder_source"] == pytest.approx(float(a @ b), abs=1e-4)


def test_without_references_the_encoder_compares_with_the_source(encoded):
    scored = fluinad.Scorer(encoded, sources=SOURCES).score(
        ["the farmer feeds the goat .", OUTPUTS[1]]
    )
    assert [segment["inadequate"] for segment in scored.segments] == [False, True]
    assert "adequacy:encoder_source" in scored.result.signature


def test_references_and_sources_are_encoded_once(encoded, monkeypatch):
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda self, texts: seen.extend(texts) or encode(self, texts)
    )
    scorer = fluinad.Scorer(encoded, REFERENCES[:1], sources=SOURCES[:1])
    for output in OUTPUTS:
        scorer.score([output])
    assert sorted(seen) == sorted([REFERENCES[0], SOURCES[0], *OUTPUTS])


def test_a_segment_past_the_encoders_length_is_counted_in_a_warning(encoded):
    result = fluinad.Scorer(encoded, REFERENCES).score([OUTPUTS[0], OUTPUTS[1] * 30]).result
    assert any("1 segments are longer than the encoder reads" in w for w in result.warnings)


def test_other_weights_under_the_same_name_are_noticed(encoded, tmp_path):
    manifest = shutil.copytree(encoded.path, tmp_path / "copy") / "profile.json"
    stored = json.loads(manifest.read_text())
    stored["models"]["encoder"]["fingerprint"][0] += 0.1
    manifest.write_text(json.dumps(stored))
    with pytest.raises(fluinad.FluinadError, match="has changed"):
        fluinad.Profile.load(tmp_path / "copy")


def test_a_model_folder_gives_word_vectors_that_need_no_model_later(encoded, task, tmp_path):
    encoded.loaded_models[ENCODER]._model.save(str(tmp_path / "model"))
    task.fit(tmp_path / "profile", fluinad.FitOptions(vectors=tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    scorer = fluinad.Scorer(tmp_path / "profile", ["car", "car"])
    related, unrelated = scorer.score(["vehicle", "justice"]).segments
    assert related["bvss"] > 2 * unrelated["bvss"] > 0


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(fluinad.FluinadError, match=r"-m pip install .sentence-transformers"):
        Encoder(MODEL)


def test_static_embeddings_serve_as_an_encoder_and_as_vectors(encoded, task, tmp_path):
    own = encoded.loaded_models[ENCODER]._model
    table = own[0].auto_model.get_input_embeddings().weight[:, :16].detach().clone()
    SentenceTransformer(modules=[models.StaticEmbedding(own.tokenizer, table)]).save(
        folder := str(tmp_path / "static")
    )
    options = fluinad.FitOptions(encoder=folder, adequacy="encoder")
    profile = fluinad.fit(task.train_trg, tmp_path / "profile", options=options)
    same, other = fluinad.Scorer(profile, REFERENCES).score([REFERENCES[0], OUTPUTS[1]]).segments
    assert (same["inadequate"], same["encoder_reference"] > other["encoder_reference"]) == (
        False,
        True,
    )
    vectors = Encoder(folder).word_vectors(["farmer"]).matrix
    assert (vectors.shape[1], vectors.any()) == (16, True)
