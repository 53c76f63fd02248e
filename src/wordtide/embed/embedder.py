"""What an embedder is. A new one needs a name and one method."""

from typing import Protocol, runtime_checkable

import numpy as np
import polars as pl


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors. It may also have `notes`, a list of strings for the user."""

    @property
    def name(self) -> str: ...

    def embed(self, texts: pl.Series) -> np.ndarray:
        """One row for each text, which must not depend on the other texts in the call."""
        ...


@runtime_checkable
class Learner(Embedder, Protocol):
    """An embedder that first learns from a shuffled sample of all the texts, of both sets."""

    def fit(self, texts: pl.Series, *, seed: int) -> object: ...
