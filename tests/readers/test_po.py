"""Software strings in gettext's PO files."""

import pytest

from fluinad_monitor import FluinadError
from fluinad_monitor.readers.bilingual import scored_files, sides
from fluinad_monitor.readers.lines import read_lines
from tests.readers.bilingual_files import pairs_of

ENTRIES = r"""
#: main.c:1
msgctxt "verb"
msgid "Open"
msgstr "Öffnen"

msgctxt "state"
msgid "Open"
msgstr "Offen"

#, fuzzy
#~| msgid "Older"
#~ msgid "Old"
#~ msgstr "Alt"

msgid ""
"Say \"%s\"\n"
"twice"
msgstr "Sag "
"\"%s\"\nzweimal"

#, fuzzy, c-format
#| msgid "Shut"
msgid "Save"
msgstr "Schließen"

msgid "Quit"
msgstr ""
"""


def catalog(entries, language="de", charset="UTF-8", forms="nplurals=2; plural=n != 1;"):
    fields = [f"Language: {language}", f"Content-Type: text/plain; charset={charset}"]
    fields += [f"Plural-Forms: {forms}", "PO-Revision-Date: today", "Last-Translator: Jörg"]
    header = "".join(f'"{field}\\n"\n' for field in fields)
    return f'#, fuzzy\nmsgid ""\nmsgstr ""\n{header}{entries}'.encode(charset)


@pytest.mark.parametrize("charset", ["UTF-8", "ISO-8859-1"])
def test_finished_entries_are_pairs_and_the_rest_are_blank(charset, tmp_path):
    path = tmp_path / "de.po"
    assert pairs_of(path, catalog(ENTRIES, "de_DE@euro", charset)) == [
        ("Open", "Öffnen"),
        ("Open", "Offen"),
        ('Say "%s" twice', 'Sag "%s" zweimal'),
        ("Save", ""),
        ("Quit", ""),
    ]
    assert sides(path, None)[1].language == "de"
    assert pairs_of(path, pair=("de", "en"))[0] == ("Öffnen", "Open")
    assert list(read_lines(scored_files([path], None, None)[0][0]))[3] == "Schließen"
    with pytest.raises(FluinadError, match="its languages are de_DE"):
        pairs_of(path, pair=("en", "fr"))


@pytest.mark.parametrize(
    ("count", "rule", "singular", "plurals"),
    [(1, "0", "0", "0"), (2, "n != 1", "0", "1"), (3, "n == 0 ? 0 : n == 1 ? 1 : 2", "1", "02")],
)
def test_each_plural_form_gets_its_own_source(count, rule, singular, plurals, tmp_path):
    forms = "".join(f'msgstr[{n}] "{n}"\n' for n in range(count))
    entry = f'msgid "file"\nmsgid_plural "files"\n{forms}'
    found = pairs_of(tmp_path / "a.po", catalog(entry, forms=f"nplurals={count}; plural={rule};"))
    assert found == [("file", singular), *(("files", form) for form in plurals)]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ('msgid "Dog"\nmsgstr "Hund\n', "line 10"),
        ('msgid "Dog"\nmsgstr "Der "Hund""\n', "line 10"),
        ('<<<<<<< HEAD\nmsgid "Dog"\nmsgstr "Hund"\n', "line 9"),
        ('msgid "Dog"\n\nmsgid "Cat"\nmsgstr "Katze"\n', "line 9 .*missing msgstr"),
        ('msgid "Dog"\nmsgstr "Hund"\nmsgstr "Katze"\n', "line 11"),
        ('msgid "Dog"\nmsgstr ""\n', "no finished translations"),
        ("", "has no segments"),
    ],
)
def test_a_broken_catalog_is_refused_with_the_cause(entries, cause, tmp_path):
    with pytest.raises(FluinadError, match=cause):
        pairs_of(tmp_path / "a.po", catalog(entries))
