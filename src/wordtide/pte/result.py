"""How well a classifier did on texts whose labels it had not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Evaluation:
    rows: int
    accuracy: float
    """Also the micro-averaged F1, since each text has one label."""
    macro_f1: float
    confidence: float
    """The mean probability of the predicted class. Calibrated, it is close to the accuracy."""
    by_class: pl.DataFrame
    """label, rows, precision, recall and f1, for each class that occurs or was predicted."""
    folds: int = 0
    """The number of folds, if this is a cross-validation."""
    trained_on: int = 0
    """Rows left out because the model had learned the same text with a label."""
    no_label: int = 0
    """Rows left out because they have no label."""
    seen_unlabelled: int = 0
    """Rows that were scored, although the model had read their text without its label."""
    new_label: int = 0
    """Rows that count as wrong because the model does not know their label."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"by_class": self.by_class.to_dicts()}


def score(
    truth: np.ndarray, predicted: np.ndarray, chances: np.ndarray, labels: pl.Series, **counts: int
) -> Evaluation:
    """Compare two arrays of positions in `labels`."""
    rows, guesses, right = (
        np.bincount(classes, minlength=len(labels))
        for classes in (truth, predicted, truth[truth == predicted])
    )
    f1 = 2 * right / np.maximum(rows + guesses, 1)
    occurs = rows + guesses > 0
    by_class = pl.DataFrame(
        {
            "label": labels,
            "rows": rows,
            "precision": right / np.maximum(guesses, 1),
            "recall": right / np.maximum(rows, 1),
            "f1": f1,
        }
    )
    figures = right.sum() / len(truth), f1[occurs].mean(), chances.mean()
    accuracy, macro_f1, confidence = map(float, figures)
    return Evaluation(len(truth), accuracy, macro_f1, confidence, by_class.filter(occurs), **counts)
