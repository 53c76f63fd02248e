"""Detectors that judge documents by their vectors, and the choice among them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from wordtide.errors import InputError, listed

DETECTORS = ("hyperbox", "polygon")
RULES = ("calibrated", "paper", "inside")
REDUCTIONS = ("pca", "tsne", "umap")


@dataclass(frozen=True)
class Detection:
    """What a detector found, for the rows of both sets."""

    scores: np.ndarray
    """Higher is more drifted. No row was scored by a model that was fitted on it."""
    flags: np.ndarray | None = None
    """The current rows that a plain rule detects, or None to have the scores calibrated."""
    points: np.ndarray | None = None
    """Each row's place on a map, of shape (rows, 2)."""
    outlines: tuple[np.ndarray, ...] = ()
    """Closed rings of shape (corners, 2) on that map. A ring inside another is a hole."""


@runtime_checkable
class Detector(Protocol):
    """Anything with these two members can be given to `compare` as its `detector`."""

    @property
    def name(self) -> str: ...

    def detect(
        self, vectors: np.ndarray, is_current: np.ndarray, folds: np.ndarray, seed: int
    ) -> Detection:
        """Score each row with a model of the reference rows that are not in the row's fold."""
        ...


def choose_detector(
    detector: str | Detector, *, rule: str = "calibrated", reduce: str = "pca"
) -> Detector:
    """The detector of that name, or the user's own."""
    check_choice("--rule", rule, RULES)
    check_choice("--reduce", reduce, REDUCTIONS)
    if isinstance(detector, Detector):
        return detector
    check_choice("--detector", detector, DETECTORS)
    if detector == "polygon":
        from wordtide.drift.polygon import Polygons

        return Polygons(rule=rule, reduce=reduce)
    from wordtide.drift.hyperbox import Hyperboxes

    return Hyperboxes(rule=rule)


def check_choice(option: str, given: object, allowed: tuple[str, ...]) -> None:
    if given not in allowed:
        raise InputError(f"{option} must be one of {listed(allowed)}; got {given!r}.")


def score_out_of_fold(
    score: Callable[[np.ndarray, np.ndarray], np.ndarray],
    vectors: np.ndarray,
    is_current: np.ndarray,
    folds: np.ndarray,
) -> np.ndarray:
    """Call `score(reference rows of the other folds, all rows of this fold)` for each fold.

    A fold that holds the whole reference has nothing to be compared with, and scores zero.
    """
    scores = np.zeros(len(vectors))
    for fold in np.unique(folds):
        held = folds == fold
        if (known := ~held & ~is_current).any():
            scores[held] = score(vectors[known], vectors[held])
    return scores
