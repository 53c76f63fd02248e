"""JSON, JSON Lines and Python values as frames."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from wordtide.errors import InputError, listed

DEEPEST_NESTING = 50


def frame_from_json(text: str, name: str) -> pl.DataFrame:
    """Read one JSON value, or one on each line."""
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise InputError(f"{name} is not valid JSON: {error}.") from error
            value = list(_json_lines(text, name))
    except RecursionError as error:
        raise _too_deep(name) from error
    _check_depth(value, name)
    return frame_from_values(_rows_within(value, name), name)


def _json_lines(text: str, name: str) -> Iterable[Any]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(
                    f"Line {number:,} of {name} is not valid JSON: {error.msg}."
                ) from error


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} nests deeper than the limit of {DEEPEST_NESTING} levels.")


def _check_depth(value: Any, name: str) -> None:
    level = [value]
    for _ in range(DEEPEST_NESTING + 1):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise _too_deep(name)


def _rows_within(value: Any, name: str) -> Sequence[Any] | Mapping[str, Any]:
    """Find the rows in the layouts that APIs and pandas write."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise InputError(f"{name} holds a single JSON value, not a list of texts or records.")
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    lists = {key: inner for key, inner in value.items() if isinstance(inner, list)}
    records = [key for key, inner in lists.items() if inner and isinstance(inner[0], dict)]
    if len(records) > 1:
        raise InputError(f"{name} holds several lists of records: {listed(records)}. Keep one.")
    if records:
        return lists[records[0]]
    if len(lists) == len(value):
        return lists
    if all(isinstance(inner, dict) for inner in value.values()):
        keys = dict.fromkeys(key for inner in value.values() for key in inner)
        if all(key.isdigit() for key in keys):
            return {column: [inner.get(key) for key in keys] for column, inner in value.items()}
        return [{"key": key} | inner for key, inner in value.items()]
    return [value]


def frame_from_values(values: Sequence[Any] | Mapping[str, Any], name: str) -> pl.DataFrame:
    """A frame from texts, from records, or from a mapping of columns."""
    if isinstance(values, Mapping):
        columns = {str(key): list(cells) for key, cells in values.items()}
        if len({len(cells) for cells in columns.values()}) > 1:
            raise InputError(f"The columns of {name} differ in length.")
    elif any(isinstance(value, Mapping) for value in values):
        records = [value if isinstance(value, Mapping) else {"text": value} for value in values]
        keys = dict.fromkeys(key for record in records for key in record)
        columns = {str(key): [record.get(key) for record in records] for key in keys}
    elif any(isinstance(value, list | tuple | bytes) for value in values):
        raise InputError(f"Each item of {name} must be a string, or a record with named fields.")
    else:
        columns = {"text": list(values)}
    return pl.DataFrame(series_from_values(key, cells) for key, cells in columns.items())


def series_from_values(name: str, values: Sequence[Any]) -> pl.Series:
    """A column in its own type, or as strings where its values are of mixed types."""
    values = [None if isinstance(v, float) and math.isnan(v) else v for v in values]
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds == {int, float}:
            return pl.Series(name, values, pl.Float64, strict=False)
        if len(kinds) <= 1:
            series = pl.Series(name, values, None if kinds else pl.String)
            # Polars takes a struct's fields from its first row, and drops the others.
            whole = not series.dtype.is_nested() or series.to_list() == values
            if whole and series.dtype != pl.Object:
                return series
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [_as_string(value) for value in values], pl.String)


def _as_string(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    # Half of a surrogate pair, as in a tweet cut short, cannot be stored.
    return str(value).encode(errors="replace").decode()
