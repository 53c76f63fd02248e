"""The rows of a table that lie between --since and --until."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wordtide.corpus.dates import parse_date, read_dates
from wordtide.corpus.periods import Period, day_range_label
from wordtide.corpus.table import Table
from wordtide.errors import InputError

Day = str | datetime.date | None


@dataclass(frozen=True)
class Dated:
    """The days that each row can mean, NaT for rows that are left out."""

    first: np.ndarray
    last: np.ndarray
    notes: tuple[str, ...]

    def periods(self, period: Period) -> tuple[np.ndarray, np.ndarray]:
        """The rows that lie inside one period, and that period's number for each."""
        rows = np.flatnonzero(~np.isnat(self.first))
        index = period.index(self.first[rows])
        inside = index == period.index(self.last[rows])
        return rows[inside], index[inside]


def dated_rows(
    tables: Sequence[Table], date: str | None, order: str | None, since: Day, until: Day
) -> Dated:
    """Read the dates, and leave out the rows before `since` or after `until`."""
    found = [read_dates(table, date, order=order) for table in tables]
    first, last = np.concatenate([d.first for d in found]), np.concatenate([d.last for d in found])
    notes = [note for dates in found for note in dates.notes]
    if undated := np.isnat(first).sum():
        notes.append(f"Left out {undated:,} row(s) with no date in {found[0].column!r}.")
    span = span_label(first, last)
    outside = np.zeros(len(first), bool)
    if since is not None:
        outside |= first < np.datetime64(parse_date(since, option="--since", order=order)[0])
    if until is not None:
        outside |= last > np.datetime64(parse_date(until, option="--until", order=order)[1])
    if outside.any():
        notes.append(f"Left out {outside.sum():,} row(s) outside --since and --until.")
    first[outside] = last[outside] = np.datetime64("NaT", "D")
    if np.isnat(first).all():
        raise InputError(f"No row is within --since and --until. The dates are {span}.")
    return Dated(first, last, tuple(notes))


def narrowed(table: Table, date: str | None, order: str | None, since: Day, until: Day) -> Table:
    """The table without the rows outside the dates, which its notes count."""
    if since is None and until is None:
        return table
    dated = dated_rows([table], date, order, since, until)
    frame = table.frame.filter(~np.isnat(dated.first))
    return replace(table, frame=frame, notes=table.notes + dated.notes)


def usual_gap(days: np.ndarray) -> int:
    """The days between sorted, distinct dates that are seldom exceeded, such as a weekend."""
    gaps = np.diff(days).astype(int)
    return int(np.quantile(gaps, 0.95, method="higher")) if len(gaps) else 1


def span_label(first: np.ndarray, last: np.ndarray) -> str:
    known = ~np.isnat(first)
    if not known.any():
        raise InputError("No row has a date.")
    return day_range_label(first[known].min().item(), last[known].max().item())
