"""The next steps that a run's figures support, the weightiest first."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from fluinad_monitor.diagnosis.breakdown import COMMON, RARE, UNSEEN
from fluinad_monitor.diagnosis.origins import RECITED, Evidence
from fluinad_monitor.next_step import NextStep, fluinad_command, free_path
from fluinad_monitor.options import Command
from fluinad_monitor.runs.forgetting import forgotten_points
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import Trainer
from fluinad_monitor.runs.training_sample import sample_files
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.scoring.forgetting import NOTICEABLE_POINTS
from fluinad_monitor.scoring.probing import Probed
from fluinad_monitor.scoring.segment import Segment
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.ragged import Array

_UNNAMED_FILES = ("TRAIN.SOURCE", "TRAIN.TARGET")
_LEVEL = 0.01
_BAD_PERCENT = 5  # Sound corpora are estimated at less.

_LEADING_SHARE = 1 / 3
_LEAST_SEGMENTS = 3
_FAILING_PERCENT = 10  # Of one kind of probe.
_HARDEN = "`fluinad probe` shows how prone the model is, and `fluinad harden` trains it away"
_REMEDIES = {
    **dict.fromkeys(("number", "name", "omission", "content dropped", "untranslated"), _HARDEN),
    **dict.fromkeys(("url", "email", "placeholder", "tag"), _HARDEN),
    **dict.fromkeys(("source copied", "language"), "`fluinad clean` removes pairs that teach that"),
    **dict.fromkeys(("chatter", "refusal"), "train on bare translations, with the same prompt"),
    "term": "add training pairs that follow the glossary, or correct the glossary",
    "negation": "add training pairs that differ only in a negation",
    "looping": "train longer, or decode with a penalty for repeats",
}

Step = tuple[float, str]  # About how many points of error it bears on, and the advice.


def next_steps(
    records: Sequence[Record],
    record: Record,
    flags: Array,
    by_length: Mapping[str, Array],
    by_words: Mapping[str, Array],
    evidence: Evidence | None,
    flagged: Sequence[Segment],
) -> list[str]:
    steps = [*_forgetting(records, record), *_words(flags, by_words), *_length(flags, by_length)]
    steps += _commonest_kind(flagged, len(flags))
    found = [advice for _, advice in sorted(steps, reverse=True)]
    if not translates(record.result):
        found.insert(0, "Train longer or on more text: most of the output is still inadequate.")
    if evidence and evidence.origins and (evidence.bad_percent or 0) >= _BAD_PERCENT:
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


def _commonest_kind(flagged: Sequence[Segment], total: int) -> Iterator[Step]:
    kinds = Counter(kind for segment in flagged for kind in segment.kinds if kind in _REMEDIES)
    for kind, count in kinds.most_common(1):
        if count >= max(min(_LEAST_SEGMENTS, len(flagged)), _LEADING_SHARE * len(flagged)):
            found = (one for s in flagged for one in s.findings if one["kind"] == kind == "term")
            terms = Counter(word for one in found for word in one["expected"][:1]).most_common(1)
            most = "".join(f", and {times} lack “{term}”" for term, times in terms)
            yield (
                100 * count / total,
                f"{count} of the {len(flagged)} errors are of the kind {kind}{most}: "
                f"{_REMEDIES[kind]}.",
            )


def harden_step(
    run: Run, model: StrPath, probed: Probed, segment: str | Command | None, options: ModelOptions
) -> NextStep | None:
    """The call of `harden` against a model's failed probes. None if that cannot run or help."""
    files = _training_files(run.trainer)
    curable = {
        kind: 100 * (rate.failed - rate.vocabulary) / rate.probes
        for kind, rate in probed.kinds.items()
    }
    if files == _UNNAMED_FILES or max(curable.values(), default=0) < _FAILING_PERCENT:
        return None
    command = fluinad_command("harden", "--for", model, "--source", files[0], "--target", files[1])
    for flag, value in (("segment", segment), ("python", options.python)):
        command += [f"--{flag}", str(value)] if value else []
    kind = max(curable, key=curable.__getitem__)
    purpose = f"makes training data against the failures of the {kind} probes."
    return NextStep.running([*command, "-o", free_path("hardened")], purpose)


def harden_command(model: StrPath | None, files: Sequence[str] = _UNNAMED_FILES) -> str:
    """The call of `harden` that a next step suggests, in backticks."""
    aim = ["--for", os.fspath(model)] if model else []
    text = ["--source", files[0], "--target", files[1]]
    return f"`{shlex.join(['fluinad', 'harden', *aim, *text, '-o', 'hardened'])}`"


def _training_files(trainer: Trainer) -> Sequence[str]:
    """The user's own. The monitor's copy is decoded from tokens, and may have lost some text."""
    files = trainer.training_text()
    if not files or files in (sample_files(trainer.layout), trainer.layout.training_text):
        return _UNNAMED_FILES
    return [os.path.relpath(file) for file in files]


def _forgetting(records: Sequence[Record], record: Record) -> Iterator[Step]:
    for name in record.dev_sets if records[0].checkpoint == PARENT else ():
        if (rise := forgotten_points(records, name).get(record.checkpoint, 0)) >= NOTICEABLE_POINTS:
            yield (
                rise,
                f"Run `fluinad release`: errors on {name} are {rise:.1f} points above the "
                "parent's, and it blends some of the parent back in, as `fluinad blend` does.",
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
    from scipy.stats import hypergeom  # Slow to import, and only `explain` needs it.

    p_value = hypergeom.sf(flags[group].sum() - 1, len(flags), flags.sum(), group.sum())
    points = 100 * group.mean() * (flags[group].mean() - flags[~group].mean())
    return float(points) if p_value < _LEVEL else 0
