"""Calendar periods: days, weeks, months, quarters, years, decades and their multiples."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from wordtide.errors import InputError

MOST_PERIODS = 20_000
"""The most periods between a corpus's first and last date: 54 years of days."""

# fmt: off
MONTH_NAMES = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)
_UNITS = {
    "day": ("day", 1), "daily": ("day", 1), "week": ("week", 1), "fortnight": ("week", 2),
    "month": ("month", 1), "quarter": ("month", 3), "year": ("month", 12),
    "decade": ("month", 120), "century": ("month", 1200), "centurie": ("month", 1200),
}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_USUAL = (
    "day", "week", "month", "quarter", "year", "5 years", "decade", "25 years", "century",
)
# fmt: on
_LONGEST = 366_000  # days
_MONTHS_BEFORE_1970 = 1970 * 12
_DAYS_SINCE_MONDAY = 3  # on 1 January 1970, NumPy's day 0


@dataclass(frozen=True)
class Period:
    """A length of calendar time. Weeks start on Monday, and decades in years that end in 0."""

    unit: str
    """One of day, week and month."""
    size: int = 1

    @classmethod
    def parse(cls, value: "str | Period", *, option: str = "--by") -> "Period":
        """Read "month", "2 weeks", "two-weeks", "decade" and the like."""
        if isinstance(value, Period):
            return value
        pattern = rf"(\d{{1,6}}|{'|'.join(_NUMBERS)})?[\s_-]*({'|'.join(_UNITS)})(?:s|ly)?"
        if found := re.fullmatch(pattern, str(value).strip().lower()):
            count = found[1] or "1"
            unit, size = _UNITS[found[2]]
            period = cls(
                unit, size * (int(count) if count.isdigit() else _NUMBERS.index(count) + 1)
            )
            if 0 < period.days <= _LONGEST:
                return period
        raise InputError(
            f"{option} must be day, week, month, quarter, year or decade, or a multiple such as "
            f"'2 weeks' of at most 1,000 years; got {value!r}."
        )

    def __str__(self) -> str:
        if self.unit == "month":
            names = {3: "quarter", 12: "year", 120: "decade", 1200: "century"}
            if self.size in names:
                return names[self.size]
            if self.size % 12 == 0:
                return f"{self.size // 12} years"
        return self.unit if self.size == 1 else f"{self.size} {self.unit}s"

    @property
    def days(self) -> float:
        """The mean length."""
        return self.size * {"day": 1, "week": 7, "month": 365.2425 / 12}[self.unit]

    def index(self, days: ArrayLike) -> np.ndarray:
        """The number of the period that holds each day. The days must not be NaT."""
        days = np.asarray(days, "datetime64[D]")
        if self.unit == "month":
            steps = days.astype("datetime64[M]").astype(np.int64) + _MONTHS_BEFORE_1970
        elif self.unit == "week":
            steps = (days.astype(np.int64) + _DAYS_SINCE_MONDAY) // 7
        else:
            steps = days.astype(np.int64)
        return steps // self.size

    def start(self, index: ArrayLike) -> np.ndarray:
        """The first day of each period."""
        steps = np.asarray(index, np.int64) * self.size
        if self.unit == "month":
            return (steps - _MONTHS_BEFORE_1970).astype("datetime64[M]").astype("datetime64[D]")
        days = steps * 7 - _DAYS_SINCE_MONDAY if self.unit == "week" else steps
        return days.astype("datetime64[D]")

    def end(self, index: ArrayLike) -> np.ndarray:
        """The last day of each period."""
        return self.start(np.asarray(index, np.int64) + 1) - np.timedelta64(1, "D")

    def span(self, days: ArrayLike) -> range:
        """The periods from the first day's to the last's, if they are within the limit."""
        days = _known(days)
        span = range(int(self.index(days.min())), int(self.index(days.max())) + 1)
        if len(span) > MOST_PERIODS:
            raise InputError(
                f"From {days.min()} to {days.max()} by {self} is {len(span):,} periods, and the "
                f"limit is {MOST_PERIODS:,}. Check those dates, or give a longer period with --by."
            )
        return span

    def label(self, index: int) -> str:
        """The period as people write it: "3 March 1987", "March 1987", "1950s"."""
        first, last = _as_date(self.start(index)), _as_date(self.end(index))
        if self.unit != "month":
            return day_range_label(first, last)
        opening, closing = (f"{MONTH_NAMES[day.month - 1]} {day.year}" for day in (first, last))
        named = {
            1: opening,
            3: f"Q{last.month // 3} {first.year}",
            12: str(first.year),
            120: f"{first.year}s",
        }
        if self.size in named:
            return named[self.size]
        if self.size % 12 == 0:
            return f"{first.year}–{last.year}"
        return f"{opening.removesuffix(f' {last.year}')}–{closing}"


def day_label(day: date) -> str:
    return f"{day.day} {MONTH_NAMES[day.month - 1]} {day.year}"


def day_range_label(first: date, last: date) -> str:
    """Days from one to another, saying the month and the year once: "2–8 March 1987"."""
    if first == last:
        return day_label(first)
    if (first.year, first.month) == (last.year, last.month):
        return f"{first.day}–{day_label(last)}"
    return f"{day_label(first).removesuffix(f' {last.year}')} – {day_label(last)}"


def choose_period(
    days: ArrayLike, *, most: int = 60, least_documents: int = 10, shortest: float = 1
) -> Period:
    """The shortest usual period that suits these dates.

    It cuts their span into at most `most` periods, puts `least_documents` in the median period
    that has any, and lasts about `shortest` days or more, which is how coarse dates are allowed
    for. Where documents are too few for that, it is the longest that still gives two periods.
    """
    distinct, counts = np.unique(_known(days), return_counts=True)
    chosen = Period("day")
    for period in map(Period.parse, _USUAL):
        index = period.index(distinct)
        if index[0] == index[-1] and chosen.days >= 0.9 * shortest:
            break
        chosen = period
        sizes = np.add.reduceat(counts, np.unique(index, return_index=True)[1])
        fits = index[-1] - index[0] < most and period.days >= 0.9 * shortest
        if fits and np.median(sizes) >= least_documents:
            break
    return chosen


def _known(days: ArrayLike) -> np.ndarray:
    days = np.atleast_1d(np.asarray(days, "datetime64[D]"))
    days = days[~np.isnat(days)]
    if not len(days):
        raise InputError("No row has a date.")
    return days


def _as_date(day: np.ndarray) -> date:
    return np.clip(day, np.datetime64(date.min), np.datetime64(date.max)).item()
