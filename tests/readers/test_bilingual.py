"""Translation memories, localisation files and tables, wherever parallel text is taken."""

import csv
import gzip
import json
import tracemalloc
from xml.sax.saxutils import escape

import openpyxl
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.readers.bilingual import sides
from fluinad_monitor.readers.lines import read_parallel
from tests.toy_task import history, read, write


def tmx(units, tags=("de-DE", "en-US"), encoding="utf-8"):
    def unit(texts):
        parts = zip(tags, texts, strict=False)
        return "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in parts)

    body = "".join(f"<tu><note>a note</note>{unit(texts)}</tu>\n" for texts in units)
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    return f'{head}<tmx><header srclang="de-DE"/><body>{body}</body></tmx>'.encode(encoding)


def xliff_1(units):
    body = "".join(
        f"<trans-unit><source>{s}</source><target>{t}</target></trans-unit>" for s, t in units
    )
    body += '<trans-unit translate="no"><source>Acme</source></trans-unit>'
    file = (
        f'<file source-language="de" target-language="en"><body><group>{body}</group></body></file>'
    )
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'.encode()


def xliff_2(units):
    body = "".join(f"<segment><source>{s}</source><target>{t}</target></segment>" for s, t in units)
    root = 'xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="en"'
    return f"<{root}><file><unit>{body}</unit></file></xliff>".encode()


def saved(folder, name, pairs):
    path, marked = folder / name, [list(map(escape, pair)) for pair in pairs]
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in (
            ["Our memory"],
            ["Exported", "today"],
            ["ID", "German", "English"],
            *([n, *pair] for n, pair in enumerate(pairs)),
        ):
            book.active.append(row)
        book.save(path)
    elif name.endswith(".csv"):
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows(
                [["Target", "Source"], *(p[::-1] for p in pairs)]
            )
    elif name == "unicode.txt":  # As Excel saves "Unicode text".
        with path.open("w", encoding="utf-16", newline="") as file:
            csv.writer(file, "excel-tab").writerows(pairs)
    elif name.endswith(".jsonl"):
        write(path, (json.dumps({"translation": {"de": s, "en": t}}) for s, t in pairs))
    elif name.endswith(".po"):
        write(path, (f"msgid {json.dumps(s)}\nmsgstr {json.dumps(t)}\n" for s, t in pairs))
    elif name.endswith(".tsv"):
        write(path, map("\t".join, pairs))
    else:
        makers = {"a.tmx": tmx, "1.xlf": xliff_1, "2.xliff": xliff_2}
        makers |= {"wide.tmx": lambda units: tmx(units, encoding="utf-16")}
        makers |= {"a.tmx.gz": lambda units: gzip.compress(tmx(units))}
        path.write_bytes(makers[name](marked))
    return path


def pairs_in(content, tmp_path, languages=None):
    (path := tmp_path / "file").write_bytes(content)
    return list(
        read_parallel(sides(fluinad.Bilingual(path, languages) if languages else path, None))
    )


NAMES = "a.tmx wide.tmx a.tmx.gz 1.xlf 2.xliff a.tsv unicode.txt a.csv a.xlsx a.jsonl a.po".split()


@pytest.mark.parametrize("name", NAMES)
def test_each_format_scores_as_its_plain_text_does(name, task, profile, tmp_path):
    pairs = [
        ('"Tom & Jo", sagte sie; 1 < 2', '"Tom & Jo," she said'),
        *zip(task.sources, task.references, strict=True),
    ]
    src, ref = (
        write(tmp_path / n, side) for n, side in zip("sr", zip(*pairs, strict=True), strict=True)
    )
    hyp, file = write(tmp_path / "hyp", ["no", *task.output(30)]), saved(tmp_path, name, pairs)
    plain = fluinad.score(profile, hyp, ref=ref, src=src)
    for given in ({"ref": file}, {"src": file}, {"src": file, "ref": file}):
        assert fluinad.score(profile, hyp, **given) == plain


def test_inline_tags_become_those_that_the_checks_know(tmp_path):
    bold = '<bpt i="1" x="1">&lt;cf b="1" i&gt;{}</bpt>Hund<ept i="1">{{}}}}</ept>'.format("\\b")
    units = [(f'{bold} <ph x="2">@@</ph> <ph>%s</ph>', '<ph x="2">@@</ph>\n dog')]
    assert pairs_in(tmx(units), tmp_path) == [("<g1>Hund</g1> <x2/> %s", "<x2/> dog")]
    for content in (
        xliff_1([('<g id="a">Hund</g><x id="b"/>', '<x id="b"/><mrk mtype="term">dog</mrk>')]),
        xliff_2([('<pc id="a">Hund</pc><ph id="b"/>', '<ph id="b"/><mrk id="m">dog</mrk>')]),
    ):
        assert pairs_in(content, tmp_path) == [("<g1>Hund</g1><x2/>", "<x2/>dog")]
    assert fluinad.score(None, tmp_path / "file").findings["tag"] == 1


