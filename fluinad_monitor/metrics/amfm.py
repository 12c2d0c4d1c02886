"""AM-FM, from Li's WAT 2015 talk on Banchs, D'Haro and Li (2015). Every score is from 0 to 1."""

import numpy as np

from fluinad_monitor.text.ragged import Array, ratio

# The talk's best weights on FM, for the harmonic mean, the weighted mean and the L2 norm.
ALPHAS = {"mam": (0.10, 0.60, 0.86), "xam": (0.30, 0.60, 0.80)}


def cosine(left: Array, right: Array) -> Array:
    """Row by row, and 0 for a zero vector."""

    def dot(a: Array, b: Array) -> Array:
        return np.asarray((a * b).sum(axis=1), np.float64)

    return np.clip(ratio(dot(left, right), np.sqrt(dot(left, left) * dot(right, right))), -1, 1)


def am(output: Array, other: Array) -> Array:
    """mAM between LSI projections of output and reference; xAM with those of the source."""
    adequacy: Array = np.maximum(cosine(output, other), 0)
    return adequacy


def absolute_fm(mean_lp: Array, is_empty: Array) -> Array:
    """The geometric mean of the words' n-gram probabilities."""
    return np.where(is_empty, 0, 10.0**mean_lp)


def relative_fm(output_fm: Array, reference_fm: Array) -> Array:
    """WAT's form: the lower of the two absolute scores over the higher."""
    return ratio(np.minimum(output_fm, reference_fm), np.maximum(output_fm, reference_fm))


def combinations(name: str, adequacy: Array, fm: Array) -> dict[str, Array]:
    """The three ways to join `mam` or `xam` with FM.

    >>> round(float(combinations("mam", np.array([1.0]), np.array([0.5]))["mam_fm_mean"][0]), 2)
    0.7
    """
    harmonic, mean, l2 = ALPHAS[name]
    return {
        f"{name}_fm_harmonic": ratio(adequacy * fm, harmonic * adequacy + (1 - harmonic) * fm),
        f"{name}_fm_mean": (1 - mean) * adequacy + mean * fm,
        f"{name}_fm_l2": np.sqrt((1 - l2) * adequacy**2 + l2 * fm**2),
    }
