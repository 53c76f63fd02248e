"""The Polygons detector (Wilke, Heindorf, Feldhans, Hammer and Ngonga)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wordtide.drift.detector import REDUCTIONS, RULES, Detection, check_choice, score_out_of_fold
from wordtide.embed.reduce import reduce_to_plane
from wordtide.errors import InputError, require

_CELLS = 256
_MARGIN = 32  # cells of empty border, so that every outline closes
_RUNGS = np.linspace(0, _CELLS - 1, _CELLS)


@dataclass(frozen=True, kw_only=True)
class Polygons:
    """Polygons around the dense regions of the reference, on a map of both sets.

    The polygons are the contour of a Gaussian kernel density that encloses `coverage` of the
    reference, and the score is the negative log density. The rule "paper" detects the documents
    outside the polygons, and "inside" those within, with the score's sign changed.
    """

    name: ClassVar[str] = "polygon"
    rule: str = "calibrated"
    reduce: str = "pca"
    coverage: float = 0.95

    def __post_init__(self) -> None:
        check_choice("--rule", self.rule, RULES)
        check_choice("--reduce", self.reduce, REDUCTIONS)
        if not 0 < self.coverage < 1:
            raise InputError(f"coverage must be between 0 and 1; got {self.coverage}.")
        if self.reduce == "umap":
            require("umap", extra="umap")

    def detect(
        self, vectors: np.ndarray, is_current: np.ndarray, folds: np.ndarray, seed: int
    ) -> Detection:
        from contourpy import contour_generator

        points = reduce_to_plane(vectors, self.reduce, seed)
        corner, extent = points.min(axis=0), np.ptp(points, axis=0)
        cell = np.where(extent > 0, extent, 1) / (_CELLS - 1 - 2 * _MARGIN)
        cells = (points - corner) / cell + _MARGIN
        scores = score_out_of_fold(_rarity, cells, is_current, folds)

        density = _density(cells[~is_current])
        at_points = _read(density, cells)
        # Just under the quantile, so that a pile of equal points is inside its own outline.
        level = np.quantile(at_points[~is_current], 1 - self.coverage) * (1 - 1e-6)
        rings = contour_generator(z=np.pad(density, 1).T, line_type="Separate").lines(level)
        outlines = tuple((np.asarray(ring) - 1 - _MARGIN) * cell + corner for ring in rings)
        if self.rule == "inside":
            return Detection(-scores, is_current & (at_points >= level), points, outlines)
        flags = is_current & (at_points < level) if self.rule == "paper" else None
        return Detection(scores, flags, points, outlines)


def _rarity(reference: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return -np.log(_read(_density(reference), cells) + np.finfo(float).tiny)


def _density(cells: np.ndarray) -> np.ndarray:
    """A kernel density on the grid, at a cost that is linear in the points."""
    counts = np.zeros((_CELLS, _CELLS))
    np.add.at(counts, tuple(np.rint(cells).astype(int).T), 1 / len(cells))
    # Scott's rule suits one round cloud; half of it keeps the gaps between clusters open.
    widths = np.maximum(0.5 * cells.std(axis=0) * len(cells) ** (-1 / 6), 1)
    across, down = (np.exp(-0.5 * ((_RUNGS[:, None] - _RUNGS) / w) ** 2) / w for w in widths)
    return across @ counts @ down


def _read(grid: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The grid's values between its nodes."""
    from scipy.ndimage import map_coordinates

    return map_coordinates(grid, cells.T, order=1)
