"""The report on runs and comparisons that are out of the ordinary, in headless Chromium."""

import html
import logging
import shutil

import openpyxl
import pytest
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.reporting.page import payload
from tests.pages import lines, show
from tests.toy_task import read, write


@pytest.fixture(scope="module")
def forgetful(task, profile, tmp_path_factory):
    """Its last checkpoint is better on its dev set, and worse on the old one."""
    folder, old = tmp_path_factory.mktemp("forgetful") / "run", read(task.train_trg)[:100]
    with fluinad.Monitor(folder, profile, task.references, dev_sets={"old": old}) as monitor:
        for step, wrong in enumerate((60, 30, 4)):
            output, weights = task.output(wrong), write(folder.with_name("weights"), [step])
            if step == 2:
                output[10] = f"never {output[10]}"
                output[90] = " ".join([output[90]] * 3)
            forgotten = [*["zz qq"] * (15 * step), *old[15 * step :]]
            monitor.update(step, output, dev_sets={"old": forgotten}, weights=weights)
    return folder


def opened(page, run, tmp_path):
    return show(page, fluinad.report(run, tmp_path / "page.html"))


def test_a_mixed_verdict_is_in_the_words_of_select_and_tensorboard(page, forgetful, tmp_path):
    selection = fluinad.select(forgetful)
    (sentence,) = (line for line in selection.explanation if line.startswith("Compared with"))
    assert (selection.verdict, "but on the dev set 'old'" in sentence) == ("mixed", True)
    summary = opened(page, forgetful, tmp_path).locator("#summary")
    expect(summary.locator(".verdict")).to_have_text("mixed")
    expect(summary).to_contain_text(sentence)
    events = b"".join(file.read_bytes() for file in forgetful.glob("tensorboard/fluinad/*"))
    assert sentence in html.unescape(events.decode(errors="replace")).replace("\\", "")
    assert not [mark for mark in ("<code>", "`") if mark in page.inner_text("main")]


