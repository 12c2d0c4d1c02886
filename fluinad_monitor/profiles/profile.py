"""Everything that scoring needs, loaded from a profile's folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.labels.fi import STRICT_SCORE
from fluinad_monitor.labels.label import Standard
from fluinad_monitor.metrics import METRICS
from fluinad_monitor.metrics.metric import at_hand
from fluinad_monitor.models import MODELS
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.options import FitOptions
from fluinad_monitor.profiles import signature
from fluinad_monitor.profiles.calibration import Calibration, calibrate
from fluinad_monitor.profiles.folder import Manifest, building
from fluinad_monitor.storage import StrPath, digest, link_or_copy
from fluinad_monitor.text.pipeline import Pipeline
from fluinad_monitor.text.reading import Reader
from fluinad_monitor.text.training_text import HeldOut

# Without references, adequacy is judged by the first of these that the profile has calibrated.
_SOURCE_TESTS = ("encoder_source", "lexicon", "xam")
# These are signed apart from any others, so that a history outlives a release that adds one.
_FIRST_THRESHOLDS = {"fluency", "xam", "bleu"}
_FIRST_THRESHOLDS |= {
    "bvss",
    "bvss_reference",
    "bvss_system",
    "encoder_reference",
    "encoder_source",
}


@dataclass(frozen=True)
class Profile:
    """Get one from `fit` or `Profile.load`. Its public parts are `path`, `signature` and
    `thresholds`."""

    path: Path
    manifest: Manifest = field(repr=False)
    models: Models = field(repr=False)
    _unread_schemes: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    @naming_file_errors()
    def load(cls, path: StrPath, *, device: str = "cpu") -> "Profile":
        """Open a profile. `device` is where its encoder and judge run, if it has them."""
        folder = Path(path)
        manifest = Manifest.read(folder)
        loaded = {
            kind.name: kind.load(folder, manifest.models[kind.name], device)
            for kind in MODELS
            if kind.name in manifest.models
        }
        return cls._of(folder, manifest, loaded)

    @classmethod
    def _of(cls, folder: Path, manifest: Manifest, loaded: Mapping[str, object]) -> "Profile":
        target = Pipeline(manifest.tokenizer, manifest.rules)
        source = Pipeline(manifest.source_tokenizer, manifest.source_rules)
        # A format 1 profile's models have the words as Moses left them.
        unread = frozenset(() if manifest.rules.splits_marks else ["moses"])
        return cls(folder, manifest, Models(target, source, manifest.fm, loaded), unread)

    @property
    def thresholds(self) -> dict[str, float]:
        return self.manifest.calibration.thresholds | self.manifest.own_thresholds

    @cached_property
    def signature(self) -> str:
        """Two results are comparable only when they start with the same signature."""
        manifest = self.manifest

        def files(*prefixes: str) -> str:
            return digest([v for name, v in manifest.files.items() if name.startswith(prefixes)])

        parts: dict[str, str | None] = {"tok": manifest.tokenizer}
        rules = [name.split("_")[1] for name, holds in vars(manifest.rules).items() if holds]
        parts["text"] = "+".join(rules) or None
        for kind in filter(self.models.__contains__, MODELS):
            settings = manifest.models[kind.name]
            parts[kind.name] = (
                kind.signature(settings, files) if kind.signature else files(kind.name)
            )
        parts["fluency"] = manifest.fluency
        levels = {name: round(value, 6) for name, value in self.thresholds.items()}
        parts["thresholds"] = digest({n: levels.pop(n) for n in _FIRST_THRESHOLDS & levels.keys()})
        if languages := manifest.calibration.languages:
            parts["mixture"] = digest(
                [[round(v, 6) for v in own["thresholds"].values()] for own in languages.values()]
            )
        # Always there, unlike the parts that it covers, so that adding a glossary or a judge shows.
        parts["checks"] = digest([files("languages", "glossary"), parts.get("judge"), levels])
        return signature.join(parts)

    def _signature_for(self, references: int, *, sources: bool) -> str:
        """The signature of a result, which also depends on what the output was set against."""
        parts = {"adequacy": "+".join(self._standard(references=references > 0).adequacy)}
        scores = at_hand(METRICS, self.models, references=references > 0, source=sources)
        for metric in dict.fromkeys(scores.values()):
            parts |= metric.signature(self.models, scores)
        parts |= {"src": "yes" if sources else "no", "refs": str(references)}
        return f"{self.signature}|{signature.join(parts)}"

    def _standard(self, *, references: bool) -> Standard:
        manifest, anchors = self.manifest, self.manifest.calibration.anchors
        if references:
            tests = ["encoder_reference"] if manifest.adequacy == "encoder" else ["bleu", "bvss"]
        elif not (tests := [name for name in _SOURCE_TESTS if name in anchors][:1]):
            raise FluinadError(
                f"{self.path} was fitted without source text, so it needs references: "
                "add --ref, or fit it again with --source"
            )
        fluency = self._fluency_tests
        return Standard(
            fluency["fluency"], tuple(tests), self.thresholds, anchors, "strict" in fluency
        )

    @property
    def _fluency_tests(self) -> dict[str, str]:
        """Each fluency threshold, and the score that it is for."""
        if self.manifest.fluency == "strict":
            return {"fluency": FitOptions.fluency, "strict": STRICT_SCORE}
        return {"fluency": self.manifest.fluency}

    def _reader(self, scheme: str | None = None) -> Reader:
        return Reader(ignored=self._unread_schemes).expecting(scheme or self.manifest.scheme)

    def _into(self, language: str) -> "Profile":
        """A mixture's thresholds and word lists for one of its languages."""
        loaded = {**self.models.loaded, LANGUAGES.name: self.models[LANGUAGES].into(language)}
        own = self._with_calibration(self.manifest.calibration.of(language))
        return replace(own, models=replace(self.models, loaded=loaded))

    def _calibrated_on(self, held_out: HeldOut) -> "Profile":
        """The same models with thresholds from other references, such as another domain's."""
        new = calibrate(self.models, held_out, self._fluency_tests, self.manifest.seed)
        return self._with_calibration(self.manifest.calibration | new)

    def _with_calibration(self, calibration: Calibration) -> "Profile":
        return replace(self, manifest=replace(self.manifest, calibration=calibration))

    def _copy_to(self, folder: Path) -> None:
        with building(folder) as draft:
            for name in self.manifest.files:
                link_or_copy(self.path / name, draft / name)
            self.manifest.write(draft, self.signature)


def as_profile(profile: "Profile | StrPath") -> Profile:
    return profile if isinstance(profile, Profile) else Profile.load(profile)
