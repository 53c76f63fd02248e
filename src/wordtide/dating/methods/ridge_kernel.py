"""Dual coordinate descent for ridge regression with many targets at once.

It settles in a few passes where conjugate gradients, on tf-idf vectors, need dozens.
"""

import numpy as np

from wordtide.pte.compiled import compiled


@compiled
def descend(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    penalty: float,
) -> None:
    """Update `weights` from rows of length one, in the order given. This uses up `targets`."""
    width = targets.shape[1]
    change = np.empty(width, np.float32)
    for row in order:
        for k in range(width):
            change[k] = targets[row, k]
        for entry in range(starts[row], starts[row + 1]):
            value, own = values[entry], weights[columns[entry]]
            for k in range(width):
                change[k] -= value * own[k]
        for k in range(width):
            change[k] /= penalty + 1
            targets[row, k] -= penalty * change[k]
        for entry in range(starts[row], starts[row + 1]):
            value, own = values[entry], weights[columns[entry]]
            for k in range(width):
                own[k] += value * change[k]
