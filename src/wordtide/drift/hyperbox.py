"""The Hyperboxes detector (Wilke, Heindorf, Feldhans, Hammer and Ngonga)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wordtide.drift.detector import RULES, Detection, check_choice, score_out_of_fold
from wordtide.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Hyperboxes:
    """In each dimension, the interval from `percentile` to `100 - percentile` of the reference.

    The score is the number of dimensions in which a document is outside, plus a fraction that
    grows with how far outside it is. The rule "paper" detects the documents that are outside in
    any dimension. The rule "inside" follows the authors' code, which selects the documents that
    are inside in every dimension; the score then changes its sign.
    """

    name: ClassVar[str] = "hyperbox"
    rule: str = "calibrated"
    percentile: float = 0.995
    """The authors' setting, out of 100."""

    def __post_init__(self) -> None:
        check_choice("--rule", self.rule, RULES)
        if not 0 <= self.percentile < 50:
            raise InputError(f"percentile must be from 0 to under 50; got {self.percentile}.")

    def detect(
        self, vectors: np.ndarray, is_current: np.ndarray, folds: np.ndarray, seed: int
    ) -> Detection:
        scores = score_out_of_fold(self._score, vectors, is_current, folds)
        if self.rule == "calibrated":
            return Detection(scores)
        low, high = self._box(vectors[~is_current])
        outside = ((vectors < low) | (vectors > high)).any(axis=1)
        if self.rule == "inside":
            return Detection(-scores, is_current & ~outside)
        return Detection(scores, is_current & outside)

    def _box(self, reference: np.ndarray) -> np.ndarray:
        # Sorting along rows is vectorised, and several times faster than selecting in columns.
        ordered = np.sort(np.ascontiguousarray(reference.T))
        at = np.array([self.percentile, 100 - self.percentile]) / 100 * (len(reference) - 1)
        below, above = ordered[:, np.floor(at).astype(int)], ordered[:, np.ceil(at).astype(int)]
        return (below + (above - below) * (at % 1)).T.astype(reference.dtype)

    def _score(self, reference: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        low, high = self._box(reference)
        beyond = np.maximum(low - vectors, vectors - high)
        # In widths of the box, from -0.5 at its middle. It orders documents of equal count.
        farthest = (beyond / np.where(high > low, high - low, 1)).max(axis=1).astype(np.float64)
        return (beyond > 0).sum(axis=1) + (farthest + 0.5) / (farthest + 1.5)
