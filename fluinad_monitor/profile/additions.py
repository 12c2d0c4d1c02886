"""What one call of `score`, `compare` or `release` adds to a profile: terms, patterns, a judge."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.judges.judge import JUDGE, load_judge
from fluinad_monitor.judges.own_judge import OWN_JUDGE
from fluinad_monitor.models.glossary import GLOSSARY, read_glossary
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.models.patterns import PATTERNS, with_settings
from fluinad_monitor.options import AnyJudge, OwnJudge, as_judge, as_patterns
from fluinad_monitor.profile.calibration import anchor_costly_scores
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.readers.training_text import held_out_of
from fluinad_monitor.storage import StrPath


@dataclass(frozen=True)
class Additions:
    """A judge, glossary and `--verbatim` patterns to add to a scoring profile for one call.

    A judge or a glossary takes the place of the profile's own. Patterns are added to its own.
    """

    judge: AnyJudge | None = None
    glossary: StrPath | None = None
    verbatim: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "judge", as_judge(self.judge))
        object.__setattr__(self, "verbatim", as_patterns(self.verbatim))

    def to(
        self, profile: Profile, references: Sequence[Sequence[str]], sources: Sequence[str] | None
    ) -> Profile:
        """The profile with these additions.

        `references` and `sources` are the beginning of the test set, or all of it.
        """
        if self.verbatim:
            patterns = [*profile.verbatim_patterns, *self.verbatim]
            profile = profile.with_model(PATTERNS, *with_settings(patterns))
        if self.glossary:
            languages = profile.loaded_models[LANGUAGES]
            codes = languages.source.code, languages.target.code
            lines = sources or references[0]
            glossary = read_glossary(self.glossary, codes, lines, are_sources=bool(sources))
            profile = profile.with_model(GLOSSARY, glossary, glossary.settings)
        if isinstance(self.judge, str | os.PathLike):
            return _with_entailment_model(profile, os.fspath(self.judge), references, sources)
        assert self.judge is None or isinstance(self.judge, OwnJudge)
        return profile.judged_by(self.judge)


def _with_entailment_model(
    profile: Profile, name: str, references: Sequence[Sequence[str]], sources: Sequence[str] | None
) -> Profile:
    """Add an entailment model as the judge, unless the profile was fitted with it.

    The scale of its scores is set on the references.
    """
    if JUDGE in profile.loaded_models and profile.loaded_models[JUDGE].name in (
        name,
        os.path.abspath(name),
    ):
        return profile
    if not references:
        raise FluinadError(
            "--judge is taken for an entailment model, since it names neither comet, nor a URL "
            "that starts with http(s)://, nor module:function; such a model needs references to "
            "be calibrated on, so add --ref, or give it to `fluinad fit`"
        )
    profile = profile.without_model(OWN_JUDGE).with_model(JUDGE, *load_judge(name, profile.device))
    held_out, calibration = held_out_of(references, sources), profile.metadata.calibration
    # Those of another judge say nothing about this one.
    anchors = {
        score: anchor
        for score, anchor in calibration.anchors.items()
        if not score.startswith(JUDGE.name)
    }
    anchors |= anchor_costly_scores(profile.loaded_models, held_out, profile.metadata.seed).anchors
    return profile.with_calibration(replace(calibration, anchors=anchors))
