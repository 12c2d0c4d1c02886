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
    """From the beginning of a test set. Without references, `output` shows the language."""
    targets = references[0] if references else output or sources or ()
    rows = zip(sources or targets, targets, strict=True)
    pairs = [row for row in islice(rows, LINES_TO_LEARN_FROM) if all(map(str.strip, row))]
    given, written = ([row[side] for row in pairs] for side in (0, 1))
    if language and not language_code(language):
        raise FluinadError(f"--language {language} is no language code")
    target = language_code(language) if language else _sole_language(written)
    source = _sole_language(given) if sources else None
    if target == source and not (references or language):  # The output may be a copy.
        target = None
    ours = pipeline_for(_tokenizer(written, target), written)
    theirs = pipeline_for("char" if lacks_spaces(given) else "13a", given)
    manifest = Manifest(
        tokenizer=ours.tokenizer,
        source_tokenizer=theirs.tokenizer,
        rules=ours.rules,
        source_rules=theirs.rules,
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
        OVERLAP: learn_overlap(written if references else (), manifest.seed),
    }
    return Profile.of(Path(), manifest, models, device)


def _sole_language(lines: Sequence[str]) -> str | None:
    """None for a mixture, in which each of the languages would be the wrong one."""
    some = lines[:: len(lines) // _LINES_FOR_MIXTURE + 1]
    return language_of(some) if some and len(languages_in(some)) < 2 else None


def _tokenizer(lines: list[str], language: str | None) -> str:
    """One that needs no extra."""
    return ("zh" if language == "zh" else "char") if lacks_spaces(lines) else "13a"
