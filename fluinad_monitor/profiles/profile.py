"""Everything that scoring needs, loaded from a profile's folder."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import orjson

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.bundle import Models
from fluinad_monitor.models.encoder import Encoder
from fluinad_monitor.models.language_model import LanguageModel
from fluinad_monitor.models.table import WordTable
from fluinad_monitor.profiles.calibration import Calibration, HeldOut, calibrate
from fluinad_monitor.profiles.folder import FORMAT, Manifest, building
from fluinad_monitor.storage import StrPath, link_or_copy
from fluinad_monitor.text.pipeline import Pipeline


@dataclass(frozen=True)
class Profile:
    """Get one from `fit` or `Profile.load`. Its public parts are `path`, `signature` and
    `thresholds`."""

    path: Path
    manifest: Manifest
    models: Models

    @classmethod
    def load(cls, path: StrPath, *, device: str = "cpu") -> "Profile":
        """Open a profile. `device` is where its encoder runs, if it has one."""
        folder = Path(path)
        manifest = Manifest.read(folder)
        encoder = None
        if manifest.encoder:
            encoder = Encoder(manifest.encoder["name"], device)
            pairs = zip(encoder.fingerprint(), manifest.encoder["fingerprint"], strict=False)
            if any(abs(now - then) > 0.005 for now, then in pairs):
                raise FluinadError(
                    f"the model {manifest.encoder['name']} has changed since {folder} was "
                    "calibrated with it; fit the profile again"
                )
        models = open_models(folder, manifest, encoder)
        return cls(folder, manifest, models)

    @property
    def thresholds(self) -> dict[str, float]:
        return self.manifest.calibration.thresholds | self.manifest.own_thresholds

    @cached_property
    def signature(self) -> str:
        """Two results are comparable only when they start with the same signature."""
        manifest = self.manifest

        def files(*prefixes: str) -> str:
            return digest([v for name, v in manifest.files.items() if name.startswith(prefixes)])

        parts = {
            "fluinad": FORMAT,
            "tok": manifest.tokenizer,
            "lm": files("lm"),
            "vectors": files("vectors"),
            "lsi": files("lsi", "xlsi"),
            "encoder": Path(manifest.encoder["name"]).name if manifest.encoder else None,
            "fluency": manifest.fluency,
            "thresholds": digest({name: round(v, 6) for name, v in self.thresholds.items()}),
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items() if value)

    def _calibrated_on(self, held_out: HeldOut) -> "Profile":
        """The same models with thresholds from other references, such as another domain's."""
        old = self.manifest.calibration
        new = calibrate(self.models, held_out, self.manifest.fluency, self.manifest.seed)
        return self._with_calibration(
            Calibration(
                old.thresholds | new.thresholds,
                old.anchors | new.anchors,
                old.false_alarms | new.false_alarms,
            )
        )

    def _with_calibration(self, calibration: Calibration) -> "Profile":
        return replace(self, manifest=replace(self.manifest, calibration=calibration))

    def _copy_to(self, folder: Path) -> "Profile":
        with building(folder) as draft:
            for name in self.manifest.files:
                link_or_copy(self.path / name, draft / name)
            self.manifest.write(draft, self.signature)
        return replace(self, path=folder)


def as_profile(profile: "Profile | StrPath") -> Profile:
    return profile if isinstance(profile, Profile) else Profile.load(profile)


def open_models(
    folder: Path,
    manifest: Manifest,
    encoder: Encoder | None,
    language_model: LanguageModel | None = None,
) -> Models:
    bilingual = "xlsi_source.npy" in manifest.files
    return Models(
        Pipeline(manifest.tokenizer),
        Pipeline(manifest.source_tokenizer),
        language_model
        or LanguageModel(folder / ("lm.bin" if "lm.bin" in manifest.files else "lm.arpa")),
        WordTable.load(folder, "vectors"),
        WordTable.load(folder, "lsi"),
        WordTable.load(folder, "xlsi_source") if bilingual else None,
        WordTable.load(folder, "xlsi_target") if bilingual else None,
        encoder,
    )


def digest(content: object) -> str:
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()[:8]
