import openpyxl
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.readers.term_bases import read_terms
from tests.toy_task import write

TERMS = [["Hund", "dog"], ["Katze", "cat"]]


@pytest.mark.parametrize(
    "lines",
    [
        ["ID,Source (de-DE),Target (en-US)", "1,Hund,dog", "2,Katze,cat", "3,Maus,"],
        ["Term [en],Description [en],Term [de]", "dog,barks,Hund", "cat,,Katze"],
        ["Source (en),Target (de)", "dog,Hund", "cat,Katze"],
        ["English;French;Deutsch", "dog;chien;Hund", "cat;chat;Katze"],
        ["en\tde\tpos", "dog\tHund\tnoun", "cat\tKatze\tnoun"],
        ["key,term_en,de_DE,note", "a,dog,Hund,x", "b,cat,Katze,y"],
    ],
)
def test_columns_are_found_by_their_language(lines, tmp_path):
    assert read_terms(write(tmp_path / "terms.csv", lines), ("de", "en")) == TERMS
    if "," in lines[0]:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line.split(","))
        book.save(tmp_path / "terms.xlsx")
        assert read_terms(tmp_path / "terms.xlsx", (None, "en")) == TERMS


@pytest.mark.parametrize(
    ("root", "entry", "section", "group"),
    [("martif", "termEntry", "langSet", "tig"), ("tbx", "conceptEntry", "langSec", "termSec")],
)
def test_tbx_is_read_without_its_deprecated_terms(root, entry, section, group, tmp_path):
    status = '<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote>'
    entries = (
        f'<{entry}><{section} xml:lang="en-GB"><{group}><term>{en}</term></{group}>'
        f"<{group}><term>beast</term>{status}</{group}></{section}>"
        f'<{section} xml:lang="de"><{group}><term>{de}</term></{group}></{section}></{entry}>'
        for de, en in TERMS
    )
    file = write(
        tmp_path / "a.tbx", [f"<{root}><text><body>", *entries, f"</body></text></{root}>"]
    )
    assert read_terms(file, ("de", "en")) == TERMS
    with pytest.raises(fluinad.FluinadError, match="has terms in en-GB, de, but the text needs fr"):
        read_terms(file, ("de", "fr"))


def test_a_glossary_that_matches_nothing_is_a_warning(task, tmp_path, caplog):
    for term, count in ((task.sources[0].split()[1], 0), ("Hund", 1)):
        glossary = write(tmp_path / "terms.csv", [f"{term},dog"])
        task.fit(tmp_path / term, fluinad.FitOptions(glossary=glossary))
        assert caplog.text.count("occurs in the sources") == count


@pytest.mark.parametrize(
    ("note", "is_allowed"),
    [
        ('<b:administrativeStatus xmlns:b="b">deprecatedTerm-admn-sts</b:administrativeStatus>', 0),
        ('<b:administrativeStatus xmlns:b="b">admittedTerm-admn-sts</b:administrativeStatus>', 1),
        ('<termNote type="forbidden">true</termNote>', 0),
        ('<termNote type="forbidden">false</termNote>', 1),
        ('<descripGrp><descrip type="Status">Do not use</descrip></descripGrp>', 0),
        ('<descrip type="definition">Forbidden in shops</descrip>', 1),
    ],
)
def test_a_term_is_banned_in_any_style_of_tbx(note, is_allowed, tmp_path):
    english = f"<termSec><term>dog</term></termSec><termSec><term>cur</term>{note}</termSec>"
    sections = f'<langSec xml:lang="en">{english}</langSec>'
    sections += '<langSec xml:lang="de"><termSec><term>Hund</term></termSec></langSec>'
    file = write(tmp_path / "a.tbx", [f"<tbx><conceptEntry>{sections}</conceptEntry></tbx>"])
    assert (["Hund", "cur"] in read_terms(file, ("de", "en"))) == is_allowed


def test_a_table_has_varieties_synonyms_and_banned_terms(tmp_path):
    lines = ["en,pt-BR,pt-PT,forbidden", "bus,ônibus,autocarro,false", "bus,,camioneta,TRUE"]
    file = write(tmp_path / "a.csv", lines)
    assert read_terms(file, ("en", "pt-PT")) == [["bus", "autocarro"]]
    assert read_terms(file, ("en", "pt")) == [["bus", "autocarro"], ["bus", "ônibus"]]
    file = write(tmp_path / "b.csv", ["de,en,en", "Hund,dog,hound"])
    assert read_terms(file, ("de", "en")) == [["Hund", "dog"], ["Hund", "hound"]]