def test_deleted_weights_and_segment_files_are_said_to_be_gone(page, forgetful, tmp_path):
    run = shutil.copytree(forgetful, tmp_path / "run", symlinks=True)
    expect(opened(page, run, tmp_path).locator("#summary")).not_to_contain_text("deleted")
    for folder in ("weights", "segments"):
        shutil.rmtree(run / "fluinad" / folder)
    (run / "fluinad/weights.json").unlink()
    page.goto(fluinad.report(run, tmp_path / "gone.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("Its weights have been deleted")
    expect(page.locator("#summary")).to_contain_text("are gone, so some measures could not be")


def test_with_no_selection_it_says_why(page, task, profile, tmp_path):
    with fluinad.Monitor(tmp_path / "run", profile, task.references) as monitor:
        monitor.update(0, task.output(5))
    summary = opened(page, tmp_path / "run", tmp_path).locator("#summary")
    expect(summary.locator(".headline")).to_have_text("No checkpoint is selected")
    expect(summary).to_contain_text("Only the parent model has been scored")
    assert sorted(lines(page)) == [1, 2, 3, 4, 5]


def test_loops_are_marked_and_what_is_still_critical_is_not_better(page, forgetful, tmp_path):
    opened(page, forgetful, tmp_path).select_option("#status", "all")
    page.fill("#search", "11")
    page.select_option("#rate", "fi")
    expect(page.locator("#segments .verdict").first).to_have_text("still wrong")
    page.fill("#search", "91")
    expect(page.locator("#segments dd").last.locator("mark.finding").first).to_be_visible()


def test_the_checkpoint_stays_with_another_dev_set_and_back_leaves_the_dialog_shut(
    page, forgetful, tmp_path
):
    opened(page, forgetful, tmp_path).select_option("#point", "1")
    page.select_option("#set", "old")
    assert (page.input_value("#point"), len(lines(page))) == ("1", 15)
    for close in (lambda: page.keyboard.press("Escape"), page.go_back):
        page.click("#line-3")
        close()
        expect(page.locator("#line-3")).to_be_focused()
        page.wait_for_url(lambda url: "line=" not in url)
    page.go_back()
    expect(page.locator("#set")).to_have_value("")
    expect(page.locator("#history")).to_be_hidden()


def test_the_pager_below_turns_the_page_and_nothing_is_cut_off_on_a_phone(
    page, forgetful, tmp_path
):
    page.set_viewport_size({"width": 400, "height": 800})
    opened(page, forgetful, tmp_path).select_option("#status", "all")
    page.click("#next-below")
    expect(page.locator("#count")).to_contain_text("26 to 50")
    expect(page.locator("#count")).to_be_in_viewport()
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = 1)")
    cut = page.evaluate(
        "[...document.querySelectorAll('.wide')].map(t => t.scrollWidth - t.clientWidth)"
    )
    assert set(cut) == {0}


def test_a_thinned_report_says_which_texts_it_lacks(page, task, profile, tmp_path, monkeypatch):
    with fluinad.Monitor(tmp_path / "run", profile, task.references) as monitor:
        for step in range(4):
            monitor.update(step, [line + " ." * (3 - step) for line in task.references])
    monkeypatch.setattr(payload, "BUDGET_BYTES", 1)
    opened(page, tmp_path / "run", tmp_path).select_option("#status", "all")
    page.fill("#search", "7")
    page.click("#line-7")
    expect(page.locator("#history tbody")).to_contain_text("text not stored")
    expect(page.locator("#history tbody td.text").last).to_have_text(task.references[6])


def test_a_comparison_shows_each_candidates_worst_and_only_checks_that_ran(
    page, task, profile, tmp_path
):
    outputs = [task.references, task.output(3), task.output(3, start=2)]
    files = [write(tmp_path / name, one) for name, one in zip("abc", outputs, strict=True)]
    systems = fluinad.compare(profile, files, ref=task.dev_trg)
    show(page, fluinad.comparison_report(systems, tmp_path / "c.html"))
    expect(page.locator(".worst h3")).to_have_text(
        [f"The worst translations by {f}" for f in files[1:]]
    )
    offered = {option.get_attribute("value") for option in page.locator("#kind option").all()}
    assert "unrelated" in offered
    assert offered.isdisjoint({*systems[0].result.checks_off, "source copied", "unchecked"})
    page.click("#line-3")  # The second and third agree there, and both differ from the first.
    assert page.locator("#history tbody tr").last.locator("ins").count() > 0


def test_arabic_findings_keep_their_order_and_search_ignores_vowel_marks(page, tmp_path):
    reference, output = "أَعْطَى الطبيب ٥ أقراص.", "أَعْطَى الطبيب ٩ أقراص."
    files = [write(tmp_path / name, [line]) for name, line in (("a", reference), ("b", output))]
    systems = fluinad.compare(None, files, ref=files[0], language="ar")
    show(page, fluinad.comparison_report(systems, tmp_path / "c.html"))
    written, expected = page.locator("#segments .cause bdi").all()
    assert (written.inner_text(), expected.inner_text()) == ("٩", "٥")
    assert written.bounding_box()["x"] < expected.bounding_box()["x"]
    page.fill("#search", "اعطى")
    expect(page.locator("#segments mark:not(.finding)").first).to_have_text("أَعْطَى")


def test_forgetting_is_a_warning_and_the_old_domain_can_be_reviewed(
    task, profile, forgetful, tmp_path, caplog, refusal
):
    old = read(task.train_trg)[:100]
    with fluinad.Monitor(
        tmp_path / "run", profile, task.references, dev_sets={"old": old}
    ) as monitor:
        for step in range(3):
            monitor.update(
                step, task.references, dev_sets={"old": old[10 * step :] + old[: 10 * step]}
            )
    said = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
    assert sum("has forgotten" in line for line in said) == 1
    assert any(line.startswith("on the dev set 'old'") for line in said)
    sheet = openpyxl.load_workbook(fluinad.review(forgetful, tmp_path / "s.xlsx", dev_set="old"))
    assert "zz qq" in {cell for row in sheet.active.values for cell in row}
    assert "it has old" in refusal(
        "review", forgetful, "--dev-set", "new", "-o", tmp_path / "t.xlsx"
    )
