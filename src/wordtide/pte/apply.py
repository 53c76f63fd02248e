"""A model's predictions as table columns, and its score on labelled texts."""

import numpy as np
import polars as pl

from wordtide.errors import InputError, listed
from wordtide.pte.labels import blank_as_null
from wordtide.pte.model import Model
from wordtide.pte.result import Evaluation, score
from wordtide.text.hashes import document_hashes
from wordtide.text.tokens import positions, tokenize


def predictions(model: Model, texts: pl.Series, top: int = 1) -> tuple[pl.DataFrame, int]:
    """`predicted`, `probability`, `predicted_2` and so on, and how many texts had no known word."""
    model.require_classifier()
    if top < 1:
        raise InputError(f"--top must be 1 or more; got {top}.")
    classes, chances, known = model.best(texts, top)
    columns = {}
    for rank in range(classes.shape[1]):
        suffix = f"_{rank + 1}" if rank else ""
        columns[f"predicted{suffix}"] = model.classes.gather(classes[:, rank])
        columns[f"probability{suffix}"] = pl.Series(chances[:, rank].round(6))
    return pl.DataFrame(columns), int((~known).sum())


def evaluate(model: Model, texts: pl.Series, labels: pl.Series) -> Evaluation:
    """Score the rows that have a label, except those that the model learned with one."""
    model.require_classifier()
    labels = blank_as_null(labels)
    has_label = labels.is_not_null().to_numpy()
    hashes = document_hashes(tokenize(texts))
    learned = model.has_seen(hashes, with_label=True) & has_label
    kept = has_label & ~learned
    if not kept.any():
        raise InputError(
            f"No row is left to score: the model was trained on {learned.sum():,}, and "
            f"{(~has_label).sum():,} have no label. Give labelled texts that it has not seen."
        )
    truth, names = class_numbers(model, labels.filter(kept))
    predicted, chances, _ = model.best(texts.filter(kept))
    return score(
        truth,
        predicted[:, 0],
        chances,
        names,
        trained_on=int(learned.sum()),
        no_label=int((~has_label).sum()),
        seen_unlabelled=int(model.has_seen(hashes[kept]).sum()),
        new_label=int((truth >= len(model.classes)).sum()),
    )


def class_numbers(model: Model, labels: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each label's position among the model's classes followed by any new ones, and that list."""
    known = model.classes
    if labels.dtype != known.dtype:  # the 1 of a CSV file is the 1 or 1.0 of a Parquet file
        labels, known = _comparable(labels, known.dtype), _comparable(known, labels.dtype)
    new = labels.filter(positions(labels, known) < 0).unique().sort()
    if len(new) == labels.n_unique() > 1:
        raise InputError(
            f"The model knows none of the labels {listed(new)}. It has {listed(known)}. "
            "Check --label."
        )
    names = pl.concat([known, new])
    return positions(labels, names), names


def _comparable(labels: pl.Series, other: pl.DataType) -> pl.Series:
    spelled = labels.cast(pl.String)
    if pl.Boolean in (labels.dtype, other):
        return spelled.str.to_lowercase()
    if labels.dtype.is_numeric() or other.is_numeric():
        return spelled.str.replace(r"\.0+$", "")
    return spelled
