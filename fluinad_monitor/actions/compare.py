"""Comparing systems, each given as its output or as something to translate with."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.labels import error_rate
from fluinad_monitor.options import Command
from fluinad_monitor.profiles.profile import Profile, as_fitted
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.translator import ModelOptions, Translation, Translator, cut_off_warnings
from fluinad_monitor.scoring.evaluation_set import EvaluationSet, Source
from fluinad_monitor.scoring.public import Comparison, Scored, System
from fluinad_monitor.scoring.scorer import ScoredSet, SetScorer
from fluinad_monitor.scoring.significance import paired_changes
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import Paths, path_list, read_parallel
from fluinad_monitor.text.reading import NO_SCHEME, Read
from fluinad_monitor.trainers import is_model, translator_of

log = logging.getLogger(__name__)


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
) -> list[System]:
    """Score each system in `hyps`, and test each against the first on the same segments.

    A system is a file of translations, or something that translates `src`: a model folder, the
    name of a model on the hub, or a `Command`. `prompt` and `languages` are for a Hugging Face
    model that no monitored run made, and `python` is the interpreter that has Sockeye. `rate`
    names the error rate that `against_first` is about. With no `profile`, the first run's is used.
    """
    error_rate(rate)
    systems = [hyps] if isinstance(hyps, str | Path | Command) else list(hyps)
    if not systems:
        raise FluinadError("there are no systems to compare")
    fitted = as_fitted(profile or _profile_among(systems), device or "cpu")
    models = {place: system for place, system in enumerate(systems) if is_model(system)}
    if models and not src:
        raise FluinadError(f"{models[min(models)]} is no file; give --src to translate with it")

    # Whatever can be refused is refused before the slow part.
    files = {n: s for n, s in enumerate(systems) if n not in models and not isinstance(s, Command)}
    references, reader = path_list(ref), fitted.reader(scheme)
    paths = [*files.values(), *references, *path_list(src)]
    texts = list(map(list, zip(*(opened := reader.files(paths, wrapped=True)), strict=True)))
    text = EvaluationSet.of(texts[len(files) :][: len(references)], texts[-1] if src else None)
    scorer = SetScorer(fitted, text, NO_SCHEME)
    options = ModelOptions(python=python, device=device, prompt=prompt, languages=languages)
    translators = {place: translator_of(model, options) for place, model in models.items()}

    outputs = zip(files, texts, opened.texts, strict=False)
    scored = {place: scorer.score(Read(lines, file.found)) for place, lines, file in outputs}
    if src and translators:
        sources = list(read_parallel([src, *path_list(src_factors)]))[: len(text)]
        for place, translations in _translated(translators, sources):
            output = reader.in_step_with(scorer.checked(one.text for one in translations))
            scored[place] = _with_warnings(scorer.score(output), cut_off_warnings(translations))

    found = []
    for place, system in enumerate(systems):
        own = scored[place]
        changes = paired_changes(scored[0].flags, own.flags) if place else {}
        call = Comparison(changes, paths, rate)
        found.append(System(str(system), changes.get(rate), Scored(own.result, own), call))
    return found


def _translated(
    translators: dict[int, Translator], sources: Sequence[Source]
) -> Iterator[tuple[int, list[Translation]]]:
    """One model is in memory at a time."""
    for place, translator in translators.items():
        log.info(f"translating {len(sources):,} lines with {translator.name}")
        with translator:
            translations = translator.translate(sources)
        yield place, translations


def _with_warnings(scored: ScoredSet, warnings: list[str]) -> ScoredSet:
    result = replace(scored.result, warnings=[*warnings, *scored.result.warnings])
    return replace(scored, result=result)


def _profile_among(systems: Sequence[StrPath | Command]) -> Path:
    """That of the first monitored run, or else of the run that the first checkpoint is in."""
    folders = [
        Path(s).absolute() for s in systems if not isinstance(s, Command) and Path(s).is_dir()
    ]
    for folder in (*folders, *(folder.parent for folder in folders)):
        if (profile := Layout(folder).profile).is_dir():
            return profile
    raise FluinadError("give a --profile; only a monitored model folder brings its own")
