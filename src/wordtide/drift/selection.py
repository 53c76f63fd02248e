"""Which rows are the reference and which are current: two tables, or one cut by date."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordtide.corpus.dates import parse_date, read_dates
from wordtide.corpus.periods import Period, day_label, day_range_label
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


@dataclass(frozen=True)
class Recent:
    """The periods that the last one is judged against."""

    period: Period
    last: int
    baseline: int
    rows: np.ndarray
    index: np.ndarray
    """Each row's period."""


@dataclass(frozen=True)
class Selection:
    reference: np.ndarray
    current: np.ndarray
    names: tuple[str, str]
    notes: tuple[str, ...] = ()
    recent: Recent | None = None


def dated_rows(
    tables: Sequence[Table], date: str | None, order: str | None, since: Day, until: Day
) -> Dated:
    """Read the dates, and leave out the rows before `since` or after `until`."""
    found = [read_dates(table, date, order=order) for table in tables]
    first, last = np.concatenate([d.first for d in found]), np.concatenate([d.last for d in found])
    notes = [note for dates in found for note in dates.notes]
    if undated := np.isnat(first).sum():
        notes.append(f"Left out {undated:,} row(s) with no date in {found[0].column!r}.")
    span = _span(first, last)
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


def select_rows(
    tables: Sequence[Table],
    *,
    date: str | None,
    order: str | None,
    split_at: Day,
    last: str | None,
    baseline: int,
    as_of: str | datetime.date,
    since: Day,
    until: Day,
) -> Selection:
    if len(tables) == 2:
        kept = np.ones(sum(len(table.frame) for table in tables), bool)
        notes: tuple[str, ...] = ()
        if since is not None or until is not None:
            dated = dated_rows(tables, date, order, since, until)
            kept, notes = ~np.isnat(dated.first), dated.notes
        elif date is not None:
            tables[-1].column(date)
        later = np.arange(len(kept)) >= len(tables[0].frame)
        sets = np.flatnonzero(kept & ~later), np.flatnonzero(kept & later)
        for table, rows in zip(tables, sets, strict=True):
            if not len(rows):
                raise InputError(f"No row of {table.name} is within --since and --until.")
        return Selection(*sets, (tables[0].name, tables[1].name), notes)
    dated = dated_rows(tables, date, order, since, until)
    if split_at is not None:
        return _split(dated, parse_date(split_at, option="--split-at", order=order)[0])
    today = parse_date(as_of, option="--as-of", order=order)[0]
    return _last_period(dated, Period.parse(str(last), option="--last"), baseline, today)


def _split(dated: Dated, day: datetime.date) -> Selection:
    before, after = dated.last < np.datetime64(day), dated.first >= np.datetime64(day)
    if not before.any() or not after.any():
        raise InputError(
            f"--split-at {day} leaves no row {'from it on' if before.any() else 'before it'}. "
            f"The dates are {_span(dated.first, dated.last)}."
        )
    notes = dated.notes
    if astride := (~np.isnat(dated.first) & ~before & ~after).sum():
        notes += (f"Left out {astride:,} row(s) whose date could be on either side of {day}.",)
    names = (
        _span(dated.first[before], dated.last[before]),
        _span(dated.first[after], dated.last[after]),
    )
    return Selection(np.flatnonzero(before), np.flatnonzero(after), names, notes)


def _last_period(dated: Dated, period: Period, baseline: int, today: datetime.date) -> Selection:
    if baseline < 1:
        raise InputError(f"--baseline must be 1 or more periods; got {baseline}.")
    target = int(period.index(np.datetime64(today))) - 1
    rows, index = dated.periods(period)
    current = rows[index == target]
    reference = rows[(index < target) & (index >= target - baseline)]
    known = np.unique(dated.last[~np.isnat(dated.last)])
    final = day_label(known[-1].item())
    wanted = f"the last complete {period} before {day_label(today)}, {period.label(target)}"
    if not len(current):
        raise InputError(
            f"No row is dated in {wanted}. The last date in the data is {final}. If the export "
            "is meant to be old, give --as-of."
        )
    # A queue that is closed at weekends stops early every week, and that is not a broken export.
    gaps = np.diff(known[known >= period.start(target - 12)]).astype(int)
    usual_gap = int(np.quantile(gaps, 0.95, method="higher")) if len(gaps) else 1
    if (period.end(target) - known[-1]).astype(int) >= usual_gap:
        raise InputError(
            f"The data stops on {final}, before the end of {wanted}. The export looks unfinished."
        )
    if not len(reference):
        raise InputError(
            f"No row is dated in the {baseline} period(s) before {period.label(target)}. "
            f"The dates are {_span(dated.first, dated.last)}."
        )
    notes = dated.notes
    if coarse := (~np.isnat(dated.first)).sum() - len(rows):
        notes += (f"Left out {coarse:,} row(s) whose date does not fit in one {period}.",)
    opening = period.start(max(target - baseline, index.min())).item()
    names = day_range_label(opening, period.end(target - 1).item()), period.label(target)
    return Selection(
        reference, current, names, notes, Recent(period, target, baseline, rows, index)
    )


def _span(first: np.ndarray, last: np.ndarray) -> str:
    known = ~np.isnat(first)
    if not known.any():
        raise InputError("No row has a date.")
    return day_range_label(first[known].min().item(), last[known].max().item())
