"""A pool's rows by period, and what each period holds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wordtide.corpus.periods import Period, choose_period, day_range_label
from wordtide.corpus.window import Dated, usual_gap
from wordtide.drift.analysis import FEWEST
from wordtide.drift.pool import Pool
from wordtide.errors import InputError
from wordtide.text.tokens import positions, tokenize

_THIN = 0.2  # of the median period's documents


@dataclass(frozen=True)
class Calendar:
    period: Period
    span: range
    rows: np.ndarray
    """The pool's rows that have words and lie in one period."""
    place: np.ndarray
    """Each row's period, from 0."""
    days: np.ndarray
    notes: tuple[str, ...]

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.place, minlength=len(self.span))

    def rates(self, held: np.ndarray) -> tuple[float | None, ...]:
        """The part of each period's rows that are under a mask."""
        counts = np.bincount(self.place, held, len(self.span))
        return tuple(float(c / n) if n else None for c, n in zip(counts, self.sizes, strict=True))

    def label(self, first: int, last: int) -> str:
        ends = self.period.label(self.span[first]), self.period.label(self.span[last])
        if self.period.unit != "month":
            days = self.period.start(self.span[first]), self.period.end(self.span[last])
            return day_range_label(days[0].item(), days[1].item())
        return ends[0] if first == last else " to ".join(ends)

    def table(self) -> pl.DataFrame:
        sizes = self.sizes
        status = np.full(len(sizes), "ok", object)
        status[sizes < max(FEWEST, _THIN * np.median(sizes[sizes > 0]))] = "thin"
        known = np.unique(self.days)
        gap = usual_gap(known)
        if (known[0] - self.period.start(self.span[0])).astype(int) >= gap:
            status[0] = "unfinished"
        if (self.period.end(self.span[-1]) - known[-1]).astype(int) >= gap:
            status[-1] = "unfinished"
        status[sizes == 0] = "empty"
        return pl.DataFrame(
            {
                "period": self.period.start(np.array(self.span)),
                "label": [self.period.label(number) for number in self.span],
                "documents": sizes,
                "status": status.tolist(),
            }
        )

    def tracked(self, pool: Pool, term: str) -> pl.Series:
        """The rate of a word or phrase in each period. A final * stands for any ending."""
        wanted = tokenize(pl.Series([term]))
        words, tokens = wanted.words.gather(wanted.ids), pool.tokens
        if not len(words):
            raise InputError(f"--track {term!r} has no word in it.")
        found = np.ones(len(tokens.ids), bool)
        for place, word in enumerate(words):
            fits = positions(tokens.words, pl.Series([word])) >= 0
            if term.endswith("*") and place == len(words) - 1:
                fits = tokens.words.str.starts_with(word).to_numpy()
            found = fits[tokens.ids] & (np.roll(found, 1) & tokens.linked if place else True)
        return pl.Series(
            f"track_{term}", self.rates(tokens.keep(found).lengths[self.rows] > 0), pl.Float64
        )


def build_calendar(pool: Pool, dated: Dated, by: str | None) -> Calendar:
    notes = list(dated.notes)
    known = ~np.isnat(dated.first)
    if by is None:
        coarseness = float(np.median((dated.last - dated.first)[known].astype(int))) + 1
        period = choose_period(dated.first, most=100, least_documents=50, shortest=coarseness)
        notes.append(f"Periods are by {period}. Choose another length with --by.")
    else:
        period = Period.parse(by)
    rows, index = dated.periods(period)
    if coarse := known.sum() - len(rows):
        notes.append(f"Left out {coarse:,} row(s) whose date does not fit in one {period}.")
    has_words = pool.tokens.lengths[rows] > 0
    if empty := (~has_words).sum():
        notes.append(f"Left out {empty:,} empty text(s).")
    rows, index = rows[has_words], index[has_words]
    if len(np.unique(index)) < 2:
        raise InputError(
            f"A timeline needs texts in two periods or more, and by {period} there are "
            f"{len(np.unique(index))}. Choose a period that suits the dates with --by."
        )
    span = period.span(dated.first[rows])
    return Calendar(period, span, rows, index - span[0], dated.last[rows], tuple(notes))
