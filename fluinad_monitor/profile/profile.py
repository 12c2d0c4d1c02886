"""Everything that scoring needs, loaded from a profile's folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.formats import Stored
from fluinad_monitor.judges.judge import JUDGE
from fluinad_monitor.judges.own_judge import OWN_JUDGE, own_judge
from fluinad_monitor.labels import critical_checks, model_kinds
from fluinad_monitor.labels.fi import STRICT_SCORE
from fluinad_monitor.metrics import METRICS
from fluinad_monitor.metrics.label import Standard
from fluinad_monitor.metrics.metric import at_hand
from fluinad_monitor.models.kind import ModelKind, Models
from fluinad_monitor.models.language_model import LANGUAGE_MODEL
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.models.patterns import PATTERNS
from fluinad_monitor.options import FitOptions, OwnJudge
from fluinad_monitor.profile import signature
from fluinad_monitor.profile.calibration import Calibration, calibrate
from fluinad_monitor.profile.folder import Manifest, building
from fluinad_monitor.profile.glossary_file import write_glossary
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.training_text import HeldOut
from fluinad_monitor.storage import StrPath, digest, link_or_copy
from fluinad_monitor.text.pipeline import Pipeline

T = TypeVar("T")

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
    """A scoring profile: the models and thresholds that tell fluent and adequate output.

    Get one from `fit` or `Profile.load`.
    Its public members are `load`, `path`, `signature`, `thresholds` and `write_glossary`.
    The others may change.
    """

    path: Path
    metadata: Manifest = field(repr=False)
    loaded_models: Models = field(repr=False)
    unread_schemes: frozenset[str] = field(default=frozenset(), repr=False)
    # Whether its thresholds were set on the text being scored.
    is_recalibrated: bool = field(default=False, repr=False)
    device: str = field(default="cpu", repr=False)  # Where a judge runs that is added to it.

    @classmethod
    @public
    def load(
        cls, path: StrPath, *, device: str = "cpu", judge: OwnJudge | None = None
    ) -> "Profile":
        """Open a profile. `device` is where its encoder and judge run, if it has them.

        A profile never calls a `judge` of your own unless it is given here.
        """
        return as_profile(Path(path), device).judged_by(judge)

    @classmethod
    def of(
        cls, folder: Path, manifest: Manifest, loaded: Mapping[str, object], device: str = "cpu"
    ) -> "Profile":
        """Put a profile together from its manifest and its loaded models."""
        target = Pipeline(manifest.tokenizer, manifest.rules)
        source = Pipeline(manifest.source_tokenizer, manifest.source_rules)
        # A format 1 profile's models have the words as Moses left them.
        unread = frozenset(() if manifest.rules.splits_marks else ["moses"])
        return cls(
            folder, manifest, Models(target, source, manifest.fm, loaded), unread, device=device
        )

    @property
    def is_fitted(self) -> bool:
        """Whether this is a real profile, and not the stand-in for text that has none."""
        return LANGUAGE_MODEL in self.loaded_models

    def judged_by(self, judge: OwnJudge | None) -> "Profile":
        """This profile with the user's own judge, if they have named one in this call."""
        if not judge:
            return self
        model = own_judge(judge, self.device)
        return self.without_model(JUDGE).with_model(OWN_JUDGE, model, {"name": model.name})

    def with_model(self, kind: ModelKind[T], model: T, settings: Stored) -> "Profile":
        """This profile with one more model, or another of that kind. No file changes."""
        models = self.loaded_models
        return replace(
            self,
            metadata=replace(self.metadata, models=self.metadata.models | {kind.name: settings}),
            loaded_models=replace(models, loaded={**models.loaded, kind.name: model}),
        )

    def without_model(self, kind: ModelKind[Any]) -> "Profile":
        """This profile without the model of that kind."""
        loaded = {
            name: model for name, model in self.loaded_models.loaded.items() if name != kind.name
        }
        profile = self.without_own_judge() if kind is OWN_JUDGE else self
        return replace(profile, loaded_models=replace(self.loaded_models, loaded=loaded))

    @public
    def write_glossary(self, output: StrPath) -> int:
        """Write the terms that were learned from the training text, and return their number.

        The file is a table with tabs, which can be edited and then given as a `glossary`.
        """
        return write_glossary(self.loaded_models, output)

    @property
    def absent_judge(self) -> str | None:
        """The name of the user's judge, if the profile has one that this call did not name."""
        settings = self.metadata.models.get(OWN_JUDGE.name)
        return str(settings["name"]) if settings and OWN_JUDGE not in self.loaded_models else None

    def without_own_judge(self) -> "Profile":
        """This profile, no longer expecting the user's judge that it was fitted with."""
        models = {
            name: settings
            for name, settings in self.metadata.models.items()
            if name != OWN_JUDGE.name
        }
        return replace(self, metadata=replace(self.metadata, models=models))

    def recalibrating(self, recalibrate: bool | None) -> "Profile":
        """This profile with another rule for recalibrating. With None, its own rule stays."""
        if recalibrate is None:
            return self
        return replace(self, metadata=replace(self.metadata, recalibrate=recalibrate))

    @property
    def has_fixed_fluency(self) -> bool:
        """Whether the user has asked to keep the fluency threshold, whatever the text."""
        return self.metadata.recalibrate is False or "fluency" in self.metadata.own_thresholds

    @property
    def thresholds(self) -> dict[str, float]:
        """Each score's threshold, by name. One that the user set replaces the calibrated one."""
        return self.metadata.calibration.thresholds | self.metadata.own_thresholds

    @property
    def verbatim_patterns(self) -> list[str]:
        """The user's regular expressions for text that a translation must keep."""
        return list(self.metadata.models.get(PATTERNS.name, {}).get("patterns", ()))

    @cached_property
    def signature(self) -> str:
        """A string that names every setting and model that decides the scores.

        Two results are comparable only when they start with the same signature.
        """
        manifest = self.metadata

        def files(*prefixes: str) -> str:
            return digest([v for name, v in manifest.files.items() if name.startswith(prefixes)])

        parts: dict[str, str | None] = {"tok": manifest.tokenizer}
        rules = [name.split("_")[1] for name, holds in vars(manifest.rules).items() if holds]
        parts["text"] = "+".join(rules) or None
        for kind in filter(self.loaded_models.__contains__, model_kinds()):
            settings = manifest.models[kind.name]
            parts[kind.name] = (
                kind.signature(settings, files) if kind.signature else files(kind.name)
            )
        parts["fluency"] = manifest.fluency
        levels = {name: round(value, 6) for name, value in self.thresholds.items()}
        parts["thresholds"] = digest({n: levels.pop(n) for n in _FIRST_THRESHOLDS & levels.keys()})
        languages = manifest.calibration.languages
        if languages:
            parts["mixture"] = digest(
                [
                    [round(v, 6) for v in language.thresholds.values()]
                    for language in languages.values()
                ]
            )
        # All else that the critical rate depends on.
        slow = "+".join(str(parts[name]) for name in self.loaded_models.slow) or None
        used = [files("languages", "glossary", "terms"), slow, levels]
        used += sorted(manifest.calibration.unfit_checks)
        parts[signature.CHECKS] = digest(used)
        return signature.join(parts)

    def signature_for(self, references: int, *, sources: bool) -> str:
        """The signature of a result, which also depends on what the output was set against."""
        parts = {"adequacy": "+".join(self.standard(references=references > 0).adequacy) or "none"}
        scores = at_hand(METRICS, self.loaded_models, references=references > 0, source=sources)
        for metric in dict.fromkeys(scores.values()):
            parts |= metric.signature(self.loaded_models, scores)
        parts[signature.CRITICAL] = critical_checks()
        parts |= {"src": "yes" if sources else "no", "refs": str(references)}
        return f"{self.signature}|{signature.join(parts)}"

    def standard(self, *, references: bool) -> Standard:
        """The tests and thresholds that label a segment, with or without references."""
        manifest, anchors = self.metadata, self.metadata.calibration.anchors
        unfit = manifest.calibration.unfit_checks
        if not self.is_fitted:
            return Standard("", (), self.thresholds, anchors, unfit_checks=unfit)
        if references:
            tests = ["encoder_reference"] if manifest.adequacy == "encoder" else ["bleu", "bvss"]
        else:
            tests = [name for name in _SOURCE_TESTS if name in anchors][:1]
        if not tests:
            raise FluinadError(
                f"{self.path} was fitted without source text, so it needs references: "
                "add --ref, or fit it again with --source"
            )
        fluency = self.fluency_tests
        return Standard(
            fluency["fluency"],
            tuple(tests),
            self.thresholds,
            anchors,
            "strict" in fluency,
            manifest.calibration.false_alarms,
            unfit,
        )

    @property
    def fluency_tests(self) -> dict[str, str]:
        """Each fluency threshold, and the score that it is for."""
        if self.metadata.fluency == "strict":
            return {"fluency": FitOptions.fluency, "strict": STRICT_SCORE}
        return {"fluency": self.metadata.fluency}

    def reader(self, scheme: str | None = None) -> Reader:
        """A reader that expects the subword `scheme`, or else the profile's own."""
        return Reader(ignored=self.unread_schemes).expecting(scheme or self.metadata.scheme)

    def into(self, language: str) -> "Profile":
        """This profile with the thresholds and word lists of one language of its mixture."""
        loaded = {
            **self.loaded_models.loaded,
            LANGUAGES.name: self.loaded_models[LANGUAGES].into(language),
        }
        calibrated = self.with_calibration(self.metadata.calibration.of(language))
        return replace(calibrated, loaded_models=replace(self.loaded_models, loaded=loaded))

    def calibrated_on(self, held_out: HeldOut) -> "Profile":
        """This profile with thresholds from other references, such as another domain's."""
        new = calibrate(self.loaded_models, held_out, self.fluency_tests, self.metadata.seed)
        return self.with_calibration(self.metadata.calibration | new)

    def with_calibration(self, calibration: Calibration) -> "Profile":
        """This profile with other thresholds and scales."""
        return replace(self, metadata=replace(self.metadata, calibration=calibration))

    def copy_to(self, folder: Path) -> None:
        """Copy the profile to another folder, with its present calibration."""
        with building(folder) as draft:
            for name in self.metadata.files:
                link_or_copy(self.path / name, draft / name)
            self.metadata.write(draft, self.signature)


def as_profile(profile: Profile | StrPath, device: str = "cpu") -> Profile:
    """Load a scoring profile from its folder, or return one that is loaded already."""
    if isinstance(profile, Profile):
        return profile
    folder = Path(profile)
    manifest = Manifest.read(folder)
    loaded = {
        kind.name: kind.load(folder, manifest.models[kind.name], device)
        for kind in model_kinds()
        if kind.name in manifest.models
    }
    present = {name: model for name, model in loaded.items() if model is not None}
    return Profile.of(folder, manifest, present, device)
