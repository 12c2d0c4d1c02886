"""What stands in for a profile when there is none: the tokenisers and the checks' word lists.

A language model or a lexicon of the very text that is scored would only know it by heart, so
there is none, and no FI. The references do show what unrelated sentences share by chance.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.linguistics.language import language_of, languages_in
from fluinad_monitor.models.languages import LANGUAGES, languages_of
from fluinad_monitor.models.overlap import OVERLAP, learn_overlap
from fluinad_monitor.options import FitOptions
from fluinad_monitor.profile.calibration import Calibration
from fluinad_monitor.profile.folder import Manifest
from fluinad_monitor.profile.profile import Profile, as_profile
from fluinad_monitor.readers.training_text import pipeline_for
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.scripts import lacks_spaces

LINES_TO_LEARN_FROM = 1_000
_LINES_FOR_MIXTURE = 100


def given_profile(
    profile: Profile | StrPath | None, language: str | None, device: str = "cpu"
) -> Profile | None:
    """Load the user's scoring profile, if any, and refuse `--language` together with it."""
    if profile and language:
        raise FluinadError("a profile has its own language, so --language goes without --profile")
    return as_profile(profile, device) if profile else None


def unfitted(
    output: Sequence[str] | None,
    references: Sequence[Sequence[str]],
    sources: Sequence[str] | None,
    language: str | None,
    device: str = "cpu",
) -> Profile:
    """Make a minimal scoring profile of tokenisers and word lists from a test set's start.

    It stands in when the user gives no fitted profile.
    Without references, `output` shows the target language.
    """
    targets = references[0] if references else output or sources or ()
    rows = zip(sources or targets, targets, strict=True)
    pairs = [row for row in islice(rows, LINES_TO_LEARN_FROM) if all(map(str.strip, row))]
    source_lines, target_lines = ([row[side] for row in pairs] for side in (0, 1))
    if language and not language_code(language):
        raise FluinadError(f"--language {language} is not a language code, such as de")
    target = language_code(language) if language else _sole_language(target_lines)
    source = _sole_language(source_lines) if sources else None
    if target == source and not (references or language):  # The output may be a copy.
        target = None
    target_pipeline = pipeline_for(_tokenizer(target_lines, target), target_lines)
    source_pipeline = pipeline_for("char" if lacks_spaces(source_lines) else "13a", source_lines)
    manifest = Manifest(
        tokenizer=target_pipeline.tokenizer,
        source_tokenizer=source_pipeline.tokenizer,
        rules=target_pipeline.rules,
        source_rules=source_pipeline.rules,
        scheme=None,
        fluency="none",
        adequacy="none",
        fm=FitOptions.fm,
        seed=FitOptions.seed,
        models={LANGUAGES.name: {"target": target, "source": source}},
        own_thresholds={},
        calibration=Calibration(),
        files={},
        origin={},
    )
    learned = [row if references else (row[0], "") for row in pairs]
    models = {
        LANGUAGES.name: languages_of(learned, target, source),
        OVERLAP: learn_overlap(target_lines if references else (), manifest.seed),
    }
    return Profile.of(Path(), manifest, models, device)


def _sole_language(lines: Sequence[str]) -> str | None:
    """The language of the lines, or None for a mixture of languages."""
    sample = lines[:: len(lines) // _LINES_FOR_MIXTURE + 1]
    return language_of(sample) if sample and len(languages_in(sample)) < 2 else None


def _tokenizer(lines: list[str], language: str | None) -> str:
    """A tokeniser that suits the lines, and needs no optional dependency."""
    return ("zh" if language == "zh" else "char") if lacks_spaces(lines) else "13a"
