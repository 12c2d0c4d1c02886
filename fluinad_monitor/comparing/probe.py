"""Provoking errors that are certain, in anything that translates."""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.decisions.wording import listed
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.evaluation import Evaluator
from fluinad_monitor.evaluation.evaluation_set import EvaluationSet
from fluinad_monitor.evaluation.probing import Probed, probe_changes, score_probes
from fluinad_monitor.next_step import NextStep
from fluinad_monitor.next_steps.commands import (
    curable_kinds,
    harden_step,
    is_hardened,
    users_training_text,
)
from fluinad_monitor.next_steps.flags import flags, flags_inside, model_flags
from fluinad_monitor.options import MOST_PROBES, Command, check_range
from fluinad_monitor.probes.editing import Editor, Row
from fluinad_monitor.probes.suite import Suite, SuiteMaker, tidied
from fluinad_monitor.profile.profile import Profile, as_profile
from fluinad_monitor.profile.unfitted import unfitted
from fluinad_monitor.readers.bilingual import corpus, plain_name, sides
from fluinad_monitor.readers.lines import Paths, path_list, read_parallel
from fluinad_monitor.readers.result_folder import ResultFolder, sentence_key, text_of
from fluinad_monitor.run.evaluation_sets import PROBES_BESIDE, probes_as_json, validation_rows
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers import is_model, profile_among, runs_among
from fluinad_monitor.trainers.checkpoints import GivenModel, given_models
from fluinad_monitor.trainers.command import segmenter_of

log = logging.getLogger(__name__)

COUNT = 100


@public
def probe(
    models: Sequence[StrPath | Command] | StrPath | Command,
    *,
    src: StrPath | None = None,
    ref: StrPath | None = None,
    segment: str | Command | None = None,
    count: int = COUNT,
    seed: int = 1,
    profile: Profile | StrPath | None = None,
    src_factors: Paths = None,
    python: StrPath | None = None,
    device: str | None = None,
    prompt: str | None = None,
    languages: Sequence[str] = (),
    checkpoint: int | None = None,
) -> list[Probed]:
    """Test models on sentences edited to provoke errors, and compare each with the first model.

    Each model gets the same `count` probes of each kind.

    A model is anything that `compare` translates with, and `checkpoint` is as it is there. The
    probes are made from `src` and `ref`, or else from the first run's dev set. `segment` is a shell
    command that cuts lines into the model's subwords. A profile, by default the first run's, tells
    which failures read well. The last model's result has the next step.
    """
    systems = [models] if isinstance(models, str | os.PathLike | Command) else list(models)
    if not systems:
        raise FluinadError("there is no model to probe; name one, or give --command")
    for system in systems:
        if not is_model(system):
            raise FluinadError(
                f"{system} is no model folder, and probes need something to translate with; name "
                "a model, or give --command"
            )
    options = ModelOptions(python=python, device=device, prompt=prompt, languages=languages)
    loaded = given_models(systems, options, checkpoint)
    suite = make_suite(dev_rows(systems, src, ref, src_factors), count, seed, segment)
    results = _probe_each(loaded, suite, profile or profile_among(systems))

    # The checkpoint is of the last run, which need not be the last model.
    same_flags = flags(checkpoint=checkpoint if loaded[-1].weights else None, src=src, ref=ref)
    same_flags += [*flags(src_factor=path_list(src_factors)), *flags_inside([src, ref])]
    if not loaded[-1].weights:
        same_flags += model_flags(ModelOptions(prompt=prompt, languages=languages))
    step = _after_probing(systems[-1], results[-1], segment, options, same_flags)
    if step:
        results[-1] = replace(results[-1], next_step=step.advice, next_command=step.command)
    return results


def _probe_each(
    models: Sequence[GivenModel], suite: Suite, profile: Profile | StrPath | None
) -> list[Probed]:
    if not suite.probes:
        nothing = score_probes(suite, [], Limits(), None)
        return [as_compared(nothing, model, None) for model in models]
    probes = EvaluationSet.of_probes(suite)
    fitted = as_profile(profile) if profile else unfitted(None, probes.references, None, None)
    evaluator = Evaluator(fitted, [probes])
    results: list[Probed] = []
    with ExitStack() as translators:
        for model in models:
            translators.enter_context(model.translator).refuse_other_subwords(suite.sources)
        for model in models:
            log.info(f"translating {len(suite.probes):,} probes with {model.translator.name}")
            with model.translator as translator:  # One model is in memory at a time.
                outputs = translator.translate_sets(evaluator.sources)
                probed = evaluator.evaluate(outputs, translator.limits).probes
            assert probed
            results.append(as_compared(probed, model, results[0] if results else None))
    return results


