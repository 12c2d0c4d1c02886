"""One question to a chat server: the request, in a form that the server takes, and its retries."""

import os
import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.judges.chat_address import address_of
from fluinad_monitor.judges.chat_prompt import Completion, Errors, RequestForm
from fluinad_monitor.models.slow import Question

AT_ONCE = 8
_NO_RESPONSE = 0  # In the place of a status.
_RATE_LIMITED = (429, 529)
_UNAVAILABLE = (_NO_RESPONSE, 408, 409, 502, 503, *_RATE_LIMITED)
_REFUSED_REQUEST = (400, 413, 422)  # Such as a segment that is too long for the model.
_RETRIES = 4
_RETRIES_WITHOUT_RESPONSE = 2  # As in OpenAI's own client.
_MOST_BYTES = 2**22
_ERROR_BODY = re.compile(rb'\s*\{\s*"error"\s*:\s*[{"]')
# In seconds.
_FIRST_PAUSE = 0.5
_LONGEST_BACKOFF = 15.0
_LONGEST_WAIT = 120.0  # Enough for a limit per minute to pass.


@dataclass(frozen=True)
class RequestFailure:
    """Why a request to a chat server failed, and whether that was an outage or a refusal.

    A timeout or a status 500 is neither.
    """

    cause: str
    is_outage: bool = False  # The server is busy or down, whatever the segment.
    is_refusal: bool = False  # The server rejects this request, and would do so again.


@dataclass(frozen=True)
class _Response:
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def may_pass(self) -> bool:
        """Whether this is a failure that can end by itself."""
        if b"insufficient_quota" in self.body and self.status == 429:  # OpenAI's unpaid bill.
            return False
        return self.status in _UNAVAILABLE or self.status >= 500


class Client:
    """An HTTP client that asks the user's chat server about one translation, with retries.

    No redirect or proxy takes the text elsewhere.
    Several threads may ask at once.
    """

    def __init__(self, url: str, model: str, timeout: float) -> None:
        from urllib3 import PoolManager, Timeout

        self.address = address_of(url, os.environ)
        self.name = f"the judge at {self.address.host}"
        self.silent_since = time.monotonic()  # Later than now, while a retry waits.
        self._last_success = self.silent_since
        self._model, self._form = model, RequestForm()
        self._jitter = random.Random()  # The global generator may be a trainer's.
        # A request may queue behind the others, so the caller times the server's silence instead.
        limits = Timeout(connect=timeout, read=2 * AT_ONCE * timeout)
        self._pool = PoolManager(maxsize=AT_ONCE, timeout=limits, retries=False)

    def ask(self, question: Question, cancelled: threading.Event) -> Errors | RequestFailure:
        """Ask for the errors in one segment. Raises if the server would refuse every request."""
        form: RequestForm | None = self._form
        while form:
            response = self._post_patiently(form, question, cancelled)
            if response.status == 200:
                completion = Completion.of(response.body)
                errors = completion.errors(question)
                if errors is not None:
                    self._form = form
                if errors is not None or not completion.needs_more_room:
                    return errors
                form = form.with_room_to_reason()
            else:
                form = _corrected(form, response)
        return None if response.status == 200 else self._failure(response)

    def _post_patiently(
        self, form: RequestForm, question: Question, cancelled: threading.Event
    ) -> _Response:
        started, retries = time.monotonic(), 0
        while True:
            response = self._post(form.request(self._model, question))
            if not response.may_pass or _corrected(form, response):
                return response
            waited = time.monotonic() - max(started, self._last_success)
            pause = self._pause(response, retries)
            if waited + pause > _LONGEST_WAIT or not _may_retry(response.status, retries):
                return response
            self._expect_nothing_for(pause)
            if cancelled.wait(pause):
                return response
            retries += 1

    def _pause(self, response: _Response, retries: int) -> float:
        backoff = min(_FIRST_PAUSE * 2.0 ** min(retries, 10), _LONGEST_BACKOFF)
        backoff *= self._jitter.uniform(0.75, 1)
        asked = _retry_after(response.headers)
        if asked is None:
            return backoff
        return max(asked, backoff) if response.status in _RATE_LIMITED else asked

    def _post(self, body: Mapping[str, object]) -> _Response:
        from urllib3.exceptions import HTTPError

        url, key = self.address.url, self.address.key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            with self._pool.request(
                "POST", url, json=body, headers=headers, redirect=False, preload_content=False
            ) as response:
                content = response.read(_MOST_BYTES)
        except (HTTPError, ValueError) as error:
            return _Response(_NO_RESPONSE, describe(error).encode())
        self._expect_nothing_for(0)
        status = response.status
        if status == 200 and _ERROR_BODY.match(content):  # A gateway had sent its status already.
            status = 502
        if status == 200:
            self._last_success = time.monotonic()
        return _Response(status, content, response.headers)

    def _expect_nothing_for(self, seconds: float) -> None:
        self.silent_since = max(self.silent_since, time.monotonic() + seconds)

    def _failure(self, response: _Response) -> RequestFailure:
        message = " ".join(self.address.without_secrets(response.text).split())[:200]
        cause = f"answers with status {response.status}: {message}"
        if response.status == _NO_RESPONSE:
            cause = f"cannot be asked: {message}"
        if response.status in (401, 403):
            cause += f"; its key is read from {self.address.key_variable}"
        if not (response.may_pass or response.status in _REFUSED_REQUEST):
            raise FluinadError(f"{self.name} {cause}")
        is_outage = response.status in _UNAVAILABLE
        return RequestFailure(cause, is_outage=is_outage, is_refusal=not response.may_pass)


def _corrected(form: RequestForm, response: _Response) -> RequestForm | None:
    """The form to try after a refusal. Some servers give a chat template's error as a 500."""
    is_template_error = response.status == 500 and b"role" in response.body.lower()
    if response.status in _REFUSED_REQUEST or is_template_error:
        return form.after_refusal(response.text)
    return None


def _may_retry(status: int, retries: int) -> bool:
    if status == _NO_RESPONSE:
        return retries < _RETRIES_WITHOUT_RESPONSE
    return status in _RATE_LIMITED or retries < _RETRIES


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait. Unlike urllib3, it takes a fraction."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d*\.?\d+", headers.get(name, "").strip()):
            return float(headers[name]) * unit
    with suppress(ValueError):
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(date.timestamp() - time.time(), 0)
    return None
