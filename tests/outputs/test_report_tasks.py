"""What a reader comes to the report to do, in headless Chromium."""

import re
import zipfile

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.decisions.wording import measure_in_words
from tests import scripted
from tests.pages import chart_titles, charts, lines, listed, show
from tests.toy_task import read, write

NAMES = ["production-model-2024-11.txt", "candidate-with-a-long-name-lr0.0003-seed17.txt"]
# What a spreadsheet would take for a formula, a number, a date, a truth value or an escape.
NOT_TEXT = ["=1+1", "+49 30", "-2", "@SUM(A1)", "007", "1e5", "3-4", "TRUE", "a_x0041_", "<b>&amp;"]


def compared(folder, references, *outputs, profile=None, sources=None):
    files = [write(folder / name, text) for name, text in zip(NAMES, outputs, strict=True)]
    texts = {"ref": write(folder / "test.en", references)}
    if sources:
        texts["src"] = write(folder / "test.de", sources)
    systems = fluinad.compare(profile, files, **texts, language=None if profile else "en")
    return systems, fluinad.comparison_report(systems, folder / "comparison.html")


@pytest.fixture(scope="module")
def comparison(task, profile, tmp_path_factory):
    """The candidate has 14 blank lines, 12 negated ones and 13 that lose their second sentence."""
    references = [*task.references[:100], *(f"{a} {b}" for a, b in pairs_of(task.references))]
    candidate = [*[""] * 14, *(f"never {line}" for line in references[14:26]), *references[26:100]]
    candidate += [first for first, _ in pairs_of(task.references)]
    folder = tmp_path_factory.mktemp("comparison")
    return compared(folder, references, references, candidate, profile=profile)


def pairs_of(references):
    return list(zip(references[:13], references[50:63], strict=True))


def test_a_comparison_opens_with_its_systems_its_text_and_what_got_worse(page, comparison):
    systems, file = comparison
    article = show(page, file).locator("#summary article")
    expect(article).to_be_in_viewport(ratio=1)
    expect(article.locator(".headline")).to_have_text(f"Keep {systems[0].name}")
    for fact in (*NAMES, "into English", "113 sentences (test.en)"):
        expect(article.locator(".about")).to_contain_text(fact)
    expect(article.locator(".worse")).to_contain_text("BLEU fell from 100.0 to")
    page.get_by_role("link", name="Read the sentences that got worse").click()
    expect(page.locator("#count")).to_be_in_viewport()
    assert listed(page) == 14 + 12 + 13


def test_each_kind_in_the_verdict_lists_as_many_rows_as_it_counts(page, comparison):
    systems, file = comparison
    counts = {f.test: round(f.after * 113 / 100) for f in fluinad.gate(systems).failures}
    kinds = {kind: counts[kind] for kind in ("blank", "negation", "omission")}
    assert (kinds["blank"], kinds["negation"], kinds["omission"] > 10) == (14, 12, True)
    offered = show(page, file).locator("#kind option").all_text_contents()
    for kind, count in kinds.items():
        assert f"{kind} ({count}): {measure_in_words(kind)}" in offered
        page.select_option("#kind", kind)
        assert listed(page) == count


def test_the_flagged_sentences_are_all_of_them_by_risk(page, comparison):
    systems, file = comparison
    flagged = {s["line"]: s for s in systems[1].segments if s["fi"] or s["critical"]}
    assert any(not segment["fi"] for segment in flagged.values())
    shown = lines(show(page, file))
    page.click("#next")
    shown += lines(page)
    assert sorted(shown) == sorted(flagged)
    risks = [round(flagged[line]["risk"], 2) for line in shown]
    assert risks == sorted(risks, reverse=True)


def test_a_row_and_its_dialog_have_the_systems_names_with_room_to_read_them(page, comparison):
    page.set_viewport_size({"width": 1280, "height": 720})
    show(page, comparison[1]).fill("#search", "line 20")
    expect(page.locator("#segments dt")).to_have_text(["reference", *NAMES])
    page.click("#line-20")
    names = page.locator("#history tbody th")
    expect(names).to_have_text(NAMES)
    assert min(name.bounding_box()["width"] for name in names.all()) > 150


def test_no_chart_is_a_single_bar_or_a_few_dots_and_signatures_are_folded(page, comparison, run):
    titles = chart_titles(show(page, comparison[1]))
    assert "Critical by system" in titles
    assert not [title for title in titles if "against BLEU" in title]
    titles = chart_titles(show(page, fluinad.report(run, run.with_name("few.html"))))
    assert not [title for title in titles if "against BLEU" in title or "by system" in title]
    assert ("tok:13a" in page.content(), "tok:13a" in page.inner_text("body")) == (True, False)


def test_a_long_run_keeps_the_papers_plots_against_bleu(page, task, profile, tmp_path):
    with fluinad.Monitor(tmp_path / "run", profile, task.references) as monitor:
        for step in range(1, 9):
            monitor.update(step, task.output(9 - step))
    show(page, fluinad.report(tmp_path / "run", tmp_path / "page.html"))
    assert {"FI against BLEU: run", "Percent fluent against BLEU: run"} <= set(chart_titles(page))


