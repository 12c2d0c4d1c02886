"""Scoring many outputs for one test set that is held in memory."""

from collections.abc import Iterable, Sequence

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.judge import Question
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.scoring.batch import BATCH_SIZE, Batch, stacked
from fluinad_monitor.scoring.identity import Identifier
from fluinad_monitor.scoring.result import Scored
from fluinad_monitor.scoring.tally import Tally
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.in_memory import References, reference_streams, sentence_list
from fluinad_monitor.text.ragged import objects
from fluinad_monitor.text.reading import Read

NOTHING_TO_SCORE_AGAINST = "scoring needs references (--ref), sources (--src) or both"


class Scorer:
    """Prepares references and sources once, then scores any number of translations of them.

    `references` is a list of sentences, or several such lists. Without any, `sources` are needed.
    Any iterable of strings will do for a list, and is read in its own order. `scheme` names the
    subword or markup scheme of the text, which is otherwise detected.
    """

    def __init__(
        self,
        profile: Profile | StrPath,
        references: References | None = None,
        *,
        sources: Iterable[str] | None = None,
        scheme: str | None = None,
    ) -> None:
        self._profile = as_profile(profile)
        self._reader = reader = self._profile._reader(scheme)
        streams = reference_streams(references)
        given = None if sources is None else sentence_list(sources, "sources")
        sizes = [len(lines) for lines in (*streams, given) if lines is not None]
        if not any(sizes):
            raise FluinadError(NOTHING_TO_SCORE_AGAINST)
        if len(set(sizes)) > 1:
            counts = ", ".join(map(str, sizes[:6])) + ", ..." * (len(sizes) > 6)
            raise FluinadError(
                f"references and sources must be equally many whole sentences, not {counts}"
            )
        self._size, self._has_references = sizes[0], bool(streams)
        read = [reader.in_step_with(stream) for stream in streams]
        streams, given = (
            [text.sentences for text in read],
            given and reader.in_step_with(given).sentences,
        )
        self._schemes = read[0].schemes if read else []
        identifier = Identifier(self._profile, len(streams), sources=given is not None)
        self._batches = []
        for start in range(0, self._size, BATCH_SIZE):
            part = slice(start, start + BATCH_SIZE)
            lines = [stream[part] for stream in streams], given and given[part]
            batch = Batch(self._profile, *lines, first_line=start + 1)
            identifier.add(batch.tokens)
            self._batches.append((part, batch))
        self._identity = identifier.identity
        # Each line's number in the user's own file, if the text is a trainer's sample of that.
        self._dev_lines: Sequence[int | None] | None = None
        self.signature = self._identity.signature

    def score(self, translations: Iterable[str]) -> Scored:
        lines = sentence_list(translations, "translations")
        if len(lines) == self._size:
            return self._score(self._reader.in_step_with(lines), judged=True)
        text = self._reader.text(lines, "the output")  # It may be an n-best list.
        return self._score(Read(self._checked(text), text.found), judged=True)

    def _checked(self, translations: Iterable[str]) -> list[str]:
        lines = list(translations)
        if len(lines) != self._size:
            raise FluinadError(f"got {len(lines)} translations for {self._size} segments")
        return lines

    def _read_in_run(self, lines: list[str], seen: Iterable[str]) -> Read:
        """A run's schemes are those of its references and of its earlier output."""
        return self._reader.expecting([*self._schemes, *seen]).in_step_with(self._checked(lines))

    def _questions(self, text: Read) -> list[Question]:
        return [q for part, batch in self._batches for q in batch.questions(text.sentences[part])]

    def _score(self, text: Read, *, judged: bool) -> Scored:
        tally = Tally(self._profile, references=self._has_references)
        parts, statistics = [], []
        for part, batch in self._batches:
            tally.add(scored := batch.score(text.sentences[part], judged=judged))
            parts += [scored.columns] if scored.parts else []
            statistics += [measured.statistics for measured in scored.parts]
        result, columns = tally.result(self._identity, text.schemes), stacked(parts)
        if self._dev_lines is not None:
            columns["dev_line"] = objects(self._dev_lines)[columns["line"] - 1]
        return Scored(result, columns, stacked(statistics))
