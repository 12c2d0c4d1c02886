"""TMX and XLIFF: varieties of a language, unfinished work, limits, and outputs in such files."""

import json
import shutil
import tracemalloc

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor import FluinadError
from fluinad_monitor.readers.bilingual import scored_files, sides
from fluinad_monitor.readers.lines import read_lines
from tests.readers.bilingual_files import job, memory, pairs_of
from tests.toy_task import write


@pytest.mark.parametrize(
    ("wanted", "own", "other"),
    [
        ("zh-TW", "zh-TW", "zh-CN"),
        ("zh-TW", "zh-Hant", "zh-Hans"),
        ("zh-Hant", "ZH_tw", "zh"),
        ("pt-BR", "pt-BR", "pt-PT"),
        ("pt-BR", "pt-br", "pt"),
        ("es-419", "es-419", "es-ES"),
        ("sr-Latn", "sr-Latn-RS", "sr-Cyrl-RS"),
        ("sr-Latn", "sr@latin", "sr"),
        ("en-GB", "en-GB", "en-US"),
    ],
)
def test_one_variety_is_taken_alone_and_a_mixture_is_a_question(wanted, own, other, tmp_path):
    path = tmp_path / "a.tmx"
    units = [{"de": "1", other: "no"}, {"de": "2", other: "no", own: "b"}, {"de": "3", own: "c"}]
    assert pairs_of(path, memory(*units), ("de", wanted)) == [("2", "b"), ("3", "c")]
    with pytest.raises(FluinadError, match="name two with --pair"):
        pairs_of(path, memory(units[0], units[2]))


def test_a_bare_code_takes_all_regions_but_never_two_scripts_or_another_variety(tmp_path):
    path = tmp_path / "a.tmx"
    regions = memory({"en-US": "a", "de": "1"}, {"en-GB": "b", "de-DE": "2"})
    assert pairs_of(path, regions, ("en", "de")) == [("a", "1"), ("b", "2")]
    with pytest.raises(FluinadError, match="name two with --pair"):
        pairs_of(path, memory({"en": "a", "zh-CN": "1"}, {"en": "b", "zh-TW": "2"}), ("en", "zh"))
    with pytest.raises(FluinadError, match="lacks the language zh-TW"):
        pairs_of(path, memory({"en": "a", "zh-CN": "1"}), ("en", "zh-TW"))
    spelling = memory({"en-US": "color", "en-GB": "colour"})
    assert pairs_of(path, spelling) == [("color", "colour")]
    assert pairs_of(path, spelling, ("en-GB", "en")) == [("colour", "color")]


def test_units_that_are_left_out_are_counted(tmp_path, caplog):
    units = [{"de": "nur"}, {"de": "Hund", "en": "dog"}]
    assert pairs_of(tmp_path / "a.tmx", memory(*units)) == [("dog", "Hund")]
    assert "left out 1 of the 2 segments" in caplog.text


@pytest.mark.parametrize(
    ("target", "read"),
    [
        ('><mrk mtype="x-sdl-deleted">3</mrk><mrk mtype="x-sdl-added">2</mrk> Stück', "2 Stück"),
        ('><mrk mtype="x-mq-tc" mq:tctype="del">3</mrk>2 Stück', "2 Stück"),
        ('><mrk mtype="x-sdl-comment">2</mrk> Stück', "2 Stück"),
        (' state="needs-review-translation">2 Stück', "2 Stück"),
        ('><g id="1">Stück</g>', "<g1>Stück</g1>"),
        (' state="new">2 pieces', ""),
        (' state="needs-translation">2 pieces', ""),
        ('><g id="1"> </g><x id="2"/><ph id="3">&lt;br/&gt;</ph>', ""),
        ('><mrk mtype="x-sdl-deleted">3 Stück</mrk>', ""),
    ],
)
def test_only_the_finished_text_of_a_target_is_read(target, read, tmp_path):
    content = job(("2 pieces", f"<target{target}</target>"), ("dog", "<target>Hund</target>"))
    assert pairs_of(tmp_path / "a.xlf", content) == [("2 pieces", read), ("dog", "Hund")]


