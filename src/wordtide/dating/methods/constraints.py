"""Time expressions as learned constraints on the date (after Chambers 2012).

For each kind of expression, and each word that comes before one, the reference shows how far the
writing date lies from the date mentioned: "since 2005" is rarely written before 2005.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.batches import slices
from wordtide.dating.grid import CYCLES, totals
from wordtide.dating.signal import Signal, State
from wordtide.dating.terms import Documents, Terms
from wordtide.text.counts import unit_rows
from wordtide.text.hashes import string_hashes
from wordtide.text.time_expressions import KINDS, find_time_expressions
from wordtide.text.tokens import encode

_STEPS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 23, 32, 46, 64, 100, 180, 366, 731, 1461, 3000, 6000])
_STEPS = np.append(_STEPS, [12_000, 25_000])
_BIN_EDGES = np.concatenate([1 - _STEPS[::-1], _STEPS])  # days after the date mentioned
_BINS = len(_BIN_EDGES) + 1
_RECURS = {"day of year": "year", "month of year": "year", "weekday": "week"}
_CYCLE = np.array([CYCLES[_RECURS[kind]] if kind in _RECURS else 1e9 for kind in KINDS])
_FAMILY = np.array([list(_RECURS).index(kind) + 1 if kind in _RECURS else 0 for kind in KINDS])
_KIND_SHRINKAGE, _CUE_SHRINKAGE = 2, 3  # mentions


def count_expressions(documents: Documents) -> Terms:
    found = find_time_expressions(documents.texts)
    ids, _ = encode(found["phrase"])
    distinct = found.unique("phrase", keep="first", maintain_order=True)
    columns = distinct.select(
        pl.col("first", "last").cast(pl.Int64),
        key=pl.Series(string_hashes(distinct["kind"] + " " + distinct["cue"])),
        spelling="phrase",
        kind=pl.col("kind").cast(pl.Enum(KINDS)).to_physical().cast(pl.Int64),
    )
    entries = np.ones(len(ids), np.float32), (found["row"].to_numpy(), ids)
    counts = sparse.csr_matrix(entries, shape=(len(documents), len(columns)))
    return Terms(counts, columns, documents.texts)


class Constraints(Signal):
    @property
    def count(self) -> Callable[[Documents], Terms]:
        return count_expressions

    def learn(self, terms: Terms, membership: sparse.csr_matrix) -> State:
        """How much commoner each distance is than it would be if mentions said nothing."""
        keys, first, cue = np.unique(terms.keys, return_index=True, return_inverse=True)
        seen, by_chance = np.zeros((2, len(keys) * _BINS))
        written, mentions = (terms.weights.T @ membership).tocsr(), totals(terms.weights)
        shares = totals(membership) / membership.shape[0]
        for rows in slices(np.full(len(cue), self.grid.size), 2_000_000):
            slots = (cue[rows, None] * _BINS + self._distances(terms.columns[rows])).ravel()
            seen += np.bincount(slots, written[rows].toarray().ravel(), len(seen))
            by_chance += np.bincount(slots, np.outer(mentions[rows], shares).ravel(), len(seen))
        seen, by_chance = seen.reshape(-1, _BINS), by_chance.reshape(-1, _BINS)
        kind = terms.columns["kind"].to_numpy()[first]
        of_kind = np.eye(len(KINDS))[kind].T
        by_kind = (of_kind @ seen + _KIND_SHRINKAGE) / (of_kind @ by_chance + _KIND_SHRINKAGE)
        by_cue = (seen + _CUE_SHRINKAGE) / (by_chance + _CUE_SHRINKAGE / by_kind[kind])
        return {
            "keys": keys,
            "by_kind": np.log(by_kind).astype(np.float32),
            "by_cue": np.log(by_cue).astype(np.float32),
        }

    def weigh(self, terms: Terms) -> sparse.csr_matrix:
        return unit_rows(terms.weights)

    def features(self, terms: Terms) -> np.ndarray:
        kind, cue = terms.columns["kind"].to_numpy(), terms.among(self.state["keys"])
        by_kind = self.state["by_kind"][kind]
        by_cue = by_kind.copy()
        by_cue[cue >= 0] = self.state["by_cue"][cue[cue >= 0]]
        distances = self._distances(terms.columns)
        families = np.unique(_FAMILY[2 * self.grid.cell.days < _CYCLE])
        features = [
            terms.weights[:, own] @ np.take_along_axis(table[own], distances[own], axis=1)
            for own in (_FAMILY[kind] == family for family in families)
            for table in (by_kind, by_cue)
        ]
        return np.stack(features, axis=1)

    def _distances(self, columns: pl.DataFrame) -> np.ndarray:
        """Mentions by cells: the bin of the gap between them. "3 March" is the nearest such day."""
        first, last, kind = (
            columns[name].to_numpy()[:, None] for name in ("first", "last", "kind")
        )
        start, end = self.grid.edges[:-1], self.grid.edges[1:] - 1
        shift = np.round(np.round((start + end - first - last) / 2 / _CYCLE[kind]) * _CYCLE[kind])
        gap = np.maximum(start - shift - last, 0) + np.minimum(end - shift - first, 0)
        return np.digitize(gap, _BIN_EDGES)
