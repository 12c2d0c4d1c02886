"""Giving a Sockeye run its profile: the user's, the one it already has, or one fitted for it."""

import logging
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.history.layout import Layout
from fluinad_monitor.history.store import History
from fluinad_monitor.options import FitOptions
from fluinad_monitor.profiles.fitting import fit
from fluinad_monitor.profiles.folder import MANIFEST
from fluinad_monitor.profiles.profile import Profile, digest
from fluinad_monitor.profiles.training_text import read_held_out
from fluinad_monitor.scoring.tally import full_signature
from fluinad_monitor.storage import StrPath, read_json, read_yaml, write_bytes, write_json
from fluinad_monitor.text.lines import Paths, path_list, read_parallel

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProfileRequest:
    given: StrPath | None = None
    recalibrate: bool = False
    references: Paths = None
    options: FitOptions = field(default_factory=FitOptions)
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.given and self.options != FitOptions():
            raise FluinadError(
                "--profile is used as it is; give the fitting options to `fluinad fit`"
            )
        if self.recalibrate and not self.given:
            raise FluinadError(
                "--recalibrate needs a --profile; a fitted one is calibrated already"
            )


def furnish_run(
    layout: Layout,
    request: ProfileRequest,
    arguments: Mapping[str, Any],
    validation: tuple[StrPath, StrPath],
    *,
    resuming: bool,
) -> Profile:
    """Store with the run its profile and further references, or check them against its history.

    `validation` is the run's source and reference file.
    """
    more = path_list(request.references)
    rows = list(read_parallel([*validation, *more]))
    if resuming and not more and layout.references.exists():
        rows = read_json(layout.references)
    history = History(layout) if resuming else None
    profile = _obtain_profile(layout, request, arguments, validation, resuming=resuming)
    if history:
        history.check_signature(full_signature(profile, len(rows[0]) - 1))
    else:
        layout.clear()
    _install_profile(layout, profile)
    if more:
        write_json(layout.references, rows)
    return profile


def _obtain_profile(
    layout: Layout,
    request: ProfileRequest,
    arguments: Mapping[str, Any],
    validation: tuple[StrPath, StrPath],
    *,
    resuming: bool,
) -> Profile:
    has_own = (layout.profile / MANIFEST).exists()
    if request.given:
        profile = Profile.load(request.given, device=request.device)
        if request.recalibrate:
            held_out = read_held_out(validation[1:], validation[0], profile.manifest.seed)
            profile = profile._calibrated_on(held_out)
        return profile
    if has_own and resuming:
        log.info(f"reusing {layout.profile}, whatever the fitting options, so that results compare")
        return Profile.load(layout.profile, device=request.device)

    source, target = _training_text(arguments)
    options = request.options
    recipe = _recipe(options, source, target, *validation, options.lm, options.vectors)
    if has_own and layout.recipe.exists() and layout.recipe.read_bytes() == recipe:
        log.info(f"reusing {layout.profile}, which was fitted on the same text")
        return Profile.load(layout.profile, device=request.device)
    log.info(f"fitting a profile on {target}")
    layout.recipe.unlink(missing_ok=True)
    profile = fit(
        target,
        layout.profile,
        source=source,
        held_out=validation[1],
        held_out_source=validation[0],
        options=options,
        device=request.device,
    )
    write_bytes(layout.recipe, recipe)
    return profile


def _install_profile(layout: Layout, profile: Profile) -> None:
    """Keep the profile with the run, which then outlasts any change to the user's own."""
    manifest = layout.profile / MANIFEST
    if manifest.exists() and manifest.read_bytes() == profile.manifest.to_json(profile.signature):
        return
    layout.recipe.unlink(missing_ok=True)
    profile._copy_to(layout.profile)


def _training_text(arguments: Mapping[str, Any]) -> tuple[str, str]:
    """The source and target text that Sockeye's arguments name."""
    source, target = arguments.get("source"), arguments.get("target")
    if prepared := arguments.get("prepared_data"):
        info = read_yaml(Path(prepared) / "data.info", ignore_tags=True)
        source, target = info["sources"][0], info.get("target") or info["targets"][0]
    remedy = "build a profile with `fluinad fit` and pass it as --profile"
    if not (source and target):
        raise FluinadError(f"Sockeye's arguments name no training text to fit on; {remedy}")
    for path in (source, target):
        if not os.path.isfile(path):
            raise FluinadError(f"the training text {path} is not there to fit on; {remedy}")
    return source, target


def _recipe(options: FitOptions, *paths: StrPath | None) -> bytes:
    files = [os.stat(path) for path in paths if path and os.path.exists(path)]
    return digest([str(asdict(options)), [(s.st_size, s.st_mtime_ns) for s in files]]).encode()