def test_more_than_two_languages_take_a_flag(tmp_path, cli, refusal):
    content = tmx([("Hund", "dog"), ("Katze", "cat", "chat")], ("de-DE", "EN-GB", "fr"))
    assert pairs_in(content, tmp_path, ("fr", "en")) == [("chat", "cat")]
    command = ["score", "--hyp", write(tmp_path / "hyp", ["chat"]), "--ref", tmp_path / "file"]
    assert "de-DE, EN-GB, fr; name two with --pair" in refusal(*command)
    assert "lacks the language it" in refusal(*command, "--pair", "de", "it")
    assert json.loads(cli(*command, "--pair", "de", "fr", "--format", "json")[1])["chrf"] == 100


def test_entities_are_never_expanded_and_a_damaged_file_is_named(tmp_path):
    secret = write(tmp_path / "secret", ["key"])
    for entity in ('"ha"', f'SYSTEM "{secret.as_uri()}"'):
        content = tmx([("&e;", "x")]).replace(
            b'SYSTEM "tmx14.dtd"', f"[<!ENTITY e {entity}>]".encode()
        )
        with pytest.raises(fluinad.FluinadError, match="entities"):
            pairs_in(content, tmp_path)
    with pytest.raises(fluinad.FluinadError, match=r"cannot read .*line 3"):
        pairs_in(tmx([("a & b", "x")]), tmp_path)


def test_a_memory_streams_in_level_memory(tmp_path):
    peaks = []
    for size in (2_000, 8_000):
        (path := tmp_path / "big.tmx").write_bytes(tmx([("ein Hund", "a dog")] * size))
        tracemalloc.start()
        assert sum(1 for _ in read_parallel(sides(path, None))) == size
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_a_memory_is_one_command_from_training_and_serves_every_other(task, tmp_path, cli):
    pairs = list(zip(read(task.train_src), read(task.train_trg), strict=True))
    memory, data = saved(tmp_path, "a.tmx", pairs), tmp_path / "data"
    done = json.loads(
        cli("clean", "--source", memory, "--dev", 50, "-o", data, "--format", "json")[1]
    )
    train, dev = (
        list(read_parallel([data / f"{part}.de", data / f"{part}.en"])) for part in ("train", "dev")
    )
    assert (len(dev), len(train), done["kept"] + done["removed"] + 50) == (
        50,
        done["kept"],
        len(pairs),
    )
    assert set(train).isdisjoint(dev)
    assert {*train, *dev} <= set(pairs)
    assert len(read(fluinad.harden(memory, None, tmp_path / "hard").target)) > len(pairs)
    assert (
        "languages:en"
        in cli("fit", "--source", memory, "-o", tmp_path / "p", "--format", "json")[1]
    )
    test = saved(tmp_path, "1.xlf", list(zip(task.sources, task.references, strict=True)))
    write(tmp_path / "run/1.out", task.output(12))
    outputs = ["--outputs", tmp_path / "run/{step}.out"]
    assert (
        cli("watch", tmp_path / "run", "--once", *outputs, "--ref", test, "--source", memory)[0]
        == 0
    )
    assert history(tmp_path / "run")[0]["inadequate_percent"] == 10
    assert fluinad.explain(tmp_path / "run").training_pairs == len(pairs)
    assert cli("probe", "--command", "cat", "--src", test, "--count", 5)[0] == 0
    better = saved(tmp_path, "2.xliff", list(zip(task.sources, task.references, strict=True)))
    assert "is worse" in cli("compare", better, tmp_path / "run/1.out", "--ref", test)[1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("SubRip", "1\r\n00:00:01,000 --> 00:00:02,500\r\nHello.\r\n"),
        ("WebVTT", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello.\n"),
        ("XML", '<?xml version="1.0"?>\n<resources><string name="a">Hi</string></resources>'),
        ("HTML", "<!DOCTYPE html>\n<p>Hello.</p>\n"),
        ("Apple strings", '"a" = "Dog";\n"b" = "Cat";\n'),
        ("properties", "menu.open=Open\nmenu.shut=Shut\nmenu.save=Save\nmenu.quit=Quit\n"),
        ("YAML", "en:\n  dog: Dog\n  cat: Cat\n"),
    ],
)
def test_other_structured_text_is_refused_by_name(name, content, tmp_path, refusal):
    (file := tmp_path / "file").write_bytes(content.encode())
    assert name in refusal("score", "--hyp", file, "--ref", file)


def test_a_stray_carriage_return_that_would_slip_the_sides_is_refused_with_its_line(tmp_path):
    source, target = tmp_path / "s", tmp_path / "t"
    source.write_bytes(b"a\nb\rb\nc\nd\n")
    for content in (b"a\nb\nc\nd\rd\n", b"a\nb\nc\nd\n"):
        target.write_bytes(content)
        with pytest.raises(fluinad.FluinadError, match=r"line 2 of .*s has a carriage return"):
            list(read_parallel([source, target]))
    target.write_bytes(b"a\r\nb\rb\r\nc\r\nd\r\n")
    assert len(list(read_parallel([source, target]))) == 5
