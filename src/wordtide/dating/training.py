"""Fit a model: learn on the whole reference, and blend and calibrate on folds held out of it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.batches import map_batches
from wordtide.corpus.periods import Period, choose_period
from wordtide.dating import folds
from wordtide.dating.blend import Examples, fit_blend
from wordtide.dating.grid import Grid, as_dates, choose_cell, precision
from wordtide.dating.inputs import Reference
from wordtide.dating.methods import METHODS
from wordtide.dating.methods.rich_terms import wants_pieces
from wordtide.dating.model import Learned, Model, batches, with_strays
from wordtide.dating.novelty import Norms, Vocabulary
from wordtide.dating.ranges import measure_coverage
from wordtide.dating.settings import Settings
from wordtide.dating.terms import Documents
from wordtide.errors import InputError
from wordtide.progress import step
from wordtide.text.hashes import document_hashes, string_hashes
from wordtide.text.time_expressions import strip_datelines

_LEAST_UNITS = 4
_HELD_OUT_CELLS = 1_000_000  # documents times cells, which bounds the memory of the features
_MOST_CELLS_A_DATE = 40
_MOST_RANGES = 6_000


@dataclass(frozen=True)
class Training:
    model: Model
    notes: tuple[str, ...]
    texts: pl.Series
    """The reference's texts without their datelines."""
    fold: np.ndarray
    fold_models: dict[int, Model]
    """If they were asked for: for each fold, a model that has seen none of it."""


@dataclass(frozen=True)
class _Plan:
    """The documents to learn from, on their grid and in their folds."""

    documents: Documents
    grid: Grid
    first: np.ndarray
    last: np.ndarray
    hashes: np.ndarray
    unit: np.ndarray
    fold: np.ndarray

    def learn(self) -> Learned:
        return Learned.of(self.documents, self.grid, self.membership(slice(None)))

    def membership(self, rows: np.ndarray | slice) -> sparse.csr_matrix:
        return self.grid.membership(self.first[rows], self.last[rows])


class _Trial(NamedTuple):
    """Held-out documents as they look to what was learned without their fold."""

    learned: Learned | None
    vocabulary: Vocabulary
    features: list[np.ndarray]
    measures: list[np.ndarray]
    possible: np.ndarray


