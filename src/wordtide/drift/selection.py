"""Which rows are the reference and which are current: two tables, or one cut by date."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordtide.corpus.dates import parse_date
from wordtide.corpus.periods import Period, day_label, day_range_label
from wordtide.corpus.table import Table
from wordtide.corpus.window import Dated, Day, dated_rows, span_label, usual_gap
from wordtide.errors import InputError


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
            f"The dates are {span_label(dated.first, dated.last)}."
        )
    notes = dated.notes
    if astride := (~np.isnat(dated.first) & ~before & ~after).sum():
        notes += (f"Left out {astride:,} row(s) whose date could be on either side of {day}.",)
    names = (
        span_label(dated.first[before], dated.last[before]),
        span_label(dated.first[after], dated.last[after]),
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
    gap = usual_gap(known[known >= period.start(target - 12)])
    if (period.end(target) - known[-1]).astype(int) >= gap:
        raise InputError(
            f"The data stops on {final}, before the end of {wanted}. The export looks unfinished."
        )
    if not len(reference):
        raise InputError(
            f"No row is dated in the {baseline} period(s) before {period.label(target)}. "
            f"The dates are {span_label(dated.first, dated.last)}."
        )
    notes = dated.notes
    if coarse := (~np.isnat(dated.first)).sum() - len(rows):
        notes += (f"Left out {coarse:,} row(s) whose date does not fit in one {period}.",)
    opening = period.start(max(target - baseline, index.min())).item()
    names = day_range_label(opening, period.end(target - 1).item()), period.label(target)
    return Selection(
        reference, current, names, notes, Recent(period, target, baseline, rows, index)
    )
