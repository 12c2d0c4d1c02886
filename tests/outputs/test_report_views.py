"""What a reader does with the report's sentences, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from tests.pages import chart_titles, lines, show
from tests.toy_task import read, write

LONG = "an-adapted-model-with-a-very-long-name-lr0.0003-dropout0.1-seed17-from-checkpoint-00042"


@pytest.fixture(scope="module")
def file(run):
    return fluinad.report(run, run.with_name("views.html"))


@pytest.fixture(scope="module")
def adapted(task, profile, tmp_path_factory):
    """It learns its dev set, and forgets lines 3 to 12 of the old one, which turn to babble."""
    folder, old = tmp_path_factory.mktemp("adapted") / LONG, read(task.train_trg)[:100]
    with fluinad.Monitor(folder, profile, task.references, dev_sets={"old": old}) as monitor:
        for step, wrong in enumerate((60, 30, 4)):
            forgotten = [*old[:2], *["zz qq"] * (5 * step), *old[2 + 5 * step :]]
            monitor.update(step, task.output(wrong), dev_sets={"old": forgotten})
    return fluinad.report(folder, folder.with_name("report.html")), old


def test_what_was_forgotten_is_listed_with_the_parents_translation(page, adapted):
    file, old = adapted
    expect(show(page, file).locator("#summary")).to_contain_text("rose from 0.0% to 10.0%")
    page.select_option("#set", "old")
    assert sorted(lines(page)) == list(range(3, 13))
    row = page.locator("#segments tr", has=page.locator("#line-3"))
    expect(row.locator("dd")).to_have_text([old[2], old[2], "zz qq"])
    expect(page.locator("#change")).to_contain_text(
        "checkpoint 0 (parent). Flagged errors: 0 fixed, 10"
    )


def test_a_comparison_shows_both_translations_what_changed_and_a_verdict(
    page, task, profile, tmp_path
):
    first, second = task.output(2), list(task.references)
    second[50:62] = [line.replace(" ", " never ", 1) for line in second[50:62]]
    files = [write(tmp_path / name, one) for name, one in (("first", first), ("second", second))]
    systems = fluinad.compare(profile, files, ref=task.dev_trg, rate="critical")
    show(page, fluinad.comparison_report(systems, tmp_path / "c.html"))
    expect(page.locator("#summary .verdict")).to_have_text("worse")
    expect(page.locator(".headline")).to_have_text(f"Keep {files[0]}")
    page.select_option("#status", "new")
    row = page.locator("#segments tr", has=page.locator("#line-51"))
    expect(row.locator("dd")).to_have_text([task.references[50], first[50], second[50]])
    expect(row.locator("ins")).to_have_text(["never"])
    expect(row.locator("del")).to_have_count(0)
    expect(row.locator(".verdict")).to_have_text("worse")
    expect(page.locator("#change")).to_contain_text("2 fixed, 12 new")
    expect(page.locator("#summary")).to_contain_text(
        fluinad.gate(systems).reasons[str(files[1])][0]
    )


def test_a_view_survives_reloading_going_back_and_being_sent(page, browser, file):
    def view(tab):
        values = [tab.input_value(f"#{name}") for name in ("point", "status", "search")]
        return values, lines(tab), tab.locator("#history[open] h2").all_inner_texts()

    views = [view(show(page, file))]
    for step in (
        lambda: page.select_option("#point", "1"),
        lambda: page.select_option("#status", "fixed"),
        lambda: page.locator("#search").press_sequentially("the"),
        lambda: page.locator("#segments tbody button").first.click(),
    ):
        step()
        views.append(view(page))
    assert len(set(map(str, views))) == 5
    colleague = browser.new_page()
    colleague.goto(page.url)
    page.reload()
    for tab in (colleague, page):
        tab.wait_for_selector("#history[open]")
        assert view(tab) == views[-1]
    for earlier in views[-2::-1]:
        page.go_back()
        assert view(page) == earlier
    page.goto(f"{file.as_uri()}#point=99&sort=x&run=-1&page=NaN&line=0&status=%3Cb%3E")
    assert view(page) == views[0]


def test_fixed_sentences_show_their_present_state_and_nothing_is_new_without_a_baseline(page, file):
    show(page, file).select_option("#status", "fixed")
    states = page.locator("#segments .state").all_inner_texts()
    assert {state.replace("disfluent", "not flagged") for state in states} == {"better not flagged"}
    page.select_option("#status", "flagged")
    page.select_option("#point", "0")
    assert len(lines(page)) == 25
    assert not re.search("new|worse|before", page.inner_text("#segments"))
    expect(page.locator("#segments tbody tr").first.locator("dt").last).to_have_text("the parent")


def test_the_baseline_stays_when_the_checkpoint_changes(page, file):
    show(page, file).select_option("#baseline", "0")
    for point in "102":
        page.select_option("#point", point)
        assert page.input_value("#baseline") == "0"


def test_search_finds_words_that_are_apart_and_line_numbers(page, file, task):
    words = task.references[99].split()
    show(page, file).fill("#search", f"{words[-2].upper()} {words[1]} {words[2]}")
    assert 100 in lines(page)
    assert {words[1], words[-2]} <= set(page.locator("#segments mark").all_inner_texts())
    for query, line in (("77", 77), ("你好", 21), ("[e](f", 22)):
        page.fill("#search", query)
        assert lines(page) == [line]
        expect(page.locator("#segments mark:not(.finding)").first).to_have_text(query)


def test_opening_a_sentence_keeps_the_scroll_position_and_the_focus(page, file):
    show(page, file).select_option("#status", "all")
    (button := page.locator("#segments tbody button").nth(20)).focus()
    position = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close").click()
    expect(button).to_be_focused()
    assert page.evaluate("scrollY") == position > 1000


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_it_fits_a_phone_in_either_theme_with_whole_names(page, adapted, theme):
    page.set_viewport_size({"width": 400, "height": 800})
    page.emulate_media(color_scheme=theme)
    show(page, adapted[0]).evaluate("document.querySelectorAll('details').forEach(d => d.open = 1)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    page.locator("#segments tbody button").first.click()
    assert page.evaluate("document.querySelector('dialog').scrollWidth") <= 400
    colours = page.evaluate("s = getComputedStyle(document.body), [s.color, s.backgroundColor]")
    ink, paper = (int(re.findall(r"\d+", colour)[0]) for colour in colours)
    assert (ink - paper if theme == "dark" else paper - ink) > 180
    assert sum(LONG in title for title in chart_titles(page)) == 3


def test_each_score_has_its_scale_and_meaning_beside_it(page, file):
    scales = show(page, file).inner_text("#scales")
    assert "1 for an unrelated one, and more for a long one" in scales
    assert re.search(r"BVSS.*meaning shared.*from 0 to 1, higher is better; fails at", scales)
