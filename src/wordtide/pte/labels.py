"""Labels of any type as class numbers, and the folds that they are validated in."""

import numpy as np
import polars as pl

from wordtide.errors import InputError
from wordtide.text.hashes import mix
from wordtide.text.tokens import positions

MOST_CLASSES = 10_000


def blank_as_null(labels: pl.Series) -> pl.Series:
    """Null wherever a row has no label: an empty cell, spaces or NaN."""
    if labels.dtype.is_nested() or labels.dtype in (pl.Binary, pl.Object):
        raise InputError(f"A row needs one label, but {labels.name!r} holds {labels.dtype}.")
    if labels.dtype.is_float():
        return labels.fill_nan(None)
    if labels.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        labels = labels.cast(pl.String)
        return labels.set((labels.str.strip_chars() == "").fill_null(False), None)
    return labels


def number_classes(labels: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each row's class, or -1 if it has no label, and the sorted labels."""
    labels = blank_as_null(labels)
    classes = labels.drop_nulls().unique().sort()
    if len(classes) == 1:
        raise InputError(
            f"Every label is {classes[0]!r}, and a classifier needs two classes. "
            "For vectors alone, leave out --label."
        )
    count = labels.count()
    if len(classes) > MOST_CLASSES or len(classes) == count > 1_000:
        raise InputError(
            f"There are {len(classes):,} different labels on {count:,} rows. The limit is "
            f"{MOST_CLASSES:,} classes, and some must repeat. Is --label an id or a text?"
        )
    return positions(labels, classes), classes


def assign_folds(hashes: np.ndarray, classes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Deal texts out to folds, class by class, in the order of their hashes.

    Rows with the same hash, which are copies or one group, stay together.
    """
    distinct, unit = np.unique(mix(hashes, seed), return_inverse=True)
    unit_class = np.zeros(len(distinct), classes.dtype)
    np.maximum.at(unit_class, unit, classes)
    folds = np.empty(len(distinct), np.int64)
    folds[np.argsort(unit_class, kind="stable")] = np.arange(len(distinct)) % count
    return folds[unit]
