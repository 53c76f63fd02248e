"""Vectors that the user made: a column of lists, `.npy` files, or arrays."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wordtide.corpus.table import Table
from wordtide.errors import InputError


def from_columns(column: str, tables: Sequence[Table], blanks: Sequence[np.ndarray]) -> np.ndarray:
    names = [f"column {column!r} of {table.name}" for table in tables]
    parts = map(_from_lists, (table.column(column) for table in tables), names, blanks)
    return _stack(list(parts), names, blanks)


def from_arrays(
    sources: Sequence[Any], tables: Sequence[Table], blanks: Sequence[np.ndarray]
) -> np.ndarray:
    """One array or file for each table, or one for the rows of all the tables in order."""
    if len(sources) not in (1, len(tables)):
        raise InputError(
            f"--embed has {len(sources)} sets of vectors for {len(tables)} table(s). "
            "Give one for each table, the reference's first."
        )
    names = [table.name for table in tables]
    if len(sources) < len(tables):
        names, blanks = [" and ".join(names)], [np.concatenate(blanks)]
    parts = [_load(source) for source in sources]
    described = [
        f"{source if isinstance(source, str | os.PathLike) else 'the array'} for {name}"
        for source, name in zip(sources, names, strict=True)
    ]
    return _stack(parts, described, blanks)


def checked(vectors: Any, name: str, blank: np.ndarray) -> np.ndarray:
    """Finite float32 rows, one for each text. Those of the `blank` texts become zeros."""
    try:
        with np.errstate(over="ignore"):
            vectors = np.asarray(vectors).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"The vectors in {name} are not rows of numbers of one width.") from error
    if vectors.ndim != 2 or not vectors.shape[1]:
        raise InputError(
            f"The vectors in {name} have the shape {vectors.shape}, not (documents, dimensions)."
        )
    if len(vectors) != len(blank):
        raise InputError(
            f"There are {len(vectors):,} vectors in {name}, which has {len(blank):,} rows. "
            "Give one vector for each row, in the same order."
        )
    vectors[blank] = 0
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(
            f"{len(bad):,} vector(s) in {name} hold NaN, infinite or missing values; the first "
            f"is in row {bad[0] + 1:,}. Embed those texts again, or remove the rows."
        )
    return vectors


def _stack(parts: list[Any], names: list[str], blanks: Sequence[np.ndarray]) -> np.ndarray:
    parts = list(map(checked, parts, names, blanks))
    if parts[0].shape[1] != parts[-1].shape[1]:
        raise InputError(
            f"The vectors have {parts[0].shape[1]:,} dimensions in {names[0]} and "
            f"{parts[-1].shape[1]:,} in {names[-1]}. Embed both sets with the same model."
        )
    return np.vstack(parts)


def _load(source: Any) -> Any:
    if not isinstance(source, str | os.PathLike):
        return source.toarray() if hasattr(source, "toarray") else source
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{source} is damaged, or is not a .npy file of numbers.") from error


def _from_lists(column: pl.Series, name: str, blank: np.ndarray) -> np.ndarray:
    if column.dtype == pl.String and column.str.contains("...", literal=True).any():
        raise InputError(
            f"The vectors in {name} were saved cut short, with '...' for most of their numbers. "
            "Save them as Parquet or .npy."
        )
    try:
        if column.dtype == pl.String:  # as a CSV file holds them: "[0.1, 0.2]" or "[0.1 0.2]"
            column = column.str.extract_all(r"[^\s,\[\]()]+")
        elif not column.dtype.is_nested():
            raise InputError(f"The {name} holds {column.dtype}, not lists of numbers.")
        lists = column.cast(pl.List(pl.Float32))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The {name} does not hold lists of numbers.") from error
    widths = lists.list.len().fill_null(0).to_numpy()
    width = int(np.bincount(widths[widths > 0], minlength=2).argmax())
    if not width:
        raise InputError(f"The {name} holds no vectors.")
    if len(odd := np.flatnonzero((widths != width) & ~blank)):
        raise InputError(
            f"Row {odd[0] + 1:,} in {name} has {widths[odd[0]]:,} numbers, and most rows have "
            f"{width:,}. Every text needs a vector of the same width."
        )
    vectors = np.zeros((len(lists), width), np.float32)
    vectors[widths == width] = lists.filter(widths == width).list.to_array(width).to_numpy()
    return vectors
