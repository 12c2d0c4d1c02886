"""The first rank's part of the callback: the run on disk, and its weights."""

import logging
import math
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.dev_sets import StoredDevSet
from fluinad_monitor.monitor.follower import WAIT_FOR_JUDGE, Follower
from fluinad_monitor.monitor.furnishing import ProfileRequest
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.ranking import contenders, standings
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.trainer import Saved
from fluinad_monitor.storage import remove, replacing, write_lines
from fluinad_monitor.trainers.described import Description, inside
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace

log = logging.getLogger(__name__)

_WAIT_AT_THE_END = 120


@dataclass(frozen=True)
class Options:
    request: ProfileRequest
    settings: Settings
    log_to: Sequence[str]


class Session:
    def __init__(
        self, layout: Layout, data: Data, options: Options, *, resuming: bool, needs_judge: bool
    ) -> None:
        self.layout, self._data, self._policy = layout, data, options.settings.select
        options.settings.check_dev_sets(data.keys.keys() - {""})
        self._lock = Lock(layout)
        try:
            with tempfile.TemporaryDirectory() as scratch:
                profile = self._furnish(Path(scratch), options.request, resuming)
            loop = Loop(Run(self._trainer), options.settings, options.log_to)
            loop.store_settings()
            self._follower = Follower(loop, profile, math.inf if needs_judge else WAIT_FOR_JUDGE)
        except BaseException:
            self._lock.withdraw()
            raise

    def _furnish(self, scratch: Path, request: ProfileRequest, resuming: bool) -> Profile:
        data, layout = self._data, self.layout
        dev = {name: data.write(one, scratch / f"dev-{name}") for name, one in data.dev.items()}
        self._trainer = trainer = HuggingFace(layout, Description(lines=data.lines), dev.pop(""))
        resuming = resuming and layout.profile.exists()
        if resuming and trainer.has_other_dev_set():
            log.warning(f"the dev set has changed, so the history goes to {layout.discarded}")
            resuming = False
        kept = [layout.root / f"training.{side}" for side in ("source", "target")]
        training: Sequence[Path] = ()
        try:
            training = () if resuming else data.write(list(data.training()), scratch / "training")
        except FluinadError:
            if not request.given:
                raise
        trainer.description = replace(trainer.description, training=list(map(str, training)))
        dev_sets = [DevSet(name, *files) for name, files in dev.items()]
        profile = trainer.furnish(request, dev_sets, resuming=resuming)
        for file, place in zip(training, kept, strict=False):  # For `explain`.
            with replacing(place) as draft:
                shutil.copyfile(file, draft)
        names = [inside(file, layout) for file in kept] if kept[1].exists() else None
        trainer.store(replace(trainer.description, training=names))
        data.how.write(layout.root)
        return profile

    @property
    def records(self) -> list[Record]:
        return self._follower.loop.run.history.records

    def record(self, step: int, translations: Mapping[str, list[str]], model: Any) -> Record:
        loop = self._follower.loop
        for name in translations.keys() - {""}:
            write_lines(StoredDevSet(self.layout.dev_sets / name).output(step), translations[name])
        self._trainer.add_output(step, translations[""])
        self._follower.complete(wait=0)
        record = self._follower.on_decode(step, may_stop=True)
        with loop.harmless(f"save the weights of step {step}"):
            self._save_if_wanted(record, model)
        loop.publish()
        return record

    def _save_if_wanted(self, record: Record, model: Any) -> None:
        """The trainer may save at other steps, or never. A blend needs the parent."""
        policy = replace(self._policy, rate="fi") if record.pending else self._policy
        if record.checkpoint == PARENT:
            folder = self.layout.root / "parent"
        elif record in contenders(standings(self.records, policy), policy):
            folder = self.layout.weights / self._trainer.kept_name(record.checkpoint, Path())
        else:
            return
        with replacing(folder) as draft:
            model.save_pretrained(draft)
            self._data.tokenizer.save_pretrained(draft)
            self._data.how.write(draft)
            remove(folder)
        self._follower.loop.run.weights.seal(record, Saved(folder))

    def close(self, *, finished: bool) -> None:
        try:
            self._follower.finish(_WAIT_AT_THE_END) if finished else self._follower.leave(0)
        finally:
            self._lock.release()
