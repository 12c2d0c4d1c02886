"""Comparing systems, each given as its output or as something to translate with."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from fluinad_monitor.comparing.probe import as_compared, in_subwords, make_suite
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.alignment import refuse_misaligned
from fluinad_monitor.evaluation.disagreement import with_disagreement
from fluinad_monitor.evaluation.evaluation import Evaluation, Evaluator
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet, Source
from fluinad_monitor.evaluation.scorer import Scorer
from fluinad_monitor.evaluation.significance import paired_changes
from fluinad_monitor.evaluation.system import Comparison, System
from fluinad_monitor.labels import error_rates
from fluinad_monitor.labels.critical import CRITICAL
from fluinad_monitor.next_step import NextStep, fluinad_command, free_path
from fluinad_monitor.next_steps.flags import (
    addition_flags,
    flags,
    flags_inside,
    model_flags,
    word_for,
)
from fluinad_monitor.options import MOST_PROBES, AnyJudge, Command, check_choice, check_range
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.profile.unfitted import given_profile, unfitted
from fluinad_monitor.readers.bilingual import language_among, scored_files
from fluinad_monitor.readers.lines import Paths, path_list, read_lines, read_parallel
from fluinad_monitor.readers.reading import NO_SCHEME, Read, Reader
from fluinad_monitor.run.translator import ModelOptions, Translator, cut_off_warnings
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import is_model, profile_among, runs_among
from fluinad_monitor.trainers.checkpoints import GivenModel, given_models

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
    segment: str | Command | None = None,
    language: str | None = None,
    judge: AnyJudge | None = None,
    recalibrate: bool | None = None,
    checkpoint: int | None = None,
    glossary: StrPath | None = None,
    verbatim: Sequence[str] = (),
) -> list[System]:
    """Score each system in `hyps`, and test each against the first on the same segments.

    A system is a file of translations, or something that translates `src`: a model folder, the
    name of a model on the hub, or a `Command`. A monitored run stands for its release, or else for
    what `select` recommends; `checkpoint` names other weights of the last run in `hyps`.

    `prompt` and `languages` are for a Hugging Face model that no monitored run made, and `python`
    is the interpreter that has Sockeye. `rate` names the error rate that `against_first` is about.
    With no `profile`, the first run's is used; if there is none, `language` is as for `score`, and
    `against_first` is about critical errors. If the first system is a model, each model also gets
    so many `probes` of each kind. `recalibrate`, `judge`, `glossary` and `verbatim` are as for
    `score`.
    """
    check_choice("rate", rate, [label.name for label in error_rates()])
    check_range("probes", probes, 0, MOST_PROBES)
    request = _CompareRequest(
        profile=profile,
        systems=[hyps] if isinstance(hyps, str | Path | Command) else list(hyps),
        ref=path_list(ref),
        src=src,
        rate=rate,
        scheme=scheme,
        src_factors=path_list(src_factors),
        options=ModelOptions(python=python, device=device, prompt=prompt, languages=languages),
        probes=probes,
        segment=segment,
        language=language,
        additions=Additions(judge, glossary, verbatim),
        recalibrate=recalibrate,
        checkpoint=checkpoint,
    )
    if not request.systems:
        raise FluinadError("there are no systems to compare")
    return _Comparing(request).systems()


@dataclass(frozen=True, kw_only=True)
class _CompareRequest:
    """The arguments of `compare`, which describes them."""

    profile: Profile | StrPath | None
    systems: list[StrPath | Command]
    ref: list[StrPath]
    src: StrPath | None
    rate: str
    scheme: str | None
    src_factors: list[StrPath]
    options: ModelOptions
    probes: int
    segment: str | Command | None
    language: str | None
    additions: Additions
    recalibrate: bool | None
    checkpoint: int | None

    def command_line(self) -> list[str] | None:
        """Build the same call as a command. None if flags cannot say it, as for a Python judge."""
        additions = addition_flags(self.additions)
        if additions is None:
            return None
        words = fluinad_command("compare")
        for system in self.systems:
            words += flags(command=system) if isinstance(system, Command) else [word_for(system)]
        words += flags(
            checkpoint=self.checkpoint,
            profile=self.profile.path if isinstance(self.profile, Profile) else self.profile,
            src=self.src,
            ref=self.ref,
            src_factor=self.src_factors,
            rate=None if self.rate == "fi" else self.rate,
            scheme=self.scheme,
            probes=None if self.probes == _PROBES else self.probes,
            segment=self.segment,
            language=self.language,
        )
        if self.recalibrate is not None:
            words.append("--recalibrate" if self.recalibrate else "--no-recalibrate")
        inside = flags_inside([*self.systems, *self.ref, self.src, self.segment])
        return [*words, *model_flags(self.options), *additions, *inside]


class _Comparing:
    """One call of `compare`. The systems are known by their places in it.

    Making it reads the files, and refuses all that can be refused before any translating.
    """

    def __init__(self, request: _CompareRequest) -> None:
        self._request = request
        places = dict(enumerate(request.systems))
        models = {place: system for place, system in places.items() if is_model(system)}
        self._files = {
            place: system
            for place, system in places.items()
            if not (isinstance(system, Command) or place in models)
        }
        outputs, self._src, self._references = scored_files(
            list(self._files.values()), request.src, request.ref
        )
        profile = request.profile or (None if request.language else profile_among(request.systems))
        given = given_profile(profile, request.language, request.options.device or "cpu")
        if models and not self._src:
            raise FluinadError(
                f"{models[min(models)]} is not a file of translations; if it is a model, give "
                "--src, the text for it to translate"
            )
        self._rate = request.rate if given else CRITICAL.name
        self._reader = given.reader(request.scheme) if given else Reader().expecting(request.scheme)
        self._paths = [*outputs, *self._references, *path_list(self._src)]
        self._outputs, self._text = self._read_files()
        self._profile = request.additions.to(
            given or self._unfitted(), self._text.references, self._text.sentences
        )
        loaded = given_models(list(models.values()), request.options, request.checkpoint)
        self._models = dict(zip(models, loaded, strict=True))

    def _read_files(self) -> tuple[dict[int, Read], EvaluationSet]:
        opened = self._reader.files(self._paths, wrapped=True)
        texts = list(map(list, zip(*opened, strict=True)))
        read = zip(self._files, texts, opened.texts, strict=False)
        outputs = {place: Read(lines, file.found) for place, lines, file in read}
        references = texts[len(outputs) :][: len(self._references)]
        return outputs, EvaluationSet.of(references, texts[-1] if self._src else None)

    def _unfitted(self) -> Profile:
        first = self._outputs[0].sentences if 0 in self._outputs else None
        language = self._request.language or language_among(self._references)
        return unfitted(
            first,
            self._text.references,
            self._text.sentences,
            language,
            self._request.options.device or "cpu",
        )

    def systems(self) -> list[System]:
        """Translate with each model, score every system, and test each against the first."""
        rows = self._rows()
        evaluator = self._evaluator(rows)
        evaluations = {}
        for place, output in self._outputs.items():
            evaluations[place] = evaluator.evaluate({MAIN: output})
            refuse_misaligned(evaluations[place].results[MAIN], self._files[place])
        if self._models:
            sources = [row[:-1] for row in in_subwords(rows, self._request.segment)]
            evaluations |= self._evaluate_models(evaluator, evaluator.sources | {MAIN: sources})
        in_order = [evaluations[place] for place in sorted(evaluations)]
        weighed = with_disagreement(self._profile, in_order)
        return [self._system(place, weighed) for place in range(len(weighed))]

    def _rows(self) -> list[Row]:
        """The models' test set as the files have it, with any subwords."""
        if not (self._models and self._src):
            return []
        sources = read_parallel([self._src, *self._request.src_factors])
        targets = read_lines(self._references[0] if self._references else self._src)
        return [(*row, line) for row, line in zip(sources, targets, strict=False)][
            : len(self._text)
        ]

    def _evaluator(self, rows: Sequence[Row]) -> Evaluator:
        request, profile = self._request, self._profile.recalibrating(self._request.recalibrate)
        evaluator = Evaluator(profile, [])
        # The files have been read in the user's `scheme`, so nothing more is to be undone in them.
        evaluator.scorers[MAIN] = Scorer.of_set(profile, self._text, NO_SCHEME)
        # Only what the first model has been asked can be held against another.
        can_pair = 0 in self._models and (len(self._models) > 1 or not self._files)
        if request.probes and self._references and can_pair:
            evaluator.probes = make_suite(
                rows, request.probes, 1, request.segment, profile.verbatim_patterns
            )
        return evaluator

    def _evaluate_models(
        self, evaluator: Evaluator, sets: Mapping[str, Sequence[Source]]
    ) -> dict[int, Evaluation]:
        with ExitStack() as translators:
            for model in self._models.values():
                translators.enter_context(model.translator).refuse_other_subwords(sets[MAIN])
            return {
                place: self._evaluate(model.translator, evaluator, sets)
                for place, model in self._models.items()
            }

    def _evaluate(
        self, translator: Translator, evaluator: Evaluator, sets: Mapping[str, Sequence[Source]]
    ) -> Evaluation:
        log.info(f"translating {sum(map(len, sets.values())):,} lines with {translator.name}")
        with translator:  # One model is in memory at a time.
            translations = translator.translate_sets(sets)
            read = evaluator.scorers[MAIN].read(translations[MAIN], self._reader)
            evaluation = evaluator.evaluate({**translations, MAIN: read}, translator.limits)
        result = evaluation.results[MAIN]
        warnings = [*cut_off_warnings(translations[MAIN]), *result.warnings]
        return replace(evaluation, results={MAIN: replace(result, warnings=warnings)})

    def _system(self, place: int, evaluations: Sequence[Evaluation]) -> System:
        system, first, evaluation = self._request.systems[place], evaluations[0], evaluations[place]
        model: GivenModel | None = self._models.get(place)
        changes = paired_changes(first.flags, evaluation.flags) if place else {}
        probed = None
        if model and evaluation.probes:
            probed = as_compared(evaluation.probes, model, first.probes if place else None)
        comparison = Comparison(
            changes=changes,
            files=self._paths,
            rate=self._rate,
            probes=probed,
            in_training=_in_training(system, evaluation),
            weights=model.weights if model else None,
            checkpoint=model.checkpoint if model else None,
            next_step=self._next_step(),
        )
        return System(str(system), changes.get(self._rate), evaluation, comparison)

    def _next_step(self) -> NextStep:
        command = self._request.command_line()
        if not command:
            return NextStep(
                "Write the report on this comparison, to read its sentences side by side."
            )
        command += ["-o", free_path("comparison.html")]
        return NextStep.running(command, "writes a page with the sentences side by side.")


def _in_training(system: StrPath | Command, evaluation: Evaluation) -> list[bool] | None:
    """Whether each segment is in the training text of a model's run, if that is known."""
    segments = evaluation.segments[MAIN]
    if not segments or segments[0].source is None:
        return None
    sources = [segment.source or "" for segment in segments]
    answers = (run.seen_in_training(sources) for run in runs_among([system]))
    return next((answer for answer in answers if answer is not None), None)
