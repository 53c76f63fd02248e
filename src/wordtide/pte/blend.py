"""Weigh several classifiers by their scores on held-out texts, so that softmax is calibrated."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from wordtide.pte.model import softmax

_AGREEMENT = 4.0  # the pull of the log-weights towards each other, which matters with few texts
_BIAS_PENALTY = 10.0


class Blend(NamedTuple):
    weights: np.ndarray
    """One for each classifier."""
    bias: np.ndarray
    """One for each class."""

    def scores(self, scores: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, scores, 1) + self.bias


def fit_blend(scores: np.ndarray, classes: np.ndarray, *, with_bias: bool) -> Blend:
    """Minimise log loss. `scores` is classifiers by texts by classes."""
    heads, texts, class_count = scores.shape
    if not texts:
        return Blend(np.ones(heads, np.float32), np.zeros(class_count, np.float32))
    scores = scores - scores.mean(axis=2, keepdims=True)
    spreads = scores.std(axis=(1, 2))
    scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-6)
    flat = (scores * scales[:, None, None]).reshape(heads, -1).astype(np.float64)
    # Platt's soft targets: a few texts, all of them right, do not prove certainty.
    doubt = 1 / (texts + 2)
    truth = np.full((texts, class_count), doubt / (class_count - 1))
    truth[np.arange(texts), classes] = 1 - doubt

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs, bias = point[:heads], point[heads:]
        weights, apart = np.exp(logs), logs - logs.mean()
        chances = softmax((weights @ flat).reshape(texts, -1) + bias)
        errors = chances - truth
        value = -(truth * np.log(chances + 1e-300)).sum()
        value += (_AGREEMENT * apart @ apart + _BIAS_PENALTY * bias @ bias) / 2
        by_logs = weights * (flat @ errors.ravel()) + _AGREEMENT * apart
        by_bias = (errors.sum(axis=0) + _BIAS_PENALTY * bias) * with_bias
        return value / texts, np.concatenate([by_logs, by_bias]) / texts

    start = np.concatenate([np.full(heads, -np.log(heads)), np.zeros(class_count)])
    bounds = [(-5, 4)] * heads + [(None, None)] * class_count
    point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
    return Blend(
        (np.exp(point[:heads]) * scales).astype(np.float32), point[heads:].astype(np.float32)
    )