def _after_probing(
    system: StrPath | Command,
    probed: Probed,
    segment: str | Command | None,
    options: ModelOptions,
    same_flags: Sequence[str],
) -> NextStep | None:
    kinds = listed(curable_kinds(probed))
    if not kinds:
        return None
    runs = (Run(trainer) for trainer in runs_among([system]))
    run = next(filter(users_training_text, runs), None)
    if run and is_hardened(run):
        return NextStep(
            f"The model fails {kinds} probes although it was trained on hardened text, so "
            "train it for longer on that text."
        )
    step = None
    if run and not isinstance(system, Command):
        step = harden_step(run, system, probed, segment, options, same_flags)
    return step or NextStep(
        f"Hardened training text is known to cure the failures of {kinds} probes. The "
        "harden command writes it, from the files that this model was trained on."
    )


@public
def write_probes(
    src: StrPath,
    ref: StrPath | None,
    output: StrPath,
    *,
    segment: str | Command | None = None,
    count: int = COUNT,
    seed: int = 1,
    src_factors: Paths = None,
) -> list[Path]:
    """Copy a dev set to `output` with probe sentences appended, for a trainer to validate on.

    The files keep their names.

    `watch` and `marian` know the probes by a further file there, and score the two parts apart.
    """
    src, ref = corpus(src, ref)
    files = [src, *path_list(src_factors), ref]
    folder = ResultFolder(output)
    paths = folder.places([plain_name(file, "dev") for file in files], PROBES_BESIDE)
    folder.check(paths, files)
    folder.check_dev_set_stays(paths)
    rows = in_subwords(dev_rows([], src, ref, src_factors), segment)
    folder.check_unseen({sentence_key(row[0]) for row in rows}, paths)
    suite, known = make_suite(rows, count, seed, segment), set(map(tidied, rows))
    if not suite.probes:
        raise FluinadError(suite.why_empty)
    suite = replace(
        suite, appended=[n for n, row in enumerate(suite.rows) if tidied(row) not in known]
    )
    with folder.writing([text_of("probes", paths)]) as (*texts, description):
        description.write(probes_as_json(suite))
        for row in (*rows, *(suite.rows[place] for place in suite.appended)):
            for text, line in zip(texts, row, strict=True):
                text.write(f"{line}\n".encode())
    return paths[:-1]


def as_compared(probed: Probed, model: GivenModel, first: Probed | None) -> Probed:
    """Add a model's name to its probe results, with its paired tests against the `first` model."""
    changes = probe_changes(first, probed) if first else {}
    return replace(
        probed,
        name=str(model.system),
        weights=model.weights,
        checkpoint=model.checkpoint,
        against_first=changes,
    )


def make_suite(
    rows: Sequence[Row],
    count: int,
    seed: int,
    segment: str | Command | None,
    verbatim: Sequence[str] = (),
) -> Suite:
    """Make `count` edited test sentences (probes) of each kind from the rows of a dev set.

    No edit changes text that matches a pattern of `verbatim`.
    """
    check_range("count", count, 1, MOST_PROBES)
    return SuiteMaker(rows, seed, segmenter_of(segment), verbatim).suite(count)


def in_subwords(rows: Sequence[Row], segment: str | Command | None) -> list[Row]:
    """Cut plain sources into the model's subwords, if the user has given a `segment` command."""
    if not segment:
        return list(rows)
    return Editor(rows, segmenter_of(segment), for_training=False).unedited(rows)


def dev_rows(
    systems: Sequence[StrPath | Command], src: StrPath | None, ref: StrPath | None, factors: Paths
) -> list[Row]:
    """Read the dev set to make probes from: the user's files, or else the first run's dev set."""
    src, ref = sides(src, ref, needs_both=True)
    if src and ref:
        return list(read_parallel([src, *path_list(factors), ref]))
    if src or ref:
        raise FluinadError("--src and --ref go together: probes are made from sentence pairs")
    for trainer in runs_among(systems):
        with suppress(FluinadError):
            return validation_rows(trainer)
    raise FluinadError(
        "give --src and --ref, the sentences to make probes from; only a monitored run brings its "
        "own dev set"
    )
