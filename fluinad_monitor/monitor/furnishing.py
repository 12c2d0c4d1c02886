"""Getting ready what a run is scored with: its profile, references and further dev sets.

It is all prepared beside the run's own files. They change only when the moves that come out of
this are carried out, so a start that is refused, by us or by the trainer, changes nothing.
"""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from fluinad_monitor.destinations import PROFILE_MANIFEST
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.dev_sets import StoredDevSet, further_references
from fluinad_monitor.options import DevSet, FitOptions
from fluinad_monitor.profiles.fitting import check_options, fit
from fluinad_monitor.profiles.folder import Manifest
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import DevTexts, Texts, Trainer
from fluinad_monitor.storage import (
    Move,
    StrPath,
    carry_out,
    digest,
    draft_of,
    remove,
    write_bytes,
    write_json,
)
from fluinad_monitor.text.lines import Paths, TrainerFile, path_list
from fluinad_monitor.text.training_text import read_held_out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProfileRequest:
    given: StrPath | None = None
    recalibrate: bool = False
    references: Paths = None
    options: FitOptions = field(default_factory=FitOptions)
    device: str = "cpu"

    def __post_init__(self) -> None:
        check_options(self.options)
        if self.given and self.options != FitOptions(scheme=self.options.scheme):
            raise FluinadError(
                "--profile is used as it is; give the fitting options to `fluinad fit`"
            )
        if self.recalibrate and not self.given:
            raise FluinadError(
                "--recalibrate needs a --profile; a fitted one is calibrated already"
            )


class Furnishing:
    def __init__(self, trainer: Trainer, *, resuming: bool) -> None:
        self._trainer, self._layout = trainer, trainer.layout
        self._run = Run(trainer) if resuming else None
        self.staged = Layout(self._layout.model_dir, draft_of(self._layout.root / "start"))

    def prepare(self, request: ProfileRequest) -> Profile:
        """Stage the profile and further references, and check them against the run's history."""
        source, reference = self._trainer.validation_text()
        validation = TrainerFile(source) if source else None, TrainerFile(reference)
        rows, are_new = further_references(self._run, validation, path_list(request.references))
        profile = self._obtain_profile(request, validation)
        if self._run:
            self._run.check_settings(profile._signature_for(len(rows[0]) - 1, sources=bool(source)))
        if are_new:
            write_json(self.staged.references, rows)
        return profile

    def dev_set_names(self, given: Sequence[DevSet]) -> list[str]:
        return sorted({*self._stored_dev_sets(), *(dev_set.name for dev_set in given)})

    def add_dev_sets(self, given: Sequence[DevSet], profile: Profile, size: int) -> None:
        for dev_set in given:
            if stored := self._stored_dev_sets().get(dev_set.name):
                stored.check_is(dev_set, size)
            else:
                StoredDevSet(self.staged.dev_sets / dev_set.name).store(dev_set, profile, size)

    def _stored_dev_sets(self) -> dict[str, StoredDevSet]:
        return {one.name: one for one in StoredDevSet.all_in(self._layout)} if self._run else {}

    def moves(self, *, overwriting: bool = False) -> list[Move]:
        """What makes the staged files the run's own. An earlier run's history goes aside."""
        layout, staged, aside = self._layout, self.staged, self._layout.aside()
        moves: list[Move] = []

        def displace(path: Path) -> Move:
            keep = layout.history.exists() and not (overwriting and path == layout.weights)
            return path, aside.root / path.relative_to(layout.root) if keep else None

        if not self._run:
            staying = (layout.lock, layout.profile, layout.recipe, layout.discarded, staged.root)
            # The history is last, since its presence is what has the rest kept after a kill.
            leaving = sorted(layout.root.iterdir(), key=lambda path: path == layout.history)
            moves += [(layout.fi_best, None), (layout.events, None)]
            moves += [displace(path) for path in leaving if path not in staying]
        if staged.profile.exists():
            moves += [(layout.recipe, None), displace(layout.profile)]
        if staged.references.exists():
            moves.append(displace(layout.references))
        dev_sets = [dev_set.folder for dev_set in StoredDevSet.all_in(staged)]
        for path in (staged.profile, staged.recipe, staged.references, *dev_sets):
            moves.append((path, layout.root / path.relative_to(staged.root)))
        return [*moves, (staged.root, None)]

    def _obtain_profile(self, request: ProfileRequest, validation: DevTexts) -> Profile:
        own, options = self._layout.profile, request.options
        has_own = (own / PROFILE_MANIFEST).exists()
        if request.given:
            return self._adopt(request, validation)
        if has_own and self._run:
            log.info(f"reusing {own}, whatever the fitting options, so that results compare")
            return Profile.load(own, device=request.device)

        source, target = map(TrainerFile, self._training_text())
        recipe = _recipe(
            options, source, target, *validation, options.lm, options.vectors, options.glossary
        )
        if has_own and self._layout.recipe.exists() and self._layout.recipe.read_bytes() == recipe:
            log.info(f"reusing {own}, which was fitted on the same text")
            return Profile.load(own, device=request.device)
        log.info(f"fitting a profile on {target}")
        profile = fit(
            target,
            self.staged.profile,
            source=source,
            held_out=validation[1],
            held_out_source=validation[0],
            options=options,
            device=request.device,
        )
        write_bytes(self.staged.recipe, recipe)
        return profile

    def _adopt(self, request: ProfileRequest, validation: DevTexts) -> Profile:
        """The run gets its own copy of the user's profile, which outlasts any change to that."""
        assert request.given
        profile = Profile.load(request.given, device=request.device)
        if scheme := request.options.scheme:
            profile = replace(profile, manifest=replace(profile.manifest, scheme=scheme))
        if request.recalibrate:
            seed, reader = profile.manifest.seed, profile._reader()
            held_out = read_held_out(validation[1:], validation[0], seed, reader)
            profile = profile._calibrated_on(held_out)
        try:
            has_it = Manifest.read(self._layout.profile) == profile.manifest
        except FluinadError:
            has_it = False
        if not has_it:
            profile._copy_to(self.staged.profile)
        return profile

    def _training_text(self) -> Texts:
        remedy = self._trainer.without_training_text
        if not (texts := self._trainer.training_text()):
            raise FluinadError(f"the run's arguments name no training text to fit on; {remedy}")
        for path in texts:
            if not os.path.isfile(path):
                raise FluinadError(f"the training text {path} is not there to fit on; {remedy}")
        return texts


def furnish(
    trainer: Trainer,
    request: ProfileRequest,
    dev_sets: Sequence[DevSet] = (),
    *,
    resuming: bool = True,
) -> Profile:
    """Prepare and move in at once, where no trainer has yet to accept the run."""
    furnishing = Furnishing(trainer, resuming=resuming)
    try:
        profile = furnishing.prepare(request)
        furnishing.add_dev_sets(dev_sets, profile, size=0)
    except BaseException:
        remove(furnishing.staged.root)
        raise
    carry_out(furnishing.moves())
    return profile


def _recipe(options: FitOptions, *paths: StrPath | None) -> bytes:
    files = [os.stat(path) for path in paths if path and os.path.exists(path)]
    return digest([ascii(asdict(options)), [(s.st_size, s.st_mtime_ns) for s in files]]).encode()
