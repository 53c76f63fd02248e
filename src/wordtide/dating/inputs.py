"""A user's data as dated documents to learn from, or as documents to date."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from wordtide.corpus.archive import MODIFIED, is_folder, read_archive
from wordtide.corpus.catalogue import with_catalogue, with_name_dates
from wordtide.corpus.dates import Dates, date_candidates, parse_date, read_dates
from wordtide.corpus.labelled import text_columns_for
from wordtide.corpus.read import Source, read_table
from wordtide.corpus.table import Table
from wordtide.errors import InputError, listed
from wordtide.text.tokens import encode

Limit = str | int | date | Sequence[Any] | None
"""A date, the name of a column of dates, or a date for each document."""
NO_LIMIT = 10**7  # days


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the data. These are the options of the same names on the command line."""

    text: str | Sequence[str] | None = None
    id: str | None = None
    date: str | None = None
    date_order: str | None = None
    catalogue: Source | None = None
    lines: bool = False
    encoding: str | None = None

    def table(self, source: Source) -> Table:
        table = read_archive(source, lines=self.lines, encoding=self.encoding)
        if self.catalogue is None:
            return table
        if not is_folder(table):
            raise InputError(
                f"--catalogue describes a folder of files, and {table.name} is a table."
            )
        catalogue = read_table(self.catalogue, name="the catalogue", encoding=self.encoding)
        return with_catalogue(table, catalogue)

    def dates(self, table: Table) -> Dates:
        if is_folder(table) and self.date != MODIFIED:
            # When a file was changed says only that it was written no later.
            table = replace(table, frame=table.frame.drop(MODIFIED, "file"))
        return read_dates(table, self.date, order=self.date_order)


@dataclass(frozen=True)
class Corpus:
    table: Table
    """The user's rows, with the notes on what was left out."""
    texts: pl.Series
    names: pl.Series
    """What reports call each document: its id, its file, or its row."""
    text_columns: list[str]

    @property
    def shown(self) -> pl.DataFrame:
        """The columns that results repeat: all but the whole text of a file."""
        frame = self.table.frame
        return frame.drop("text") if is_folder(self.table) and "line" not in frame else frame


@dataclass(frozen=True)
class Reference(Corpus):
    first: np.ndarray
    """The first day that each document's date can mean, counted from 1970."""
    last: np.ndarray
    groups: np.ndarray | None
    date_column: str
    date_order: str | None


def read_reference(
    source: Source,
    reading: Reading,
    dates: Any = None,
    group: Any = None,
    usual_text: Sequence[str] = (),
) -> Reference:
    """The rows that have both a date and a text. `group` is a column's name or its values."""
    table = reading.table(source)
    if dates is not None:
        stated = _dates_given(dates, table, "dates", reading)
    else:
        if is_folder(table) and reading.catalogue is None and reading.date is None:
            table = with_name_dates(table)
        stated = reading.dates(table)
    corpus = _corpus(table, reading, usual_text)
    notes = list(stated.notes)
    if group is None and (group := table.group_column()):
        notes.append(f"Rows with the same {group!r} count as one group.")
    if group is None and dates is None and reading.lines and is_folder(table):
        group = "file"  # the lines of one file were written together
    groups = None if group is None else _group_numbers(table, group)

    has_text = corpus.texts.str.contains(r"\S").to_numpy()
    for lacking, what in (~stated.known, "date"), (stated.known & ~has_text, "text"):
        if lacking.any():
            names = listed(corpus.names.filter(lacking), 5)
            notes.append(f"Left out {lacking.sum():,} document(s) with no {what}: {names}.")
    kept = stated.known & has_text
    if not kept.any():
        raise InputError(f"No document in {table.name} has both a date and a text.")
    first, last = (days[kept].astype(np.int64) for days in (stated.first, stated.last))
    return Reference(
        **vars(_only(corpus, kept, notes)),
        first=first,
        last=last,
        groups=None if groups is None else groups[kept],
        date_column=stated.column,
        date_order=reading.date_order,
    )


def read_reference_again(source: Source, reading: Reading, about: dict[str, Any]) -> Reference:
    """Read a model's reference as it was read for fitting. `reading` is for the undated ones."""
    table = read_archive(source, encoding=reading.encoding)
    how = Reading(
        catalogue=reading.catalogue if is_folder(table) else None,
        date=table.find(about["date_column"]),
        date_order=about["date_order"] or reading.date_order,
    )
    return read_reference(table, how, usual_text=about["text_columns"])


