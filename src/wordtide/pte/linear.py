"""One-against-the-rest linear SVMs on sparse rows, sixteen classes to a machine vector.

The solver is dual coordinate descent on the squared hinge loss (Hsieh et al. 2008). It needs no
learning rate, and a term's weights for sixteen classes are one cache line.
"""

import numpy as np
from scipy import sparse

from wordtide.batches import map_batches
from wordtide.pte.compiled import (
    LINE,
    aligned_zeros,
    at_least,
    compiled,
    load,
    prefetch,
    store,
    total,
)

_ONE = (0,)  # the shape of a row of one cache line
_SOFTNESS = np.float32(0.5)  # 1 / 2C, for C = 1
_BIAS = np.float32(0.3)  # the value of the constant feature
_TOLERANCE = 1e-3  # of a sweep's squared steps, against the first sweep's
_MOST_SWEEPS = 30


def fit_svm(
    features: sparse.csr_matrix, classes: np.ndarray, count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The weights (features by classes) and biases for rows of about unit length."""
    height, width = features.shape
    matrix = features.indptr.astype(np.int64), features.indices.view(np.uint32), features.data
    solution = np.empty((width + 1, count), np.float32)

    def solve(first: int) -> None:
        lanes = min(LINE, count - first)
        signs = aligned_zeros(count, LINE)  # unused lanes have sign 0, and never move
        signs[:, :lanes] = -1
        np.fill_diagonal(signs[first : first + lanes], 1)
        duals, weights = aligned_zeros(height, LINE), aligned_zeros(width + 1, LINE)
        random = np.random.default_rng(seed)
        steps = []
        for _ in range(_MOST_SWEEPS):
            order = random.permutation(height)
            steps.append(_sweep(*matrix, order, classes, signs, duals, weights))
            if steps[-1] <= _TOLERANCE * steps[0]:
                break
        solution[:, first : first + lanes] = weights[:, :lanes]

    list(map_batches(solve, range(0, count, LINE)))
    return solution[:-1], solution[-1] * _BIAS


@compiled
def _sweep(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    classes: np.ndarray,
    signs: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Visit the rows in `order` once. Returns the sum of their squared dual steps.

    The last row of `weights` belongs to the constant feature.
    """
    moved, last = 0.0, len(weights) - 1
    for turn in range(len(order)):
        row = order[turn]
        ahead = order[min(turn + 1, len(order) - 1)]
        prefetch(duals, ahead, _ONE)
        for at in range(pointers[ahead], pointers[ahead + 1]):
            prefetch(weights, columns[np.uint64(at)], _ONE)
        sign, dual = load(signs, classes[row], _ONE), load(duals, row, _ONE)
        score, square = load(weights, last, _ONE) * _BIAS, _SOFTNESS + _BIAS * _BIAS
        for at in range(pointers[row], pointers[row + 1]):
            value = values[np.uint64(at)]
            score = score + load(weights, columns[np.uint64(at)], _ONE) * value
            square += value * value
        slope = (score - sign) * sign + dual * _SOFTNESS
        new = at_least(dual - slope * (1 / square), 0)
        change = (new - dual) * sign
        size = total(change * change)
        if size > 0:
            moved += size
            store(duals, row, new)
            store(weights, last, load(weights, last, _ONE) + change * _BIAS)
            for at in range(pointers[row], pointers[row + 1]):
                column = columns[np.uint64(at)]
                store(weights, column, load(weights, column, _ONE) + change * values[np.uint64(at)])
    return moved
