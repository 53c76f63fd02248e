"""The G-test of a two-by-two table, for many tables at once."""

import math

import numpy as np
from numpy.typing import ArrayLike


def signed_g(
    before: ArrayLike, after: ArrayLike, reference: float | np.ndarray, current: float | np.ndarray
) -> np.ndarray:
    """G for `before` of the reference against `after` of the current set; negative for a fall."""
    before, after = np.asarray(before, np.float64), np.asarray(after, np.float64)
    g = (
        margin(before, reference)
        + margin(after, current)
        - margin(before + after, reference + current)
    )
    return np.maximum(g, 0) * np.sign(after * reference - before * current)


def margin(count: np.ndarray, total: float | np.ndarray) -> np.ndarray:
    """Twice the log-likelihood of `count` in `total`, at the rate that fits them best."""
    return 2 * (_xlogx(count) + _xlogx(total - count) - _xlogx(total))


def corrected_g(
    before: ArrayLike, after: ArrayLike, reference: float, current: float
) -> np.ndarray:
    """`signed_g` with Yates's correction, without which small counts look surer than they are."""
    before, after = np.asarray(before, np.float64), np.asarray(after, np.float64)
    shift = np.clip(after - (before + after) * current / max(reference + current, 1), -0.5, 0.5)
    return signed_g(before + shift, after - shift, reference, current)


def chance_of(g: float) -> float:
    """The p-value of a G in either direction, from chi-squared with one degree of freedom."""
    return math.erfc(math.sqrt(abs(g) / 2))


def _xlogx(values: np.ndarray | float) -> np.ndarray:
    return np.maximum(values, 0) * np.log(np.maximum(values, 1e-12))
