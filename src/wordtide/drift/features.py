"""Stems and topics as the features whose rates are followed from period to period."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wordtide.drift.gtest import signed_g
from wordtide.drift.neighbours import indicator
from wordtide.drift.pool import Distinct, Pool
from wordtide.drift.space import COMMON, Space
from wordtide.drift.tree import topic_tree
from wordtide.text.counts import document_frequency, presence


@dataclass(frozen=True)
class Features:
    """Topics are numbered first, and then stems."""

    holders: sparse.csr_matrix
    """Features by documents, with ones."""
    topics: int

    @classmethod
    def of(cls, pool: Pool, distinct: Distinct, space: Space) -> "Features":
        # Loosely joined nodes are whole eras, which say nothing about what changed.
        tree = sparse.csr_matrix(topic_tree(space, least_lift=0.7))
        topics = tree @ indicator(space.views[-1].clusters, tree.shape[1])
        stems = presence(pool.stems.count(distinct.counts))
        common = stems[:, document_frequency(stems) >= COMMON]
        return cls(sparse.vstack([topics, common.T], "csr"), topics.shape[0])

    def surprises(self, weights: sparse.spmatrix, baseline: int) -> np.ndarray:
        """How far each period stands from those before it, given documents' weights by period.

        It is the G of the topic that rose most plus that of the stem that rose most, and NaN
        where the period or its baseline has no document.
        """
        counts = (self.holders @ weights).tocsc()
        sizes = np.asarray(weights.sum(axis=0)).ravel()
        found = np.full(len(sizes), np.nan)
        for period in np.flatnonzero(sizes):
            start = max(period - baseline, 0)
            if earlier := sizes[start:period].sum():
                now = counts[:, period]
                before = np.asarray(counts[:, start:period].sum(axis=1)).ravel()[now.indices]
                g = signed_g(before, now.data, earlier, sizes[period])
                is_topic = now.indices < self.topics
                found[period] = g[is_topic].max(initial=0) + g[~is_topic].max(initial=0)
        return found
