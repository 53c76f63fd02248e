from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordtide.corpus.periods import Period, choose_period
from wordtide.errors import InputError


@pytest.mark.parametrize(
    ("by", "name", "start", "label"),
    [
        ("daily", "day", "1987-03-04", "4 March 1987"),
        ("week", "week", "1987-03-02", "2–8 March 1987"),
        ("two weeks", "2 weeks", "1987-03-02", "2–15 March 1987"),
        ("3 weeks", "3 weeks", "1987-02-16", "16 February – 8 March 1987"),
        ("Month", "month", "1987-03-01", "March 1987"),
        ("3 months", "quarter", "1987-01-01", "Q1 1987"),
        ("6months", "6 months", "1987-01-01", "January–June 1987"),
        ("year", "year", "1987-01-01", "1987"),
        ("5-years", "5 years", "1985-01-01", "1985–1989"),
        ("10 years", "decade", "1980-01-01", "1980s"),
    ],
)
def test_the_period_of_a_wednesday(by, name, start, label):
    period = Period.parse(by)
    index = period.index(date(1987, 3, 4))
    assert (str(period), str(period.start(index)), period.label(index)) == (name, start, label)
    assert Period.parse(name) == period


@given(
    st.dates(date(1000, 1, 1), date(2200, 1, 1)),
    st.sampled_from(["day", "week", "month", "quarter", "year", "decade"]),
    st.integers(1, 7),
)
def test_periods_tile_the_calendar(day, unit, count):
    period = Period.parse(f"{count} {unit}s")
    index = period.index(day)
    assert period.start(index) <= np.datetime64(day) <= period.end(index)
    assert period.index(period.end(index) + 1) == index + 1
    assert unit != "week" or period.start(index).item().weekday() == 0


@pytest.mark.parametrize("by", ["", "hour", "0 days", "-1 week", "1.5 years", "5000 years"])
def test_unknown_periods_are_refused(by):
    with pytest.raises(InputError, match="--by must be"):
        Period.parse(by)


def test_too_many_periods_are_refused():
    with pytest.raises(InputError, match="limit is 20,000"):
        Period("day").span(["1900-01-01", "2000-01-01"])


@pytest.mark.parametrize(
    ("days", "documents", "options", "chosen"),
    [
        (50, 5000, {}, "day"),
        (50, 100, {}, "week"),
        (1000, 5000, {}, "month"),
        (1000, 5000, {"shortest": 365}, "year"),
        (80_000, 5000, {}, "5 years"),
        (50, 8, {}, "month"),
        (0, 8, {}, "day"),
    ],
)
def test_choosing_a_period(days, documents, options, chosen):
    dates = np.datetime64("1800-01-01") + np.linspace(0, days, documents).astype(int)
    assert str(choose_period(dates, **options)) == chosen
