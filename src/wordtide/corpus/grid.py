"""Rows of cells, from a CSV file or a sheet, as a table: find the header and name the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from wordtide.corpus.table import TEXT_NAMES, Table, simple_name
from wordtide.errors import InputError

Row = Sequence[str | None]

_HEAD = 200  # rows that show a table's shape
_LONGEST_PREAMBLE = 20
_VALUE = re.compile(r"\s*[-+]?\d[\d\s.,:/\-TZ+]*|\s*\d{1,2}[- ]\w{3,9}[- ]\d{4}[\d\s:.]*")
_MISSING = ("na", "n/a", "nan", "null", "none", "-", "?")


def table_from_rows(rows: Sequence[Row], name: str) -> Table:
    """Skip any title, take the header if there is one, and drop and count empty rows."""
    end = len(rows)
    while end and not any(cell is not None for cell in rows[end - 1]):
        end -= 1
    start = _first_row(rows[: min(end, _HEAD)])
    if start is None:
        raise InputError(f"{name} is empty.")
    notes = []
    if titles := sum(_reach(row) > 0 for row in rows[:start]):
        notes.append(f"{name}: skipped {titles} line(s) above the table.")
    header: Row = rows[start]
    if has_header(rows[start : start + _HEAD]):
        start += 1
        if len(header) == 1 and not _names_text(header):
            notes.append(f"{name}: took the first line, {header[0]!r}, for the column's name.")
    else:
        header = [None] * len(header)
        notes.append(f"{name} has no header, so its columns are column_1, column_2 and so on.")
    body = rows[start:end]
    width = len(header)
    if width > 1:  # in a lone column, an empty row is an empty text
        body = [row for row in body if _reach(row)]
        if empty := end - start - len(body):
            notes.append(f"{name}: skipped {empty:,} empty row(s).")
    for number, row in enumerate(body, 1):
        if len(row) > width and _reach(row) > width:
            raise InputError(
                f"Row {number:,} of {name} has {_reach(row)} cells, but the table has {width} "
                "columns. A text that holds the separator must be in double quotes."
            )
    columns = list(zip_longest([None] * width, *body))[:width]
    frame = pl.DataFrame(
        pl.Series("", cells[1:], pl.String).replace("", None).alias(title)
        for title, cells, given in zip(_names(header), columns, header, strict=True)
        if given or any(cells)
    )
    return Table(frame, name, tuple(notes))


def has_header(rows: Sequence[Row]) -> bool:
    """Whether the first row names the columns, and is not data like the rows below it."""
    first = [(cell or "").strip() for cell in rows[0]]
    if has_plain_header(rows):
        return True
    if first == [str(i) for i in range(len(first))] or first[:2] == ["", "0"]:
        return True  # what pandas writes for unnamed columns
    if _is_like_the_rest(_columns(rows)):
        return False
    if len(first) > 1:  # a long name is a survey's question, and anything else that long is a text
        return all(len(cell.split()) < 7 or cell.endswith(("?", ":")) for cell in first)
    is_short = len(first[0].split()) <= 4 and len(first[0].encode()) <= 30
    return is_short and not re.search(r"[,，。]|[.!！]$", first[0])


def has_plain_header(rows: Sequence[Row]) -> bool:
    """Whether the first row has a word for text, or a word above numbers or dates."""
    columns = _columns(rows)
    return _heads_text(columns) or any(
        _all_values(below) and not _VALUE.fullmatch(title) and title.lower() not in _MISSING
        for title, below in columns
        if title and len(columns) > 1
    )


def _columns(rows: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each column's first cell, and the filled cells below it."""
    return [
        ((title or "").strip(), [cell for cell in cells if cell])
        for title, *cells in zip_longest(*rows)
    ]


def _all_values(cells: list[str]) -> bool:
    return bool(cells) and all(map(_VALUE.fullmatch, cells))


def _is_like_the_rest(columns: list[tuple[str, list[str]]]) -> bool:
    return any(below.count(title) > 1 or _all_values([title, *below]) for title, below in columns)


def _names_text(row: Row) -> bool:
    return any(simple_name(cell or "") in TEXT_NAMES for cell in row)


def _heads_text(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether a word such as "comment" is a column's name, and not a label in a row of data."""
    if _is_like_the_rest(columns):
        columns = [max(columns, key=lambda column: sum(len(c.split()) for c in column[1]))]
    return _names_text([title for title, _ in columns])


def _reach(row: Row) -> int:
    """How many cells there are up to the last filled one."""
    reach = len(row)
    while reach and not (row[reach - 1] or "").strip():
        reach -= 1
    return reach


def _first_row(head: Sequence[Row]) -> int | None:
    """Where the table starts: a title is narrower than the table, or stands apart from it."""
    reaches = [_reach(row) for row in head]
    filled = [number for number, reach in enumerate(reaches) if reach]
    if not filled:
        return None
    usual = max(Counter(reaches[i] for i in filled).items(), key=lambda item: item[::-1])[0]
    # Exports put lines such as "# exported: 2025-02-10" above the table.
    while len(filled) > 1 and reaches[filled[0]] == 1 and str(head[filled[0]][0])[:2] == "# ":
        filled.pop(0)
    wide = [number for number in filled if reaches[number] >= usual] or filled
    for above, number in enumerate(number for number in filled if number < _LONGEST_PREAMBLE):
        apart = number <= wide[0] or not reaches[number - 1] or (usual == 1 and above <= 2)
        fits = apart and reaches[number] >= min(usual, 2) and _names_text(head[number])
        if fits and _heads_text(_columns(head[number:])):
            return number
    # Only the first row can head a table whose rows spill over, as unquoted commas make them.
    return filled[0] if reaches[filled[0]] > max(usual / 2, 1) else wide[0]


def _names(header: Row) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = (cell or "").strip() or f"column_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)
