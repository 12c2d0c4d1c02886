"""Asking an OpenAI-compatible chat server about many translations, several at a time."""

import logging
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.judges.chat_prompt import Errors
from fluinad_monitor.judges.chat_request import AT_ONCE, Client, RequestFailure
from fluinad_monitor.models.slow import POLL, Question

log = logging.getLogger(__name__)

_TRIES_WHEN_SILENT = 3

_Outcomes = dict[Question, Errors | RequestFailure]


class ChatServer:
    """Asks an OpenAI-compatible chat server to list the errors in many translations.

    It may go `timeout` seconds without replying to any request, so the time that a request spends
    in the server's queue does not count against it.
    """

    def __init__(self, url: str, model: str, timeout: float) -> None:
        self._client, self._timeout = Client(url, model, timeout), timeout
        self.url = self._client.address.url
        self._has_replied = False
        self._failed_before: set[Question] = set()

    def errors_in(self, questions: Sequence[Question]) -> Iterator[dict[Question, Errors]]:
        """Yield the errors in each segment, in batches as the replies come.

        It yields empty batches while it waits, so that the caller can stop. A segment whose request
        fails is left out, to be asked again. Many failures in a row are an error.
        """
        failures: dict[Question, RequestFailure] = {}
        in_a_row = 0
        with closing(self._outcomes(questions)) as batches:
            for batch in batches:
                replies = {}
                for question, outcome in batch.items():
                    if isinstance(outcome, RequestFailure):
                        failures[question] = outcome
                        in_a_row += 1
                    else:
                        replies[question] = outcome
                        in_a_row, self._has_replied = 0, True
                yield replies
                if in_a_row >= AT_ONCE and not self._are_refusals(failures):
                    raise self._error(failures)
        if failures and not self._has_replied:
            raise self._error(failures)
        if failures:
            log.warning(f"for {len(failures)} of the segments, {self._error(failures)}")
        yield dict.fromkeys(self._hopeless(failures))

    def _are_refusals(self, failures: dict[Question, RequestFailure]) -> bool:
        """Whether a server that works has only refused these segments, as for their length."""
        return self._has_replied and all(failure.is_refusal for failure in failures.values())

    def _hopeless(self, failures: dict[Question, RequestFailure]) -> set[Question]:
        """The segments that the server refuses, or fails on for a second time while it is up."""
        refused = {question for question, failure in failures.items() if failure.is_refusal}
        suspects = {question for question, failure in failures.items() if not failure.is_outage}
        repeated = suspects & self._failed_before
        self._failed_before |= suspects
        return refused | repeated

    def _error(self, failures: dict[Question, RequestFailure]) -> FluinadError:
        return FluinadError(f"{self._client.name} {[*failures.values()][-1].cause}")

    def _outcomes(self, questions: Sequence[Question]) -> Generator[_Outcomes, None, None]:
        """What becomes of each question. If the server falls silent, the rest are sent again."""
        waiting, silences = dict.fromkeys(questions), 0
        while waiting and silences < _TRIES_WHEN_SILENT:
            with closing(self._until_silent(list(waiting))) as batches:
                for batch in batches:
                    for question in batch:
                        del waiting[question]
                        silences = 0
                    yield batch
            silences += 1
        cause = f"timed out, with no reply in {self._timeout:g} seconds; raise --judge-timeout"
        yield dict.fromkeys(waiting, RequestFailure(cause))

    def _until_silent(self, questions: Sequence[Question]) -> Generator[_Outcomes, None, None]:
        unsent: SimpleQueue[Question] = SimpleQueue()
        finished: SimpleQueue[_Outcomes | Exception] = SimpleQueue()
        cancelled, started, left = threading.Event(), time.monotonic(), len(questions)
        for question in questions:
            unsent.put(question)
        for _ in range(min(AT_ONCE, left)):  # Unlike an executor's, these do not hold up an exit.
            threading.Thread(
                target=self._work, args=(unsent, finished, cancelled), daemon=True
            ).start()
        try:
            while left:
                try:
                    batch = finished.get(timeout=POLL)
                except Empty:
                    if time.monotonic() - max(started, self._client.silent_since) > self._timeout:
                        return
                    batch = {}
                if isinstance(batch, Exception):
                    raise batch
                left -= len(batch)
                yield batch
        finally:
            cancelled.set()

    def _work(
        self,
        unsent: SimpleQueue[Question],
        finished: SimpleQueue[_Outcomes | Exception],
        cancelled: threading.Event,
    ) -> None:
        with suppress(Empty):
            while not cancelled.is_set():
                question = unsent.get_nowait()
                try:
                    finished.put({question: self._client.ask(question, cancelled)})
                except Exception as error:
                    finished.put(error)
                    return
