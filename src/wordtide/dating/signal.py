"""A signal is one kind of evidence about a date. A method is a blend of signals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from wordtide.dating.grid import Grid
from wordtide.dating.settings import Settings
from wordtide.dating.terms import Documents, Terms, count_words

State = dict[str, np.ndarray]
"""All that a signal has learned, and all that is saved of it."""


@dataclass
class Signal:
    settings: Settings
    grid: Grid
    state: State

    @property
    def count(self) -> Callable[[Documents], Terms]:
        """The function that finds this signal's terms. Signals that share one count once."""
        return count_words

    def learn(self, terms: Terms, membership: sparse.csr_matrix) -> State:
        """Learn from documents whose dates are given as documents by cells."""
        raise NotImplementedError

    def weigh(self, terms: Terms) -> sparse.csr_matrix:
        """How much each term of each document counts."""
        return terms.weights

    def features(self, terms: Terms) -> np.ndarray:
        """Documents by features by cells, from weighed terms. Higher means likelier.

        Features are sums over terms, which is what lets `explain` take them apart.
        """
        raise NotImplementedError


class CountingSignal(Signal):
    """A signal that keeps how often each term occurs in each cell."""

    def learn(self, terms: Terms, membership: sparse.csr_matrix) -> State:
        counts = (terms.weights.T @ membership).tocsr()
        return {
            "keys": terms.keys,
            "counts": counts.data.astype(np.float32),
            "cells": counts.indices.astype(np.uint16),
            "starts": counts.indptr,
            "sizes": np.bincount(counts.indices, counts.data, self.grid.size),
        }

    def counts(self, terms: Terms) -> sparse.csr_matrix:
        """These terms by cells. A term that was never seen has an empty row."""
        return self._table[terms.among(self.state["keys"])]

    @cached_property
    def _table(self) -> sparse.csr_matrix:
        starts = np.append(self.state["starts"], self.state["starts"][-1])
        parts = self.state["counts"], self.state["cells"].astype(np.int32), starts
        return sparse.csr_matrix(parts, shape=(len(starts) - 1, self.grid.size))


def per_entry(matrix: sparse.csr_matrix, of_rows: np.ndarray) -> np.ndarray:
    """Each row's value, repeated for each of its entries."""
    return np.repeat(of_rows, np.diff(matrix.indptr))


def product(weights: sparse.csr_matrix, table: sparse.csr_matrix) -> np.ndarray:
    """A dense product of sparse matrices. A small table is quicker to apply dense."""
    if table.shape[0] * table.shape[1] < min(8_000_000, 30 * table.nnz):
        return weights @ table.toarray()
    return (weights @ table).toarray()
