"""CSV, TSV, workbooks and JSON Lines: each is read whole and rightly, or refused by name."""

import csv
import json
import random

import openpyxl
import pytest

from fluinad_monitor import FluinadError
from fluinad_monitor.readers.bilingual import scored_files, side_of, sides
from fluinad_monitor.readers.lines import read_lines, read_parallel
from fluinad_monitor.readers.reading import Reader
from tests.readers.bilingual_files import pairs_of
from tests.toy_task import write

PAIRS = [("a dog", "ein Hund"), ("a cat", "eine Katze")]


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize(
    ("header", "row", "language"),
    [
        ("source_lang,target_lang,source_text,target_text", "en,de,{0},{1}", "de"),
        ("sourceLanguage,source,targetLanguage,target", "English,{0},German,{1}", "de"),
        ("Source language,Target language", "{0},{1}", None),
        ("eng,deu", "{0},{1}", "de"),
        ("sentence_eng_Latn,sentence_deu_Latn", "{0},{1}", "de"),
        ("EN-US,DE-DE", "{0},{1}", "de"),
        ("en,id", "{0},{1}", "id"),
        ("No.,English (UK),German (Austria),source", "1,{0},{1},news", "de"),
        ("input,output", "{0},{1}", None),
        ("instruction,input,output", "Translate.,{0},{1}", None),
        ("id,text,translation", "k,{0},{1}", None),
        ("key,Source,de", "k,{0},{1}", "de"),
        ("src,mt,ref", "{0},wrong,{1}", None),
    ],
)
def test_the_columns_of_text_are_found(header, row, language, ending, tmp_path):
    lines = [header, *(row.format(*pair) for pair in PAIRS)]
    if ending == "jsonl":
        lines = list(map(json.dumps, csv.DictReader(lines)))
    source, target = sides(write(tmp_path / f"a.{ending}", lines), None)
    assert (list(read_parallel([source, target])), target.language) == (PAIRS, language)


@pytest.mark.parametrize(
    "content",
    [
        "English,Chinese (Simplified),Chinese (Traditional)\nbook,书,書\n",
        "Source,zh-CN,zh-TW\nbook,书,書\n",
        "src_lang,tgt_lang,src,tgt\nen,zh-CN,book,书\nen,zh-TW,book,書\n",
    ],
)
def test_a_table_of_two_varieties_takes_a_pair(content, tmp_path):
    assert pairs_of(tmp_path / "a.csv", content, ("en", "zh-TW")) == [("book", "書")]
    with pytest.raises(FluinadError, match="--pair"):
        pairs_of(tmp_path / "a.csv")


def test_short_words_below_text_are_no_header(tmp_path):
    content = "April,April\nMay,Mai\nJune,Juni\n"
    assert len(pairs_of(tmp_path / "a.csv", content)) == 3


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_what_a_spreadsheet_writes_is_read_back(name, delimiter, seed, tmp_path):
    rng = random.Random(seed)
    pieces = ["dog", "Größe", "a, b", "c; d", *rng.sample(['"so"', '5"', "\n", "\r\n", "\t"], 2)]
    pairs = [[f"x {' '.join(rng.choices(pieces, k=3))} y" for _ in "st"] for _ in range(30)]
    pairs = [[text.replace("\t", " ") if "\n" in text else text for text in p] for p in pairs]
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
            writer.writerows([["en", "de"]] * (seed % 2) + pairs)
        assert pairs_of(tmp_path / name) == [tuple(" ".join(t.split()) for t in p) for p in pairs]


@pytest.mark.parametrize(
    "quoted",
    [
        [('"Go.', '"Geh.'), ('Now."', 'Jetzt."')],
        [("Go.", '"Geh.'), ('Now."', "Jetzt.")],
        [('"Go."', '"Geh."')],
        [('"Go," he said.', "Geh, sagte er.")],
    ],
)
def test_a_corpus_keeps_its_quotation_marks(quoted, tmp_path):
    pairs = [*PAIRS * 3, *quoted, *PAIRS]
    assert pairs_of(write(tmp_path / "a.tsv", map("\t".join, pairs))) == pairs


