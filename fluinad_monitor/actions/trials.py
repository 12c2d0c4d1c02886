"""Trying a run's weights, alone or mixed, on its evaluation sets or on parts of them."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from tqdm import tqdm

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.evaluator import Evaluator, Step
from fluinad_monitor.monitor.slow_lane import SlowLane
from fluinad_monitor.options import DevSet, OwnJudge
from fluinad_monitor.profiles.profile import as_fitted
from fluinad_monitor.runs.checksums import checksum_of
from fluinad_monitor.runs.evaluation_sets import (
    further_sets,
    main_set,
    read_decoded,
    sample_of,
)
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.remembered import Remembered
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import Shares
from fluinad_monitor.runs.translator import ModelOptions, Translator
from fluinad_monitor.scoring.evaluation_set import MAIN, EvaluationSet, Source
from fluinad_monitor.storage import digest, remove
from fluinad_monitor.text.reading import Read
from fluinad_monitor.text.translation import Translation

log = logging.getLogger(__name__)

Rows = Mapping[str, Sequence[int]]  # Some segments of each evaluation set, by their places.


@dataclass(frozen=True, eq=False)
class Candidate:
    """Weights that can be tried."""

    name: str
    shares: Shares
    record: Record | None = None  # Of a checkpoint, whose translations the run may still have.


class Trials:
    """A run, with `more` dev sets than it followed. Nothing is translated twice.

    `most_decodes` is how many are still foreseen, to say how long the whole will take. `judge` is
    the user's own, and without it none is asked.
    """

    def __init__(
        self,
        run: Run,
        more: Sequence[DevSet],
        options: ModelOptions,
        most_decodes: int,
        judge: OwnJudge | None,
    ) -> None:
        self.run, self.options, self.most_decodes = run, options, most_decodes
        # Whatever can be refused is refused before the slow part.
        self.limits = run.trainer.translator(options).limits
        profile = as_fitted(run.layout.profile, options.device or "cpu")
        self.profile = profile.judged_by(judge) if judge else profile.without_own_judge()
        main, self._given = main_set(run.trainer, read_decoded(run.trainer)), {d.name for d in more}
        self.sets = {MAIN: main} | further_sets(run.layout)
        self.sets |= {one.name: sample_of(one, len(main)) for one in more}
        factors = len(run.trainer.decoded_factors())
        for name, text in self.sets.items():
            if text.sources and len(text.sources[0]) != 1 + factors:
                raise FluinadError(f"the dev set {name} needs {factors} source factor files")
        slow = self.profile.models.slow
        self._lane = SlowLane(slow, run.layout.judged) if slow else None

    def evaluator(self, sets: Mapping[str, EvaluationSet]) -> Evaluator:
        evaluator = Evaluator(self.run, self.profile, self._lane)
        evaluator.use(sets.values())
        return evaluator

    def trained_on(self, sets: Iterable[EvaluationSet]) -> set[str] | None:
        """Those sources of these sets that are in the training text, or None if that is gone."""
        sources, plain = list[str](), list[str]()
        for text in sets:
            sources += text.sentences or ()
            plain += self.profile.reader().in_step_with(text.sentences or ()).sentences
        is_seen = self.run.trainer.seen_in_training(plain)
        return None if is_seen is None else set(compress(sources, is_seen))

    def translator(self, candidate: Candidate) -> Remembered:
        @contextmanager
        def opened() -> Iterator[Translator]:
            trainer, folder = self.run.trainer, self.run.layout.mixture
            try:
                remove(folder)
                trainer.mix(candidate.shares, folder, self.options)
                with trainer.translator(self.options, folder) as translator:
                    yield translator
            finally:
                remove(folder)

        key = [[checksum_of(path), round(share, 15)] for path, share in candidate.shares]
        return Remembered(candidate.name, self.journal(key), opened)

    def journal(self, weights: object) -> Path:
        how = self.options.prompt, list(self.options.languages)
        return self.run.layout.decodes / f"{digest([weights, how])}{digest([how, weights])}.jsonl"

    def translate(
        self, model: Remembered, sets: Mapping[str, Sequence[Source]]
    ) -> dict[str, list[Translation]]:
        began, new = time.monotonic(), model.unknown([s for some in sets.values() for s in some])
        self.most_decodes -= bool(sets)
        if new:
            log.info(f"{model.name}: translating {len(new):,} lines")
        found = model.translate_sets(sets)
        if new and self.most_decodes > 0:
            left = tqdm.format_interval((time.monotonic() - began) * self.most_decodes)
            log.info(f"decodes to come: at most {self.most_decodes}, or about {left} left")
        return found

    def step(self, candidate: Candidate, number: int, on: Evaluator, rows: Rows | None) -> Step:
        """`on` has the run's sets, or those `rows` of them."""
        stored = {name: self._stored(candidate, name, rows) for name in on.scorers}
        missing = {n: on.scorers[n].text.sources or () for n, one in stored.items() if not one}
        found = on.read(self.translate(self.translator(candidate), missing))
        return on.score_read(number, {name: one or found[name] for name, one in stored.items()})

    def _stored(self, candidate: Candidate, name: str, rows: Rows | None) -> Read | None:
        record = candidate.record
        if not record or name not in record.results or name in self._given:
            return None
        lines, schemes, cut_off = self.run.segments.translations(record, name)
        if len(lines) != len(self.sets[name]):
            return None
        places = rows[name] if rows else range(len(lines))
        cut = frozenset(n for n, place in enumerate(places) if place in cut_off)
        return Read([lines[place] for place in places], schemes, cut)
