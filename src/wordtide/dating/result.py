"""What dating returns."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from wordtide.corpus.periods import Period
from wordtide.files import PathLike, add_columns, write_table, write_text


@dataclass(frozen=True)
class Span:
    """The time that a model knows. It cannot place a document outside it."""

    first: date
    last: date
    documents: int
    method: str
    period: Period
    resolution: Period
    """The steps in which ranges are given: the period, or a part of it."""
    by_period: pl.DataFrame
    """`period`, and how many `documents` are from it."""
    gaps: pl.DataFrame
    """The `first` and `last` day of each run of periods with no document."""

    def to_dict(self) -> dict[str, Any]:
        names = {"period": str(self.period), "resolution": str(self.resolution)}
        return _plain(self, without=("by_period",)) | names


@dataclass(frozen=True)
class Predictions:
    span: Span
    confidence: float
    dates: pl.DataFrame
    """For each document: `period` (its first day), `probability`, `estimate`, `earliest`,
    `latest`, `or_earlier`, `or_later` and `unlike_reference`."""
    given: pl.DataFrame
    """The rows that were dated."""
    names: pl.Series
    notes: tuple[str, ...]

    @property
    def documents(self) -> pl.DataFrame:
        """The rows that were given, with `dates` added."""
        return add_columns(self.given, self.dates)

    def save(self, path: PathLike) -> None:
        """Write `documents` as a table, in the format that the extension names."""
        write_table(self.documents, path)

    def to_dict(self) -> dict[str, Any]:
        rows = self.dates.select(self.names, pl.all()).to_dicts()
        summary = {"reference": self.span.to_dict(), "confidence": self.confidence}
        return summary | {"documents": rows, "notes": self.notes}


class _Page:
    def to_html(self) -> str:
        raise NotImplementedError

    def save_report(self, path: PathLike) -> None:
        """Write the report: one HTML file that works offline."""
        write_text(self.to_html(), path)

    def _repr_html_(self) -> str:
        from wordtide.report.html import notebook_frame

        return notebook_frame(self.to_html())


@dataclass(frozen=True)
class Explanation(_Page):
    """Predictions with their evidence. `row` counts the documents from 0."""

    predictions: Predictions
    curves: np.ndarray
    """For each document explained, the probability of each step of `span.resolution`."""
    steps: pl.Series
    """The first day of each step."""
    words: pl.DataFrame
    """`row`, `phrase` and `weight`: the words that pointed to the date, strongest first."""
    time_expressions: pl.DataFrame
    """The same, for the dates that the text mentions."""
    nearest: pl.DataFrame | None
    """`row`, `document`, `first`, `last`, `similarity` and `excerpt`, given the reference."""
    excerpts: pl.Series

    def with_evidence(self) -> pl.DataFrame:
        """`predictions.documents`, with each kind of evidence as a column of text."""
        kinds = {
            "words": (self.words, "phrase"),
            "time_expressions": (self.time_expressions, "phrase"),
        }
        if self.nearest is not None:
            kinds["nearest"] = self.nearest, "document"
        rows = pl.DataFrame({"row": np.arange(len(self.predictions.dates))})
        for name, (found, column) in kinds.items():
            joined = found.group_by("row").agg(pl.col(column).str.join("; ").alias(name))
            rows = rows.join(joined, on="row", how="left", maintain_order="left")
        return add_columns(self.predictions.documents, rows.drop("row"))

    def to_html(self) -> str:
        from wordtide.report.dating_pages import explanation_page

        return explanation_page(self)


@dataclass(frozen=True)
class Evaluation(_Page):
    span: Span
    confidence: float
    accuracy: float
    """How often the likeliest period is the stated one."""
    mean_error_days: float
    """From the estimate to the nearest day that the stated date can mean."""
    median_error_days: float
    coverage: float
    """How often the range holds the stated date."""
    mean_width_days: float
    unlike_share: float
    blind_accuracy: float
    """The accuracy of always naming the reference's commonest period."""
    blind_width_days: float
    """The width of a range made from the reference's dates alone."""
    by_period: pl.DataFrame
    confusion: pl.DataFrame
    """`stated` period, `predicted` period, and how many `documents`."""
    documents: pl.DataFrame
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        summary = {"reference": self.span.to_dict(), "documents": len(self.documents)}
        return summary | _plain(self, without=("span", "documents"))

    def to_html(self) -> str:
        from wordtide.report.dating_pages import evaluation_page

        return evaluation_page(self, None)


@dataclass(frozen=True)
class Check(_Page):
    evaluation: Evaluation
    """Cross-validated. Its `documents` also have `chance_wrong` and `looks_wrong`."""
    suspects: pl.DataFrame
    """The documents whose stated date looks wrong, the most doubtful first."""

    def to_dict(self) -> dict[str, Any]:
        return self.evaluation.to_dict() | {"suspects": self.suspects.drop("excerpt").to_dicts()}

    def to_html(self) -> str:
        from wordtide.report.dating_pages import evaluation_page

        return evaluation_page(self.evaluation, self.suspects)


def _plain(result: object, *, without: tuple[str, ...]) -> dict[str, Any]:
    return {
        name: value.to_dicts() if isinstance(value, pl.DataFrame) else value
        for name, value in vars(result).items()
        if name not in without
    }
