"""The terminal, RELEASE.md and the report open with the one overview that `release` stored."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.releasing.summary import release_text
from fluinad_monitor.reporting.overview import overview_lines, probe_limits
from fluinad_monitor.run.choice import Decisions
from fluinad_monitor.run.layout import Layout
from tests.pages import charts, show
from tests.releasing.test_next_steps import failing
from tests.releasing.test_views import no_echo  # noqa: F401

JARGON = ("parent", "checkpoint", "dev set", "BLEU", "chrF", "critical", "FI", "probe", "segment")
STAR, CROSS = "#ffd700", "#ff0000"


def forgetful(shop, **options):
    """Release a run that gains on its own domain, and forgets the old one."""
    run = shop.adapt((0.6, 0.6), (0.95, 0.3))
    old = [fluinad.DevSet("old", *shop.old)]
    return run, fluinad.release(run, dev_sets=old, checkpoint=2, **{"probes": 0} | options)


def opened(page, *runs):
    return show(page, fluinad.report(runs, runs[0].with_name("page.html")))


def test_the_terminal_and_release_md_have_the_stored_overview_and_no_sentence(shop):
    run, done = forgetful(shop, accept=["old"])
    overview = Decisions.read(Layout(run)).release.overview
    assert overview_lines(overview) == overview_lines(done.overview)
    assert list(overview.about) == ["Model", "Languages", "Training", "Tested on"]
    assert re.match("On the dev set 'old', BLEU fell from 100.0 to", overview.worse[0])
    markdown = (done.model / "RELEASE.md").read_text("utf-8").replace("\\", "")
    first_screen, _, rest = markdown.partition("## How to run it")
    for line in overview_lines(overview)[1:]:
        assert (line in first_screen, line in release_text(done)) == (True, True), line
    text, _, terms = first_screen.partition("## Words used here")
    assert [word for word in JARGON if word in text and f"*{word}" not in terms] == []
    assert str(shop.folder) not in first_screen
    assert not [
        line for pairs in shop.text.values() for p in pairs for line in p if line in markdown
    ]
    assert rest.index("<details>") < rest.index(done.results[""].signature)
    assert "tok:13a" not in release_text(done)


def test_the_page_opens_with_the_same_overview_and_explains_its_terms(shop, page):
    run, done = forgetful(shop, accept=["old", "probes"], probes=20)
    article = opened(page, run).locator("#summary article")
    expect(article).to_be_in_viewport(ratio=1)
    for line in overview_lines(done.overview):
        expect(article).to_contain_text(line.replace("`", ""))
    text = " ".join(article.locator("> div").all_inner_texts())
    terms = " ".join(article.locator(".terms dt").all_inner_texts())
    assert [word for word in JARGON if word in text and word not in terms] == []

    expect(page.locator("#probes h3")).to_have_text([re.compile("behind the verdict")])
    for kind, rate in done.probes.kinds.items():
        cell = page.locator("#probes tr", has_text=kind).locator("td").last
        expect(cell).to_contain_text(f"{rate.failed} of {rate.probes}")


def test_the_verdicts_figures_and_the_charts_each_name_their_text(shop, page):
    run, _ = forgetful(shop, accept=["old"])
    expect(opened(page, run).locator(".about")).to_contain_text("80 sentences held back")
    captions = page.locator("#figures figcaption, #numbers summary:not(#signatures *), #change")
    assert captions.count() > 3
    assert all("the main dev set (160 sentences)" in text for text in captions.all_text_contents())


def test_beside_its_parents_run_only_the_release_has_a_headline_and_a_star(shop, release, page):
    general = shop.train("general", (0.1,), (0.2,))
    run = shop.train("run", (0.6,), (0.9,), (0.95,), parent=general / "2.weights")
    assert release(run, "--checkpoint", 2)[0] == 0
    expect(opened(page, general, run).locator(".headline")).to_have_text(["Use the release"])
    assert not re.search(r"\b(Use|Keep) checkpoint", page.locator("main").text_content())
    starred = [title for title, drawing in charts(page).items() if STAR in drawing]
    assert {title.rpartition(": ")[2] for title in starred} == {"run"}
    chosen = page.locator("#point option:checked, #baseline option:checked")
    expect(chosen).to_have_text(["2 (released)", "0 (parent)"])


def test_a_refused_model_is_not_recommended_until_training_goes_on(shop, page):
    run, done = forgetful(shop)
    summary = opened(page, run).locator("#summary")
    expect(summary.locator(".headline")).to_have_text("Do not ship this model. Keep the parent")
    expect(summary.locator(".worse")).to_contain_text(done.overview.worse[0])
    expect(summary.locator(".next-step")).to_contain_text("--accept")
    assert done.overview.headline in release_text(done)
    drawings = "".join(charts(page).values())
    assert (STAR in drawings, CROSS in drawings) == (False, True)

    shop.train("run", (0.96, 0.9), first=3)
    summary = opened(page, run).locator("#summary")
    expect(summary.locator(".headline")).to_have_text(fluinad.select(run).advice)
    expect(summary.locator(".aside")).to_contain_text("The last attempt to release was refused")


def test_a_deleted_release_is_said_to_be_gone_and_nothing_takes_its_place(shop, page):
    run, done = forgetful(shop, accept=["old"])
    shutil.rmtree(done.model)
    article = opened(page, run).locator("#summary article")
    expect(article.locator(".headline")).to_have_text("The release has been moved or deleted")
    expect(article).not_to_contain_text("Use ")
    expect(article).to_contain_text(done.overview.verdicts[0][1])


@pytest.mark.parametrize("in_vocabulary", [0, 4, 10])
def test_failures_that_lie_in_the_vocabulary_are_worded_apart(in_vocabulary):
    """10 of 20 probes fail."""
    probed = failing("verbatim")
    rate = replace(probed.kinds["verbatim"], vocabulary=in_vocabulary, unknown=["<"])
    sentences = list(probe_limits(replace(probed, kinds={"verbatim": rate})))
    counts = {
        "vocabulary lacks “<”" in sentence: int(re.search(r"URL .* in (\d+) of 20", sentence)[1])
        for sentence in sentences
    }
    assert counts == {
        key: n for key, n in {True: in_vocabulary, False: 10 - in_vocabulary}.items() if n
    }
