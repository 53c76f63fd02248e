"""Fit a model: learn on the whole reference, and blend and calibrate on folds held out of it."""

from dataclasses import dataclass, replace
from functools import partial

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
from wordtide.dating.novelty import Norms
from wordtide.dating.ranges import measure_coverage
from wordtide.dating.settings import Settings
from wordtide.dating.terms import Documents
from wordtide.errors import InputError
from wordtide.progress import step
from wordtide.text.hashes import mix, string_hashes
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


def train(
    reference: Reference, settings: Settings, by: Period | None, *, fold_models: bool = False
) -> Training:
    method = METHODS[settings.method]
    texts = strip_datelines(reference.texts)
    notes = []
    if datelines := int((texts != reference.texts).sum()):
        notes.append(f"Left out a date that opens or closes {datelines:,} document(s).")
    sample = _sample(texts, method.most_bytes, settings.seed)
    if len(sample) < len(texts):
        notes.append(f"Fitted on a random {len(sample):,} of the {len(texts):,} documents.")
    first, last = reference.first[sample], reference.last[sample]
    period = _period(by, first, last)
    if by is None:
        notes.append(f"Dating by {period}. Choose another period with --by.")

    documents = Documents(texts.gather(sample), settings)
    if settings.method == "auto":
        documents.settings = replace(settings, pieces=wants_pieces(documents.tokens))
    labels = [] if reference.groups is None else [reference.groups[sample]]
    if (days := folds.occasions(first, last)) is not None:
        labels.append(days)
    unit = folds.find_units(documents, labels)
    units = int(unit.max()) + 1
    _check_units(unit, documents)
    cell = period if method.single_score else choose_cell(period, first, last, units)
    grid = Grid.over(period, cell, reference.first, reference.last)
    membership = grid.membership(first, last)
    hashes = mix(folds.fingerprints(documents), settings.seed)
    count = min(10 if len(unit) < 2_000 else 5, units)
    fold = folds.assign_folds(unit, cell.index(as_dates((first + last) // 2)), hashes, count)

    wanted = min(method.held_out, max(_HELD_OUT_CELLS // grid.size, 300))
    held_out = _held_out(fold, hashes, wanted, every_fold=fold_models)
    with step("Learning", len(held_out) + 2) as advance:
        for signal in method.signals:  # count once, before the threads share the counts
            documents.terms(signal(documents.settings, grid, {}).count)
        work = partial(_learn, documents, grid, membership, fold, held_out, fold_models)
        results = []
        for result in map_batches(work, [*held_out, None]):
            results.append(result)
            advance(1)
        learned, parts = results[-1][0], [part for _, some in results for part in some]
        assert learned is not None
        rows = np.concatenate(list(held_out.values()))
        measures = np.concatenate([measures for _, measures, _ in parts])
        possible = np.concatenate([possible for _, _, possible in parts])
        truth = membership[rows].toarray()
        # Whole folds make the halves where they can, since a fold's documents share its priors.
        half = (fold[rows] if len(held_out) > 3 else _ranks(unit[rows])) % 2
        examples = Examples(
            np.concatenate([features for features, _, _ in parts]),
            documents.tokens.lengths[rows],
            truth / truth.max(axis=1, keepdims=True),
            possible,
            half if half.any() else np.arange(len(rows)) % 2,
        )
        kept = {n: result[0] for n, result in zip(held_out, results, strict=False) if result[0]}
        del results, parts
        blend, unseen_by, chances = fit_blend(examples, settings.seed)

    some = np.argsort(hashes[rows], kind="stable")[:_MOST_RANGES]
    chances, dated = with_strays(chances[some], possible[some]), rows[some]
    independent = len(np.unique(unit[dated]))
    coverage = measure_coverage(grid, chances, first[dated], last[dated], independent)
    about = {
        "first": int(reference.first.min()),
        "last": int(reference.last.max()),
        "documents": len(texts),
        "text_columns": reference.text_columns,
        "date_column": reference.date_column,
        "date_order": reference.date_order,
    }
    model = Model(learned, blend, Norms.of(measures, examples.lengths), coverage, about)
    every_fold = np.zeros(len(texts), np.int64)
    every_fold[sample] = fold
    models = {n: replace(model, learned=own, blend=unseen_by[n % 2]) for n, own in kept.items()}
    return Training(model, tuple(notes), texts, every_fold, models)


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
) -> dict[int, np.ndarray]:
    """About `wanted` documents, from as few folds as will give them."""
    order = np.argsort(hashes, kind="stable")
    sizes = np.bincount(fold)
    count = (
        len(sizes)
        if every_fold
        else min(int(np.searchsorted(np.cumsum(sizes), wanted)) + 1, len(sizes))
    )
    share = min(wanted / sizes[:count].sum(), 1)
    return {n: order[fold[order] == n][: int(np.ceil(share * sizes[n]))] for n in range(count)}


def _learn(
    documents: Documents,
    grid: Grid,
    membership: sparse.csr_matrix,
    fold: np.ndarray,
    held_out: dict[int, np.ndarray],
    keep: bool,
    without: int | None,
) -> tuple[Learned | None, list[tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """Learn without one fold and describe its held-out documents; or, given None, learn on all."""
    if without is None:
        return Learned.of(documents, grid, membership), []
    rest, rows = np.flatnonzero(fold != without), held_out[without]
    learned = Learned.of(documents.take(rest), grid, membership[rest])
    parts = []
    for batch in batches(documents.texts.gather(rows), grid):
        some = documents.take(rows[batch])
        features = np.concatenate(learned.features(some), axis=1, dtype=np.float32)
        possible = np.tile(learned.possible, (len(some), 1))
        parts.append((features, learned.vocabulary.measures(some), possible))
    return learned if keep else None, parts


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
