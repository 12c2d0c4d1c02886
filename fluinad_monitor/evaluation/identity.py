"""What two results must share before they can stand on one curve."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fluinad_monitor.profile import signature
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.storage import digest
from fluinad_monitor.text.ragged import Ragged


@dataclass(frozen=True)
class Identity:
    """Fingerprints of the settings and test set behind a result, to tell if two are comparable."""

    signature: str
    test_set: str  # A digest of the first references, or without them of the sources.
    texts: str | None  # A digest of all references and the sources. Format 1 had none.

    def other_settings(self, other: "Identity") -> list[str]:
        """The names of the settings in which the two signatures differ."""
        return signature.differences(self.signature, other.signature)

    @property
    def checks(self) -> str | None:
        """The part of the signature that says what counted as critical. Old results have none."""
        parts = signature.split(self.signature)
        if signature.CRITICAL not in parts:
            return None
        return f"{parts[signature.CRITICAL]}|{parts.get(signature.CHECKS)}"

    def other_text(self, other: "Identity") -> bool:
        """Whether the two results were measured on different references or sources."""
        if self.texts and other.texts:
            return self.texts != other.texts
        return self.test_set != other.test_set


class Identifier:
    """Hashes a test set batch by batch, for the fingerprint (`Identity`) of a result.

    It goes by tokens, so subwords do not change it.
    """

    def __init__(self, profile: Profile, references: int, *, sources: bool) -> None:
        self._signature = profile.signature_for(references, sources=sources)
        self._tokens = defaultdict[int, "hashlib._Hash"](hashlib.sha256)
        self._lengths = defaultdict[int, "hashlib._Hash"](hashlib.sha256)

    def add(self, sides: Sequence[Ragged]) -> None:
        """Take in the tokens of the next batch's references and sources."""
        for place, tokens in enumerate(sides):
            self._tokens[place].update(tokens.values.tobytes())
            self._lengths[place].update(tokens.lengths.tobytes())

    @property
    def identity(self) -> Identity:
        parts = [sha.hexdigest() for sha in (*self._tokens.values(), *self._lengths.values())]
        return Identity(self._signature, parts[0][:8], digest(parts))
