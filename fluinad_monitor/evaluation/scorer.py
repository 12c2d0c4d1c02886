"""Scoring many translations of one evaluation set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.batch import BATCH_SIZE, Batch, stacked
from fluinad_monitor.evaluation.evaluation_set import EvaluationSet
from fluinad_monitor.evaluation.identity import Identifier
from fluinad_monitor.evaluation.repeats import REPEATED, is_repeat, segment_keys
from fluinad_monitor.evaluation.result import Result, rate_of
from fluinad_monitor.evaluation.segment import Segment, segment_rows
from fluinad_monitor.evaluation.tally import Tally
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rates
from fluinad_monitor.labels.fi import INADEQUATE
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.models.slow import Question, SlowModel
from fluinad_monitor.options import AnyJudge
from fluinad_monitor.profile.additions import Additions
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.profile.suitability import suited_to
from fluinad_monitor.profile.unfitted import given_profile, unfitted
from fluinad_monitor.readers.in_memory import References, sentence_list
from fluinad_monitor.readers.reading import Read, Reader
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.ragged import objects
from fluinad_monitor.text.translation import Translation, cut_off_among, texts_of


@dataclass(frozen=True)
class Scored:
    """What `Scorer.score` returns: the overall `result`, and the scores of the `segments`.

    Its other members may change.
    """

    result: Result
    columns: Columns = field(repr=False)

    @property
    def segments(self) -> list[Stored]:
        """One dict for each segment, with the keys of `fluinad score --segments`."""
        return segment_rows(self.columns)

    @cached_property
    def typed_segments(self) -> list[Segment]:
        """The same segments, in the form that the rest of the package works with."""
        return list(map(Segment.of, segment_rows(self.columns)))

    @property
    def flags(self) -> Columns:
        """What a paired test needs: the segments that are wrong in each way, and the repeats."""
        names = [label.name for label in error_rates() if rate_of(self.result, label.name)]
        names.append(INADEQUATE.name)
        flags = {name: self.columns[name] for name in names if name in self.columns}
        return flags | {REPEATED: is_repeat(segment_keys(self.columns))}


class Scorer:
    """A test set that is prepared once, to score any number of translations of it.

    `references` is a list of sentences, or several such lists. Without any, `sources` are needed.
    Any iterable of strings will do for a list, and is read in its own order. `scheme` names the
    subword or markup scheme of the text, which is otherwise detected. With no `profile` there is
    no FI, and `language` names the target language, which references show by themselves.
    The other arguments are as for `score`.

    Its public members are `score` and `signature`. The others may change.
    """

    @public
    def __init__(
        self,
        profile: Profile | StrPath | None,
        references: References | None = None,
        *,
        sources: Iterable[str] | None = None,
        scheme: str | None = None,
        language: str | None = None,
        judge: AnyJudge | None = None,
        recalibrate: bool | None = None,
        glossary: StrPath | None = None,
        verbatim: Sequence[str] = (),
    ) -> None:
        text, reader = EvaluationSet.of(references, sources), Reader().expecting(scheme)
        plain_references = [reader.in_step_with(stream).sentences for stream in text.references]
        plain_sources = text.sentences and reader.in_step_with(text.sentences).sentences
        loaded = given_profile(profile, language)
        loaded = loaded or unfitted(None, plain_references, plain_sources, language)
        loaded = Additions(judge, glossary, verbatim).to(loaded, plain_references, plain_sources)
        self._prepare(loaded.recalibrating(recalibrate), text, scheme)

    @classmethod
    def of_set(cls, profile: Profile, text: EvaluationSet, scheme: str | None = None) -> "Scorer":
        """A scorer for an evaluation set that has been put together already, such as a run's."""
        scorer = super().__new__(cls)
        scorer._prepare(profile, text, scheme)
        return scorer

    def _prepare(self, profile: Profile, text: EvaluationSet, scheme: str | None) -> None:
        self.text, self.reader = text, profile.reader(scheme)
        read = [self.reader.in_step_with(stream) for stream in text.references]
        sources = text.sentences
        if sources:
            sources = self.reader.in_step_with(sources).sentences
        self._schemes = read[0].schemes if read else []
        if text.calibration:
            profile = profile.with_calibration(text.calibration)
        else:
            profile = suited_to(profile, [stream.sentences for stream in read], sources)
        self.profile = profile

        identifier = Identifier(profile, len(read), sources=sources is not None)
        self._batches = []
        for start in range(0, len(text), BATCH_SIZE):
            part = slice(start, start + BATCH_SIZE)
            lines = [stream.sentences[part] for stream in read], sources and sources[part]
            batch = Batch(profile, *lines, first_line=start + 1)
            identifier.add(batch.tokens)
            self._batches.append((part, batch))
        self.identity = identifier.identity
        self.signature = self.identity.signature

    def score(self, translations: Iterable[str]) -> Scored:
        """Score one translation of each segment, in the order of the test set."""
        lines = sentence_list(translations, "translations")
        if len(lines) == len(self.text):
            return self.score_read(self.reader.in_step_with(lines))
        text = self.reader.text(lines, "the output")  # It may be an n-best list.
        return self.score_read(Read(self.checked(text), text.found))

    def checked(self, translations: Iterable[str]) -> list[str]:
        """The translations as a list. It is an error unless there is one for each segment."""
        lines = list(translations)
        if len(lines) != len(self.text):
            raise FluinadError(f"got {len(lines)} translations for {len(self.text)} segments")
        return lines

    def read_in_run(self, translations: Sequence[Translation], seen: Iterable[str]) -> Read:
        """Read a run's translations, expecting the references' schemes and those `seen` before."""
        return self.read(translations, self.reader.expecting([*self._schemes, *seen]))

    def read(self, translations: Sequence[Translation], reader: Reader) -> Read:
        """Undo the subwords in a decoder's translations, and note which it cut off."""
        read = reader.in_step_with(self.checked(texts_of(translations)))
        return read._replace(cut_off=cut_off_among(translations))

    def questions(self, output: Read, model: SlowModel) -> list[Question]:
        """The questions that scoring this output would ask of a slow model."""
        each = (batch.questions(output.sentences[part], model) for part, batch in self._batches)
        return [question for questions in each for question in questions]

    def score_read(self, output: Read, *, with_slow: bool = True) -> Scored:
        """Score translations that have been read. Without `with_slow`, no judge is asked."""
        tally = Tally(self.profile, references=len(self.text.references))
        parts = []
        for part, batch in self._batches:
            scored = batch.score(output.sentences[part], output.cut_off, with_slow=with_slow)
            tally.add(scored)
            if scored.parts:
                parts.append(scored.columns)
        result, columns = tally.result(self.identity, output.schemes), stacked(parts)
        if self.text.lines is not None:
            columns["dev_line"] = objects(self.text.lines)[columns["line"] - 1]
        return Scored(result, columns)
