"""Thresholds and risk scales, from good sentences that the models have not seen."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.metrics.analysis import Analysis, Columns, analyse_source, analyse_target
from fluinad_monitor.metrics.measure import measure
from fluinad_monitor.metrics.risk import REFERENCE_PARTS, SOURCE_PARTS
from fluinad_monitor.models.bundle import Models
from fluinad_monitor.text.ragged import Array

log = logging.getLogger(__name__)

MAX_SENTENCES = 2_000
MISMATCHED_PAIRS = 10_000
FLUENCY_PERCENTILE = 10
ADEQUACY_PERCENTILE = 99
_FEW_SENTENCES = 100
_PAIRS_PER_STEP = 1_000
_REFERENCE_TESTS = ("bleu", "bvss", "bvss_reference", "bvss_system", "encoder_reference")


@dataclass(frozen=True)
class Calibration:
    thresholds: dict[str, float] = field(default_factory=dict)
    # Each risk part's mean on right pairs and on mismatched ones.
    anchors: dict[str, list[float]] = field(default_factory=dict)
    # The percentage of right translations that each test without references calls inadequate.
    false_alarms: dict[str, float] = field(default_factory=dict)

    def check(self) -> None:
        """Raise if a number that every profile has is missing."""
        for name in ("fluency", "bleu", "bvss", "bvss_reference", "bvss_system"):
            float(self.thresholds[name])


@dataclass(frozen=True)
class HeldOut:
    """Raw lines to calibrate on: target sentences, and (source, target) pairs if there are any."""

    targets: Sequence[str]
    pairs: Sequence[tuple[str, str]] = ()


def calibrate(models: Models, held_out: HeldOut, fluency: str, seed: int) -> Calibration:
    calibration = Calibration()
    analysed = analyse_target(models, held_out.targets)
    targets = analysed[np.flatnonzero(analysed.tokens.lengths)]
    wrong = _mismatched(models, targets, None, seed)
    if len(targets.tokens) < _FEW_SENTENCES:
        log.warning(
            f"only {len(targets.tokens)} sentences set the thresholds, so they are rough; "
            f"{_FEW_SENTENCES} or more held-out references are better"
        )
    threshold = np.percentile(targets.columns[fluency], FLUENCY_PERCENTILE)
    calibration.thresholds["fluency"] = float(threshold)
    for name in filter(wrong.__contains__, REFERENCE_PARTS):
        calibration.anchors[name] = [1.0, float(wrong[name].mean())]
    for name in filter(wrong.__contains__, _REFERENCE_TESTS):
        calibration.thresholds[name] = float(np.percentile(wrong[name], ADEQUACY_PERCENTILE))
    if held_out.pairs:
        sources, paired = map(list, zip(*held_out.pairs, strict=True))
        if paired != held_out.targets:
            analysed = analyse_target(models, paired)
        _calibrate_on_sources(calibration, models, analyse_source(models, sources), analysed, seed)
    return calibration


def _calibrate_on_sources(
    calibration: Calibration, models: Models, sources: Analysis, targets: Analysis, seed: int
) -> None:
    wrong = _mismatched(models, targets, sources, seed)
    right = measure(models, targets, [], sources).scores
    for name in filter(wrong.__contains__, SOURCE_PARTS):
        threshold = float(np.percentile(wrong[name], ADEQUACY_PERCENTILE))
        calibration.thresholds[name] = threshold
        calibration.anchors[name] = [float(right[name].mean()), float(wrong[name].mean())]
        calibration.false_alarms[name] = 100 * float((right[name] <= threshold).mean())


def _mismatched(models: Models, targets: Analysis, sources: Analysis | None, seed: int) -> Columns:
    """The scores of sentences against other sentences' references, or else their sources."""
    firsts, seconds = mismatched_pairs(targets, MISMATCHED_PAIRS, seed)
    steps = []
    for start in range(0, len(firsts), _PAIRS_PER_STEP):
        first, second = (rows[start : start + _PAIRS_PER_STEP] for rows in (firsts, seconds))
        against = ([], sources[second]) if sources else ([targets[second]], None)
        steps.append(measure(models, targets[first], *against).scores)
    return {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def mismatched_pairs(sentences: Analysis, count: int, seed: int) -> tuple[Array, Array]:
    """Random pairs of rows that hold different sentences."""
    rows = np.split(sentences.tokens.values, sentences.tokens.starts[1:])
    different = np.array(sorted({row.tobytes(): i for i, row in enumerate(rows)}.values()))
    if len(different) < 2:
        raise FluinadError("calibration needs at least 2 different held-out sentences")
    random = np.random.RandomState(seed)  # Its stream is frozen across numpy versions.
    first = random.randint(len(different), size=count)
    second = (first + random.randint(1, len(different), size=count)) % len(different)
    return different[first], different[second]
