"""The next steps that a run's figures support, the weightiest first."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from fluinad_monitor.diagnosis.breakdown import COMMON, RARE, UNSEEN
from fluinad_monitor.diagnosis.origins import RECITED, Evidence
from fluinad_monitor.runs.forgetting import FORGOTTEN_POINTS, forgetting
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.trainer import Trainer
from fluinad_monitor.runs.training_sample import sample_files
from fluinad_monitor.scoring.differences import Difference
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES
from fluinad_monitor.scoring.probing import Probed
from fluinad_monitor.scoring.segment import Segment
from fluinad_monitor.scoring.verdict import SAME, Verdict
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


def after_release(
    verdict: Verdict,
    losses: Sequence[Difference],
    probed: Probed | None,
    trainer: Trainer,
    model_dir: StrPath,
    command: str,
) -> str:
    """The step that would help most. `losses` are those not accepted, in the call `command`."""
    folder, kinds = shlex.quote(os.fspath(model_dir)), probed.kinds if probed else {}
    curable = {
        kind: 100 * (one.failed - one.vocabulary) / one.probes for kind, one in kinds.items()
    }
    harden = harden_command(model_dir, _training_files(trainer))
    names = dict.fromkeys(one.group for one in losses)
    accept = " ".join([command, *(f"--accept {shlex.quote(name)}" for name in names)])
    if any(one.dev_set == MAIN for one in losses):
        return f"`fluinad explain {folder}` looks for the cause. `{accept}` ships it all the same."
    if old := next((one.dev_set for one in losses if one.dev_set != PROBES), None):
        return (
            f"`{accept}` ships it, if you can do with less on {old}. If not, "
            f"`--max-forgetting {old}=2` gives up BLEU to forget less."
        )
    if losses:
        return f"{harden} makes data against that loss. `{accept}` ships it all the same."
    if max(curable.values(), default=0) >= _FAILING_PERCENT:
        return f"{harden} makes data against the {max(curable, key=curable.__getitem__)} probes."
    if verdict.word == SAME and not verdict.is_identical:
        return f"`fluinad release {folder} --src TEST.SOURCE --ref TEST.TARGET`, with more text."
    return f"`fluinad review {folder} -o review.xlsx` has a translator find what the flags miss."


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
        if (rise := forgetting(records, name, "fi").get(record.checkpoint, 0)) >= FORGOTTEN_POINTS:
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
