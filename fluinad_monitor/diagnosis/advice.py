"""The next steps that a run's figures support, the weightiest first."""

from collections.abc import Iterator, Mapping, Sequence

from scipy.stats import hypergeom

from fluinad_monitor.diagnosis.breakdown import COMMON, RARE, UNSEEN
from fluinad_monitor.diagnosis.origins import RECITED, Evidence
from fluinad_monitor.runs.forgetting import forgetting
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.text.ragged import Array

_LEVEL = 0.01
_BAD_PERCENT = 5  # Sound corpora are estimated at less.
_FORGOTTEN_POINTS = 5

Step = tuple[float, str]  # About how many points of error it bears on, and the advice.


def next_steps(
    records: Sequence[Record],
    record: Record,
    flags: Array,
    by_length: Mapping[str, Array],
    by_words: Mapping[str, Array],
    evidence: Evidence | None,
) -> list[str]:
    steps = [*_forgetting(records, record), *_words(flags, by_words), *_length(flags, by_length)]
    found = [advice for _, advice in sorted(steps, reverse=True)]
    if not translates(record.result):
        found.insert(0, "Train longer or on more text: most of the output is still inadequate.")
    if evidence and (evidence.bad_percent or 0) >= _BAD_PERCENT:
        recitals = sum(some[0]["why"].startswith(RECITED) for some in evidence.origins if some)
        found.insert(
            0,
            f"Run `fluinad clean` on the training text, and train again: about "
            f"{evidence.bad_percent:.0f}% of its pairs look misaligned or untranslated"
            + (f", and {recitals} flagged outputs recite a target." if recitals else "."),
        )
    if not (found or flags.any()):
        return [
            "Nothing is flagged. To learn what is missed, have a sample read: `fluinad review`."
        ]
    return found or ["No cause stands out. Have a translator read the flags: `fluinad review`."]


def _forgetting(records: Sequence[Record], record: Record) -> Iterator[Step]:
    for name in record.dev_sets if records[0].checkpoint == PARENT else ():
        if (rise := forgetting(records, name, "fi").get(record.checkpoint, 0)) >= _FORGOTTEN_POINTS:
            yield (
                rise,
                f"Run `fluinad blend`: errors on {name} are {rise:.1f} points above the parent's, "
                "and mixing some of its weights back in usually recovers part of that.",
            )


def _words(flags: Array, groups: Mapping[str, Array]) -> Iterator[Step]:
    if groups and (points := _excess(flags, lacking := groups[UNSEEN] | groups[RARE])):
        yield (
            points,
            "Add training pairs for the words that training lacks: sentences with an unseen or "
            f"rare word fail {flags[lacking].mean():.0%} of the time, against "
            f"{flags[groups[COMMON]].mean():.0%} for the rest.",
        )


def _length(flags: Array, groups: Mapping[str, Array]) -> Iterator[Step]:
    names = list(groups)
    for name, remedy in (
        (names[-1], "Train on longer pairs, or split long sentences"),
        (names[0], "Add short pairs, such as titles and terms, to the training text"),
    ):
        if points := _excess(flags, rows := groups[name]):
            yield (
                points,
                f"{remedy}: those of {name} fail {flags[rows].mean():.0%} of the time, against "
                f"{flags[~rows].mean():.0%} for the rest.",
            )


def _excess(flags: Array, group: Array) -> float:
    """The points saved if the group failed like the rest; 0 unless Fisher's test finds a gap."""
    if group.all() or not group.any():
        return 0
    p_value = hypergeom.sf(flags[group].sum() - 1, len(flags), flags.sum(), group.sum())
    points = 100 * group.mean() * (flags[group].mean() - flags[~group].mean())
    return float(points) if p_value < _LEVEL else 0
