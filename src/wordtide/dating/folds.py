"""Folds in which no document is judged by its own copy, or by another of its group."""

import numpy as np

from wordtide.dating.grid import precision
from wordtide.dating.terms import Documents, count_words
from wordtide.text.counts import document_frequency
from wordtide.text.hashes import mix

_HASHES, _BAND = 24, 3
_ALIKE = 0.6  # Jaccard similarity of two documents' uncommon words
_COMMON = 0.02  # a word in a larger share of the documents does not show a copy
_SPARSE_DAYS = 0.05


def occasions(first: np.ndarray, last: np.ndarray) -> np.ndarray | None:
    """Each document's day, if the reference was written on a few scattered days.

    Paragraphs of one speech or pages of one letter then share a day that a new document will not.
    """
    days = len(np.unique(first))
    is_sparse = 20 <= days < _SPARSE_DAYS * (last.max() - first.min())
    if not is_sparse or precision(first, last) > 1:
        return None
    return np.where(first == last, first, first.max() + 1 + np.arange(len(first)))


def find_units(documents: Documents, labels: list[np.ndarray]) -> np.ndarray:
    """Number the sets of documents that are linked as near-duplicates or by sharing any label."""
    links = [_same(label) for label in labels]
    left, right = np.concatenate([*links, *_near_duplicates(documents)], axis=1)
    unit = np.arange(len(documents))
    # SciPy has connected components, but importing them takes longer than this does.
    while (unit[left] != unit[right]).any():
        low, high = np.sort([unit[left], unit[right]], axis=0)
        np.minimum.at(unit, high, low)
        while (unit[unit] != unit).any():
            unit = unit[unit]
    return np.unique(unit, return_inverse=True)[1]


def assign_folds(unit: np.ndarray, cells: np.ndarray, hashes: np.ndarray, folds: int) -> np.ndarray:
    """Deal the units out in order of time and then of hash, so that every fold spans the time."""
    order = np.lexsort((hashes, cells))
    leaders = order[np.sort(np.unique(unit[order], return_index=True)[1])]
    fold = np.empty(len(leaders), np.int64)
    fold[unit[leaders]] = np.arange(len(leaders)) % folds
    return fold[unit]


def _same(values: np.ndarray) -> np.ndarray:
    """Links from each row to the first with its value."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    links = np.stack([np.arange(len(values)), first[inverse]])
    return links[:, links[0] != links[1]]


def _near_duplicates(documents: Documents) -> list[np.ndarray]:
    """Links between documents whose MinHash signatures mostly agree."""
    terms = documents.terms(count_words)
    most = max(_COMMON * len(documents), 10)
    terms = terms.where(document_frequency(terms.weights) <= most)
    rows = np.flatnonzero(np.diff(terms.weights.indptr) >= 4)
    if len(rows) < 2:
        return []
    held, keys = terms.weights[rows], terms.keys
    words = held.indices.astype(np.intp)
    signatures = np.stack(
        [
            np.minimum.reduceat(mix(keys, seed).astype(np.uint32)[words], held.indptr[:-1])
            for seed in range(_HASHES)
        ],
        axis=1,
    )
    links = []
    for band in np.split(signatures, _HASHES // _BAND, axis=1):
        left, right = candidates = _same(band.sum(axis=1, dtype=np.int64))
        alike = (signatures[left] == signatures[right]).mean(axis=1) >= _ALIKE
        links.append(rows[candidates[:, alike]])
    return links