def test_cells_of_many_lines_do_not_make_a_table_plain_text(tmp_path):
    path = write(tmp_path / "a.tsv", ['"a\nb\nc"\t"d\ne\nf"'] * 3)
    assert list(read_lines(side_of(path, 1))) == ["d e f"] * 3


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_sheet_is_read_listed_or_refused(tmp_path, caplog):
    path, first = tmp_path / "a.xlsx", [("en", "de"), PAIRS[0]]
    second = [("Pets",), ("German", "English"), PAIRS[1][::-1]]
    assert pairs_of(workbook(path, about=[("Made", "today")], a=first, b=second)) == PAIRS
    assert "left out the sheet “about”" in caplog.text
    assert pairs_of(workbook(path, a=PAIRS[:1], b=[(None, *PAIRS[1])])) == PAIRS
    with pytest.raises(FluinadError, match=r"“more” in .* has no header"):
        pairs_of(workbook(path, a=first, more=PAIRS * 9))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'en,de\na,b\n"c,d\ne,f\n', "line 3 of .* quotation mark"),
        ("a.csv", 'a,b\n"c,d\ne,f\n"g, h",i\n', "line 2 of .* quotation mark"),
        ("a.csv", 'a,b\n"c,d\n' + "e,f\n" * 50_000, "line 2 of .* quotation mark"),
        ("a.csv", "en,de\nYes, sir,Ja\n", "line 2 of .* 3 cells"),
        ("a.csv", "a,b\nc,d,e\n", "line 2 of .* more than two cells"),
        ("a.csv", "one,two,three\n1,2,3\n", "3 columns"),
        ("a.csv", "en,de\n", "has no segments"),
        ("a.csv", "", "is empty"),
        ("a.tsv", "\n\n", "is empty"),
        ("a.csv", "dog\ncat\n", "one side only"),
        ("a.csv", "en,de\nsize,Größe\n".encode("cp1252"), "not UTF-8"),
        ("a.xlsx", "", "as a workbook"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "c", ', "line 2 of .* not JSON Lines"),
        ("a.jsonl", '{"messages": []}\n', "has the keys messages"),
        ("a.jsonl", '{"en": "a", "de": ["b"]}\n', "no text under the key de"),
        ("a.json", '[\n  {"en": "a", "de": "b"}\n]\n', "not JSON Lines"),
    ],
    ids=range(16),
)
def test_a_broken_table_is_refused_with_the_cause(name, content, cause, tmp_path):
    with pytest.raises(FluinadError, match=cause) as error:
        pairs_of(tmp_path / name, content)
    assert name in str(error.value)


def test_plain_lines_with_a_tab_are_whole_unless_both_sides_are_needed(tmp_path):
    lines = list(map("\t".join, PAIRS))
    path = write(tmp_path / "references.txt", lines)
    assert sides(None, path) == (None, path)
    assert sides(path, None) == (path, None)
    assert pairs_of(path) == PAIRS


def test_a_csv_file_of_one_column_loses_its_quoting_and_header(tmp_path):
    path = write(tmp_path / "a.csv", ["translation", '"Yes, ""sir"""', "", "No"])
    assert list(read_lines(side_of(path, 1))) == ['Yes, "sir"', "", "No"]


def test_json_lines_keep_a_line_that_lacks_a_translation(tmp_path):
    rows = [{"en": "a", "de": "b"}, {"de": "d", "en": "c"}, {"en": "e", "de": None}, {"en": "f"}]
    rows.insert(0, {"en": "z"})
    lines = [json.dumps({"id": n, "translation": row}) for n, row in enumerate(rows)]
    found = pairs_of(write(tmp_path / "a.jsonl", [*lines, ""]))
    assert found == [("z", ""), ("a", "b"), ("c", "d"), ("e", ""), ("f", "")]


@pytest.mark.parametrize("key", ["translation", "prediction", "output"])
def test_a_toolkits_json_output_gives_its_translation_and_not_the_reference(key, tmp_path):
    row = {"id": 1, "source": "dog", "target": "Hund", key: "Kö@@ ter"}
    outputs, source, _ = scored_files([write(tmp_path / "out", [json.dumps(row)])], None, None)
    assert list(Reader().files(outputs, wrapped=True)) == [("Köter",)]
    assert list(read_lines(source)) == ["dog"]


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_a_tsv_file_with_another_delimiter_is_not_taken_for_sources(delimiter, tmp_path):
    table = write(tmp_path / "a.tsv", map(delimiter.join, [("source", "target"), *PAIRS]))
    assert list(read_parallel(sides(table, None))) == PAIRS
    prose = write(tmp_path / "b.tsv", map(delimiter.join, PAIRS))
    assert sides(prose, None) == (prose, None)
