"""What `prepare` did and why, in sentences that each make sense alone."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fluinad_monitor.data.cleaner import Cleaner, Removals
from fluinad_monitor.data.old_pairs import DrawnPairs
from fluinad_monitor.data.old_text import OldText
from fluinad_monitor.data.pairs import DECODED_TWICE, LANGUAGE, SLIPPED, SWAPPED
from fluinad_monitor.data.parent import Parent
from fluinad_monitor.data.rehearsal import OldShare
from fluinad_monitor.decisions.verdict import listed
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.next_steps.commands import CURED_BY_HARDENING, curable_kinds
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Editor
from fluinad_monitor.run.forecast import Forecast
from fluinad_monitor.text.characters import named_characters

_STRETCHES_TO_NAME = 5
_FAULTS = {
    "joined": "lost one of two sentences on a line",
    "fragment": "made up words for a line that had none",
}
_CURES = {"joined": "with two sentences on a line", "fragment": "with nothing to translate"}


# Where the name that `removed.jsonl` has for a reason would not make sense after a count.
_REASONS = {
    LANGUAGE: "in the wrong language",
    SWAPPED: "with source and target swapped",
    SLIPPED: "out of step by a line",
    DECODED_TWICE: "with a broken encoding",
}


def counted_reasons(reasons: Counter[str]) -> str:
    """List how many training pairs cleaning removed for each reason, the commonest first.

    >>> counted_reasons(Counter(language=6, misaligned=40))
    '40 misaligned, 6 in the wrong language'
    """
    counts = reasons.most_common()
    return ", ".join(f"{count:,} {_REASONS.get(reason, reason)}" for reason, count in counts)


def of_parent(parent: Parent | None, forecast: Forecast) -> Iterator[str]:
    """Say which model is being adapted, and whether it seems unlikely to forget its old domain."""
    if not parent:
        yield "No --parent was given, so nothing is known of the model's vocabulary or its faults."
        return
    if parent.weights:
        yield f"The parent is {parent.weights} of {parent.name}."
    if forecast.unused_vocabulary is not None and not forecast.expects_forgetting:
        yield (
            f"The new text uses all but {forecast.unused_vocabulary:.0%} of the parent's "
            "vocabulary, so that gives no reason to expect forgetting."
        )


def of_cleaning(kept: int, removals: Removals, file: Path, cleaner: Cleaner) -> Iterator[str]:
    """Say how many new-domain pairs cleaning kept, and why it removed the others."""
    sentence = f"Kept {kept:,} of the new text's {cleaner.size:,} pairs."
    if removals.reasons:
        sentence += f" Those that were removed are in {file}: {counted_reasons(removals.reasons)}."
    yield sentence
    if not cleaner.has_learnt:
        yield "The new text is too small to find its misaligned pairs, so none was removed as such."
    for first, last in removals.stretches[:_STRETCHES_TO_NAME]:
        yield f"In lines {first:,} to {last:,}, one side has slipped by a line against the other."


def of_reading(set_apart: int, line_breaks: int, pairs_with_line_breaks: int) -> Iterator[str]:
    """Say how many pairs had line breaks made into spaces, and how many became the dev set."""
    if line_breaks:
        yield (
            f"Line breaks became spaces in {pairs_with_line_breaks:,} of the pairs, since a "
            "trainer reads one segment a line."
        )
    if set_apart:
        yield f"Set {set_apart:,} pairs apart as the new domain's dev set."


def of_characters(gained: Sequence[str], lost: Collection[str], folder: Path) -> Iterator[str]:
    """Say which characters were added to a copy of the parent model, and which it still lacks."""
    yield f"Gave a copy of the parent the characters {named_characters(gained)}. It is in {folder}."
    left = sorted(set(lost).difference(gained))
    if left:
        yield f"The copy still lacks {named_characters(left)}, which its tokenizer drops."


def kinds_to_harden(failed: Iterable[str], editor: Editor) -> list[str]:
    """List the kinds of probe that the parent model failed and training pairs can be made for."""
    return [kind.name for kind in KINDS if kind.name in failed and not editor.why_off(kind)]


def of_probes(probed: Probed, editor: Editor) -> Iterator[str]:
    """Say how the parent model did on each kind of probe (edited test sentence).

    Where no training pairs can be made to cure a failure, say why.
    """
    failed = curable_kinds(probed)
    for kind in (kind for kind in KINDS if kind.name in failed):
        rate, obstacle = probed.kinds[kind.name], editor.why_off(kind)
        sentence = f"The parent {_FAULTS[kind.name]} in {rate.failed} of {rate.probes} tests."
        if obstacle:
            sentence += f" No training pairs could be made to cure that: {obstacle}."
        yield sentence
    for name, rate in probed.kinds.items():
        if name in failed:
            continue
        sentence = f"The parent {_FAULTS[name]} in {rate.failed} of {rate.probes} tests"
        if rate.vocabulary:
            yield (
                f"{sentence}. In {rate.vocabulary} of them its vocabulary lacks the tokens, which "
                "no data can cure."
            )
        else:
            yield f"{sentence}, so no training pairs were added for that."
    for name in CURED_BY_HARDENING:
        if name in probed.off:
            yield f"The parent was not tested with lines {_CURES[name]}: {probed.off[name]}."


def of_additions(hardening: Mapping[str, int], character_pairs: int) -> Iterator[str]:
    """Say how many training pairs were added to cure failed probes and teach new characters."""
    added = [f"{count:,} pairs {_CURES[kind]}" for kind, count in hardening.items() if count]
    if character_pairs:
        added.append(f"{character_pairs:,} pairs with the new characters")
    if added:
        yield f"Added {listed(added)}."


def of_missing_old_text(parent: Parent | None) -> Iterator[str]:
    """Say why no old-domain text was mixed into the training text, and how to supply some."""
    sentence = "No old-domain text was mixed in"
    if parent and not parent.is_hugging_face:
        sentence += ", since the files that the parent was trained on cannot be found"
    advice = "give a few thousand sentence pairs of that domain as --old-source and --old-target"
    if parent:
        advice += ". Sources alone will do, since the parent can translate them"
    yield f"{sentence}. To keep the model good at its old domain, {advice}."


def of_old_pairs(old: OldText, size: int, found: DrawnPairs) -> Iterator[str]:
    """Say where the old-domain pairs came from, and how many were left out or set apart."""
    drawn = found.pairs.size + found.unfit + len(found.dev_rows)
    amount = f"all {size:,}" if drawn == size else f"a random {drawn:,} of the {size:,}"
    whose = ", which the parent was trained on" if old.is_parents_own else ""
    if old.has_targets:
        yield (
            f"Took {amount} old pairs in {old.name}{whose}. Left out {found.unfit:,} that are "
            "faulty, too long, or also in the new text or a dev set."
        )
    else:
        yield (
            f"The parent translated {amount} old sources in {old.name}. Left out {found.unfit:,} "
            "that failed our checks, are too long, or are also in the new text or a dev set."
        )
    if found.dev_rows:
        yield (
            f"Set {len(found.dev_rows):,} old pairs apart as a dev set. If the parent was trained "
            "on them, they overstate forgetting; --dev-set names a set that it has not seen."
        )


def of_mixture(
    share: OldShare, old_pairs: int, pairs: int, repeats: int, different: int
) -> Iterator[str]:
    """Say what share of the training text is old, why, and how often the new text is repeated."""
    if old_pairs:
        sentence = f"Old pairs make up {old_pairs / pairs:.0%} of the {pairs:,} training pairs"
        if f"{old_pairs / pairs:.0%}" == f"{share.share:.0%}":
            yield f"{sentence}, because {share.why}."
        else:
            yield (
                f"{sentence}. The aim was {share.share:.0%}, because {share.why}, but "
                f"{different:,} different old pairs are too few for that. Give more of them as "
                "--old-source and --old-target."
            )
    if repeats > 1:
        yield (
            f"The new text is written {repeats} times, to make room for many different old pairs. "
            "So train for your usual number of updates, which is now fewer epochs."
        )


def of_old_dev_sets(names: Collection[str], *, has_parent: bool) -> Iterator[str]:
    """Warn that forgetting will not be measured, if the old domain has no dev set."""
    if has_parent and not names:
        yield (
            "There is no dev set of the old domain, so forgetting will not be measured. Name a few "
            "hundred pairs that people translated with --dev-set old SOURCE REFERENCE."
        )
