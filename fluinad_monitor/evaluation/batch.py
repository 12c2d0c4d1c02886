"""Scoring a batch of translations against references and sources that were prepared once."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.checks.terms import term_uses
from fluinad_monitor.evaluation.misreading import signs_of_misreading
from fluinad_monitor.evaluation.terms import TermCounts
from fluinad_monitor.labels import LABELS, label_segments
from fluinad_monitor.labels.critical import checks_off
from fluinad_monitor.linguistics.language import identify
from fluinad_monitor.metrics import measure
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.metrics.sacrebleu_scores import NgramCounts, ReferenceNgrams, tokenizer_for
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.models.slow import Question, SlowModel
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.profile.suitability import count_references
from fluinad_monitor.text.pipeline import MAX_CHARACTERS, tidy
from fluinad_monitor.text.ragged import Array, Ragged
from fluinad_monitor.text.tagged import with_tag_from

BATCH_SIZE = 1_000


@dataclass(frozen=True)
class Measured:
    """The scores and counts of those segments of a batch that are in one target language."""

    language: str | None  # Named only in a mixture.
    columns: Columns
    statistics: Columns  # Added up over segments, these give the corpus scores.
    counts: Counter[str]
    checks_off: dict[str, str]
    cut: dict[str, int]  # By the warning of each model's limit.
    ngrams: NgramCounts | None  # None without references.
    terms: TermCounts


@dataclass(frozen=True)
class ScoredBatch:
    """The scores of a batch of translations, as plain data that can pass between processes."""

    lines: Array
    empty: int  # How many segments were left out.
    output: Ragged  # Its tokens.
    sides: list[Ragged]  # Those of the references, then of the source.
    parts: list[Measured]
    misreading: list[str]
    ngrams: NgramCounts | None  # Of every line, as sacreBLEU leaves out no empty reference.

    @property
    def columns(self) -> Columns:
        """The columns of all the batch's languages together, in the order of the file."""
        if len(self.parts) < 2:
            return self.parts[0].columns if self.parts else {}
        whole = stacked([part.columns for part in self.parts])
        order = np.argsort(whole["line"])
        return {name: column[order] for name, column in whole.items()}


