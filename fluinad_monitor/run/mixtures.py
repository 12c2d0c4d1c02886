"""Recognising a training text into which `prepare` has mixed old-domain pairs.

A trainer may get that text under any name, in other subwords, or as tokens in memory. So `prepare`
leaves the fingerprints of a few targets of each domain in the user's data directory.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.run import data_directory
from fluinad_monitor.storage import digest
from fluinad_monitor.text.fingerprints import fingerprint

TARGETS_TO_REMEMBER = 1_000
_LEAST_MATCHES = 5
_FOLDER = "mixtures"
_FORMAT = Format()


@dataclass(frozen=True)
class _MixedText:
    """The fingerprints of some targets of the new domain, and of some of the old."""

    new: list[int]
    old: list[int]


def remember_mixture(new_targets: Iterable[str], old_targets: Iterable[str]) -> None:
    """Save hashes of the new-domain and old-domain targets that `prepare` mixed for training.

    `is_known_mixture` recognises the text by them.

    If the data directory cannot be written, the only cost is a needless warning later.
    """
    new, old = set(map(fingerprint, new_targets)), set(map(fingerprint, old_targets))
    mixture = _MixedText(sorted(new), sorted(old - new))
    with suppress(OSError):
        name = f"{digest([mixture.new, mixture.old])}.json"
        _FORMAT.write(data_directory.private_folder(_FOLDER) / name, mixture)


def is_known_mixture(targets: Iterable[str]) -> bool:
    """Whether training targets include both new and old domain text that `prepare` once mixed."""
    present = set(map(fingerprint, targets))
    for file in data_directory.folder(_FOLDER).glob("*.json"):
        with suppress(OSError, FluinadError):
            mixture = _FORMAT.read(file, _MixedText)
            matches = (len(present.intersection(keys)) for keys in (mixture.new, mixture.old))
            if min(matches) >= _LEAST_MATCHES:
                return True
    return False
