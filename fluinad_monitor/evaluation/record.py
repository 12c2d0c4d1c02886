"""One line of a run's history. It holds all that stopping and selection need."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.probing import Probed, summary_of
from fluinad_monitor.evaluation.result import (
    Result,
    has_references,
    identity_of,
    with_scores_named_folded,
)
from fluinad_monitor.evaluation.significance import Change, changes_as_keys
from fluinad_monitor.formats import Format, Stored, fields_of, store_as, to_stored
from fluinad_monitor.labels import critical_checks
from fluinad_monitor.metrics.sacrebleu_scores import tokenizer_in
from fluinad_monitor.profile import signature
from fluinad_monitor.profile.signature import CRITICAL
from fluinad_monitor.text.ragged import Array

PARENT = 0  # The checkpoint number of the model that a run started from.
_AGAINST_PARENT = "against_parent"


def _drop_version_from_signatures(line: Stored) -> Stored:
    """Its flags are left in the segment file, where `History` looks for them when asked."""

    def upgraded(result: Stored) -> Stored:
        return result | {"signature": result["signature"].removeprefix("fluinad:1|")}

    dev_sets = {name: upgraded(result) for name, result in line["dev_sets"].items()}
    return upgraded(line) | {"dev_sets": dev_sets, "flags": {}, "pending": False}


def _name_scores_folded(line: Stored) -> Stored:
    dev_sets = {name: with_scores_named_folded(result) for name, result in line["dev_sets"].items()}
    return with_scores_named_folded(line) | {"dev_sets": dev_sets}


FORMAT = Format(
    _drop_version_from_signatures, lambda line: line | {"probes": None}, _name_scores_folded
)


@dataclass(frozen=True, eq=False)
class Record:
    """One checkpoint's entry in a run's history: its dev-set results, and any decision to stop."""

    checkpoint: int
    result: Result
    dev_sets: dict[str, Result] = field(default_factory=dict)
    flags: Mapping[str, Array] = field(default_factory=dict)  # As `Scored.flags` has them.
    against_parent: Mapping[str, Change] = field(default_factory=dict)  # By error rate.
    stop: str | None = None  # Why a rule ended training here.
    output: str = ""  # A digest of the translations, to notice when a checkpoint is trained again.
    seconds: float = 0.0
    time: float = 0.0
    pending: bool = False  # Whether a slow model has yet to answer, so that `critical` is unknown.
    probes: Probed | None = None  # Their failures are among the segment files.
    # Set where not all of a history's records have sacreBLEU's score under one tokeniser.
    is_ranked_by_folded_bleu: bool = False

    @property
    def results(self) -> dict[str, Result]:
        """The result of each evaluation set by its name, the main one first."""
        return {MAIN: self.result, **self.dev_sets}

    @cached_property
    def has_other_checks(self) -> bool:
        """Whether a release with other checks scored this. Format 1 has no critical rate."""
        named = signature.split(self.result.signature).get(CRITICAL)
        return bool(self.result.texts) and named != critical_checks()

    @cached_property
    def checks(self) -> str | None:
        """The part of the signature that says what counted as critical."""
        return identity_of(self.result).checks

    @property
    def lacks_sacrebleu(self) -> bool:
        """Whether the record is from before sacreBLEU's own scores were stored."""
        return has_references(self.result) and self.result.bleu is None

    @cached_property
    def without_critical(self) -> "Record":
        """This record without its critical rate, findings or hints."""
        return replace(
            self,
            result=_without_critical(self.result),
            dev_sets={name: _without_critical(result) for name, result in self.dev_sets.items()},
            flags={name: flags for name, flags in self.flags.items() if name != CRITICAL},
            against_parent={
                n: change for n, change in self.against_parent.items() if n != CRITICAL
            },
        )

    @cached_property
    def ranked_by_folded_bleu(self) -> "Record":
        """This record, marked to be ranked by the BLEU of the folded text."""
        if self.is_ranked_by_folded_bleu:
            return self
        return replace(self, is_ranked_by_folded_bleu=True)

    def to_dict(self) -> Stored:
        """The record as its line in the history."""
        return FORMAT.stamp(to_stored(self))


_FIELDS = [declared.name for declared in fields(Record)]


def _as_line(record: Record) -> Stored:
    """The main set's figures stand at the top of a line, as does each change from the parent."""
    line = fields_of(record)
    for name in ("result", "flags", _AGAINST_PARENT, "is_ranked_by_folded_bleu"):
        del line[name]
    return {
        "checkpoint": record.checkpoint,
        **record.result.to_dict(),
        **changes_as_keys(_AGAINST_PARENT, record.against_parent),
        **line,
        "probes": record.probes and summary_of(record.probes),
        "flags": {name: _packed(flags) for name, flags in record.flags.items()},
    }


def _as_fields(line: Stored) -> Stored:
    figures, changes = dict(line), {}
    for key in [key for key in line if _AGAINST_PARENT in key]:
        change = figures.pop(key)
        if change:
            changes[key.removesuffix(_AGAINST_PARENT).removesuffix("_") or "fi"] = change
    of_record = {name: figures.pop(name) for name in _FIELDS if name in figures}
    flags = {
        name: _unpacked(text, figures["segments"]) for name, text in of_record["flags"].items()
    }
    return of_record | {"result": figures, "flags": flags, _AGAINST_PARENT: changes}


store_as(Record, write=_as_line, read=_as_fields)


def with_same_rates(records: Sequence[Record]) -> list[Record]:
    """Make checkpoints' records comparable, where they were scored with other checks or BLEUs.

    A record keeps its critical rate only if it comes from the newest list of checks among them.
    They are ranked by sacreBLEU's score if all have it, and otherwise all by folded BLEU.
    """
    if not records:
        return []
    current = [record for record in records if record.checks and not record.has_other_checks]
    checks = max(current, key=lambda record: record.time, default=records[-1]).checks
    comparable = [
        r if r.checks == checks or r.result.critical_percent is None else r.without_critical
        for r in records
    ]
    tokenizers = {tokenizer_in(record.result.bleu_signature or "") for record in records}
    if len(tokenizers) == 1 and not records[0].lacks_sacrebleu:
        return comparable
    return [record.ranked_by_folded_bleu for record in comparable]


def _without_critical(result: Result) -> Result:
    return replace(
        result,
        critical_percent=None,
        critical_low=None,
        critical_high=None,
        findings={},
        hints={},
        languages={code: _without_critical(part) for code, part in result.languages.items()},
    )


def _packed(flags: Array) -> str:
    return b64encode(np.packbits(flags).tobytes()).decode()


def _unpacked(text: str, count: int) -> Array:
    return np.unpackbits(np.frombuffer(b64decode(text), np.uint8), count=count).astype(bool)
