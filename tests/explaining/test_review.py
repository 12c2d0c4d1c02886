import json
import random
import re
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
import yaml

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.explaining.sampling import draw, estimate
from tests.toy_task import read_jsonl, write

HOSTILE = ["=1+1", "@SUM(A1)", "-2+3", "#N/A", "007", "a_x0041_b", "bell \a here", "'quoted"]


@pytest.fixture(scope="module")
def run(profile, task, tmp_path_factory):
    """The trainer decodes the dev set backwards. Its first 20 outputs are flagged."""
    folder, output = tmp_path_factory.mktemp("review"), task.output(wrong=12, start=100)
    write(folder / "decode.source.0", task.sources[::-1])
    write(folder / "decode.target.0", task.references[::-1])
    write(folder / "decode.output.0.00001", HOSTILE + output[::-1][8:])
    files = {"validation_source": str(task.dev_src), "validation_target": str(task.dev_trg)}
    (folder / "args.yaml").write_text(yaml.dump(files))
    fluinad.watch(folder, profile=profile.path, once=True)
    return folder


def rows(path):
    heading, *cells = openpyxl.load_workbook(path)["review"].iter_rows()
    return [{name.value: cell for name, cell in zip(heading, row, strict=True)} for row in cells]


def fill(path, verdict):
    for row in (table := rows(path)):
        row["verdict"].value = verdict({name: cell.value for name, cell in row.items()})
    table[0]["verdict"].parent.parent.save(path)
    return path


def test_the_sheet_has_the_users_own_lines_and_text_stays_text(run, task, tmp_path, cli):
    sheet = tmp_path / "sheet.xlsx"
    assert cli("review", run, "-o", sheet, "--riskiest", 20, "--sample", 30)[0] == 0
    table = rows(sheet)
    assert [row["chosen as"].value for row in table] == ["riskiest"] * 20 + ["random sample"] * 30
    assert {row["segment"].value for row in table[:20]} == set(range(1, 21))
    for row in table:
        assert row["reference"].value == task.references[row["dev line"].value - 1]
        assert row["output"].data_type == "s"
    assert {row["output"].value for row in table} >= {*HOSTILE[:5], "bell \\x07 here"}
    segments = read_jsonl(run / "fluinad/segments/00001.jsonl")
    assert [segment["dev_line"] for segment in segments] == list(range(120, 0, -1))


def test_a_whole_review_gives_the_exact_rates(run, tmp_path, cli):
    sheet = fluinad.review(run, tmp_path / "sheet.xlsx", riskiest=10, sample=500)
    fill(sheet, lambda row: " Wrong" if 5 < row["segment"] <= 29 else "OK")
    found = json.loads(cli("review", run, "--read", sheet, "--format", "json")[1])
    assert [found[f"error_{part}"] for part in ("low", "percent", "high")] == [20, 20, 20]
    assert (found["precision_percent"], found["fi_precision_percent"]) == (75, 100)
    assert "20.0 (20.0 to 20.0)" in cli("review", "--read", sheet)[1]


def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth():
    rng = random.Random(1)
    segments = [{"fi": n < 30, "critical": n < 120, "risk": rng.random()} for n in range(1000)]
    for segment in segments:
        segment["wrong"] = rng.random() < (0.7 if segment["critical"] else 0.15)
    truth, reviews = sum(segment["wrong"] for segment in segments) / 10, []
    blank = dict.fromkeys(("line", "source", "reference", "output", "kind"))
    for seed in range(100):
        drawn, sizes = draw([Segment.of(blank | row) for row in segments], 50, 100, seed)
        assert (len(drawn), sizes.total()) == (150, 1000)
        reviews.append(estimate([(stratum, s.has("wrong")) for stratum, s in drawn], sizes))
    assert sum(review.error_percent for review in reviews) / 100 == pytest.approx(truth, abs=1)
    assert sum(review.error_low <= truth <= review.error_high for review in reviews) >= 90
    assert max(review.error_high - review.error_low for review in reviews) < 20


