"""What is fitted or downloaded. A new model is one file, and one line in this list."""

from typing import Any

from fluinad_monitor.models import (
    encoder,
    glossary,
    language_model,
    languages,
    learned_terms,
    lexicon,
    lsi,
    patterns,
    vectors,
)
from fluinad_monitor.models.kind import ModelKind

MODELS: list[ModelKind[Any]] = [
    language_model.LANGUAGE_MODEL,
    vectors.VECTORS,
    lsi.LSI,
    lsi.CROSS_LANGUAGE_LSI,
    lexicon.LEXICON,
    learned_terms.LEARNED_TERMS,
    languages.LANGUAGES,
    glossary.GLOSSARY,
    patterns.PATTERNS,
    encoder.ENCODER,
]
