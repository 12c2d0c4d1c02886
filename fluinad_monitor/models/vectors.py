"""A profile's word vectors: learned from its text, read from a file, or taken from a hub model."""

import os
import re
from pathlib import Path

from fluinad_monitor.formats import Stored
from fluinad_monitor.models.encoder import Encoder
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.learned_vectors import learn_vectors
from fluinad_monitor.models.table import WordTable
from fluinad_monitor.models.vector_file import read_vectors


def _fit(fitting: Fitting) -> tuple[WordTable, Stored]:
    name, corpus = os.fspath(fitting.options.vectors or ""), fitting.text.corpus
    if not name:
        table = learn_vectors(corpus, fitting.options.seed)
    elif os.path.isdir(name) or _is_hub_name(name):
        table = Encoder(name).word_vectors(corpus.words)
    else:
        table = read_vectors(name, fitting.text.pipeline.rules)
    fitting.origin["vectors"] = Path(name).name or "learned"
    return table.save(fitting.folder, "vectors"), {}


def _is_hub_name(name: str) -> bool:
    looks_like_file = os.path.exists(name) or re.search(r"\.[a-z]+2?$", name)
    return bool(re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) and not looks_like_file)


VECTORS = ModelKind(
    "vectors",
    "making word vectors",
    _fit,
    load=lambda folder, settings, device: WordTable.load(folder, "vectors"),
    supplied=lambda options: options.vectors,
)
