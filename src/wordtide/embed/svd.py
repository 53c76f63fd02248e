"""A quick randomised SVD of a sparse matrix (Halko, Martinsson and Tropp 2011).

scikit-learn has one, but importing it takes longer than running this.
"""

import numpy as np
from scipy import sparse

from wordtide.batches import cores, map_batches


def principal_axes(
    matrix: sparse.csr_matrix, width: int, seed: int, *, iterations: int = 2
) -> np.ndarray:
    """The leading right singular vectors, as float32 of shape (columns, width).

    Where the matrix has a lower rank than `width`, the last axes are zero.
    """
    axes = np.zeros((matrix.shape[1], width), np.float32)
    if not matrix.nnz:
        return axes
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[0], width + 12), np.float32)
    found = _orthonormal(product(matrix.T, basis))
    for _ in range(iterations):
        found = _orthonormal(product(matrix.T, product(matrix, found)))
    found = found[:, :width]
    axes[:, : found.shape[1]] = found
    return axes


def product(matrix: sparse.spmatrix, dense: np.ndarray) -> np.ndarray:
    """`matrix @ dense` on several cores, which SciPy does not use by itself."""
    blocks = np.array_split(dense, max(1, min(cores(), dense.shape[1] // 32)), axis=1)
    return np.hstack(list(map_batches(lambda block: matrix @ block, blocks)))


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """The left singular vectors, strongest first, by way of the small Gram matrix."""
    precise = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(precise.T @ precise)
    kept = np.flatnonzero(values > 1e-11 * values[-1])[::-1]
    return columns @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
