"""Every command and view of a run means one model, and says which."""

import base64
import json
import re
import shutil

import openpyxl
import pytest
import sacrebleu
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from tests import format_3, tiny_toolkit
from tests.pages import show
from tests.tiny_toolkit import DECODED, load
from tests.toy_task import read


@pytest.fixture(autouse=True)
def no_echo(monkeypatch):
    """The tiny toolkit echoes a probe, and naming the language of such output is slow."""
    translate = tiny_toolkit.translate

    def in_the_target_language(skills, phrase_book, source):
        return translate(skills, phrase_book, source) if source in phrase_book else "the boat ."

    monkeypatch.setattr(tiny_toolkit, "translate", in_the_target_language)


@pytest.fixture
def blended(shop, release):
    """A run whose release has some of the parent in it, and so is none of its checkpoints."""
    run = shop.adapt((0.9, 0.3), (0.95, 0.3))
    status, done = release(run, *shop.old_set, "--max-forgetting", "old=12", "--accept", "old")
    assert (status, "of the parent" in done["weights"]) == (0, True)
    return run, f"the release ({done['weights']})"


def as_json(cli, *command):
    status, out, err = cli(*command, "--format", "json")
    assert status == 0, err
    return json.loads(out)


def weights_that_translated():
    skills = [json.loads(one) for one in {one for one, _ in DECODED}]
    DECODED.clear()
    return skills


def summary_of(page, run):
    return show(page, fluinad.report(run, run.with_name("page.html"))).locator("#summary")


def starred(run):
    """The legend's name for the star, in each figure that has one."""
    pictures = re.findall('svg.xml;base64,([^"]+)', run.with_name("page.html").read_text("utf-8"))
    with_star = (svg for svg in map(base64.b64decode, pictures) if b"#ffd700" in svg)
    return {re.search(rb">((?:selected|released|chosen)[^<]*)<", svg)[1] for svg in with_star}


def test_what_translates_is_the_release_unless_a_checkpoint_is_named(shop, blended, cli):
    run, title = blended
    text = ["--source", run / "train.src", "--target", run / "train.trg", "-o", "hard"]
    commands = [
        ["compare", run, "--src", shop.test[0], "--ref", shop.test[1], "--probes", 0],
        ["probe", run, "--count", 20],
        ["harden", "--for", run, *text],
    ]
    meanings = [([], title, None, "release/tiny.weights")]
    meanings.append((["--checkpoint", 1], "checkpoint 1", 1, "1.weights"))
    for command in commands:
        for flag, weights, checkpoint, file in meanings:
            DECODED.clear()
            done = as_json(cli, *command, *flag)
            done = done.get("systems", [done])[0]
            assert weights_that_translated() == [load(run / file)]
            assert (done["weights"], done["checkpoint"]) == (weights, checkpoint)
        assert title in cli(*command)[1]


def test_the_sheet_and_the_explanation_are_of_the_release(shop, blended, cli):
    run, title = blended
    outputs = shop.output(run / "release/tiny.weights")
    assert outputs != shop.output(run / "2.weights")
    sheet = as_json(cli, "review", run, "-o", "s.xlsx", "--riskiest", 200)
    assert (sheet["weights"], sheet["checkpoint"], sheet["next_command"]) == (title, None, None)
    book = openpyxl.load_workbook("s.xlsx")
    assert [row[3] for row in sorted(list(book.active.values)[1:])] == outputs
    book.active["F2"] = "wrong"
    book.save("s.xlsx")
    assert title in cli("review", "--read", "s.xlsx")[1]

    explanation = fluinad.explain(run)
    scored = fluinad.Scorer(run / "fluinad/profile", read(run / "dev.ref")).score(outputs)
    assert (explanation.weights, explanation.checkpoint) == (title, None)
    assert explanation.flagged == sum(segment["critical"] for segment in scored.segments)
    assert "was not read for this page" not in fluinad.report(run, "page.html").read_text("utf-8")
    assert cli("explain", run, "--checkpoint", 1)[1].startswith("With checkpoint 1,")


