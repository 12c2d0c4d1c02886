"""All of a profile's models together."""

from dataclasses import dataclass

from fluinad_monitor.models.encoder import Encoder
from fluinad_monitor.models.language_model import LanguageModel
from fluinad_monitor.models.table import WordTable
from fluinad_monitor.text.pipeline import Pipeline


@dataclass(frozen=True)
class Models:
    pipeline: Pipeline
    source_pipeline: Pipeline
    language_model: LanguageModel
    vectors: WordTable
    lsi: WordTable
    # The two halves of the cross-language space; None for a profile fitted without source text.
    xlsi_source: WordTable | None
    xlsi_target: WordTable | None
    encoder: Encoder | None
