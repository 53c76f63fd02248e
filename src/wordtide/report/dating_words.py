"""Dates, ranges and spans as people say them, for the terminal and the report alike."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from wordtide.corpus.periods import MONTH_NAMES, Period, day_label, day_range_label
from wordtide.dating.result import Evaluation, Span
from wordtide.report.numbers import counted, percent

UNLIKE = "unlike the reference, so its date and range cannot be trusted"
_GAPS = 6  # listed by name


def period_name(period: Period, day: date) -> str:
    return period.label(int(period.index(day.isoformat())))


def dates_name(first: date, last: date) -> str:
    """Days from one to another, in whole years or months where they are that."""
    after = last + timedelta(days=1)
    if first.day != 1 or after.day != 1:
        return day_range_label(first, last)
    if first.month == after.month == 1:
        return str(first.year) if first.year == last.year else f"{first.year}–{last.year}"
    opening, closing = (_month_name(day) for day in (first, last))
    return closing if opening == closing else f"{opening.removesuffix(f' {last.year}')} – {closing}"


def estimate_name(span: Span, day: date) -> str:
    """A day, said no more exactly than the model can tell."""
    days = span.resolution.days
    return day_label(day) if days < 28 else _month_name(day) if days < 365 else str(day.year)


def range_name(answer: dict[str, Any]) -> str:
    if answer["earliest"] is None:
        return "no date within its limits"
    edges = [word for word in ("earlier", "later") if answer[f"or_{word}"]]
    name = dates_name(answer["earliest"], answer["latest"])
    return f"{name}, or {' or '.join(edges)}" if edges else name


def describe(span: Span, answer: dict[str, Any]) -> dict[str, str]:
    """One row of predictions in words."""
    dated = answer["period"] is not None
    return {
        "period": period_name(span.period, answer["period"]) if dated else "",
        "probability": percent(answer["probability"]) if dated else "",
        "estimate": estimate_name(span, answer["estimate"]) if dated else "",
        "range": range_name(answer),
    }


def duration(days: float) -> str:
    for unit, length, least in (("years", 365.2425, 730), ("months", 30.44, 90)):
        if days >= least:
            return f"{days / length:,.1f} {unit}"
    return f"{days:.1f} days"


def span_sentences(span: Span) -> list[str]:
    sentences = [
        f"The reference has {counted(span.documents, 'document')}, dated "
        f"{dates_name(span.first, span.last)}. Nothing can be placed outside that span."
    ]
    if len(gaps := span.gaps):
        longest = sorted(gaps.rows(), key=lambda gap: gap[0] - gap[1])[:_GAPS]
        names = "; ".join(dates_name(*gap) for gap in sorted(longest))
        more = f"; and {counted(len(gaps) - _GAPS, 'more gap')}" if len(gaps) > _GAPS else ""
        sentences.append(f"It has nothing from {names}{more}.")
    return sentences


def figures(result: Evaluation) -> list[tuple[str, str, str]]:
    """Each headline figure: its name, its value and what to compare it with."""
    return [
        (
            f"Right {result.span.period}",
            percent(result.accuracy),
            f"{percent(result.blind_accuracy)} by always naming the commonest",
        ),
        (
            "Mean error",
            duration(result.mean_error_days),
            f"median {duration(result.median_error_days)}",
        ),
        ("Ranges that hold", percent(result.coverage), f"{percent(result.confidence)} promised"),
        (
            "Mean width of a range",
            duration(result.mean_width_days),
            f"{duration(result.blind_width_days)} from the dates alone",
        ),
        ("Unlike the reference", percent(result.unlike_share), "up to 4% is usual"),
    ]


def period_rows(result: Evaluation) -> list[tuple[str, ...]]:
    return [
        (
            period_name(result.span.period, start),
            f"{count:,}",
            percent(right),
            duration(error),
            percent(held),
        )
        for start, count, right, error, held in result.by_period.iter_rows()
    ]


def confusion_grid(result: Evaluation, most: int) -> tuple[list[str], np.ndarray]:
    """Names, and the share of each row's documents in each column. Periods are merged to fit."""
    period, confusion = result.span.period, result.confusion
    numbers = period.index(np.stack([confusion[n].to_numpy() for n in ("stated", "predicted")]))
    first = numbers.min()
    merged = (numbers.max() - first) // most + 1
    rows, columns = places = (numbers - first) // merged
    counts = np.zeros((places.max() + 1,) * 2)
    np.add.at(counts, (rows, columns), confusion["documents"].to_numpy())
    prefix = "from " if merged > 1 else ""
    names = [prefix + period.label(first + merged * n) for n in range(len(counts))]
    return names, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def excerpt(text: str, most: int) -> str:
    return " ".join(text[:most].split()) + ("…" if len(text) > most else "")


def _month_name(day: date) -> str:
    return f"{MONTH_NAMES[day.month - 1]} {day.year}"