def test_a_checkpoint_is_that_of_the_last_run_and_names_stay_as_typed(shop, refusal):
    run = shop.adapt((0.9,), (0.3,), (0.95,))
    text = {"src": shop.test[0], "ref": shop.test[1], "probes": 0}
    systems = fluinad.compare(None, [run, "./run"], checkpoint=2, **text)
    assert [(one.name, one.checkpoint) for one in systems] == [(str(run), 3), ("./run", 2)]
    for system, file in zip(systems, ("3.weights", "2.weights"), strict=True):
        bleu = sacrebleu.corpus_bleu(shop.output(run / file, "test"), [read(shop.test[1])])
        assert system.result.bleu == pytest.approx(bleu.score)
    assert fluinad.gate(systems).verdicts == {"./run": "worse"}
    command = ["compare", shop.test[1], "--ref", shop.test[1], "--checkpoint", 1]
    assert "monitored run" in refusal(*command)


def test_no_model_translates_if_one_has_other_subwords(shop, monkeypatch):
    def refuse(translator, sources):
        if load(translator._weights)["new"] == 0.3:
            raise fluinad.FluinadError("other subwords")

    runs = [shop.train("first", (0.9,)), shop.train("second", (0.3,))]
    monkeypatch.setattr(tiny_toolkit.TinyTranslator, "refuse_other_subwords", refuse)
    with pytest.raises(fluinad.FluinadError, match="other subwords"):
        fluinad.compare(None, runs, src=shop.test[0], ref=shop.test[1])
    with pytest.raises(fluinad.FluinadError, match="other subwords"):
        fluinad.probe(runs)
    assert not DECODED


def test_the_report_follows_the_release_through_what_happens_later(shop, blended, release, page):
    run, title = blended
    summary = summary_of(page, run)
    expect(summary.locator(".headline")).to_have_text("Use the release")
    expect(summary.locator(".about")).to_contain_text("of the parent")
    expect(summary.locator("code").first).to_have_text("run/release")
    expect(page.locator("#point option:checked")).to_have_text("the release")
    expect(page.locator("#causes")).to_contain_text(f"With {title},")
    assert starred(run) == {b"released (a mixture)"}

    fluinad.blend(run)
    summary = summary_of(page, run)
    expect(summary.locator(".headline")).to_have_text("Use the release")
    expect(summary.locator(".aside")).to_contain_text("A blend was written to run/blend")

    assert release(run, *shop.old_set, "--checkpoint", 2)[0] == 1
    shop.train("run", (0.96, 0.3), first=3)
    summary = summary_of(page, run)
    expect(summary.locator(".headline")).to_have_text("Use the release")
    expect(summary.locator(".aside")).to_contain_text("refused. It was of checkpoint 2")
    expect(summary).to_contain_text("The release dates from checkpoint 2")

    shutil.rmtree(run / "release")
    summary = summary_of(page, run)
    expect(summary.locator(".headline")).to_have_text("The release has been moved or deleted")
    expect(summary).to_contain_text("The release in run/release has been moved or deleted")
    assert starred(run) == {b"released (a mixture)"}


def test_a_released_checkpoint_has_the_star_though_select_prefers_another(shop, release, page):
    run = shop.adapt((0.6,), (0.95,))
    assert (release(run, "--checkpoint", 1)[0], fluinad.select(run).checkpoint) == (0, 2)
    summary_of(page, run)
    expect(page.locator("#point option:checked")).to_have_text("1 (released)")
    assert (starred(run), fluinad.explain(run).checkpoint) == ({b"released"}, 1)


def test_an_earlier_formats_release_is_shown_without_its_placeholders(tmp_path, page, monkeypatch):
    monkeypatch.chdir(format_3.unpack(tmp_path))
    summary = summary_of(page, tmp_path / "huggingface")
    expect(summary.locator(".headline")).to_have_text("Use the release")
    expect(summary.locator(".worse")).to_contain_text("the whole dev set 'old'")
    assert "TRAIN.SOURCE" not in page.content()
