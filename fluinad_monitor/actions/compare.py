"""Comparing systems, each given as its output or as something to translate with."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.actions.probe import as_compared, in_subwords, make_suite
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.labels import error_rate
from fluinad_monitor.labels.critical import CRITICAL
from fluinad_monitor.options import MOST_PROBES, Command, OwnJudge, check_range
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.profiles.unfitted import given_profile, unfitted
from fluinad_monitor.runs.translator import ModelOptions, Translator, cut_off_warnings
from fluinad_monitor.scoring.alignment import refuse_misaligned
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES, EvaluationSet, Source
from fluinad_monitor.scoring.probing import Probed, score_probes
from fluinad_monitor.scoring.public import Comparison, Scored, System
from fluinad_monitor.scoring.scorer import ScoredSet, SetScorer, with_disagreement
from fluinad_monitor.scoring.significance import paired_changes
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual import language_among, scored_files
from fluinad_monitor.text.lines import Paths, path_list, read_lines, read_parallel
from fluinad_monitor.text.reading import NO_SCHEME, Read, Reader
from fluinad_monitor.text.translation import Translation
from fluinad_monitor.trainers import is_model, profile_among, runs_among, translator_of

log = logging.getLogger(__name__)

_PROBES = 50


@public
def compare(
    profile: Profile | StrPath | None,
    hyps: Sequence[StrPath | Command],
    *,
    ref: Paths = None,
    src: StrPath | None = None,
    rate: str = "fi",
    scheme: str | None = None,
    src_factors: Paths = None,
    python: StrPath | None = None,
    device: str | None = None,
    prompt: str | None = None,
    languages: Sequence[str] = (),
    probes: int = _PROBES,
    segment: str | None = None,
    language: str | None = None,
    judge: OwnJudge | None = None,
    recalibrate: bool | None = None,
) -> list[System]:
    """Score each system in `hyps`, and test each against the first on the same segments.

    A system is a file of translations, or something that translates `src`: a model folder, the
    name of a model on the hub, or a `Command`. `prompt` and `languages` are for a Hugging Face
    model that no monitored run made, and `python` is the interpreter that has Sockeye. `rate`
    names the error rate that `against_first` is about. With no `profile`, the first run's is used;
    if there is none, `language` is as for `score`, and `against_first` is about critical errors.
    If the first system is a model, each model also gets so many `probes` of each kind.
    `recalibrate` is as for `score`.
    """
    error_rate(rate)
    check_range("probes", probes, 0, MOST_PROBES)
    systems = [hyps] if isinstance(hyps, str | Path | Command) else list(hyps)
    if not systems:
        raise FluinadError("there are no systems to compare")
    files = {n: s for n, s in enumerate(systems) if not (isinstance(s, Command) or is_model(s))}
    translations, src, references = scored_files(list(files.values()), src, ref)
    given = given_profile(
        profile or (None if language else profile_among(systems)), language, device or "cpu"
    )
    rate = rate if given else CRITICAL.name
    models = {place: system for place, system in enumerate(systems) if is_model(system)}
    if models and not src:
        raise FluinadError(f"{models[min(models)]} is no file; give --src to translate with it")

    # Whatever can be refused is refused before the slow part.
    reader = given.reader(scheme) if given else Reader().expecting(scheme)
    language = language or language_among(references)
    paths = [*translations, *references, *path_list(src)]
    texts = list(map(list, zip(*(opened := reader.files(paths, wrapped=True)), strict=True)))
    text = EvaluationSet.of(texts[len(files) :][: len(references)], texts[-1] if src else None)
    first = texts[0] if 0 in files else None
    fitted = (given or unfitted(first, text.references, text.sentences, language)).judged_by(judge)
    scorer = SetScorer(fitted.recalibrating(recalibrate), text, NO_SCHEME)
    options = ModelOptions(python=python, device=device, prompt=prompt, languages=languages)
    translators = {place: translator_of(model, options) for place, model in models.items()}

    outputs = zip(files, texts, opened.texts, strict=False)
    scored = {place: scorer.score(Read(lines, file.found)) for place, lines, file in outputs}
    for place, file in files.items():
        refuse_misaligned(scored[place].result, file)
    probed: dict[int, Probed | None] = {}
    if src and translators:
        rows = _rows(src, src_factors, references[0] if references else src)[: len(text)]
        sources = [row[:-1] for row in in_subwords(rows, segment)]
        # Only what the first model has been asked can be held against another.
        has_probes = probes and references and 0 in models and (len(models) > 1 or not files)
        suite = make_suite(rows, probes, 1, segment) if has_probes else None
        for place, translator in translators.items():
            done, probed[place] = _translated(translator, sources, suite, scorer.profile)
            scored[place] = _with_warnings(
                scorer.score(scorer.read(done, reader)), cut_off_warnings(done)
            )

    found, weighed = [], with_disagreement(fitted, [scored[place] for place in sorted(scored)])
    for place, system in enumerate(systems):
        own, own_probes = weighed[place], probed.get(place)
        changes = paired_changes(scored[0].flags, own.flags) if place else {}
        own_probes = own_probes and as_compared(own_probes, system, probed[0] if place else None)
        call = Comparison(changes, paths, rate, own_probes, _in_training(system, own))
        found.append(System(str(system), changes.get(rate), Scored(own.result, own), call))
    return found


def _in_training(system: StrPath | Command, scored: ScoredSet) -> list[bool] | None:
    """Whether each segment is in the training text of a model's run, if that is known."""
    if "source" not in scored.columns:
        return None
    answers = (
        run.seen_in_training(scored.columns["source"].tolist()) for run in runs_among([system])
    )
    return next((answer for answer in answers if answer is not None), None)


def _rows(src: StrPath, factors: Paths, ref: StrPath) -> list[Row]:
    """As the files have them, with any subwords."""
    sources = read_parallel([src, *path_list(factors)])
    return [(*row, line) for row, line in zip(sources, read_lines(ref), strict=False)]


def _translated(
    translator: Translator, sources: Sequence[Source], suite: Suite | None, profile: FittedProfile
) -> tuple[list[Translation], Probed | None]:
    """One model is in memory at a time."""
    sets = {MAIN: sources, PROBES: suite.sources if suite else []}
    log.info(f"translating {sum(map(len, sets.values())):,} lines with {translator.name}")
    with translator:
        done = translator.translate_sets(sets)
        probed = score_probes(suite, done[PROBES], translator.limits, profile) if suite else None
        return done[MAIN], probed


def _with_warnings(scored: ScoredSet, warnings: list[str]) -> ScoredSet:
    result = replace(scored.result, warnings=[*warnings, *scored.result.warnings])
    return replace(scored, result=result)
