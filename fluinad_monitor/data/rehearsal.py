"""Rehearsal: how much old-domain text to mix into the new, so that the model does not forget.

Nothing is read here. These are functions of the sizes of the two texts.
"""

import math
from dataclasses import dataclass

from fluinad_monitor.run.forecast import Forecast

MOST_OLD_SHARE = 0.9
_FOR_A_NEW_DOMAIN, _FOR_A_PRETRAINED_MODEL, _FOR_A_NEAR_DOMAIN = 0.25, 0.2, 0.15
# The new text is repeated so that each old pair need be seen only once, and is not memorised.
_MOST_REPEATS = 8
_MOST_REPEATS_BESIDE_TRANSLATIONS = 2  # Each further pass would cost as many translations again.
_MOST_REPEATED_PAIRS = 200_000
_MOST_TRANSLATIONS = 50_000
_MOST_COPIES_OF_AN_OLD_PAIR = 3


@dataclass(frozen=True)
class OldShare:
    """The share of the training pairs that should be of the old domain, with the reason for it."""

    share: float
    why: str  # It goes on from "because".
    is_given: bool = False


def choose_share(given: float | None, forecast: Forecast, *, is_pretrained: bool) -> OldShare:
    """Choose the old domain's share of the training pairs, by how unlike the two domains are.

    A share that the user has `given` is used as it is.
    """
    if given is not None:
        return OldShare(given, "--old-share asks for that", is_given=True)
    if forecast.unused_vocabulary is None:
        return OldShare(_FOR_A_NEW_DOMAIN, "nothing shows that the two domains are alike")
    if not forecast.expects_forgetting:
        why = "the new text uses nearly all of the parent's vocabulary, and so is much like its own"
        return OldShare(_FOR_A_NEAR_DOMAIN, why)
    if is_pretrained:
        why = "the new text is unlike the parent's, but a pretrained model is slow to forget"
        return OldShare(_FOR_A_PRETRAINED_MODEL, why)
    return OldShare(_FOR_A_NEW_DOMAIN, "the new text is unlike the parent's")


def old_pairs_beside(new_pairs: int, share: float) -> int:
    """Count the old-domain pairs to add to `new_pairs` so that they are `share` of the total.

    >>> old_pairs_beside(300, 0.25)
    100
    """
    return round(new_pairs * share / (1 - share))


def different_pairs_wanted(new_pairs: int, share: float, *, are_translated: bool) -> int:
    """Count the distinct old-domain pairs worth drawing to mix with `new_pairs` new ones."""
    most = _MOST_REPEATS_BESIDE_TRANSLATIONS if are_translated else _MOST_REPEATS
    wanted = old_pairs_beside(new_pairs * _repeats_allowed(new_pairs, most), share)
    return min(wanted, _MOST_TRANSLATIONS) if are_translated else wanted


def repeats_beside(new_pairs: int, different_old_pairs: int, share: float) -> int:
    """Work out how often to repeat the new-domain text so that old-domain pairs are `share`."""
    for_one_pass = max(old_pairs_beside(new_pairs, share), 1)
    needed = math.floor(different_old_pairs / for_one_pass + 0.5)
    return max(min(needed, _repeats_allowed(new_pairs, _MOST_REPEATS)), 1)


def old_pairs_to_write(new_pairs: int, different_old_pairs: int, share: OldShare) -> int:
    """Count the old-domain pairs to put in the training text, repeated ones included.

    Too few different ones make a smaller share than was chosen, unless the user has named it.
    """
    wanted = old_pairs_beside(new_pairs, share.share) if different_old_pairs else 0
    if share.is_given:
        return wanted
    return min(wanted, _MOST_COPIES_OF_AN_OLD_PAIR * different_old_pairs)


def _repeats_allowed(new_pairs: int, most: int) -> int:
    return max(min(most, _MOST_REPEATED_PAIRS // new_pairs), 1)
