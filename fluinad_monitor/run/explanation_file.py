"""A run's `explanation.json`. The text of its training pairs is in the user's data directory."""

from pathlib import Path

from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.run import data_directory
from fluinad_monitor.storage import pretty_json, read_json, write_json


def _name_the_weights(stored: Stored) -> Stored:
    return stored | {"weights": f"checkpoint {stored['checkpoint']}"}


# What format 2 adds has a default. Up to that format, each pair has its own text.
FORMAT = Format(dict, lambda stored: stored | {"quotes": None}, _name_the_weights)
_QUOTES_FORMAT = Format()
_SIDES = ("source", "target")


def pairs_in(explanation: Stored) -> list[Stored]:
    """List the training pairs that a saved result of `explain` links to translation errors."""
    return [pair for origin in explanation["origins"] for pair in origin["pairs"]]


def quotes_text(explanation: Stored) -> bool:
    """Whether a saved result of `explain` contains the text of any training pair."""
    return any("source" in pair for pair in pairs_in(explanation))


def write_explanation(path: Path, explanation: Stored) -> None:
    """Save a result of `explain` to `path`, but without the training text that it quotes.

    Those quotes go to the user's data directory.
    """
    name = None
    quotes = [[pair[side] for side in _SIDES] for pair in pairs_in(explanation)]
    if quotes:
        content = pretty_json(_QUOTES_FORMAT.stamp({"pairs": quotes}))
        name = data_directory.keep(content.encode(), ".json")
    origins = [
        origin | {"pairs": list(map(_without_text, origin["pairs"]))}
        for origin in explanation["origins"]
    ]
    write_json(path, FORMAT.stamp(explanation | {"origins": origins, "quotes": name}))


def read_explanation(path: Path) -> Stored:
    """Read a saved result of `explain`, restoring its quoted training text where available.

    That text is in the data directory of the user who saved it.
    """
    explanation = FORMAT.upgrade(read_json(path), path)
    file = data_directory.find(explanation.pop("quotes"))
    if file:
        quotes = _QUOTES_FORMAT.upgrade(read_json(file), file)["pairs"]
        for pair, texts in zip(pairs_in(explanation), quotes, strict=False):
            pair.update(zip(_SIDES, texts, strict=True))
    return explanation


def _without_text(pair: Stored) -> Stored:
    return {key: value for key, value in pair.items() if key not in _SIDES}