def test_a_sheet_may_be_rearranged_and_left_half_done(run, tmp_path):
    sheet = fluinad.review(run, tmp_path / "sheet.xlsx", riskiest=20, sample=40)
    fill(sheet, lambda row: [None, "wrong", "right"][row["segment"] % 3])
    expected, book = fluinad.read_review(sheet), openpyxl.load_workbook(sheet)
    heading, *cells = book["review"].values
    del book["review"]
    page = book.create_sheet("Tabelle 1")
    for row in [["Checked in March"], [], heading, *sorted(cells, key=lambda row: row[0])]:
        page.append([None, *row[::-1]])
    book.save(sheet)
    assert fluinad.read_review(sheet) == expected
    assert 30 < expected.reviewed < 50

    sheet = fluinad.review(run, tmp_path / "top.xlsx", riskiest=20)
    only_flags = fluinad.read_review(fill(sheet, lambda row: "wrong" * (row["flag"] != "none")))
    assert "those 100 segments could be anything" in only_flags.warnings[0]
    assert only_flags.error_high - only_flags.error_low > 70


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_keeps_the_text_and_the_verdicts(run, tmp_path):
    sheet = fill(fluinad.review(run, tmp_path / "sheet.xlsx"), lambda row: "wrong")
    for form in ("xlsx", "csv"):
        command = ["soffice", f"-env:UserInstallation={(tmp_path / 'home').as_uri()}", "--headless"]
        command += ["--convert-to", form, "--outdir", tmp_path / "saved", sheet]
        subprocess.run(command, check=True, capture_output=True)
    assert fluinad.read_review(tmp_path / "saved/sheet.xlsx") == fluinad.read_review(sheet)
    shown = (tmp_path / "saved/sheet.csv").read_text("latin-1").replace('"', "")
    assert all(f",{text}," in shown for text in HOSTILE if text.isprintable())


def test_mistakes_are_named_and_no_verdict_is_lost(run, task, tmp_path, refusal):
    sheet = fluinad.review(run, tmp_path / "sheet.xlsx")
    assert "no verdicts yet" in refusal("review", "--read", sheet)
    filled = fill(sheet, lambda row: "yes").read_bytes()
    assert "row 2 of" in refusal("review", "--read", sheet)
    assert "may hold someone's verdicts" in refusal("review", run, "-o", sheet)
    assert sheet.read_bytes() == filled
    assert "inside a run's history" in refusal("review", run, "-o", run / "fluinad/a.xlsx")
    assert "save it as .xlsx" in refusal("review", "--read", task.dev_src)
    assert "give either" in refusal("review", run)
    book = openpyxl.load_workbook(sheet)
    book["about"]["B1"] = 99
    book.save(sheet)
    assert "format version 99" in refusal("review", "--read", sheet)
    del book["about"]
    book.save(sheet)
    assert "lost its `about` page" in refusal("review", "--read", sheet)


def test_whole_numbers_may_be_saved_with_a_decimal_point(run, tmp_path):
    sheet = fill(fluinad.review(run, tmp_path / "sheet.xlsx"), lambda row: "right")
    with zipfile.ZipFile(sheet) as old, zipfile.ZipFile(tmp_path / "google.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'( t="n"><v>\d+)<', rb"\1.0<", old.read(name)))
    assert isinstance(rows(tmp_path / "google.xlsx")[0]["segment"].value, float)
    assert fluinad.read_review(tmp_path / "google.xlsx") == fluinad.read_review(sheet)


def test_after_a_review_its_rate_takes_the_place_of_the_caveat(run, tmp_path, cli):
    copy = shutil.copytree(run, tmp_path / "run", symlinks=True)
    (copy / "fluinad/reviews.json").unlink(missing_ok=True)
    caveat = "counts only the errors that the checks can see"
    assert caveat in cli("explain", copy)[1]
    sheet = fill(fluinad.review(copy, tmp_path / "sheet.xlsx"), lambda row: "wrong")
    moved = copy.rename(tmp_path / "moved")
    assert "is not stored with its run" in cli("review", "--read", sheet)[2]
    assert cli("review", moved, "--read", sheet)[0] == 0
    page = fluinad.report([moved], tmp_path / "page.html").read_text("utf-8")
    for text in (cli("explain", moved)[1], cli("select", moved, "--rate", "critical")[1], page):
        assert ("review of 120 segments, 100.0%" in text, caveat in text) == (True, False)