def stacked(parts: Sequence[Columns]) -> Columns:
    """Concatenate the per-segment score arrays of several batches, name by name."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Batch:
    """A chunk of a test set's references and sources, prepared for scoring translations of it.

    `references` holds one list of sentences for each set of references, as in sacrebleu.
    """

    def __init__(
        self,
        profile: Profile,
        references: Sequence[Sequence[str]],
        sources: Sequence[str] | None,
        first_line: int,
    ) -> None:
        profile.standard(references=bool(references))  # It refuses what the profile cannot score.
        self._profile, self._sources = profile, sources
        self._references_as_given = references
        self._reference_ngrams: dict[str, ReferenceNgrams] = {}  # By tokeniser.
        references = _fill_gaps(references)
        sides = [Sentences.read(profile.loaded_models, "reference", lines) for lines in references]
        if sources is not None:
            sides.append(Sentences.read(profile.loaded_models, "source", sources))
        self._rows = np.flatnonzero(sides[0].tokens.lengths)
        self._lines, self._is_first = self._rows + first_line, first_line == 1
        self._empty = len(sides[0]) - len(self._rows)
        # The references, then the source.
        self.sides = [side[self._rows] for side in sides] if self._empty else sides
        self.tokens = [side.tokens for side in self.sides]
        self._parts = self._by_language(references[0]) if references else None

    def _by_language(self, sentences: Sequence[str]) -> list["_LanguagePart"]:
        profile, everything = self._profile, np.arange(len(self._rows))
        shares = profile.loaded_models[LANGUAGES].shares
        if not shares:
            return [_LanguagePart(profile, None, everything, self.sides)] if len(everything) else []
        sources = self._sources or sentences
        codes = [identify(with_tag_from(sources[n], sentences[n]), shares) for n in self._rows]
        parts = []
        for code in sorted(set(codes)):
            of_language, rows = profile.into(code), everything[np.array(codes) == code]
            sides = [side[rows].under(of_language.loaded_models) for side in self.sides]
            parts.append(_LanguagePart(of_language, code, rows, sides))
        return parts

    def questions(self, translations: Sequence[str], model: SlowModel) -> list[Question]:
        """The questions that scoring these translations would ask of a slow model."""
        questions = []
        for row, *texts in zip(self._rows, *(side.text for side in self.sides), strict=True):
            source = None if self._sources is None else texts.pop()
            questions += model.questions(tidy(translations[row][:MAX_CHARACTERS]), texts, source)
        return questions

    def score(
        self, translations: Sequence[str], cut_off: Container[int] = (), *, with_slow: bool = True
    ) -> ScoredBatch:
        """Score one translation of each segment of the batch.

        `cut_off` has the indexes, in the whole file, of the translations that the decoder cut off.
        """
        kept = [translations[row] for row in self._rows]
        output = Sentences.read(
            self._profile.loaded_models,
            "output",
            kept,
            [n for n, line in enumerate(self._lines.tolist()) if line - 1 in cut_off],
        )
        # Without references, a line that no tag asks about is taken to be in the right language.
        parts = self._by_language(translations) if self._parts is None else self._parts
        ngrams = self._count_ngrams(translations, parts)
        measured = []
        for part in parts:
            counts = ngrams.get(tokenizer_for(part.models))
            measured.append(
                part.score(output, self._lines, counts and counts[self._rows], with_slow)
            )
        signs = (
            signs_of_misreading(output, self.sides, kept, self._lines)
            if parts and self._is_first
            else []
        )
        all_ngrams = ngrams.get(tokenizer_for(self._profile.loaded_models))
        return ScoredBatch(
            self._lines, self._empty, output.tokens, self.tokens, measured, signs, all_ngrams
        )

    def _count_ngrams(
        self, translations: Sequence[str], parts: Sequence["_LanguagePart"]
    ) -> dict[str, NgramCounts]:
        """Count sacreBLEU's n-grams under each tokeniser that the batch's languages need."""
        if not self._references_as_given:
            return {}
        prepared = self._reference_ngrams
        needed = {tokenizer_for(part.models) for part in parts}
        needed.add(tokenizer_for(self._profile.loaded_models))
        for tokenizer in needed - prepared.keys():
            prepared[tokenizer] = ReferenceNgrams(self._references_as_given, tokenizer)
        return {tokenizer: prepared[tokenizer].count(translations) for tokenizer in needed}


class _LanguagePart:
    """The segments of a batch that have one target language."""

    def __init__(
        self, profile: Profile, language: str | None, rows: Array, sides: list[Sentences]
    ) -> None:
        self.models, self._language, self._rows = profile.loaded_models, language, rows
        self._references = [side for side in sides if side.role == "reference"]
        self._source = sides[-1] if sides[-1].role == "source" else None
        self.standard = profile.standard(references=bool(self._references))
        self._counts = (
            count_references(profile, sides[0])
            if self._references and profile.is_fitted
            else Counter()
        )

    def score(
        self, output: Sentences, lines: Array, ngrams: NgramCounts | None, with_slow: bool
    ) -> Measured:
        columns = dict.fromkeys(("line", "dev_line"), lines[self._rows])
        if self._language:
            output = output[self._rows].under(self.models)
            columns["language"] = np.full(len(output), self._language, object)
        scores = measure(output, self._references, self._source, with_slow=with_slow)
        labelling = Labelling(LABELS, scores, self.standard, with_slow=with_slow)
        columns |= {**label_segments(labelling), **scores, "cut_off": output.is_cut_off}
        if ngrams:
            ngrams = ngrams[self._rows]
            columns |= ngrams.sentence_scores()
        for side in scores.sides:
            columns.setdefault(side.role, side.text)
        metrics = scores.metric_of.values()
        truncated = np.any([side.truncated for side in scores.sides], axis=0)
        cut = {m.limit.warning: scores.once(m.limit.exceeded) for m in metrics if m.limit}
        columns["too_long"] = np.any([truncated, *cut.values()], axis=0)
        return Measured(
            self._language,
            columns,
            {m.scores[0].name: scores.once(m.corpus.statistics) for m in metrics if m.corpus},
            self._counts + Counter(segments=len(output), truncated=int(truncated.sum())),
            checks_off(labelling) if with_slow else {},
            {warning: int(flags.sum()) for warning, flags in cut.items()},
            ngrams,
            TermCounts.of(scores.once(term_uses) if "terms_due" in columns else ()),
        )


def _fill_gaps(references: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Replace an empty reference with another of the segment's: a repeat is harmless."""
    if len(references) < 2:
        return references
    rows = []
    for row in zip(*references, strict=True):
        spare = next(filter(str.strip, row), "")
        rows.append([line if line.strip() else spare for line in row])
    return list(zip(*rows, strict=True))