def read_undated(source: Source, reading: Reading, usual_text: Sequence[str]) -> Corpus:
    """Every row; or, with a catalogue, those files that it gives no date."""
    table = reading.table(source)
    corpus = _corpus(table, reading, usual_text)
    if reading.catalogue is None:
        return corpus
    listing = replace(table, frame=table.frame.drop(MODIFIED, "file"))
    if not reading.date and not date_candidates(listing):
        return corpus
    known = reading.dates(table).known
    if known.all():
        raise InputError("The catalogue dates every file. To test its dates, use `date check`.")
    notes = [f"Left out {known.sum():,} document(s) that the catalogue dates."]
    return _only(corpus, ~known, notes if known.any() else [])


def read_limits(
    corpus: Corpus, not_before: Limit, not_after: Limit, reading: Reading
) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last day on which each document can have been written."""
    table = corpus.table
    if is_folder(table) and isinstance(not_before, str) and table.find(not_before) == MODIFIED:
        raise InputError(
            "A file's timestamp is an upper limit only, since copying or scanning renews it. "
            f"Use --not-after {MODIFIED}."
        )
    low = _limit(not_before, table, "--not-before", reading)[0]
    high = _limit(not_after, table, "--not-after", reading)[1]
    if len(crossed := np.flatnonzero(low > high)):
        row = int(crossed[0])
        raise InputError(
            f"For {corpus.names[row]!r}, --not-before ({low[row]}) is later than --not-after "
            f"({high[row]})."
        )
    return (
        np.where(np.isnat(low), -NO_LIMIT, low.astype(np.int64)),
        np.where(np.isnat(high), NO_LIMIT, high.astype(np.int64)),
    )


def _limit(value: Limit, table: Table, option: str, reading: Reading) -> np.ndarray:
    """Its first days and its last days."""
    span: Any = None, None
    if isinstance(value, str) and table.find(value):
        dates = read_dates(table, value, order=reading.date_order)
        return np.stack([dates.first, dates.last])
    if isinstance(value, str) and not any(map(str.isdigit, value)):
        raise InputError(
            f"{option} {value!r} is neither a date nor one of the columns "
            f"{listed(table.frame.columns)}."
        )
    if isinstance(value, str | int | date):
        given = value if isinstance(value, date) else str(value)
        span = parse_date(given, option=option, order=reading.date_order)
    elif value is not None:
        dates = _dates_given(value, table, option, reading)
        return np.stack([dates.first, dates.last])
    return np.repeat(np.array(span, "datetime64[D]")[:, None], len(table.frame), axis=1)


def _corpus(table: Table, reading: Reading, usual_text: Sequence[str]) -> Corpus:
    given = [reading.text] if isinstance(reading.text, str) else reading.text
    columns = ["text"] if is_folder(table) else text_columns_for(table, given, usual_text)
    numbers = pl.int_range(1, len(table.frame) + 1, eager=True).cast(pl.String)
    names = "row " + numbers
    if is_folder(table) and not reading.id:
        names = table.frame["file"]
        if reading.lines:
            names = names + ":" + table.frame["line"].cast(pl.String)
    elif column := reading.id or table.find("id"):
        names = table.strings(column).fill_null(names)
    return Corpus(table, table.texts(columns), names.alias("document"), columns)


def _only(corpus: Corpus, kept: np.ndarray, notes: list[str]) -> Corpus:
    table = corpus.table
    table = replace(table, frame=table.frame.filter(kept), notes=(*table.notes, *notes))
    return Corpus(table, corpus.texts.filter(kept), corpus.names.filter(kept), corpus.text_columns)


def _beside(values: Any, table: Table, name: str) -> Table:
    """Values that were given apart from the table, as a table of one column."""
    if isinstance(values, str | os.PathLike):
        return replace(table, frame=table.column(str(values)).to_frame())
    given = read_table(values, name=name).frame
    if given.shape != (len(table.frame), 1):
        raise InputError(
            f"{name} needs one value for each of the {len(table.frame):,} documents; "
            f"got {len(given):,} row(s) of {given.width}."
        )
    return Table(given.to_series().to_frame(name), name)


def _dates_given(values: Any, table: Table, name: str, reading: Reading) -> Dates:
    given = _beside(values, table, name)
    return read_dates(given, given.frame.columns[0], order=reading.date_order)


def _group_numbers(table: Table, group: Any) -> np.ndarray:
    """A row with no group is a group of its own."""
    given = _beside(group, table, "group")
    values = given.strings(given.frame.columns[0]).str.strip_chars().fill_null("")
    return np.where((values == "").to_numpy(), -1 - np.arange(len(values)), encode(values)[0])
