"""Setting up what a run is scored with: its profile, references and further evaluation sets.

It is all staged beside the run's own files. They change only when the moves that come out of this
are carried out, so a start that is refused, by us or by the trainer, changes nothing.
"""

import logging
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from fluinad_monitor.destinations import PROFILE_MANIFEST
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import PROBES
from fluinad_monitor.monitor.forewarning import forewarn
from fluinad_monitor.options import MOST_PROBES, FitOptions, TrainOptions, check_range
from fluinad_monitor.outputs.tracking import tracker_names
from fluinad_monitor.probes.editing import Segmenter
from fluinad_monitor.probes.suite import Suite, SuiteMaker
from fluinad_monitor.profile.fitting import check_options, fit
from fluinad_monitor.profile.folder import Manifest
from fluinad_monitor.profile.profile import Profile, as_profile
from fluinad_monitor.readers.lines import TrainerFile, path_list, row_key
from fluinad_monitor.readers.training_text import read_held_out
from fluinad_monitor.run.evaluation_sets import (
    PROBES_BESIDE,
    Rows,
    further_sets,
    read_dev,
    read_probes,
    sample_of,
    set_file,
    store_probes,
    store_set,
    stored_probes,
    validation_rows,
    with_further_references,
    without_probes,
)
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.run.trainer import DevTexts, StagingTrainer, Texts, Trainer
from fluinad_monitor.storage import (
    Move,
    StrPath,
    carry_out,
    digest,
    draft_of,
    read_json,
    remove,
    write_bytes,
    write_json,
    write_lines,
)

log = logging.getLogger(__name__)

TIME_FOR_PROBES = 0.35  # Of the dev set's. Probes that fail are often slow, and half is the limit.


@dataclass(frozen=True, kw_only=True)
class Request(TrainOptions):
    """The options for monitoring one run: the user's, plus those that the calling code adds.

    The policies that the run follows are `settings`, since it may have stored ones of its own.
    """

    training: Texts | None = None  # In place of the text that the trainer names.
    sample: int = 0  # How many segments of each further dev set are taken; all, if below 1.
    segmenter: Segmenter | None = None  # It runs the command `segment`.
    resuming: bool = True  # Otherwise an earlier history is set aside.
    settings: Settings | None = None  # With None, the run's own stay.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_options(self.fit)
        object.__setattr__(self, "log_to", tracker_names(self.log_to))
        if self.profile and self.fit.without_own_judge != FitOptions(scheme=self.fit.scheme):
            raise FluinadError(
                "--profile is used as it is; give the fitting options to `fluinad fit`"
            )
        if (self.segment or self.probe_count is not None) and not self.probes:
            raise FluinadError("--segment and --probe-count go with --probes")
        check_range(
            "probe-count", 1 if self.probe_count is None else self.probe_count, 1, MOST_PROBES
        )
        if self.recalibrate and not self.profile:
            raise FluinadError(
                "--recalibrate needs a --profile; without one, the run fits a profile and "
                "calibrates it on its own dev set"
            )


def set_up(trainer: Trainer, request: Request) -> Profile:
    """Put a run's profile, references and dev sets into its folder, and return the profile.

    The files are staged and then moved in at once, so this is for a start that no trainer can
    refuse.
    """
    setup = Setup(trainer, request)
    carry_out(setup.moves())
    return setup.profile


def stored_manifest(layout: Layout) -> Manifest | None:
    """Read the manifest of the run's copy of its profile, or None if there is none to read."""
    try:
        return Manifest.read(layout.profile)
    except FluinadError:
        return None