def train(
    reference: Reference, settings: Settings, by: Period | None, *, fold_models: bool = False
) -> Training:
    method = METHODS[settings.method]
    texts, notes = without_datelines(reference.texts)
    sample = _sample(texts, method.most_bytes, settings.seed)
    if len(sample) < len(texts):
        notes += (f"Fitted on a random {len(sample):,} of the {len(texts):,} documents.",)
    plan = _plan(reference, Documents(texts.gather(sample), settings), sample, by)
    if by is None:
        notes += (f"Dating by {plan.grid.period}. Choose another period with --by.",)

    wanted = min(method.held_out, max(_HELD_OUT_CELLS // plan.grid.size, 300))
    held_out = _held_out(plan.fold, plan.hashes, wanted, every_fold=fold_models)
    for signal in method.signals:  # count once, before the threads share the counts
        plan.documents.terms(signal(settings, plan.grid, {}).count)
    jobs: list[Any] = [
        partial(_try, plan, n, own, keep=fold_models) for n, own in enumerate(held_out)
    ]
    jobs.append(plan.learn)
    results = []
    with step("Learning", len(jobs) + 1) as advance:
        for result in map_batches(lambda job: job(), jobs):
            results.append(result)
            advance(1)
        *trials, learned = results
        rows = np.concatenate(held_out)
        examples = _examples(plan, rows, trials)
        blend, unseen_by, chances = fit_blend(examples, settings.seed)

    some = np.argsort(plan.hashes[rows], kind="stable")[:_MOST_RANGES]
    chances, dated = with_strays(chances[some], examples.possible[some]), rows[some]
    units = len(np.unique(plan.unit[dated]))
    coverage = measure_coverage(plan.grid, chances, plan.first[dated], plan.last[dated], units)
    measures = np.concatenate([part for trial in trials for part in trial.measures])
    norms = Norms.of(measures, examples.lengths, units)
    about = {
        "first": int(reference.first.min()),
        "last": int(reference.last.max()),
        "documents": len(texts),
        "text_columns": reference.text_columns,
        "date_column": reference.date_column,
        "date_order": reference.date_order,
    }
    # The norms hold for a vocabulary the size of a fold's, so the model keeps one of those.
    model = Model(learned, blend, trials[0].vocabulary, norms, coverage, about)
    fold = np.zeros(len(texts), np.int64)
    fold[sample] = plan.fold
    models = {
        n: replace(model, learned=t.learned, vocabulary=t.vocabulary, blend=unseen_by[n % 2])
        for n, t in enumerate(trials)
        if t.learned
    }
    return Training(model, notes, texts, fold, models)


def without_datelines(texts: pl.Series) -> tuple[pl.Series, tuple[str, ...]]:
    """The texts as an undated document would have them, and a note if any changed."""
    stripped = strip_datelines(texts)
    count = int((stripped != texts).sum())
    note = f"Ignored a date that opens or closes {count:,} document(s)."
    return stripped, (note,) if count else ()


def _plan(
    reference: Reference, documents: Documents, sample: np.ndarray, by: Period | None
) -> _Plan:
    settings, first, last = documents.settings, reference.first[sample], reference.last[sample]
    period = _period(by, first, last)
    if settings.method == "auto":
        documents.settings = replace(settings, pieces=wants_pieces(documents.tokens))
    hashes = document_hashes(documents.tokens, settings.seed, documents.word_hashes)
    labels = [hashes] if reference.groups is None else [hashes, reference.groups[sample]]
    if (days := folds.occasions(first, last)) is not None:
        labels.append(days)
    unit = folds.find_units(documents, labels)
    _check_units(unit, documents)
    units, single_score = int(unit.max()) + 1, METHODS[settings.method].single_score
    cell = period if single_score else choose_cell(period, first, last, units)
    count = min(10 if len(unit) < 2_000 else 5, units)
    fold = folds.assign_folds(unit, cell.index(as_dates((first + last) // 2)), hashes, count)
    grid = Grid.over(period, cell, reference.first, reference.last)
    return _Plan(documents, grid, first, last, hashes, unit, fold)


def _sample(texts: pl.Series, most_bytes: int, seed: int) -> np.ndarray:
    sizes = texts.str.len_bytes().to_numpy().astype(np.int64)
    if sizes.sum() <= most_bytes:
        return np.arange(len(texts))
    order = np.argsort(string_hashes(texts.str.head(200), seed), kind="stable")
    return np.sort(order[: max(np.searchsorted(np.cumsum(sizes[order]), most_bytes), 100)])


def _period(by: Period | None, first: np.ndarray, last: np.ndarray) -> Period:
    middle = as_dates((first + last) // 2)
    period = by or choose_period(middle, shortest=precision(first, last))
    if len(period.span(middle)) < 2:
        raise InputError(
            f"Every reference document is from {period.label(int(period.index(middle[0])))}, so "
            "there is nothing to choose between. It takes other dates, or a shorter --by."
        )
    if (last - first).mean() > _MOST_CELLS_A_DATE * period.days:
        raise InputError(
            f"The reference's dates are too coarse for dating by {period}: on average one covers "
            f"{(last - first + 1).mean():,.0f} days. Give a longer period with --by."
        )
    return period


def _check_units(unit: np.ndarray, documents: Documents) -> None:
    if not len(documents.tokens.ids):
        raise InputError("The reference has no words. Name its text column with --text.")
    if unit.max() + 1 < _LEAST_UNITS:
        raise InputError(
            f"The reference has only {unit.max() + 1} independent document(s), counting copies "
            f"and each --group as one. Ranges cannot be checked on fewer than {_LEAST_UNITS}."
        )


def _held_out(
    fold: np.ndarray, hashes: np.ndarray, wanted: int, *, every_fold: bool
) -> list[np.ndarray]:
    """About `wanted` documents, from as few of the first folds as will give them."""
    order, sizes = np.argsort(hashes, kind="stable"), np.bincount(fold)
    if not every_fold:
        sizes = sizes[: np.searchsorted(np.cumsum(sizes), wanted) + 1]
    counts = np.ceil(min(wanted / sizes.sum(), 1) * sizes).astype(np.int64)
    return [order[fold[order] == n][:count] for n, count in enumerate(counts)]


def _try(plan: _Plan, fold: int, rows: np.ndarray, *, keep: bool) -> _Trial:
    rest = np.flatnonzero(plan.fold != fold)
    documents = plan.documents.take(rest)
    learned = Learned.of(documents, plan.grid, plan.membership(rest))
    vocabulary = Vocabulary.of(documents)
    features, measures = [], []
    for batch in batches(plan.documents.texts.gather(rows), plan.grid):
        some = plan.documents.take(rows[batch])
        features.append(np.concatenate(learned.features(some), axis=1, dtype=np.float32))
        measures.append(vocabulary.measures(some))
    possible = np.tile(learned.possible, (len(rows), 1))
    return _Trial(learned if keep else None, vocabulary, features, measures, possible)


def _examples(plan: _Plan, rows: np.ndarray, trials: list[_Trial]) -> Examples:
    """Join the trials' features, which this takes out of them."""
    features = np.concatenate([part for trial in trials for part in trial.features])
    for trial in trials:
        trial.features.clear()
    truth = plan.membership(rows).toarray()
    # Whole folds make the halves where they can, since a fold's documents share its priors.
    apart = plan.fold[rows] if len(trials) > 3 else plan.unit[rows]
    half = np.unique(apart, return_inverse=True)[1] % 2
    return Examples(
        features,
        plan.documents.tokens.lengths[rows],
        truth / truth.max(axis=1, keepdims=True),
        np.concatenate([trial.possible for trial in trials]),
        half if half.any() else np.arange(len(rows)) % 2,
    )
