"""The search for the best mixture of a run's weights."""

import logging
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.evaluator import Evaluator
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.runs.blends import Mixture, choose, quality_floor
from fluinad_monitor.runs.forgetting import forgetting
from fluinad_monitor.runs.ranking import quality
from fluinad_monitor.runs.reasons import blend_reasons, with_inadequate
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import Shares
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.segment import Segment, worst
from fluinad_monitor.storage import remove

log = logging.getLogger(__name__)

_SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_ALWAYS_UP_TO = 0.3  # So that the table shows the trade-off on both sides of the choice.
_TRACE = 1e-12  # A share that only supplies the tensors that the parent lacks.


class Search:
    """The mixtures that are tried, each in the folder `model`, on a run's evaluation sets.

    Each is a `Record`, so that the rules for checkpoints apply to it.
    """

    def __init__(
        self,
        run: Run,
        evaluator: Evaluator,
        model: Path,
        policy: SelectPolicy,
        options: ModelOptions,
    ) -> None:
        self._run, self._evaluator, self._options = run, evaluator, options
        self._model, self._policy = model, policy
        self.mixtures: dict[Record, Mixture] = {}
        self.shares: dict[Record, Shares] = {}
        self.worst: dict[Record, list[Segment]] = {}
        self._parent: Record | None = None

    def run(self, best: dict[int, Path], origin: Path | None) -> tuple[Record, list[int]]:
        """The chosen mixture, and the checkpoints that are averaged in it."""
        self.rival = self._try_rival(best)
        tried = [self._try_average(best)]
        while len(best) > 1 and quality(tried[0]) < quality(self.rival) - self._policy.margin:
            log.info("these checkpoints are too far apart to average, so fewer are tried")
            del self.mixtures[tried[0]]
            best = dict(list(best.items())[: (len(best) + 1) // 2])
            tried = [self._try_average(best)]
        if origin:
            alone = [(next(iter(best.values())), _TRACE), (origin, 1)]
            self._parent = self._try("the parent", None, alone, PARENT)
            for share in _SHARES:
                rest = [(path, part * (1 - share)) for path, part in self.shares[tried[0]]]
                tried.append(self._try(f"with {share:.0%} parent", share, [*rest, (origin, share)]))
                if share >= _ALWAYS_UP_TO and self._is_settled(tried):
                    break
            self.mixtures[self._parent] = self.mixtures.pop(self._parent)
        return self._choose(tried) or self._refuse(tried), sorted(best)

    def reasons(self, chosen: Record, checkpoints: list[int]) -> list[str]:
        rivals = {self.mixtures[r].name: r for r in (self.rival, self._parent) if r}
        share = self.mixtures[chosen].parent_share if self._parent else None
        return blend_reasons(chosen, checkpoints, share, rivals, self._policy.rate)

    def _try_rival(self, best: dict[int, Path]) -> Record:
        """What the user would take without blending."""
        run, (number, path) = self._run, next(iter(best.items()))
        record = run.history.get(run.trainer.best_step() or -1)
        if record and (saved := run.weights.find(record)):
            return self._try(f"{run.trainer.name}'s best", None, [(saved.path, 1)])
        return self._try(f"checkpoint {number}", None, [(path, 1)])

    def _try_average(self, weights: dict[int, Path]) -> Record:
        name = f"average of {len(weights)}" if len(weights) > 1 else f"checkpoint {min(weights)}"
        return self._try(name, 0, [(path, 1 / len(weights)) for path in weights.values()])

    def _try(
        self, name: str, share: float | None, shares: Shares, number: int | None = None
    ) -> Record:
        trainer, scorers = self._run.trainer, self._evaluator.scorers
        trainer.mix(shares, self._model, self._options)
        with trainer.translator(self._options, self._model) as translator:
            translator.name = name
            found = translator.translate_sets({n: s.text.sources or () for n, s in scorers.items()})
        remove(self._model)
        step = self._evaluator.score(len(self.shares) + 1 if number is None else number, found)
        record = step.record
        results = {"": record.result} | {f" {n}:": one for n, one in record.dev_sets.items()}
        figures = (f"{n} {with_inadequate(one, self._policy.rate)}" for n, one in results.items())
        log.info(f"{name}:{';'.join(figures)}")
        self.shares[record], self.worst[record] = shares, worst(step.scored[MAIN].segments)
        self.mixtures[record] = Mixture(
            name=name, parent_share=share, result=record.result, dev_sets=record.dev_sets
        )
        return record

    def _is_settled(self, tried: list[Record]) -> bool:
        """More of the parent would only cost more of the new domain."""
        return bool(self._choose(tried)) and quality(tried[-1]) < quality_floor(tried, self.rival)

    def _choose(self, tried: list[Record]) -> Record | None:
        return choose(tried, self._parent, self.rival, self._policy)

    def _refuse(self, tried: list[Record]) -> Record:
        least = []
        for name in self._policy.max_forgetting:
            rises = forgetting([*filter(None, [self._parent]), *tried], name, self._policy.rate)
            if rises := {n: rise for n, rise in rises.items() if n != PARENT}:
                least.append(f"the least rise on {name} is {min(rises.values()):.1f} points")
        cause = ", ".join(least) or "none has usable translations"
        raise FluinadError(f"no mixture is within --max-forgetting, so none is written: {cause}")
