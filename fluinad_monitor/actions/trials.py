"""Trying other weights on a run's dev sets, as its checkpoints were."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.dev_sets import StoredDevSet, decoded_scorer, read_decoded
from fluinad_monitor.monitor.scorers import Scorers, Step, profile_for
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import Workbench
from fluinad_monitor.text.lines import TrainerFile, path_list, read_parallel


class Trials:
    """`more` are dev sets that the run was trained without. They are sampled into `scratch`."""

    def __init__(
        self, run: Run, bench: Workbench, more: Sequence[DevSet], scratch: Path, device: str
    ) -> None:
        trainer, self._bench = run.trainer, bench
        profile = profile_for(run, Profile.load(run.layout.profile, device=device))
        decoded = read_decoded(trainer)
        sets = {stored.name: stored for stored in StoredDevSet.all_in(run.layout)}
        for dev_set in more:
            sets[dev_set.name] = StoredDevSet(scratch / dev_set.name)
            sets[dev_set.name].store(dev_set, profile, len(decoded))
        files = [*path_list(trainer.decoded_text()[0]), *trainer.decoded_factors()]
        self._main = list(read_parallel([TrainerFile(file, warned=True) for file in files]))
        self.sources = {name: stored.sources() for name, stored in sets.items()}
        for name, rows in self.sources.items():
            if len(rows[0]) != len(files):
                raise FluinadError(f"the dev set {name} needs {len(files) - 1} source factor files")
        scorers = {name: stored.scorer(profile) for name, stored in sets.items()}
        self._scorers = Scorers(run, decoded_scorer(trainer, profile, decoded), scorers, None)

    def of(self, model: Path, number: int) -> Step:
        """Starting a decoder is slow, so one translates all the sets."""
        rows = [row for part in (self._main, *self.sources.values()) for row in part]
        lines = iter(self._bench.translate(model, rows))
        main = list(islice(lines, len(self._main)))
        others = {name: list(islice(lines, len(part))) for name, part in self.sources.items()}
        return self._scorers.score(number, main, others, wait=0)
