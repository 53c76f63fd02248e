"""Where in time each of a document's terms was used, at several widths of time.

A term that one other document holds is other evidence than a term that hundreds hold, and so is
a number than a word. Each such class gets its own features, and the blend learns their worth.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from wordtide.dating.grid import totals
from wordtide.dating.methods.rich_terms import count_rich_terms
from wordtide.dating.signal import CountingSignal, State, per_entry
from wordtide.dating.terms import Documents, Kind, Terms
from wordtide.text.counts import presence, unit_rows, with_values

_BANDS = (1.5, 3.5, 11.5, 49.5)  # documents that hold the term
_CLASSES = len(_BANDS) + 2  # the last class is every term, weighted by how bursty it is


class Spread(CountingSignal):
    @property
    def count(self) -> Callable[[Documents], Terms]:
        return count_rich_terms

    def learn(self, terms: Terms, membership: sparse.csr_matrix) -> State:
        return super().learn(replace(terms, weights=presence(terms.weights)), membership)

    def weigh(self, terms: Terms) -> sparse.csr_matrix:
        return unit_rows(with_values(terms.weights, 1 + np.log(terms.weights.data)))

    def features(self, terms: Terms) -> np.ndarray:
        counts, weights = self.counts(terms), terms.weights
        frequency = totals(counts, 1)
        kinds = len(Kind) - (not self.settings.pieces)
        documents = weights.shape[0]
        rows = per_entry(weights, np.arange(documents)) * kinds + terms.kinds[weights.indices]
        bands = np.digitize(frequency, _BANDS)[weights.indices]
        by_band = sparse.csr_matrix(
            (weights.data, (rows * (_CLASSES - 1) + bands, weights.indices)),
            shape=(documents * kinds * (_CLASSES - 1), len(frequency)),
        )
        by_kind = sparse.csr_matrix(
            (weights.data, (rows, weights.indices)), shape=(documents * kinds, len(frequency))
        )
        features = []
        for knots in (*self.grid.scales, *self.grid.cycles.values()):
            near = counts @ knots
            shares = (self.state["sizes"] @ knots + 1) / (self.state["sizes"].sum() + 1)
            lift = (near.data / shares[near.indices]).astype(np.float32)
            table = with_values(near, np.log1p(lift / np.float32(np.sqrt(len(shares)))))
            bursty = self._burstiness(with_values(near, near.data * lift), frequency, knots, shares)
            by_burst = with_values(by_kind, by_kind.data * bursty[by_kind.indices])
            for classes in (by_band, by_burst):
                sums = (classes @ table).toarray()
                cells = sums @ knots.T.toarray() if self.grid.size < 200 else sums @ knots.T
                features.append(cells.reshape(documents, -1, self.grid.size))
        return np.concatenate(features, axis=1)

    def _burstiness(
        self,
        squares: sparse.csr_matrix,
        frequency: np.ndarray,
        knots: sparse.csr_matrix,
        shares: np.ndarray,
    ) -> np.ndarray:
        """How much more often than by chance two uses of a term fall near each other."""
        sizes = self.state["sizes"]
        with_itself = sizes @ (knots.power(2) @ (1 / shares)) / max(sizes.sum(), 1)
        pairs = frequency * np.maximum(frequency - 1, 0)
        excess = (totals(squares, 1) - frequency * with_itself - pairs) / (pairs + len(shares))
        return np.log1p(3 * np.maximum(excess, 0)).astype(np.float32)
