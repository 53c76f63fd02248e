"""Linear classifiers on texts' vectors and on their terms, before they are blended."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordtide.pte.linear import fit_svm
from wordtide.text.counts import document_frequency, inverse_frequency, pair_keys, presence, tfidf
from wordtide.text.tokens import Tokens

MOST_TERM_WEIGHTS = 24_000_000
"""Terms times classes. With many classes, only the most frequent terms get weights."""
_MOST_TERMS = 2_000_000
_MANY_TOKENS = 300_000  # from here on, a pair must be in two texts
_PAIR_WEIGHT = 0.75
_RIDGE = 2.0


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
    centred = vectors - mean
    covariance = (centred.T @ centred).astype(np.float64) + _RIDGE * np.eye(len(mean))
    weights = np.linalg.solve(covariance, _sums_by_class(centred, classes, class_count))
    shares = np.bincount(classes, minlength=class_count) / len(classes)
    return Head(weights.astype(np.float32), (shares - mean @ weights).astype(np.float32))


def logistic_head(vectors: np.ndarray, classes: np.ndarray, class_count: int) -> Head:
    """The paper's classifier. A class with no text here gets a score that never wins."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((vectors.shape[1], class_count), np.float32)
    bias = np.full(class_count, -30, np.float32)
    present = np.unique(classes)
    bias[present] = 0
    if len(present) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = LogisticRegression(C=2, max_iter=200).fit(vectors, classes)
        scored = present[1:] if len(present) == 2 else present
        weights[:, scored] = fitted.coef_.T
        bias[scored] = fitted.intercept_
    return Head(weights, bias)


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
