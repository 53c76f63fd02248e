"""One message that is sent many times. The main test counts it once, so it is tested apart."""

from typing import NamedTuple

import numpy as np

from wordtide.drift.gtest import signed_g

LEAST_COPIES = 10
_LEAST_RATIO = 2
_MANY = 10  # this many messages copied alike are a faulty export, not bursts


class Bursts(NamedTuple):
    p_value: float | None
    """For any burst at all; None where no message has enough copies to be tested."""
    families: np.ndarray
    g: np.ndarray
    """The evidence for each, negative if the burst is in the reference."""


def find_bursts(
    family: np.ndarray, is_current: np.ndarray, groups: np.ndarray, level: float
) -> Bursts:
    """Test each large family of rows by Fisher's exact test, with Bonferroni's correction."""
    large = np.flatnonzero(np.bincount(family) >= LEAST_COPIES)
    if not len(large) or is_current.all() or not is_current.any():
        return Bursts(None, large[:0], np.zeros(0))
    from scipy.special import gammaln

    # A group that repeats a message has sent it once.
    sent = np.unique(np.column_stack([family, is_current, groups]), axis=0)
    before, after = (
        np.bincount(sent[sent[:, 1] == s, 0], minlength=family.max() + 1) for s in (0, 1)
    )
    reference, current = int(before.sum()), int(after.sum())
    usual = usual_copies((before + after)[np.minimum(before, after) <= 1])
    before, after = before[large], after[large]
    g = signed_g(before, after, reference, current)
    low, high = np.sort([before / reference, after / current], axis=0)
    stands_out = (np.minimum(before, after) > 1) | (before + after > 2 * usual)
    enough = np.where(g > 0, after, before) >= LEAST_COPIES

    def log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    p_values = np.ones(len(large))
    for i in np.flatnonzero(stands_out & enough & (high >= _LEAST_RATIO * low)):
        size = before[i] + after[i]
        seen, own, other = (
            (after[i], current, reference) if g[i] > 0 else (before[i], reference, current)
        )
        k = np.arange(seen, min(size, own) + 1)
        ways = log_choose(own, k) + log_choose(other, size - k) - log_choose(own + other, size)
        p_values[i] = min(2 * len(large) * np.exp(ways).sum(), 1)
    found = p_values <= level
    return Bursts(float(p_values.min()), large[found], g[found])


def usual_copies(sizes: np.ndarray) -> int:
    """How many copies a faulty export gives, from the sizes of families in just one set."""
    return int(np.sort(sizes)[-_MANY]) if len(sizes) >= _MANY else 1
