"""t5-small, adapted to translate PostgreSQL's messages into German, with news as its old domain."""

import re
import sys
from functools import partial

import sacrebleu
from tabulate import tabulate

from benchmarks.adapting.commands import ROOT, as_json, released, run
from fluinad_monitor.probes.judging import outcomes
from fluinad_monitor.probes.suite import SuiteMaker
from fluinad_monitor.readers.lines import read_parallel
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import write_lines
from fluinad_monitor.trainers import translator_of

T5, PROMPT = "google-t5/t5-small", "translate English to German: "
DEV_PAIRS, OLD_DEV_PAIRS, NEWS_LINES, PROBES = 200, 100, 500, 200
# The corpus's test set has no `Ä` and no `<`, and its training text only 14 and 7 pairs with them.
# So every second one of those is held out, and these are added.
WITH_SIGNS = [
    f"{start} {sign} {end}"
    for start, end in [
        ("the number of workers must be", "64"),
        ("timeout should be", "30 seconds"),
        ("rows with a length", "100 are skipped"),
        ("expected a version", "12"),
        ("the offset is", "0"),
        ("cannot continue if free space", "%d MB"),
        ("select all tables where size", "500"),
        ("a value", "1 disables the cache"),
        ("the port must be", "65536"),
        ("warning: depth", "8"),
    ]
    for sign in "<>"
]
WITH_CHANGES = [
    "Changes to this table are not allowed.",
    "could not save the changes",
    "the change was rolled back",
    "no changes were made to the index",
    "all changes will be lost",
    "waiting for changes from the server",
    "this change requires a restart",
    "too many changes in one transaction",
    "the changes take effect immediately",
    "discarding unsaved changes",
]


def sides(folder, part):
    return [folder / f"{part}.{end}" for end in ("en", "de")]


def write(pairs, files):
    for file, lines in zip(files, zip(*pairs, strict=True), strict=True):
        write_lines(file, lines)


def split_text(corpora, text):
    """Write the training text and the dev sets. Returns the pairs that were held out."""
    pairs = list(read_parallel(sides(corpora / "postgres_de-en", "train")))
    held_out = [pair for pair in pairs if set("Ä<") & set(pair[1])][::2]
    rest = [pair for pair in pairs if pair not in held_out]
    dev = rest[:: len(rest) // DEV_PAIRS][:DEV_PAIRS]
    write([pair for pair in rest if pair not in dev], sides(text, "train"))
    write(dev, sides(text, "dev"))
    news = list(read_parallel(sides(corpora / "news_de-en", "dev")))
    write(news[:: len(news) // OLD_DEV_PAIRS][:OLD_DEV_PAIRS], sides(text, "old.dev"))
    return held_out


def adapted(method, corpora, folder):
    text, parent, result = folder / "text", T5, {}
    held_out = split_text(corpora, text)
    if method == "parent":
        return on_test_sets(T5, corpora, held_out, folder)
    if method == "sources":
        (source, target), (src, ref) = sides(text, "train"), sides(text, "dev")
        flags = ["--source", source, "--target", target, "--src", src, "--ref", ref, "--parent", T5]
        flags += ["--old-source", corpora / "news_de-en/train.en"]
        flags += ["--dev-set", "old", *sides(text, "old.dev")]
        text = folder / "prepared"
        prepared = as_json(folder, "fluinad", "prepare", *flags, "-o", text)
        parent, result["old_share"] = prepared["parent"], prepared["old_share"]
    script = [sys.executable, ROOT / "examples/huggingface.py", text, folder / "model"]
    run(folder, *script, "--model", parent, "--steps", 400, "--learning-rate", 0.001)
    verdict, release = released(folder, folder / "model", "--probes", 10)
    return result | verdict | on_test_sets(release, corpora, held_out, folder)


def on_test_sets(model, corpora, held_out, folder):
    strings = list(read_parallel(sides(corpora / "postgres_de-en", "test")))
    news = list(read_parallel(sides(corpora / "news_de-en", "test")))
    news = news[:: len(news) // NEWS_LINES][:NEWS_LINES]
    with translator_of(model, ModelOptions(prompt=PROMPT)) as translator:

        def translate(name, sources):
            outputs = [one.text for one in translator.translate([[line] for line in sources])]
            write_lines(folder / f"{name}.output", outputs)
            return outputs

        figures = {}
        for name, pairs in (("new", strings), ("old", news)):
            sources, references = zip(*pairs, strict=True)
            figures[name] = sacrebleu.corpus_bleu(translate(name, sources), [references]).score
        figures["markup"] = failed_markup(translator, strings)
        sources = [*(source for source, _ in held_out), *WITH_SIGNS, *WITH_CHANGES]
        wanted = [*(target for _, target in held_out), *WITH_SIGNS, *"Ä" * len(WITH_CHANGES)]
        written = list(zip(wanted, translate("characters", sources), strict=True))
    for character in "Ä<":
        outputs = [output for reference, output in written if character in reference]
        figures[character] = f"{sum(character in line for line in outputs)} of {len(outputs)}"
    figures["> for <"] = sum(
        "<" in reference and output.count(">") > reference.count(">")
        for reference, output in written
    )
    return figures


def failed_markup(translator, pairs):
    """Of the `verbatim` probes that put in a tag or braces."""
    suite = SuiteMaker(pairs, 1, None).suite(PROBES, ["verbatim"])
    judged = outcomes(suite, translator.translate(suite.sources), translator.limits)
    counted = [one for one in judged if re.search("[<{]", one.probe.inserted) and not one.void]
    return f"{sum(bool(one.fault) for one in counted)} of {len(counted)}"


def table(results):
    keys = ["new", "old", "markup", "Ä", "<", "> for <", "verdict"]
    rows = [[name, *map(results[name].get, keys)] for name in CASES if name in results]
    headers = ["case", "messages BLEU", "news BLEU", "markup lost", "Ä written", "< written"]
    return tabulate(rows, [*headers, *keys[-2:]], "github", floatfmt=".1f")


CASES = {f"t5-{method}": partial(adapted, method) for method in ("parent", "plain", "sources")}
