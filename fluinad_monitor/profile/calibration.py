"""Thresholds and risk scales, from good sentences that the models have not seen."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.metrics import declared_scores, measure
from fluinad_monitor.metrics.fluency import fluency_of
from fluinad_monitor.metrics.metric import Columns, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.readers.training_text import HeldOut, TooLittleTextError
from fluinad_monitor.text.ragged import Array

log = logging.getLogger(__name__)

MISMATCHED_PAIRS = 10_000
FLUENCY_PERCENTILE = 10
ADEQUACY_PERCENTILE = 99
_FEW_SENTENCES = 100
_LEAST_SEPARATION = 0.8  # How often a right pair must outscore an unrelated one.
_LEAST_PAIRS = 2_000
_PAIRS_PER_STEP = 1_000


@dataclass(frozen=True)
class Calibration:
    """Thresholds for fluency and adequacy, and mean scores of right and mismatched pairs.

    They are those of a scoring profile or a dev set. The means anchor the scale of the risk score.
    """

    thresholds: dict[str, float] = field(default_factory=dict)
    # Each score's mean on right pairs and on mismatched ones.
    anchors: dict[str, list[float]] = field(default_factory=dict)
    # The percentage of right translations that each test without references calls inadequate.
    false_alarms: dict[str, float] = field(default_factory=dict)
    # By kind of finding, the percentage of references that get one, or 0 if that is not many.
    objections: dict[str, float] = field(default_factory=dict)
    # In a mixture, the first three for each language that has enough sentences.
    languages: "dict[str, Calibration]" = field(default_factory=dict)

    def of(self, language: str) -> "Calibration":
        """The calibration for one language of a mixture."""
        return self | self.languages.get(language, Calibration())

    @property
    def unfit_checks(self) -> dict[str, float]:
        """The checks that object to many references, each with that percentage."""
        return {kind: percent for kind, percent in self.objections.items() if percent}

    def check(self) -> None:
        """Raise if a threshold that every profile has is missing."""
        for name in ("fluency", "bleu", "bvss", "bvss_reference", "bvss_system"):
            if name not in self.thresholds:
                raise FluinadError(f"it has no threshold `{name}`")

    def __or__(self, newer: "Calibration") -> "Calibration":
        return Calibration(**{name: part | vars(newer)[name] for name, part in vars(self).items()})


def calibrate(
    models: Models, held_out: HeldOut, fluency: Mapping[str, str], seed: int
) -> Calibration:
    """Set the fluency and adequacy thresholds and the risk scale from held-out references.

    Each fluency threshold is a low percentile of the references' scores, and each adequacy
    threshold a high percentile of the scores of mismatched pairs. `fluency` names each fluency
    threshold, and the score that it is for.
    """
    calibration = _calibrate(models, held_out, fluency, seed, MISMATCHED_PAIRS, "")
    shares = models[LANGUAGES].shares
    if shares:
        pairs = max(MISMATCHED_PAIRS // len(shares), _LEAST_PAIRS)
        for code, part in held_out.by_language(shares).items():
            with suppress(TooLittleTextError):
                of_language = _calibrate(models, part, fluency, seed, pairs, f" for {code}")
                calibration.languages[code] = of_language
    return calibration


def _calibrate(
    models: Models,
    held_out: HeldOut,
    fluency: Mapping[str, str],
    seed: int,
    pairs: int,
    for_language: str,
) -> Calibration:
    everything = Sentences.read(models, "reference", held_out.targets)
    targets = everything[np.flatnonzero(everything.tokens.lengths)]
    wrong = _mismatched(targets, lambda a, b: measure(targets[a], [targets[b]]), seed, pairs)
    if len(targets) < _FEW_SENTENCES:
        log.warning(
            f"only {len(targets)} sentences set the thresholds{for_language}, so they are rough; "
            f"{_FEW_SENTENCES} or more held-out references are better"
        )
    levels = {
        n: np.percentile(fluency_of(targets)[s], FLUENCY_PERCENTILE) for n, s in fluency.items()
    }
    calibration = Calibration({name: float(level) for name, level in levels.items()})
    for name, values in wrong.items():
        score = declared_scores()[name]
        calibration.thresholds[name] = _chance_level(score, values)
        calibration.anchors[name] = [float(score.best), float(values.mean())]
    if not held_out.pairs:
        return calibration
    sources, paired = map(list, zip(*held_out.pairs, strict=True))
    if paired != held_out.targets:
        everything = Sentences.read(models, "reference", paired)
    theirs = Sentences.read(models, "source", sources)
    return calibration | _on_sources(theirs, everything, seed, pairs)


def _on_sources(sources: Sentences, targets: Sentences, seed: int, pairs: int) -> Calibration:
    calibration, right = Calibration(), measure(targets, source=sources)
    wrong = _mismatched(targets, lambda a, b: measure(targets[a], source=sources[b]), seed, pairs)
    for name, values in wrong.items():
        score = declared_scores()[name]
        threshold = calibration.thresholds[name] = _chance_level(score, values)
        calibration.anchors[name] = [float(right[name].mean()), float(values.mean())]
        calibration.false_alarms[name] = 100 * float(score.fails(right[name], threshold).mean())
    return calibration


def anchor_costly_scores(models: Models, held_out: HeldOut, seed: int) -> Calibration:
    """Measure each slow score's mean on a small sample of right and of mismatched pairs.

    The means set the scales of the scores that are too slow for thousands of pairs.
    """
    calibration = Calibration()
    sources, targets = (
        zip(*held_out.pairs, strict=True) if held_out.pairs else ((), held_out.targets)
    )
    for score in declared_scores().values():
        if not score.anchor_pairs:
            continue
        ours = Sentences.read(models, "reference", targets)
        theirs = Sentences.read(models, "source", sources)
        rows, others = mismatched_pairs(ours, score.anchor_pairs, seed)
        right, wrong = (measure(ours[rows], [ours[against]]) for against in (rows, others))
        if score.name not in right and sources:
            right, wrong = (
                measure(ours[rows], source=theirs[against]) for against in (rows, others)
            )
        if score.name not in right:
            continue
        if (right[score.name][:, None] > wrong[score.name]).mean() >= _LEAST_SEPARATION:
            calibration.anchors[score.name] = [float(s[score.name].mean()) for s in (right, wrong)]
        else:
            log.warning(
                f"the score '{score.name}' hardly tells right translations from unrelated ones, so "
                "it decides nothing"
            )
    return calibration


def _chance_level(score: Score, unrelated: Array) -> float:
    """The score that only one unrelated pair in a hundred beats."""
    percentile = ADEQUACY_PERCENTILE if score.higher_is_better else 100 - ADEQUACY_PERCENTILE
    return float(np.percentile(unrelated, percentile))


def _mismatched(
    targets: Sentences, pair: Callable[[Array, Array], Segments], seed: int, count: int
) -> Columns:
    """The scores that need a threshold, of sentences that `pair` sets against other rows."""
    firsts, seconds = mismatched_pairs(targets, count, seed)
    wanted = [name for name, score in declared_scores().items() if score.calibrated]
    steps = []
    for start in range(0, len(firsts), _PAIRS_PER_STEP):
        scores = pair(*(rows[start : start + _PAIRS_PER_STEP] for rows in (firsts, seconds)))
        steps.append({name: scores[name] for name in wanted if name in scores})
    return {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def mismatched_pairs(sentences: Sentences, count: int, seed: int) -> tuple[Array, Array]:
    """Draw random pairs of different sentences from a batch, as two arrays of row numbers."""
    rows = np.split(sentences.tokens.values, sentences.tokens.starts[1:])
    different = np.array(sorted({row.tobytes(): i for i, row in enumerate(rows)}.values()))
    if len(different) < 2:
        raise TooLittleTextError("calibration needs at least 2 different held-out sentences")
    random = np.random.RandomState(seed)  # Its stream is frozen across numpy versions.
    first = random.randint(len(different), size=count)
    second = (first + random.randint(1, len(different), size=count)) % len(different)
    return different[first], different[second]
