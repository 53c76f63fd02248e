"""Compare a model's answers with stated dates: to measure the model, or to doubt the dates."""

import numpy as np
import polars as pl

from wordtide.dating.answers import answer
from wordtide.dating.blend import STRAY
from wordtide.dating.grid import as_dates, totals
from wordtide.dating.inputs import NO_LIMIT, Reference
from wordtide.dating.model import Model, Scored
from wordtide.dating.ranges import share_within, shortest_ranges
from wordtide.dating.result import Check, Evaluation, Span
from wordtide.dating.training import Training, without_datelines
from wordtide.files import add_columns

_DOUBT = 0.05  # the chance that a date is wrong, before its text is read
_WRONG = 0.5  # the probability of a wrong date from which it is listed


def span_of(model: Model) -> Span:
    """The time that the reference covers, and the periods within it that it has nothing from."""
    grid = model.grid
    documents = grid.by_period(model.learned.documents)
    changes = np.flatnonzero(np.diff(documents == 0, prepend=False, append=False))
    gaps = grid.periods[changes[::2]], grid.periods[changes[1::2] - 1]
    return Span(
        first=as_dates(model.about["first"]).item(),
        last=as_dates(model.about["last"]).item(),
        documents=model.about["documents"],
        method=model.learned.settings.method,
        period=grid.period,
        resolution=grid.cell,
        by_period=pl.DataFrame({"period": grid.period.start(grid.periods), "documents": documents}),
        gaps=pl.DataFrame({"first": grid.period.start(gaps[0]), "last": grid.period.end(gaps[1])}),
    )


def evaluate(model: Model, data: Reference, confidence: float) -> Evaluation:
    texts, notes = without_datelines(data.texts)
    answers = _answers(model, texts, data.first, data.last, confidence).drop("chance_wrong")
    return _score(model, data, answers, confidence, (*data.table.notes, *notes))


def check(training: Training, data: Reference, confidence: float) -> Check:
    """Date each document with a model that has not seen it, its copies or its group."""
    parts = []
    for number, model in training.fold_models.items():
        rows = np.flatnonzero(training.fold == number)
        texts = training.texts.gather(rows)
        answers = _answers(model, texts, data.first[rows], data.last[rows], confidence)
        parts.append(answers.with_columns(row=rows))
    answers = pl.concat(parts).sort("row").drop("row")
    held = share_within(data.first, data.last, *_days(answers, "earliest", "latest"))
    answers = answers.with_columns(
        looks_wrong=(pl.col("chance_wrong") >= _WRONG) & pl.Series(held == 0)
    )
    notes = (*data.table.notes, *training.notes)
    stated = {"first": as_dates(data.first), "last": as_dates(data.last)}
    suspects = answers.with_columns(data.names, excerpt=data.texts.str.head(401), **stated)
    return Check(
        _score(training.model, data, answers, confidence, notes),
        suspects.filter("looks_wrong").sort("chance_wrong", descending=True, maintain_order=True),
    )


def _answers(
    model: Model, texts: pl.Series, first: np.ndarray, last: np.ndarray, confidence: float
) -> pl.DataFrame:
    grid, possible = model.grid, model.learned.possible
    # A wrong date is taken to be like the reference's other dates, or else to be anywhere.
    anywhere = (model.learned.documents / model.learned.documents.sum() + 1 / grid.size) / 2

    def compare(scored: Scored) -> pl.DataFrame:
        free = np.full(len(scored.chances), NO_LIMIT)
        stated = grid.overlap(first[scored.rows], last[scored.rows]).multiply(
            1 / np.diff(grid.edges)
        )
        by_text = np.maximum(scored.chances - STRAY * possible / possible.sum(), 0)
        right = totals(stated.multiply(np.where(possible, by_text, anywhere)), 1)
        wrong = _DOUBT / (1 - _DOUBT) * (stated @ anywhere)
        chance_wrong = wrong / np.maximum(wrong + right, 1e-300)
        answers = answer(model, scored, -free, free, confidence)[0]
        return answers.with_columns(chance_wrong=chance_wrong.round(4))

    return pl.concat(model.map(compare, texts))


def _score(
    model: Model, data: Reference, answers: pl.DataFrame, confidence: float, notes: tuple[str, ...]
) -> Evaluation:
    grid, first, last = model.grid, data.first, data.last
    estimate, earliest, latest = _days(answers, "estimate", "earliest", "latest")
    each = pl.DataFrame(
        {
            "stated": grid.period.start(grid.period.index(as_dates((first + last) // 2))),
            "predicted": answers["period"],
            "error": np.maximum(np.maximum(first - estimate, estimate - last), 0),
            "held": share_within(first, last, earliest, latest),
        }
    ).with_columns(right=pl.col("stated") == pl.col("predicted"))
    by_period = each.group_by(period="stated").agg(
        documents=pl.len(),
        accuracy=pl.col("right").mean(),
        mean_error_days=pl.col("error").mean(),
        coverage=pl.col("held").mean(),
    )
    counts = model.learned.documents
    low, high = shortest_ranges(counts[None], confidence)
    commonest = grid.period.start(grid.periods[grid.by_period(counts).argmax()])
    outside = (last < grid.edges[0]) | (first >= grid.edges[-1])
    if outside.any():
        notes += (f"{outside.sum():,} document(s) are from outside the reference's span.",)
    errors = each["error"].to_numpy()
    return Evaluation(
        span=span_of(model),
        confidence=confidence,
        accuracy=float(each["right"].to_numpy().mean()),
        mean_error_days=float(errors.mean()),
        median_error_days=float(np.median(errors)),
        coverage=float(each["held"].to_numpy().mean()),
        mean_width_days=float((latest - earliest + 1).mean()),
        unlike_share=float(answers["unlike_reference"].to_numpy().mean()),
        blind_accuracy=float((each["stated"].to_numpy() == commonest).mean()),
        blind_width_days=float(grid.edges[high[0] + 1] - grid.edges[low[0]]),
        by_period=by_period.sort("period"),
        confusion=each.group_by("stated", "predicted").len("documents").sort("stated", "predicted"),
        documents=add_columns(data.shown, answers),
        notes=notes,
    )


def _days(answers: pl.DataFrame, *names: str) -> list[np.ndarray]:
    return [answers[name].to_numpy().astype(np.int64) for name in names]