def test_the_address_holds_the_section_through_reloading_and_going_back(page, comparison):
    show(page, comparison[1]).select_option("#kind", "blank")
    page.get_by_role("link", name="Charts").click()
    page.get_by_role("link", name="All numbers").dispatch_event("click")
    page.reload()
    expect(page.locator("#numbers h2")).to_be_in_viewport()
    assert listed(page) == 14
    page.go_back()
    expect(page.locator("#figures h2")).to_be_in_viewport()
    assert "section=figures" in page.url
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator("#figures h2")).to_be_in_viewport()
    expect(page.locator(".headline")).not_to_be_in_viewport()


def test_search_takes_a_line_a_quoted_phrase_and_ss_for_sharp_s(page, tmp_path):
    references = ["Die Straße ist lang.", "Lang ist die STRASSE.", "It’s on line 2 here.", "None."]
    show(page, compared(tmp_path, references, references, references)[1])
    for query, expected in {
        "line 4": [4],
        "Line 2": [2, 3],
        "Strasse": [1, 2],
        "straße": [1, 2],
        "ist lang": [1, 2],
        '"ist lang"': [1],
        "“lang  ist” strasse": [2],
        "\"it's on": [3],
    }.items():
        page.fill("#search", query)
        assert sorted(lines(page)) == expected, query
    page.fill("#search", "strasse")
    assert set(page.locator("#segments mark").all_inner_texts()) == {"Straße", "STRASSE"}


def test_the_filtered_rows_download_as_a_workbook_in_which_text_stays_text(page, tmp_path):
    outputs = [*NOT_TEXT, *(f"a bell\a rings {n} times" for n in range(10, 30)), "the same"]
    references = [*(f"reference {n} of them" for n in range(30)), "the same"]
    systems, file = compared(tmp_path, references, references, outputs)
    show(page, file).select_option("#status", "fell")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert zipfile.ZipFile(tmp_path / "sentences.xlsx").testzip() is None
    header, *rows = openpyxl.load_workbook(tmp_path / "sentences.xlsx").active.rows
    assert [cell.value for cell in header[:4]] == ["line", "reference", *NAMES]
    assert [row[0].value for row in rows[:25]] == lines(page)
    cells = [row[3] for row in sorted(rows, key=lambda row: row[0].value)]
    assert [unescape(cell.value) for cell in cells] == [
        segment["output"] for segment in systems[1].segments[:30]
    ]
    assert [unescape(cell.value) for cell in cells[: len(NOT_TEXT)]] == NOT_TEXT
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


def test_the_sentences_behind_a_fall_in_bleu_are_listed_and_drawn(page, task, profile, tmp_path):
    """The model rewords 40 lines of the old dev set, and none of them is flagged."""
    old = read(task.train_trg)[:100]
    reworded = [*(line.removesuffix(" .") + " !" for line in old[:40]), *old[40:]]
    with fluinad.Monitor(tmp_path / "run", profile, task.references, dev_sets={"old": old}) as run:
        run.update(0, task.output(60), dev_sets={"old": old})
        run.update(1, task.references, dev_sets={"old": reworded})
    worse = show(page, fluinad.report(tmp_path / "run", tmp_path / "p.html")).locator(".worse")
    bleu = re.search(r"'old', BLEU fell from 100.0 to ([\d.]*\d)", worse.inner_text())[1]
    worse.get_by_role("link").click()
    expect(page.locator("#change")).to_contain_text(
        f"0 fixed, 0 new. BLEU fell from 100.0 to {bleu}: it is lower in 40 of the 100 sentences"
    )
    assert (listed(page), max(lines(page)) <= 40) == (40, True)
    expect(page.locator("#segments .state").first).to_contain_text("BLEU fell from 100.0 to")
    assert "dev set 'old'" in charts(page)["BLEU by checkpoint: run"]
    table = page.locator("#numbers details", has_text="the dev set 'old'")
    expect(table.locator("[data-title=BLEU]")).to_have_text(["100.0", bleu])


def test_a_run_with_probes_has_a_curve_for_each_kind_and_its_failures(page, cli, tmp_path):
    def files(name, pairs):
        sides = zip(("src", "ref"), zip(*pairs, strict=True), strict=True)
        return [write(tmp_path / f"{name}.{end}", text) for end, text in sides]

    src, ref = files("dev", scripted.pairs(200))
    source, target = files("train", scripted.pairs(400, seed=3))
    assert cli("probe", "--src", src, "--ref", ref, "--count", 20, "-o", tmp_path / "v")[0] == 0
    run, src, ref = tmp_path / "run", tmp_path / "v/dev.src", tmp_path / "v/dev.ref"
    for step in (1, 2):
        write(run / f"{step}.out", [scripted.translate(line, "joined") for line in read(src)])
    texts = {"src": src, "references": ref, "source": source, "target": target}
    fluinad.watch(run, outputs=run / "{step}.out", once=True, **texts)
    section = show(page, fluinad.report(run, tmp_path / "page.html")).locator("#probes")
    kinds = [row.partition(":")[0] for row in section.locator("tbody th").all_inner_texts()]
    assert (len(kinds), chart_titles(page, "#probes")) == (8, kinds)
    expect(page.locator(".limits")).to_contain_text("two sentences on a line in 20 of 20 cases")
    section.locator("summary").click()
    expect(section.locator("h4")).to_have_text([re.compile("joined: it lost one of two")])
    expect(section.locator("dd").first).to_be_visible()
