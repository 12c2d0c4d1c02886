"""Where a chat server is, and which key it may be sent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from fluinad_monitor.errors import FluinadError

KEY_VARIABLE = "FLUINAD_JUDGE_KEY"
_OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
_OPENAI_HOST = re.compile(r"([a-z]+\.)?api\.openai\.com")  # The prefix is a region, such as eu.
_SHORTEST_SECRET = 4


@dataclass(frozen=True)
class Address:
    """The URL and API key of a chat server that judges translations.

    Only `host` may be shown or stored.
    """

    host: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str

    def without_secrets(self, message: str) -> str:
        """Hide the key and the URL's query in a message, since a server may quote either."""
        query = urlsplit(self.url).query
        values = [value for _, value in parse_qsl(query) if len(value) >= _SHORTEST_SECRET]
        secrets = {self.key, query, unquote(query), *values} - {""}
        secrets |= {secret.replace("/", r"\/") for secret in secrets}  # As JSON may write them.
        for secret in sorted(secrets, key=len, reverse=True):
            message = message.replace(secret, "[hidden]")
        return message


def address_of(url: str, environment: Mapping[str, str]) -> Address:
    """Work out a chat server's endpoint from its base URL, and its key from the environment.

    OpenAI's key goes only to OpenAI, over https.

    >>> keys = {"OPENAI_API_KEY": "sk-1"}
    >>> [address_of(url, keys).key for url in ("https://api.openai.com", "http://localhost:8000")]
    ['sk-1', '']
    """
    parts = _split(url)
    variable = KEY_VARIABLE
    if _is_openai(parts) and not environment.get(KEY_VARIABLE, "").strip():
        variable = _OPENAI_KEY_VARIABLE
    key = environment.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise FluinadError(f"{variable} holds a line break or a character that is not ASCII")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    endpoint = parts._replace(path=f"{path}/chat/completions", fragment="").geturl()
    return Address(parts.netloc, endpoint, key, variable)


def _split(url: str) -> SplitResult:
    """The URL's parts. No error quotes the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise FluinadError("--judge must be a URL of the form http(s)://HOST:PORT/PATH")
    if "@" in parts.netloc:
        raise FluinadError(f"the judge's URL must hold no key; put that in {KEY_VARIABLE}")
    return parts


def _is_openai(parts: SplitResult) -> bool:
    is_encrypted = parts.scheme == "https" and parts.port in (None, 443)
    return is_encrypted and bool(_OPENAI_HOST.fullmatch(parts.hostname or ""))
