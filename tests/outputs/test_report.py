"""The report, driven in headless Chromium."""

import base64
import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.reporting.page import payload
from tests.pages import lines, show
from tests.toy_task import write


@pytest.fixture(scope="module")
def file(run):
    return fluinad.report(run, run.with_name("report.html"))


def test_the_top_says_what_was_chosen_and_whether_it_is_real(page, file):
    summary = show(page, file).locator("#summary")
    expect(summary.locator(".headline")).to_have_text("Use checkpoint 2")
    expect(summary.locator(".verdict")).to_have_text("better")
    expect(summary.locator("article")).to_be_in_viewport(ratio=1)
    riskiest = lines(page)[:3]
    expect(page.locator(".worst li")).to_have_text([re.compile(f"^Line {n}\\.") for n in riskiest])
    expect(summary).to_contain_text("Checkpoint 2 is selected: FI 5.8%")
    expect(summary).to_contain_text("44.2 points lower, which is a real difference")
    expect(summary).to_contain_text("Training stopped at checkpoint 2")
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4


def test_filters_search_and_paging(page, file):
    assert sorted(lines(show(page, file))) == [*range(16, 23), 30]
    page.select_option("#rate", "fi")
    assert sorted(lines(page)) == list(range(16, 23))
    page.select_option("#baseline", "1")
    for status, expected in [
        ("new", [21, 22]),
        ("persistent", range(16, 21)),
        ("fixed", range(1, 16)),
    ]:
        page.select_option("#status", status)
        assert sorted(lines(page)) == list(expected)
    page.select_option("#status", "flagged")
    page.select_option("#kind", "looping")
    assert lines(page) == [22]
    page.select_option("#kind", "")
    page.select_option("#point", "0")
    page.click("#next")
    expect(page.locator("#count")).to_contain_text("26 to 50 of 60")


def test_critical_errors_are_listed_by_kind_with_their_words(page, file):
    show(page, file).select_option("#rate", "critical")
    assert sorted(lines(page)) == [*range(16, 23), 30]
    page.select_option("#kind", "negation")
    expect(page.locator("#segments tbody tr")).to_contain_text(["negation: “never” added"])
    expect(page.locator("#segments mark.finding")).to_have_text(["<b>", "never"])
    expect(page.locator("#summary")).to_contain_text("critical error fell from 50.0% to 6.7%")
    expect(page.locator("#summary")).to_contain_text("Checks that are off: name (")


def test_sorting_and_a_sentences_history_by_keyboard(page, file, task):
    by_line = show(page, file).get_by_role("button", name="line", exact=True)
    by_line.press("Enter")
    assert lines(page) == [*range(16, 23), 30]
    page.keyboard.press("Enter")
    assert lines(page) == [30, *range(22, 15, -1)]
    page.get_by_label("History of line 21").press("Enter")
    expect(page.locator("#history tbody td.text")).to_have_text(
        [task.output(60)[20], task.references[20], task.output(60)[20]]
    )
    expect(page.locator("#history dd").first).to_have_css("direction", "rtl")
    page.keyboard.press("Escape")
    expect(page.get_by_label("History of line 21")).to_be_focused()


def test_markup_is_shown_as_text(page, file, markup):
    show(page, file).get_by_label("History of line 22").click()
    for place in ("#segments", "#history tbody", "#history dl"):
        assert markup in page.inner_text(place)
    assert page.inner_text("h1 bdi") == "<i>$run$"
    assert page.locator("body b, body i").count() == 0


def test_runs_that_do_not_compare_are_warned_of(page, run, task, profile, tmp_path):
    with fluinad.Monitor(tmp_path / "other", profile, task.references[:50]) as monitor:
        monitor.update(1, task.output(3)[:50])
    show(page, fluinad.report([run, tmp_path / "other"], tmp_path / "both.html"))
    expect(page.locator(".caution").first).to_contain_text("different dev sets and signatures")
    assert sorted(lines(page)) == [1, 2, 3]
    page.select_option("#run", "0")
    assert len(lines(page)) == 8


def test_a_comparison_has_a_report_too(page, task, profile, tmp_path, cli):
    hyps = [write(tmp_path / f"system{n}", task.output(n)) for n in (30, 2)]
    cli(
        "compare",
        "--profile",
        profile.path,
        "--ref",
        task.dev_trg,
        *hyps,
        "-o",
        tmp_path / "c.html",
    )
    expect(show(page, tmp_path / "c.html").locator("#summary")).to_contain_text("28 segments fixed")
    expect(page.locator(".headline")).to_have_text(f"Use {hyps[1]}")
    page.select_option("#status", "fixed")
    expect(page.locator("#count")).to_contain_text("of 28")


def test_over_its_size_budget_it_keeps_every_label_and_says_so(page, run, tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "BUDGET_BYTES", 1)
    show(page, fluinad.report(run, tmp_path / "thin.html")).select_option("#point", "1")
    assert sorted(lines(page)) == list(range(1, 21))
    expect(page.locator("#sentences")).to_contain_text("To keep this file small")


def test_checkpoints_whose_segments_are_gone_keep_their_figures(page, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "fluinad/segments/00002.jsonl").unlink()
    assert len(lines(show(page, fluinad.report(copy, tmp_path / "some.html")))) == 20
    shutil.rmtree(copy / "fluinad/segments")
    expect(
        show(page, fluinad.report(copy, tmp_path / "none.html")).locator("#count")
    ).to_contain_text("deleted")
    expect(page.locator("#summary")).to_contain_text("Checkpoint 2 is selected")


def test_any_file_name_is_shown_harmlessly(task, profile, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["_base", "red\x1b[31m", "caf\udce9"]
    for name in names:
        write(tmp_path / name, task.output(5))
    command = ["compare", "--profile", profile.path, "--ref", task.dev_trg, *names]
    assert "red\\x1b[31m" in cli(*command, "-o", "c.html")[1]
    assert "\x1b" not in cli(*command, "absent\x1b[2J")[2]
    pictures = re.findall('svg.xml;base64,([^"]+)', (tmp_path / "c.html").read_text("utf-8"))
    texts = ["".join(ElementTree.fromstring(base64.b64decode(p)).itertext()) for p in pictures]
    (legend,) = (text for text in texts if "Critical (% of" in text)
    assert all(name in legend for name in ("_base", "red\\x1b[31m", "caf\\udce9"))
