"""JSON, JSON Lines and Python values as frames."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from wordtide.corpus.table import TEXT_NAMES, simple_name
from wordtide.errors import InputError, listed

DEEPEST_NESTING = 50
_MOST_FIELDS = 200  # an object with more has data for keys, and is kept as JSON
_MOST_EMPTY_CELLS = 20_000_000


def frame_from_json(text: str, name: str, *, lines: bool = False) -> pl.DataFrame:
    """Read one JSON value, or one on each line. With `lines`, a lone object is one record."""
    try:
        try:
            value = json.loads(text)
            value = [value] if lines and not isinstance(value, list) else value
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            value = list(_json_values(text))
    except RecursionError as error:
        raise _too_deep(name) from error
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error
    _check_depth(value, name)
    return frame_from_values(_rows_within(value, name), name)


def _json_values(text: str) -> Iterable[Any]:
    """Values one after another: a line each, or indented as jq prints them."""
    decoder, filled, end = json.JSONDecoder(), re.compile(r"[^\s\ufeff]"), 0
    while start := filled.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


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
    titles, rows = value.get("columns"), value.get("data")
    if _is_list_of(titles, str | int) and _is_list_of(rows, list):
        if any(len(row) != len(value["columns"]) for row in value["data"]):
            raise InputError(f"The rows of {name} do not match its list of columns.")
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    objects = all(isinstance(inner, dict) for inner in value.values())
    keys = dict.fromkeys(key for inner in value.values() for key in inner) if objects else {}
    if keys and all(key.isdigit() for key in keys):
        return {column: [inner.get(key) for key in keys] for column, inner in value.items()}
    if len(value) > 1 and objects and set(keys).intersection(*value.values()):
        key_name = "wordtide_key" if "key" in keys else "key"
        return [{key_name: key} | inner for key, inner in value.items()]
    if isinstance(value.get("text"), str):
        return [value]
    lists = dict(_lists_within(value))
    records = [path for path, inner in lists.items() if inner and isinstance(inner[0], dict)]
    if lists.keys() == value.keys() and not (records and len(set(map(len, lists.values()))) > 1):
        records = records if len(records) == len(lists) else []
        if not records:
            return lists
    if len(records) > 1:
        raise InputError(f"{name} holds several lists of records: {listed(records)}. Keep one.")
    if records:
        return lists[records[0]]
    if texts := [path for path in lists if simple_name(path.split(".")[-1]) in TEXT_NAMES]:
        return {path: lists[path] for path in texts}
    is_record = any(simple_name(key) in TEXT_NAMES for key in value)
    if not is_record and all(isinstance(inner, str | None) for inner in value.values()):
        return {"key": list(value), "text": list(value.values())}
    return [value]


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _lists_within(value: dict[str, Any], path: str = "") -> Iterable[tuple[str, list[Any]]]:
    for key, inner in value.items():
        if isinstance(inner, list):
            yield path + key, inner
        elif isinstance(inner, dict):
            yield from _lists_within(inner, f"{path}{key}.")


def frame_from_values(values: Sequence[Any] | Mapping[str, Any], name: str) -> pl.DataFrame:
    """A frame from texts, from records, or from a mapping of columns."""
    if isinstance(values, Mapping):
        if any(isinstance(v, str | bytes) or not isinstance(v, Iterable) for v in values.values()):
            raise InputError(f"Each value of {name} must be a whole column, such as a list.")
        columns = {str(key): list(cells) for key, cells in values.items()}
        if len({len(cells) for cells in columns.values()}) > 1:
            raise InputError(f"The columns of {name} differ in length.")
    elif any(isinstance(value, Mapping) for value in values):
        records = [value if isinstance(value, Mapping) else {"text": value} for value in values]
        keys = dict.fromkeys(key for record in records for key in record)
        if len(keys) * len(records) > _MOST_EMPTY_CELLS + 50 * sum(map(len, records)):
            raise InputError(
                f"The records of {name} have {len(keys):,} different fields, so are not one table."
            )
        columns = {str(key): [record.get(key) for record in records] for key in keys}
    elif any(isinstance(value, os.PathLike) for value in values):
        raise InputError(f"For {name}, give one path, a folder or a glob, not a list of paths.")
    elif any(isinstance(value, list | tuple | bytes) for value in values):
        raise InputError(f"Each item of {name} must be a string, or a record with named fields.")
    else:
        columns = {"text": list(values)}
    return pl.DataFrame(series_from_values(key, cells) for key, cells in columns.items())


def series_from_values(name: str, values: Sequence[Any]) -> pl.Series:
    """A column in its own type, or as strings where its values are of mixed types."""
    name = _storable(name)
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= {str, int, bool, dict, list}:
        values = [_plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds == {dict}:
            return _struct(name, values)
        if kinds == {int, float} and all(v is None or float(v) == v for v in values):
            return pl.Series(name, values, pl.Float64, strict=False)
        if len(kinds) <= 1 and not _has_bare_offsets(values, kinds):
            series = pl.Series(name, values, None if kinds else pl.String)
            # Polars takes a struct's fields from its first row, and drops the others.
            whole = not series.dtype.is_nested() or series.to_list() == values
            if whole and series.dtype != pl.Object:
                return series
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [_as_string(value) for value in values], pl.String)


def _plain(value: Any) -> Any:
    """A Python value for a NumPy one, and None for each way to say "missing"."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if getattr(value, "dtype", None) == "datetime64[ns]":
        value = value.astype("datetime64[us]")  # nanoseconds would become a bare number
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and value != value else value


def _struct(name: str, values: Sequence[dict[Any, Any] | None]) -> pl.Series:
    """A nested column with every field that any row has."""
    keys = dict.fromkeys(key for value in values for key in value or ())
    if not 0 < len(keys) <= _MOST_FIELDS:
        raise ValueError("not a record")
    fields = (series_from_values(str(key), [(v or {}).get(key) for v in values]) for key in keys)
    struct = pl.DataFrame(fields).to_struct("")
    given = pl.Series([value is not None for value in values])
    return pl.select(pl.when(given).then(struct)).to_series().alias(name)


def _has_bare_offsets(values: Sequence[Any], kinds: set[type]) -> bool:
    """Whether Polars would move these times to one zone, and so some to another day."""
    if not any(issubclass(kind, datetime) for kind in kinds):
        return False
    zone, *others = {str(value.tzinfo) for value in values if value is not None}
    return bool(others) or not (zone in ("None", str(UTC)) or re.fullmatch(r"\w+/[\w/+-]+", zone))


def _as_string(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return _storable(str(value))


def _storable(text: str) -> str:
    """Half of a surrogate pair, as in a tweet cut short, cannot be stored."""
    return text.encode(errors="replace").decode()
