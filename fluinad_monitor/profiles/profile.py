"""The public face of a profile."""

from dataclasses import dataclass, field
from pathlib import Path

from fluinad_monitor.errors import public
from fluinad_monitor.models.kind import Models
from fluinad_monitor.options import OwnJudge
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.profiles.folder import Manifest
from fluinad_monitor.storage import StrPath


@dataclass(frozen=True)
class Profile:
    """The models and thresholds that scoring needs. Get one from `fit` or `Profile.load`."""

    path: Path
    _fitted: FittedProfile = field(repr=False)

    @classmethod
    @public
    def load(
        cls, path: StrPath, *, device: str = "cpu", judge: OwnJudge | None = None
    ) -> "Profile":
        """Open a profile. `device` is where its encoder and judge run, if it has them.

        A profile never calls a `judge` of your own unless it is given here.
        """
        return cls(Path(path), FittedProfile.load(path, device=device).judged_by(judge))

    @property
    def thresholds(self) -> dict[str, float]:
        return self._fitted.thresholds

    @property
    def signature(self) -> str:
        """Two results are comparable only when they start with the same signature."""
        return self._fitted.signature

    @property
    def manifest(self) -> Manifest:
        """What its `profile.json` holds."""
        return self._fitted.manifest

    @property
    def models(self) -> Models:
        return self._fitted.models


def as_fitted(profile: Profile | StrPath, device: str = "cpu") -> FittedProfile:
    """What is behind a profile, or in its folder."""
    if isinstance(profile, Profile):
        return profile._fitted
    return FittedProfile.load(profile, device=device)
