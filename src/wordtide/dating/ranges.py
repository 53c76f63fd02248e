"""From probabilities by cell to a date and a range, and the calibration of those ranges."""

import numpy as np

from wordtide.dating.grid import Grid

LEVELS = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.995, 1])
_MARGIN = 1.0  # standard errors
_MOST_CREDIT = 0.25


def shortest_ranges(chances: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The first and last cell of each row's shortest run that holds `level` of its probability."""
    documents, cells = chances.shape
    before = np.zeros((documents, cells + 1))
    np.cumsum(chances, axis=1, dtype=np.float64, out=before[:, 1:])
    before /= before[:, -1:]
    # Lifting each row above the last lets one search serve them all.
    before += 3 * np.arange(documents)[:, None]
    reach = before[:, :-1] + np.clip(level - 1e-9, 1e-9, None)
    stop = np.searchsorted(before.ravel(), reach) - (cells + 1) * np.arange(documents)[:, None]
    held = np.take_along_axis(before, np.minimum(stop, cells), axis=1) - before[:, :-1]
    first = np.where(stop > cells, np.inf, stop - np.arange(cells) - held / 2).argmin(axis=1)
    return first, stop[np.arange(documents), first] - 1


def median_days(chances: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The day with half the probability on either side, which has the least expected error.

    `starts` and `stops` are documents by cells: a cell's first day, and the day after its last.
    """
    reached = np.cumsum(chances, axis=1)
    half = reached[:, -1] / 2
    at = np.arange(len(chances)), (reached < half[:, None]).sum(axis=1)
    within = np.clip(1 - (reached[at] - half) / chances[at], 0, 1 - 1e-6)
    return starts[at] + (within * (stops[at] - starts[at])).astype(np.int64)


def share_within(
    first: np.ndarray, last: np.ndarray, earliest: np.ndarray, latest: np.ndarray
) -> np.ndarray:
    """How much of each stated date lies in its range: 0 or 1 for a date that is one day."""
    shared = np.minimum(last, latest) - np.maximum(first, earliest) + 1
    return np.maximum(shared, 0) / (last - first + 1)


def measure_coverage(
    grid: Grid, chances: np.ndarray, first: np.ndarray, last: np.ndarray, units: int
) -> np.ndarray:
    """How often ranges can be trusted to hold at each of `LEVELS`, from held-out documents.

    It errs low by a margin that shrinks with `units`, the number of independent documents, so a
    small reference gives wide ranges.
    """
    held = []
    for level in LEVELS:
        low, high = shortest_ranges(chances, level)
        held.append(share_within(first, last, grid.edges[low], grid.edges[high + 1] - 1).mean())
    share = np.maximum.accumulate(held) * units / (units + 1)
    share -= _MARGIN * np.sqrt(share * (1 - share) / units)
    # Easy reference documents must not vouch for a hard one that the model itself doubts.
    credit = 1 + _MOST_CREDIT * units / (units + 300)
    return np.maximum.accumulate(np.clip(share, 0, credit * LEVELS))


def level_for(confidence: float, coverage: np.ndarray) -> float:
    """The probability that a range must hold, for the truth to be in it this often."""
    return float(np.interp(confidence, coverage + 1e-9 * np.arange(len(coverage)), LEVELS))
