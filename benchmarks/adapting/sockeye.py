"""A small Sockeye model of image captions, adapted to everyday sentences and to talks."""

import random
import shlex
import sys
from collections import Counter
from functools import partial

from tabulate import tabulate

import fluinad_monitor as fluinad
from benchmarks.adapting.commands import ROOT, as_json, released, run
from fluinad_monitor.readers.lines import read_parallel
from fluinad_monitor.storage import write_lines

OLD = "multi30k_de-en"
# The new domain's corpus, and the number of updates.
EXPERIMENTS = {
    "everyday": ("tatoeba_de-en", 2000),
    "longer": ("tatoeba_de-en", 3000),
    "talks": ("ted_de-en", 800),
    "choice": ("tatoeba_de-en", 600),
}
CHOSEN_PAIRS, CHOSEN_SHARE = 2000, 0.125


def sides(folder, part):
    return [folder / f"{part}.{end}" for end in ("de", "en")]


def parent_of(corpora, folder):
    parent = folder.with_name("captions")
    if not (parent / "model/params.best").exists():
        run(folder, ROOT / "examples/train_on_parallel_text.sh", corpora / OLD, "de", "en", parent)
    return parent


def adapted(experiment, method, seed, corpora, folder):
    (corpus, updates), parent = EXPERIMENTS[experiment], parent_of(corpora, folder)
    text, codes = folder / "text", parent / "text/codes"
    run(
        folder,
        sys.executable,
        ROOT / "examples/subwords.py",
        corpora / corpus,
        "de",
        "en",
        text,
        "--codes",
        codes,
    )
    result = {}
    if method == "plain":
        command = plain_command(parent, text, folder / "model")
    else:
        (source, target), (src, ref) = sides(text, "train"), sides(text, "dev")
        segment = shlex.join([sys.executable, str(ROOT / "examples/to_subwords.py"), str(codes)])
        flags = ["--source", source, "--target", target, "--src", src, "--ref", ref, "--seed", seed]
        flags += ["--parent", parent / "model", "--segment", segment]
        flags += old_text_flags(method, parent / "text", text, seed)
        prepared = as_json(folder, "fluinad", "prepare", *flags, "-o", folder)
        command, result["old_share"] = prepared["next_command"], prepared["old_share"]
    model = command[-1]
    if experiment == "choice":  # Only the data differ, so the last weights are compared.
        training = command[command.index("--") + 1 :]
        training += ["--max-updates", updates, "--checkpoint-interval", updates, "--seed", seed]
        run(folder, sys.executable, "-m", "sockeye.train", *training, "--decode-and-evaluate", 0)
        return result | on_test_sets(model, text, parent)
    run(folder, *command, "--max-updates", updates, "--checkpoint-interval", 200, "--seed", seed)
    verdict, release = released(folder, model)
    result |= verdict | on_test_sets(release, text, parent)
    if method == "plain":  # What the user would have had without us.
        result["unmended"] = on_test_sets(last_weights(model, folder), text, parent)
        result["parent"] = on_test_sets(parent / "model", text, parent)
    return result


def plain_command(parent, text, model):
    (source, target), (src, ref) = sides(text, "train"), sides(text, "dev")
    command = ["fluinad", "train", "--dev-set", "old", *sides(parent / "text", "dev"), "--"]
    command += ["--config", ROOT / "configs/sockeye-small.yaml", "-s", source, "-t", target]
    command += ["-vs", src, "-vt", ref, "--params", parent / "model/params.best"]
    command += ["--source-vocab", parent / "model/vocab.src.0.json"]
    return [*command, "--target-vocab", parent / "model/vocab.trg.0.json", "--output", model]


def old_text_flags(method, old, new, seed):
    if method == "pairs":
        return []
    if method == "sources":
        return ["--old-source", old / "train.de"]
    pairs = list(read_parallel(sides(old, "train")))
    random.Random(seed).shuffle(pairs)
    if method == "by-tokens":
        pairs = for_lacking_tokens(pairs, list(read_parallel(sides(new, "train"))))
    files = sides(new, "old")
    for file, lines in zip(files, zip(*pairs[:CHOSEN_PAIRS], strict=True), strict=True):
        write_lines(file, lines)
    return ["--old-source", files[0], "--old-target", files[1], "--old-share", CHOSEN_SHARE]


def for_lacking_tokens(old_pairs, new_pairs):
    """First the old pairs that bring each target token up to one use, then up to two, and so on."""
    uses = Counter(token for _, target in new_pairs for token in target.split())
    chosen, enough = {}, 0
    while len(chosen) < CHOSEN_PAIRS:
        enough += 1
        for pair in old_pairs:
            if pair not in chosen and any(uses[token] < enough for token in pair[1].split()):
                chosen[pair] = None
                uses.update(pair[1].split())
    return list(chosen)


def last_weights(model, folder):
    """A model folder of Sockeye's own best weights, which is no monitored run."""
    plain = folder / "unmended"
    plain.mkdir(exist_ok=True)
    for file in (folder / model).iterdir():
        if file.name.startswith(("config", "version", "args.yaml", "vocab.", "params.best")):
            (plain / file.name).write_bytes(file.read_bytes())
    return plain


def on_test_sets(model, text, parent):
    figures = {}
    for domain, folder in (("new", text), ("old", parent / "text")):
        src, ref = sides(folder, "test")
        (system,) = fluinad.compare(None, [model], src=src, ref=ref, probes=0)
        figures[domain] = system.result.bleu
    return figures


def table(results):
    rows = []
    for name, result in results.items():
        if name not in CASES:
            continue
        experiment, seed = name.split("-")[0], name.split("-")[-1]
        plain = results.get(f"{experiment.replace('longer', 'everyday')}-plain-{seed}")
        if result is plain:
            for title in ("parent", "unmended"):
                rows.append([f"{name}: {title}", None, plain[title]["new"], plain[title]["old"]])
        row = [name, result.get("old_share", 0) * 100, result["new"], result["old"], None, None]
        if plain:
            lowest, highest = plain["unmended"]["old"], plain["parent"]["old"]
            row[4:] = (
                100 * (result["old"] - lowest) / (highest - lowest),
                result["new"] - plain["new"],
            )
        rows.append([*row, result.get("verdict")])
    headers = ["case", "old %", "new BLEU", "old BLEU", "% of loss kept", "new, v plain", "verdict"]
    return tabulate(rows, headers, "github", floatfmt=".1f")


METHODS = ("plain", "pairs", "sources")
CASES = {
    f"{experiment}-{method}-{seed}": partial(adapted, experiment, method, seed)
    for experiment, methods, seed in [
        ("everyday", METHODS, 1),
        ("everyday", METHODS, 2),
        ("longer", ("pairs",), 1),
        ("talks", METHODS, 1),
        ("choice", ("at-random", "by-tokens"), 1),
        ("choice", ("at-random", "by-tokens"), 2),
    ]
    for method in methods
}
