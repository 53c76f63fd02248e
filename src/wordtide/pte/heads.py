"""Linear classifiers on texts' vectors and on their terms, before they are blended."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from wordtide.batches import slices
from wordtide.pte.linear import fit_svm
from wordtide.pte.model import softmax
from wordtide.text.counts import document_frequency, inverse_frequency, pair_keys, presence, tfidf
from wordtide.text.tokens import Tokens

MOST_TERM_WEIGHTS = 24_000_000
"""Terms times classes. With many classes, only the most frequent terms get weights."""
_MOST_TERMS = 2_000_000
_MANY_TOKENS = 300_000  # from here on, a pair must be in two texts
_PAIR_WEIGHT = 0.75
_RIDGE = 2.0
_LOGISTIC_PENALTY = 0.5  # 1 / C
_BATCH_SCORES = 100_000


class Head(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, features: np.ndarray | sparse.csr_matrix) -> np.ndarray:
        return features @ self.weights + self.bias


class Terms(NamedTuple):
    """The words and pairs of words that may get weights of their own."""

    words: np.ndarray
    pairs: np.ndarray
    least: int
    """How many training texts must hold a pair."""


def choose_terms(tokens: Tokens, class_count: int) -> Terms:
    least = 1 if len(tokens.ids) < _MANY_TOKENS else 2
    word_counts = np.bincount(tokens.ids)
    pairs, pair_counts = np.unique(pair_keys(tokens)[0], return_counts=True)
    pairs, pair_counts = pairs[pair_counts >= least], pair_counts[pair_counts >= least]
    counts = np.concatenate([word_counts, pair_counts])
    most = min(MOST_TERM_WEIGHTS // class_count, _MOST_TERMS)
    chosen = np.flatnonzero(counts)
    if len(chosen) > most:
        chosen = np.sort(np.argsort(-counts, kind="stable")[:most])
    is_word = chosen < len(word_counts)
    return Terms(chosen[is_word], pairs[chosen[~is_word] - len(word_counts)], least)


def term_weights(
    counts: sparse.csr_matrix, terms: Terms, classes: np.ndarray, class_count: int
) -> np.ndarray:
    """Inverse document frequency, and zero for the terms that these texts alone would not give."""
    weights, frequency = inverse_frequency(counts), document_frequency(counts)
    pairs = slice(len(terms.words), None)
    weights[pairs] *= _PAIR_WEIGHT * (frequency[pairs] >= terms.least)
    weights[frequency == 0] = 0
    if class_count == 2:
        # Terms that lean to one class count for more (after Wang and Manning 2012).
        held = _sums_by_class(presence(counts), classes, 2)
        shares = (held.sum(axis=0) + 1) / (held.sum() + 2)
        leaning = np.diff(np.log(held / shares + 2), axis=1)[:, 0]
        weights *= np.sqrt(np.abs(leaning) + 0.05)
    return weights


def term_heads(
    counts: sparse.csr_matrix, weights: np.ndarray, classes: np.ndarray, class_count: int, seed: int
) -> list[Head]:
    """A linear SVM, and complement naive Bayes (Rennie et al. 2003). They err differently."""
    features = tfidf(counts, weights)
    svm = Head(*fit_svm(features, classes, class_count, seed))
    own = _sums_by_class(features, classes, class_count)
    others = np.maximum(own.sum(axis=1, keepdims=True) - own, 0) + np.float32(0.1)
    bayes = -np.log(others / (weights > 0).dot(others).clip(0.1))
    bayes -= bayes.mean(axis=1, keepdims=True)
    return [svm, Head(bayes, np.zeros(class_count, np.float32))]


def ridge_head(vectors: np.ndarray, classes: np.ndarray, class_count: int) -> Head:
    """Least squares onto each class's indicator."""
    mean = vectors.mean(axis=0)
    sizes = np.bincount(classes, minlength=class_count)
    scatter = vectors.T @ vectors - len(classes) * np.outer(mean, mean) + _RIDGE * np.eye(len(mean))
    sums = _sums_by_class(vectors, classes, class_count) - np.outer(mean, sizes)
    weights, shares = np.linalg.solve(scatter, sums), sizes / len(classes)
    return Head(weights.astype(np.float32), (shares - mean @ weights).astype(np.float32))


def logistic_head(vectors: np.ndarray, classes: np.ndarray, class_count: int) -> Head:
    """The paper's classifier. Importing scikit-learn's would add a fifth to the peak memory."""
    size, width = vectors.shape
    # Two classes share one weight between two columns, which would halve its penalty.
    penalty = _LOGISTIC_PENALTY * (2 if class_count == 2 else 1)
    batches = slices(np.full(size, class_count), _BATCH_SCORES)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        table = point.reshape(width + 1, class_count)
        head = Head(table[:-1].astype(np.float32), table[-1].astype(np.float32))
        value, slope = penalty * (table[:-1] ** 2).sum() / 2, penalty * table
        slope[-1] = 0
        for rows in batches:
            errors = softmax(head.scores(vectors[rows]))
            right = np.arange(len(errors)), classes[rows]
            value -= np.log(errors[right] + 1e-300).sum()
            errors[right] -= 1
            slope[:-1] += vectors[rows].T @ errors.astype(np.float32)
            slope[-1] += errors.sum(axis=0)
        return value / size, slope.ravel() / size

    start, limits = np.zeros((width + 1) * class_count), {"maxiter": 200, "gtol": 1e-4, "ftol": 0}
    point = minimize(loss, start, jac=True, method="L-BFGS-B", options=limits).x
    table = point.reshape(width + 1, class_count).astype(np.float32)
    return Head(table[:-1], table[-1])


def _sums_by_class(
    rows: np.ndarray | sparse.csr_matrix, classes: np.ndarray, class_count: int
) -> np.ndarray:
    """Columns by classes."""
    ones = np.ones(len(classes), np.float32)
    members = sparse.csr_matrix(
        (ones, (classes, np.arange(len(classes)))), shape=(class_count, len(classes))
    )
    sums = members @ rows
    return np.ascontiguousarray((sums.toarray() if sparse.issparse(sums) else sums).T)
