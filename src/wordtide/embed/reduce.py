"""Vectors as points on a plane."""

import warnings

import numpy as np

from wordtide.progress import step

LARGEST_FIT = 20_000
"""t-SNE and UMAP lay out this many rows. Each other row takes the place of its nearest."""
_FEWEST = 10  # rows below which there are no neighbourhoods to keep, so PCA stands in
_BLOCK = 2_000


def reduce_to_plane(vectors: np.ndarray, method: str, seed: int) -> np.ndarray:
    """Points of shape (rows, 2), by "pca", "tsne" or "umap"."""
    # Both sets arrive one after the other, and neither may have the first claim on the layout.
    order = np.random.default_rng(seed).permutation(len(vectors))
    if method == "pca" or len(vectors) < _FEWEST:
        return _principal_components(vectors, 2).astype(np.float64)
    narrow = _principal_components(vectors, 50)
    if not narrow.any():
        return np.zeros((len(vectors), 2))
    fitted, rest = order[:LARGEST_FIT], order[LARGEST_FIT:]
    points = np.zeros((len(vectors), 2))
    sample = narrow[fitted]
    with step(f"Drawing the map ({method})"):
        points[fitted] = (_tsne if method == "tsne" else _umap)(sample, seed % 2**32)
    half_squares = (sample**2).sum(axis=1) / 2
    for start in range(0, len(rest), _BLOCK):
        rows = rest[start : start + _BLOCK]
        points[rows] = points[fitted[(narrow[rows] @ sample.T - half_squares).argmax(axis=1)]]
    return points


def _principal_components(vectors: np.ndarray, width: int) -> np.ndarray:
    """The leading components, with zeros for those that the vectors are too narrow to have."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64).astype(vectors.dtype)
    axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, ::-1][:, :width]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad(centred @ axes.astype(vectors.dtype), ((0, 0), (0, width - axes.shape[1])))


def _tsne(vectors: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(vectors) - 1) / 3)
    # Half the default steps at a coarser angle: the clusters have formed by then.
    model = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=seed)
    return model.fit_transform(vectors)


def _umap(vectors: np.ndarray, seed: int) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ImportWarning)  # about TensorFlow, which is not needed
        warnings.simplefilter("ignore", FutureWarning)  # about a default that will change
        from umap import UMAP

        model = UMAP(n_neighbors=min(15, len(vectors) - 1), random_state=seed, n_jobs=1)
        return model.fit_transform(vectors)
