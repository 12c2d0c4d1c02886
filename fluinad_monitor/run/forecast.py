"""What will go wrong in training, as far as the text and the model show it beforehand."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fluinad_monitor.text.characters import named_characters
from fluinad_monitor.text.corpus import Sample
from fluinad_monitor.text.fingerprints import fingerprint
from fluinad_monitor.text.translation import Limits

PAIRS_TO_INSPECT = 100_000
# A model's own training text leaves nothing unused. With a small vocabulary, a domain that leaves
# only 14% unused can still cost over half of the old BLEU, so the limit is far below that.
_UNUSED_IN_A_NEW_DOMAIN = 0.03


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """Problems to expect from training a model on a text, such as characters it cannot write."""

    pairs: int  # Those that were inspected.
    # The share of the model's target vocabulary that the text never uses, if that is known.
    unused_vocabulary: float | None
    lost_characters: list[str]  # Those that the model has no token for, the commonest first.
    pairs_with_lost_characters: int
    too_long: int  # Pairs over the model's length limit.
    dev_segments_in_training: int

    @property
    def expects_forgetting(self) -> bool:
        """Whether the text is so unlike the parent's that the model will forget its old domain."""
        return (self.unused_vocabulary or 0) >= _UNUSED_IN_A_NEW_DOMAIN

    def warnings(self) -> Iterator[str]:
        """Yield a sentence for each thing that will go wrong."""
        if self.expects_forgetting:
            yield (
                f"The training text never uses {self.unused_vocabulary:.0%} of the parent's "
                "vocabulary, so expect a model that is trained on it alone to forget its old "
                "domain."
            )
        if self.lost_characters:
            yield (
                f"The model cannot read or write the characters "
                f"{named_characters(self.lost_characters)}, which are in "
                f"{self.pairs_with_lost_characters:,} of {self.pairs:,} training pairs."
            )
        if self.too_long:
            yield (
                f"The model's length limit is too low for {self.too_long:,} of {self.pairs:,} "
                "training pairs, which the trainer will leave out or cut short."
            )
        if self.dev_segments_in_training:
            yield (
                f"The training text has {self.dev_segments_in_training:,} of the dev set's "
                "segments, so the model will look better on that set than it is."
            )


def forecast_for(
    rows: Iterable[Sequence[str]], limits: Limits, dev_sources: Collection[str]
) -> Forecast:
    """Predict training problems, such as unknown characters, long pairs and dev set overlap.

    A row has its source first and its target last.
    """
    dev_keys = [fingerprint(source) for source in dev_sources if source.strip()]
    unseen = set(dev_keys)
    sample = Sample[Sequence[str]](PAIRS_TO_INSPECT, seed=1)
    lost_characters = Counter[str]()
    lossy_pairs = too_long = 0
    for row in rows:
        source, target = row[0], row[-1]
        if sample.wants_next():
            sample.add(row)
        lost = limits.unreadable(source) | limits.unwritable(target)
        lost_characters.update(sorted(lost))
        lossy_pairs += bool(lost)
        too_long += not limits.fits(source, target)
        if unseen:
            unseen.discard(fingerprint(source))
    sampled = sample.in_order()
    return Forecast(
        pairs=sample.offered,
        unused_vocabulary=limits.unused_share(
            [row[0] for row in sampled], [row[-1] for row in sampled]
        ),
        lost_characters=[character for character, _ in lost_characters.most_common()],
        pairs_with_lost_characters=lossy_pairs,
        too_long=too_long,
        dev_segments_in_training=sum(key not in unseen for key in dev_keys),
    )
