"""What is fitted or downloaded. A new model is one file, and one line in this list."""

from typing import Any

from fluinad_monitor.models import (
    encoder,
    glossary,
    language_model,
    languages,
    lexicon,
    lsi,
    vectors,
)
from fluinad_monitor.models.kind import ModelKind

MODELS: list[ModelKind[Any]] = [
    language_model.LANGUAGE_MODEL,
    vectors.VECTORS,
    lsi.LSI,
    lsi.CROSS_LANGUAGE_LSI,
    lexicon.LEXICON,
    languages.LANGUAGES,
    glossary.GLOSSARY,
    encoder.ENCODER,
]
