"""Fit a model: word vectors, classifiers on top, and a blend calibrated on held-out texts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from wordtide.errors import InputError
from wordtide.progress import step
from wordtide.pte import heads
from wordtide.pte.blend import Blend, fit_blend
from wordtide.pte.labels import assign_folds, number_classes
from wordtide.pte.model import Classifier, Embedding, Model, softmax, term_counts, unit
from wordtide.pte.result import Evaluation, score
from wordtide.pte.settings import Settings
from wordtide.pte.words import WordTrainer
from wordtide.text.counts import inverse_frequency, tfidf, word_counts
from wordtide.text.hashes import document_hashes, string_hashes
from wordtide.text.tokens import Tokens, tokenize

SMALL = 5_000
"""Up to this many labelled texts are cross-validated. Of more, about this many are held out."""
_FOLDS = 5
_LARGE_CORPUS = 1_000_000  # tokens, from which rare words are dropped
_WORDS_A_CLASS = 5_000  # what the paper preset then keeps
_MOST_SCORES = 3_000_000  # texts times classes that a blend is fitted on


def fit_model(
    texts: pl.Series, labels: pl.Series, settings: Settings, groups: pl.Series | None = None
) -> tuple[Model, Evaluation | None]:
    """Fit a model, and score it on held-out texts if there can be any.

    `labels` and `groups` may hold nulls, and may stop short of the last texts.
    """
    classes, names = number_classes(_padded(labels, len(texts)))
    tokens = tokenize(texts)
    hashes, has_words = document_hashes(tokens), tokens.lengths > 0
    seen = np.unique(hashes[has_words & (classes >= 0)])
    seen_unlabelled = np.unique(hashes[has_words & (classes < 0)])
    tokens = _common_words(tokens, settings, len(names))
    classes = np.where(tokens.lengths > 0, classes, -1).astype(np.int32)
    if len(names) and len(np.unique(classes[classes >= 0])) < 2:
        raise InputError("A classifier needs texts with words in two classes. Check --text.")

    task = _Task(tokens, classes, len(names), settings)
    if not len(names):
        embedding, classifier, validation = task.embedding(classes), None, None
    else:
        if groups is not None:
            groups = _padded(groups.cast(pl.String), len(texts))
            hashes = np.where(groups.is_null(), hashes, string_hashes(groups))
        blend, validation = _validate(task, hashes[task.labelled], names)
        fit = task.fit(np.arange(len(task.labelled)))
        embedding, classifier = fit.embedding, task.classifier(fit, blend)
    parts = tokens.words, embedding, names, classifier, seen, seen_unlabelled
    return Model(settings, *parts, wordless=int((tokens.lengths == 0).sum())), validation


def _padded(values: pl.Series, length: int) -> pl.Series:
    return pl.concat([values, values.clear(length - len(values))])


def _common_words(tokens: Tokens, settings: Settings, class_count: int) -> Tokens:
    """Drop rare words, and number the rest by frequency, which keeps the busy vectors together."""
    if not len(tokens.ids):
        raise InputError("There is not one word in the texts. Check --text.")
    counts = np.bincount(tokens.ids)
    order = np.argsort(-counts, kind="stable")
    least = settings.min_count or 1
    if settings.min_count is None and len(tokens.ids) >= _LARGE_CORPUS:
        if not settings.paper:
            least = 2
        elif class_count:  # the label network memorises rare words, such as names
            least = counts[order[: _WORDS_A_CLASS * class_count][-1]]
    order = order[: np.count_nonzero(counts >= least)]
    if not len(order):
        raise InputError(f"No word occurs {least:,} times. Lower --min-count.")
    return tokens.recode(tokens.words.gather(order))


class _Fit(NamedTuple):
    embedding: Embedding
    centre: np.ndarray
    on_vectors: heads.Head
    term_weights: np.ndarray
    on_terms: list[heads.Head]


class _Task:
    """One corpus, ready to be fitted with any part of its labels. Rows number labelled texts."""

    def __init__(
        self, tokens: Tokens, classes: np.ndarray, class_count: int, settings: Settings
    ) -> None:
        self.settings, self.class_count, self.size = settings, class_count, len(tokens)
        self.labelled = np.flatnonzero(classes >= 0)
        self.classes = classes[self.labelled]
        self.trainer = WordTrainer(tokens, settings, class_count)
        self.counts = word_counts(tokens)
        self.weights = np.zeros(0, np.float32)
        self.terms = heads.Terms(np.zeros(0, np.int64), np.zeros(0, np.int64), 1)
        if not settings.paper:
            self.weights = inverse_frequency(self.counts)
            self.mass = np.asarray(tfidf(self.counts, self.weights).sum(axis=0)).ravel()
        if len(self.labelled) < len(tokens):
            tokens, self.counts = tokens.take(self.labelled), self.counts[self.labelled]
        if class_count and not settings.paper:
            self.terms = heads.choose_terms(tokens, class_count)
            self.term_counts = term_counts(tokens, self.counts, *self.terms[:2])

    def embedding(self, classes: np.ndarray) -> Embedding:
        vectors = self.trainer.vectors(classes)
        if not self.settings.paper:
            vectors -= self.mass @ vectors / self.mass.sum()  # what all texts share says nothing
        return Embedding(vectors, self.weights)

    def fit(self, rows: np.ndarray) -> _Fit:
        """Build the label network and every classifier from the labels of these rows alone."""
        classes, count = self.classes[rows], self.class_count
        visible = np.full(self.size, -1, np.int32)
        visible[self.labelled[rows]] = classes
        embedding = self.embedding(visible)
        with step("Fitting the classifier"):
            vectors = embedding.of(self.counts[rows])
            centre = vectors.mean(axis=0)
            vectors -= centre
            unit(vectors, out=vectors)
            if self.settings.paper:
                head = heads.logistic_head(vectors, classes, count)
                return _Fit(embedding, centre, head, np.zeros(0, np.float32), [])
            head = heads.ridge_head(vectors, classes, count)
            del vectors
            terms = self.term_counts[rows]
            weights = heads.term_weights(terms, self.terms, classes, count)
            on_terms = heads.term_heads(terms, weights, classes, count, self.settings.seed)
            return _Fit(embedding, centre, head, weights, on_terms)

    def scores(self, fit: _Fit, rows: np.ndarray) -> np.ndarray:
        """Classifiers by rows by classes."""
        vectors = fit.embedding.of(self.counts[rows])
        scores = [fit.on_vectors.scores(unit(vectors - fit.centre))]
        if fit.on_terms:
            features = tfidf(self.term_counts[rows], fit.term_weights)
            scores += [head.scores(features) for head in fit.on_terms]
        return np.stack(scores)

    def classifier(self, fit: _Fit, blend: Blend) -> Classifier:
        """Fold the blend into the weights."""
        biases = np.stack([head.bias for head in (fit.on_vectors, *fit.on_terms)])
        on_terms = np.zeros((len(fit.term_weights), self.class_count), np.float32)
        for weight, head in zip(blend.weights[1:], fit.on_terms, strict=True):
            on_terms += weight * head.weights
        return Classifier(
            fit.centre,
            blend.weights[0] * fit.on_vectors.weights,
            on_terms,
            blend.scores(biases),
            self.terms.words,
            self.terms.pairs,
            fit.term_weights,
            np.bincount(self.classes, minlength=self.class_count) / len(self.classes),
        )


def _validate(task: _Task, hashes: np.ndarray, names: pl.Series) -> tuple[Blend, Evaluation | None]:
    """Score labelled texts with models that never saw their labels, and fit the blend on that."""
    settings, size = task.settings, len(hashes)
    is_small = size <= SMALL or bool(settings.folds)
    count = (settings.folds or _FOLDS) if is_small else max(_FOLDS, size // SMALL)
    folds = assign_folds(hashes, task.classes, count, settings.seed)
    used = np.unique(folds)[: None if is_small else 1]
    if settings.folds == 0 or not folds.any() or np.bincount(task.classes).max() < 2:
        nothing = np.zeros((1 if settings.paper else 3, 0, task.class_count))
        return fit_blend(nothing, task.classes[:0], with_bias=False), None

    held, parts, fair = [], [], []
    with step("Validating", len(used)) as advance:
        for fold in used:
            rest, rows = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            held.append(rows)
            parts.append(task.scores(task.fit(rest), rows))
            # The only text of a class is always missed here, but the final model will know it.
            fair.append(np.isin(task.classes[rows], task.classes[rest]))
            advance(1)
    rows, scores, usable = np.concatenate(held), np.hstack(parts), np.concatenate(fair)
    truth, folds = task.classes[rows], folds[rows]

    def blend_on(mask: np.ndarray) -> Blend:
        chosen = np.flatnonzero(mask & usable)
        chosen = chosen[:: len(chosen) * task.class_count // _MOST_SCORES + 1]
        return fit_blend(scores[:, chosen], truth[chosen], with_bias=not settings.paper)

    blend = blend_on(usable)
    blended = blend.scores(scores)
    if is_small:  # on a few texts even the blend can overfit, so it is held out as well
        for fold in used:
            blended[folds == fold] = blend_on(folds != fold).scores(scores[:, folds == fold])
    chances = softmax(blended)
    validation = score(truth, chances.argmax(axis=1), chances.max(axis=1), names)
    return blend, replace(validation, folds=len(used) if is_small else 0)
