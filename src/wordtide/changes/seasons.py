"""Themes that come back at the same time every year."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wordtide.drift.features import Features
from wordtide.drift.gtest import signed_g

_MOST = 6
_LONGEST = 3  # months
_SURE = 50  # G over all the years
_RATIO = 2.5  # in season against out of it
_YEARS = 0.75  # the part of the years in which it must show


@dataclass(frozen=True)
class Returning:
    members: np.ndarray
    months: np.ndarray
    """A mask over the twelve months."""


def find_seasons(features: Features, worth: np.ndarray, month: np.ndarray) -> list[Returning]:
    """`month` counts each document's month from any January."""
    cells = worth, month % 12, np.arange(len(month) + 1)
    by_month = sparse.csr_matrix(cells, shape=(len(month), 12))
    counts, sizes = (features.holders @ by_month).toarray(), np.bincount(month % 12, worth, 12)
    windows = np.array(
        [(np.arange(12) - start) % 12 <= more for start in range(12) for more in range(_LONGEST)]
    )
    inside, size = counts @ windows.T, windows @ sizes
    g = signed_g(counts.sum(axis=1)[:, None] - inside, inside, sizes.sum() - size, size)
    best = g.max(axis=1)
    found: list[Returning] = []
    taken = np.zeros(len(month), bool)
    for feature in np.argsort(-best, kind="stable")[:150]:
        if best[feature] < _SURE or len(found) == _MOST:
            break
        months = windows[g[feature].argmax()]
        members = features.holders[feature].toarray().ravel() > 0
        is_fresh = taken[members & months[month % 12]].mean() < 0.3
        if is_fresh and comes_every_year(members, months, worth, month):
            found.append(Returning(members, months))
            taken |= members
    return found


def comes_every_year(
    members: np.ndarray, months: np.ndarray, worth: np.ndarray, month: np.ndarray
) -> bool:
    if not 0 < months.sum() <= _LONGEST + 1:
        return False
    opening = np.argmax(months & ~np.roll(months, 1))
    year = (month - opening + 4) // 12  # so that no season is cut by the turn of a year
    cell = 2 * (year - year.min()) + months[month % 12]
    sizes, held = (
        np.bincount(cell, w, cell.max() // 2 * 2 + 2).reshape(-1, 2)
        for w in (worth, worth * members)
    )
    seen = sizes.min(axis=1) >= 10
    rates = held[seen] / sizes[seen]
    shows = (rates[:, 1] >= _RATIO * rates[:, 0]) & (held[seen, 1] >= 3)
    return bool(shows.sum() >= max(2, _YEARS * seen.sum()))