class Setup:
    """Stages a run's profile, references and dev sets, and plans their moves into its folder.

    They are checked against the run's history. The caller must hold the lock on the run's folder.
    """

    def __init__(self, trainer: Trainer, request: Request) -> None:
        self._trainer, self._layout, self._request = trainer, trainer.layout, request
        resuming = request.resuming
        if resuming and isinstance(trainer, StagingTrainer):
            resuming = not trainer.has_other_dev_set()
        if request.resuming and not resuming and self._layout.history.exists():
            log.warning(
                f"the validation set has changed, so the history goes to {self._layout.discarded}"
            )
        self._run = Run(trainer) if resuming else None
        self._keeps_own_profile = False  # Then the history's thresholds go on, whatever they are.
        self._stored = further_sets(self._layout) if resuming else {}
        self.further = sorted({*self._stored, *(dev_set.name for dev_set in request.dev_sets)})
        if request.settings:
            request.settings.check_dev_sets(self.further)
        self.staged = Layout(self._layout.model_dir, draft_of(self._layout.root / "start"))
        try:
            self.profile = self._stage()
        except BaseException:
            remove(self.staged.root)
            raise

    def moves(self, *, overwriting: bool = False) -> list[Move]:
        """List the moves that make the staged files the run's own, and set an old history aside."""
        layout, staged, aside = self._layout, self.staged, self._layout.aside()
        moves: list[Move] = []

        def displace(path: Path) -> Move:
            keep = layout.history.exists() and not (overwriting and path == layout.weights)
            return path, aside.root / path.relative_to(layout.root) if keep else None

        if not self._run:
            staying = (layout.lock, layout.profile, layout.recipe, layout.discarded)
            # The history is last, since its presence is what has the rest kept after a kill.
            leaving = sorted(layout.own, key=lambda path: path == layout.history)
            moves += [(layout.fi_best, None)] if layout.fi_best.is_symlink() else []
            moves += [(layout.events, None), *(displace(p) for p in leaving if p not in staying)]
        if staged.profile.exists():
            moves += [(layout.recipe, None), displace(layout.profile)]
        if staged.references.exists():
            moves.append(displace(layout.references))
        if staged.probes.exists():
            moves.append(displace(layout.probes))
        for path in (*staged.own, *staged.dev_sets.glob("*")):
            if path.exists() and path != staged.dev_sets:
                moves.append((path, layout.root / path.relative_to(staged.root)))
        return [*moves, (staged.root, None)]

    def _stage(self) -> Profile:
        request = self._request
        training = None
        if isinstance(self._trainer, StagingTrainer):
            training = self._trainer.stage(self.staged, resuming=bool(self._run))
        source, reference = self._trainer.validation_text()
        files = TrainerFile(source) if source else None, TrainerFile(reference)
        validation = self._stage_probes(files)
        rows = self._stage_references(validation)
        if not self._run:
            forewarn(self._trainer, training, [row[0] for row in rows])
        profile = self._obtain_profile(request.training or training, validation)
        profile = profile.judged_by(request.fit.own_judge)
        if self._run:
            signature = profile.signature_for(len(rows[0]) - 1, sources=bool(source))
            self._run.check_settings(signature, thresholds=not self._keeps_own_profile)
        for dev_set in request.dev_sets:
            given, stored = sample_of(dev_set, request.sample), self._stored.get(dev_set.name)
            if not stored:
                store_set(given, self.staged)
            elif (given.sources, given.references) != (stored.sources, stored.references):
                raise FluinadError(f"this run has another dev set named {given.name}; rename yours")
        return profile

    def _stage_probes(self, validation: DevTexts) -> DevTexts:
        """Returns the validation set, without any probes that the user has appended to it."""
        stored = stored_probes(self._layout) if self._run else None
        suite = read_probes(Path(validation[1]).with_name(PROBES_BESIDE))
        rows = read_dev(validation) if suite or stored else []
        if suite and len(without_probes(rows, suite)) == len(rows):
            suite = None  # It is for other files.
        self.probes = suite = suite or stored or self._new_probes()
        if suite and suite != stored:
            store_probes(suite, set_file(self.staged, PROBES))
        if not (suite and suite.appended and validation[0]):
            return validation
        plain = self.staged.root / "plain.source", self.staged.root / "plain.reference"
        places = without_probes(rows, suite)
        for side, file in enumerate(plain):
            write_lines(file, (rows[place][side] for place in places))
        return plain

    def _new_probes(self) -> Suite | None:
        request = self._request
        if not request.probes:
            return None
        rows = validation_rows(self._trainer)
        maker = SuiteMaker(rows, request.fit.seed, request.segmenter, request.fit.verbatim)
        share = min(request.sample / len(rows), 1) if request.sample > 0 else 1
        suite = maker.suite(request.probe_count or maker.count_within(TIME_FOR_PROBES * share))
        if not suite.probes:
            log.warning(suite.why_empty)
        return suite if suite.probes else None

    def _stage_references(self, validation: DevTexts) -> Rows:
        """Returns the validation set with all its references."""
        more, path = path_list(self._request.references), self._layout.references
        rows = read_dev(validation, more)
        stored: Rows = read_json(path) if self._run and path.exists() else []
        if not more:
            return with_further_references(rows, stored) if stored else rows
        known, given = ({row_key(r[:2]): row_key(r[2:]) for r in side} for side in (stored, rows))
        if known != given:
            # If the trainer's own dev set is another too, a new history begins when it is decoded.
            if known.keys() == given.keys() and self._run and self._run.history.records:
                raise FluinadError(
                    f"{self._layout.history} was scored with another --ref, so new results would "
                    "not compare; leave the flag out, and the run keeps the references that it has"
                )
            write_json(self.staged.references, rows)
        return rows

    def _obtain_profile(self, training: Texts | None, validation: DevTexts) -> Profile:
        own_profile, options, device = self._layout.profile, self._request.fit, self._request.device
        has_own = (own_profile / PROFILE_MANIFEST).exists()
        if self._request.profile:
            return self._adopt(as_profile(self._request.profile, device), validation)
        if has_own and self._run:
            log.info(
                f"reusing {own_profile}, whatever the fitting options, so that results compare"
            )
            self._keeps_own_profile = True
            return as_profile(own_profile, device)
        source, target = map(TrainerFile, self._existing(training or self._trainer.training_text()))
        recipe = _recipe(
            options, source, target, *validation, options.lm, options.vectors, options.glossary
        )
        if has_own and self._layout.recipe.exists() and self._layout.recipe.read_bytes() == recipe:
            log.info(f"reusing {own_profile}, which was fitted on the same text")
            return as_profile(own_profile, device)
        log.info(f"fitting a profile on {target}: the small models that output is scored with")
        profile = fit(
            target,
            self.staged.profile,
            source=source,
            held_out=validation[1],
            held_out_source=validation[0],
            options=options,
            device=device,
        )
        write_bytes(self.staged.recipe, recipe)
        return as_profile(profile)

    def _adopt(self, profile: Profile, validation: DevTexts) -> Profile:
        """The run gets its own copy of the user's profile, which outlasts any change to that."""
        scheme = self._request.fit.scheme
        if scheme:
            profile = replace(profile, metadata=replace(profile.metadata, scheme=scheme))
        stored = stored_manifest(self._layout)
        if stored and self._resumes_with(stored, profile.metadata):
            self._keeps_own_profile = True
            return replace(profile, metadata=stored)
        if self._request.recalibrate:
            seed, reader = profile.metadata.seed, profile.reader()
            held_out = read_held_out(validation[1:], validation[0], seed, reader)
            profile = profile.calibrated_on(held_out)
        elif self._request.recalibrate is False:
            profile = profile.recalibrating(False)
        if stored != profile.metadata:
            profile.copy_to(self.staged.profile)
        return profile

    def _resumes_with(self, stored: Manifest, given: Manifest) -> bool:
        """Whether the run's copy was made from the given profile, and no flag asks to change it."""
        if not (self._run and self._run.history.records) or self._request.recalibrate is not None:
            return False
        return stored == replace(
            given, calibration=stored.calibration, recalibrate=stored.recalibrate
        )

    def _existing(self, training: Texts | None) -> Texts:
        remedy = self._trainer.without_training_text
        if not training:
            raise FluinadError(f"the run's arguments name no training text to fit on; {remedy}")
        for path in training:
            if not os.path.isfile(path):
                raise FluinadError(f"the training text {path} is not there to fit on; {remedy}")
        return training


def _recipe(options: FitOptions, *paths: StrPath | None) -> bytes:
    files = [os.stat(path) for path in paths if path and os.path.exists(path)]
    return digest(
        [ascii(asdict(options.without_own_judge)), [(s.st_size, s.st_mtime_ns) for s in files]]
    ).encode()
