"""Date undated documents from dated ones."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from wordtide.corpus.periods import Period
from wordtide.corpus.read import Source
from wordtide.dating import evaluation, evidence
from wordtide.dating.answers import answer, within_limits
from wordtide.dating.grid import as_dates
from wordtide.dating.inputs import (
    Corpus,
    Limit,
    Reading,
    read_limits,
    read_reference,
    read_reference_again,
    read_undated,
)
from wordtide.dating.model import Model, Scored
from wordtide.dating.result import Check, Evaluation, Explanation, Predictions, Span
from wordtide.dating.settings import Settings, check_confidence
from wordtide.dating.training import train
from wordtide.errors import InputError
from wordtide.files import PathLike


class Dater:
    """A model of how a body of text changed, which dates new texts like it.

    Parameters
    ----------
    by : "day", "week", "2 weeks", "month", "quarter", "year", "decade", a multiple, or None
        The periods. None chooses from the dates.
    method : "auto", "nllr", "filtered-nllr", "kl", "periodic", "time-expressions" or "pte"
    stem : a Snowball language, such as "english" or "finnish", or None
    smoothing : "linear", "dirichlet" or "floor", for the two NLLR methods
    strength : float
        The whole reference's share (linear), its weight in words (Dirichlet), the probability of
        an unseen word (floor), or for "kl" a multiple of the period's vocabulary.
    top_words : int
        How many of a document's words, by tf-idf, the NLLR methods read.
    merge_digits : bool
        Whether all numbers are one word.
    filters : the filters of "filtered-nllr" that are on, or None for all but the English ones
    wordnet : WordNet's folder, for the filters "senses" and "concepts"

    The methods take `data` as a path, a list of texts or a data frame. Their `**reading` options
    are `text`, `id`, `date`, `date_order`, `catalogue`, `lines` and `encoding`.

    Attributes
    ----------
    span_ : the `Span` of the reference, with its gaps
    periods_ : datetime64 array of each period's first day
    notes_ : what `fit` left out or chose

    Examples
    --------
    >>> texts = [f"a telegram, number {n}" for n in range(9)] + [f"an email {n}" for n in range(9)]
    >>> dater = Dater(by="century").fit(texts, [1890] * 9 + [2010] * 9)
    >>> dater.predict(["send a telegram"]).dates["period"].dt.year().to_list()
    [1800]
    """

    def __init__(
        self,
        *,
        by: str | Period | None = None,
        method: str = "auto",
        stem: str | None = None,
        seed: int = 0,
        smoothing: str | None = None,
        strength: float | None = None,
        top_words: int | None = None,
        merge_digits: bool = False,
        filters: Sequence[str] | None = None,
        wordnet: PathLike | None = None,
    ) -> None:
        self.by = None if by is None else Period.parse(by)
        if isinstance(filters, str):
            filters = [
                name.strip() for name in filters.split(",") if name.strip() not in ("", "none")
            ]
        self.settings = Settings(
            method=method,
            stem=stem and stem.lower(),
            seed=seed,
            smoothing=smoothing,
            strength=strength,
            top_words=top_words,
            merge_digits=merge_digits,
            filters=None if filters is None else tuple(filters),
            wordnet=None if wordnet is None else str(Path(wordnet).resolve()),
        )
        self._fitted: Model | None = None

    def fit(self, data: Source, dates: Any = None, *, group: Any = None, **reading: Any) -> Self:
        """Learn from dated documents. `dates` and `group` are columns' names or their values."""
        reference = read_reference(data, Reading(**reading), dates, group)
        training = train(reference, self.settings, self.by)
        return self._adopt(training.model, (*reference.table.notes, *training.notes))

    def predict(
        self,
        data: Source,
        *,
        confidence: float = 0.8,
        not_before: Limit = None,
        not_after: Limit = None,
        probabilities: bool = False,
        **reading: Any,
    ) -> Predictions:
        """Date each document. `probabilities` adds a column a period, such as p_1850-01-01."""
        corpus, low, high = self._undated(data, not_before, not_after, reading)
        return self._predict(corpus, low, high, check_confidence(confidence), probabilities)

    def predict_proba(
        self, data: Source, *, not_before: Limit = None, not_after: Limit = None, **reading: Any
    ) -> np.ndarray:
        """Documents by `periods_`. A row is zero if its limits lie outside the reference."""
        corpus, low, high = self._undated(data, not_before, not_after, reading)
        model = self._model

        def by_period(scored: Scored) -> np.ndarray:
            chances = within_limits(model, scored.chances, low[scored.rows], high[scored.rows])
            return model.grid.by_period(chances)

        return np.concatenate(list(model.map(by_period, corpus.texts)))

    def explain(
        self,
        data: Source,
        *,
        reference: Source | None = None,
        most: int | None = None,
        confidence: float = 0.8,
        not_before: Limit = None,
        not_after: Limit = None,
        probabilities: bool = False,
        **reading: Any,
    ) -> Explanation:
        """Date each document, and give the evidence for the first `most`, or for all.

        The model holds no text, so the nearest dated documents need the `reference` again.
        """
        corpus, low, high = self._undated(data, not_before, not_after, reading)
        model, texts = self._model, corpus.texts[:most]
        dated = None
        if reference is not None:
            dated = read_reference_again(reference, Reading(**reading), model.about)
        predictions = self._predict(corpus, low, high, check_confidence(confidence), probabilities)

        def reasons(scored: Scored) -> tuple[np.ndarray, pl.DataFrame, pl.DataFrame]:
            rows = scored.rows
            chances = within_limits(model, scored.chances, low[rows], high[rows])
            return chances, *evidence.pointers(model, scored.documents, chances, rows.start)

        curves, words, expressions = zip(*model.map(reasons, texts), strict=True)
        return Explanation(
            predictions,
            np.concatenate(curves, dtype=np.float32),
            pl.Series("step", as_dates(model.grid.edges[:-1])),
            evidence.as_written(pl.concat(words), texts),
            pl.concat(expressions),
            evidence.nearest(texts, dated) if dated else None,
            texts.str.head(evidence.EXCERPT + 1),
        )

    def evaluate(
        self, data: Source, dates: Any = None, *, confidence: float = 0.8, **reading: Any
    ) -> Evaluation:
        """Measure the model on dated documents that it was not fitted on."""
        usual = self._model.about["text_columns"]
        dated = read_reference(data, Reading(**reading), dates, usual_text=usual)
        return evaluation.evaluate(self._model, dated, check_confidence(confidence))

    def check(
        self,
        data: Source,
        dates: Any = None,
        *,
        group: Any = None,
        confidence: float = 0.8,
        **reading: Any,
    ) -> Check:
        """Cross-validate on dated documents, and list those whose date looks wrong."""
        check_confidence(confidence)
        dated = read_reference(data, Reading(**reading), dates, group)
        training = train(dated, self.settings, self.by, fold_models=True)
        return evaluation.check(training, dated, confidence)

    def save(self, path: PathLike) -> None:
        self._model.save(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a model that `save` or `wordtide date fit` wrote. It runs no code from the file."""
        model = Model.load(path)
        options = asdict(model.learned.settings)
        del options["pieces"]
        return cls(by=model.grid.period, **options)._adopt(model, ())

    @property
    def _model(self) -> Model:
        if self._fitted is None:
            raise InputError("This Dater is not fitted. Call fit, or open one with Dater.load.")
        return self._fitted

    def _adopt(self, model: Model, notes: tuple[str, ...]) -> Self:
        self._fitted, self.notes_ = model, notes
        self.span_: Span = evaluation.span_of(model)
        self.periods_ = model.grid.period.start(model.grid.periods)
        return self

    def _undated(
        self, data: Source, not_before: Limit, not_after: Limit, reading: dict[str, Any]
    ) -> tuple[Corpus, np.ndarray, np.ndarray]:
        how = Reading(**reading)
        corpus = read_undated(data, how, self._model.about["text_columns"])
        return corpus, *read_limits(corpus, not_before, not_after, how)

    def _predict(
        self,
        corpus: Corpus,
        low: np.ndarray,
        high: np.ndarray,
        confidence: float,
        probabilities: bool,
    ) -> Predictions:
        model = self._model
        names = [f"p_{start}" for start in self.periods_] if probabilities else []

        def date(scored: Scored) -> pl.DataFrame:
            frame, chances = answer(model, scored, low[scored.rows], high[scored.rows], confidence)
            if not probabilities:
                return frame
            by_period = model.grid.by_period(chances).round(6)
            return frame.hstack(pl.DataFrame(by_period, names, orient="row"))

        dates = pl.concat(model.map(date, corpus.texts))
        notes = corpus.table.notes
        if lost := dates["period"].null_count():
            notes += (
                f"{lost:,} document(s) got no date: the reference has none within their limits.",
            )
        return Predictions(self.span_, confidence, dates, corpus.shown, corpus.names, notes)
