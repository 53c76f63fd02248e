"""A trained PTE model as an embedder."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl


class Supervised:
    """`model` is a fitted `PTE`, or the path of a saved one."""

    def __init__(self, model: Any) -> None:
        self.name = "pte"
        if isinstance(model, str | os.PathLike):
            from wordtide.pte.estimator import PTE

            self.name = Path(model).name
            model = PTE.load(Path(model).expanduser())
        self._model = model

    def embed(self, texts: pl.Series) -> np.ndarray:
        return self._model.transform(texts)

    def trained_on(self, texts: pl.Series) -> np.ndarray:
        return self._model.trained_on(texts)