def test_an_initial_segment_of_xliff_2_is_no_reference_but_is_an_output(tmp_path):
    segment = '<segment state="initial"><source>dog</source><target>Hund</target></segment>'
    path = write(tmp_path / "a.xlf", [f'<xliff srcLang="en"><unit>{segment}</unit></xliff>'])
    assert sides(path, None)[1] is None
    assert list(read_lines(scored_files([path], None, None)[0][0])) == ["Hund"]


def test_an_output_is_never_its_own_reference(tmp_path):
    def given(outputs, source, references):
        _, source, references = scored_files(outputs, source, references)
        return [list(read_lines(file)) for file in (source, *references)]

    draft = ("cat", '<target state="new">Katze</target>')
    ours = write(tmp_path / "a.xlf", [job(("dog", "<target>Hund</target>"), draft)])
    theirs = write(tmp_path / "b.xlf", [job(("dog", "<target>Köter</target>"), draft)])
    (link := tmp_path / "link").symlink_to(ours)
    copy, sources = shutil.copy(ours, tmp_path / "copy.xlf"), ["dog", "cat"]
    for source, references in [
        (None, None),
        (ours, None),
        (None, link),
        (link, ours),
        (copy, None),
    ]:
        assert given([ours], source, references) == [sources]
        assert given([theirs, ours], source, references) == [sources]
    assert given([ours], theirs, None) == [sources, ["Köter", ""]]
    assert given([ours], None, [ours, theirs]) == [sources, ["Köter", ""]]

    for name, lines in {
        "a.jsonl": [json.dumps({"source": "dog", "translation": "Hund"})],
        "b.jsonl": [json.dumps({"translation": {"en": "dog", "de": "Hund"}})],
        "a.txt": ["source\ttarget", "dog\tHund"],
    }.items():
        file = write(tmp_path / name, lines)
        assert given([file], file, None) == [["dog"]]
    table = write(tmp_path / "a.csv", ["src,mt,ref", "dog,Köter,Hund"])
    assert given([table], None, table) == [["dog"], ["Hund"]]
    assert list(read_lines(scored_files([table], None, table)[0][0])) == ["Köter"]


def test_a_job_scores_and_compares_alike_with_itself_as_the_source(tmp_path):
    wrong = write(tmp_path / "a.xlf", [job(("Take 2 pills.", "<target>Nimm 3 Pillen.</target>"))])
    right = write(tmp_path / "b.xlf", [job(("Take 2 pills.", "<target>Nimm 2 Pillen.</target>"))])
    alone = fluinad.score(None, wrong)
    assert (alone.bleu, alone.findings["number"]) == (None, 1)
    assert fluinad.score(None, wrong, src=wrong) == fluinad.score(None, wrong, ref=wrong) == alone
    systems = fluinad.compare(None, [wrong, right], src=wrong)
    assert [system.result.findings["number"] for system in systems] == [1, 0]


def test_comments_above_plain_text_do_not_make_it_xml(tmp_path):
    lines = ["<!-- a note -->"] * 300 + ["Hello."]
    source, _ = sides(write(tmp_path / "plain", lines), None)
    assert list(read_lines(source)) == lines


def test_a_huge_segment_is_refused_before_it_is_in_memory(tmp_path):
    (path := tmp_path / "a.tmx").write_text(memory({"en": "word " * 4_000_000, "de": "x"}))
    tracemalloc.start()
    with pytest.raises(FluinadError, match=r"a\.tmx.*limit of 1 MB"):
        pairs_of(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_the_original_document_inside_a_job_is_no_segment(tmp_path):
    header = f"<header><internal-file>{'A' * 2_000_000}</internal-file></header><body>"
    content = job(("dog", "<target>Hund</target>")).replace("<body>", header)
    assert pairs_of(tmp_path / "a.sdlxliff", content) == [("dog", "Hund")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (memory({"en": "<hi>" * 5_000 + "</hi>" * 5_000, "de": "x"}), "limit of 100"),
        ("", "is empty"),
        ("Not found", "as XML: syntax error"),
        (memory(), "has no segments"),
        (memory({"en": "dog"}), "no segment in two languages; it has en"),
        (memory({"en": "dog", "de": "Hund"})[:-20], "as XML"),
    ],
    ids=range(6),
)
def test_a_broken_memory_is_refused_with_the_cause(content, cause, tmp_path):
    with pytest.raises(FluinadError, match=cause) as error:
        pairs_of(tmp_path / "a.tmx", content)
    assert "a.tmx" in str(error.value)
