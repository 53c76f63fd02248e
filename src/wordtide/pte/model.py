"""A fitted model: what it holds, how it is applied, and its file. Nothing here needs Numba."""

import io
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.batches import map_batches, slices
from wordtide.errors import InputError
from wordtide.files import PathLike
from wordtide.progress import step
from wordtide.pte.settings import Settings
from wordtide.storage import load_model, save_model
from wordtide.text.counts import pair_counts, tfidf, word_counts
from wordtide.text.hashes import document_hashes
from wordtide.text.tokens import Tokens, tokenize

Result = TypeVar("Result")
_BATCH_BYTES = 4_000_000


@dataclass(frozen=True)
class Embedding:
    """Word vectors, and the way that they are averaged."""

    vectors: np.ndarray
    """Words by dimensions."""
    weights: np.ndarray
    """Each word's inverse document frequency. Empty for the paper's plain mean."""

    def of(self, counts: sparse.csr_matrix) -> np.ndarray:
        """A vector for each row of word counts. A row with no word gets zeros."""
        if len(self.weights):
            sums = tfidf(counts, self.weights) @ self.vectors
            return unit(sums, out=sums)
        sums = counts @ self.vectors
        return np.divide(sums, np.maximum(np.asarray(counts.sum(axis=1)), 1), out=sums)


@dataclass(frozen=True)
class Classifier:
    """Class scores that are linear in a text's vector and in its terms. Softmax calibrates them."""

    centre: np.ndarray
    """A text's vector is taken as its direction from this point."""
    on_vectors: np.ndarray
    """Dimensions by classes."""
    on_terms: np.ndarray
    """Terms by classes. The terms are `term_words` and then `term_pairs`; the paper has none."""
    bias: np.ndarray
    term_words: np.ndarray
    term_pairs: np.ndarray
    term_weights: np.ndarray
    shares: np.ndarray
    """Each class's share of the labelled texts: the answer for a text with no known word."""


@dataclass(frozen=True)
class Model:
    settings: Settings
    words: pl.Series
    """The vocabulary, most frequent first."""
    embedding: Embedding
    classes: pl.Series
    """The labels, sorted and in their own type. Empty if there were none."""
    classifier: Classifier | None
    labelled_hashes: np.ndarray
    unlabelled_hashes: np.ndarray
    wordless: int
    """How many training rows had no word of the vocabulary, and so taught nothing."""
    text_columns: tuple[str, ...] = ()
    """Where the texts were in the training table, if it was one."""

    def embed(self, texts: pl.Series) -> np.ndarray:
        """Texts by dimensions, as float32."""
        parts = self._map(lambda tokens: self.embedding.of(word_counts(tokens)), texts)
        return np.concatenate(list(parts))

    def probabilities(self, texts: pl.Series) -> np.ndarray:
        """Texts by classes."""
        return np.concatenate(list(self._map(self._probabilities, texts)))

    def best(self, texts: pl.Series, top: int = 1) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each text's likeliest classes, their probabilities, and whether it has a known word."""

        def rank(tokens: Tokens) -> tuple[np.ndarray, ...]:
            chances = self._probabilities(tokens)
            if top == 1:
                order = chances.argmax(axis=1)[:, None]
            else:
                order = np.argsort(-chances, axis=1, kind="stable")[:, :top].copy()
            return order, np.take_along_axis(chances, order, axis=1), tokens.lengths > 0

        classes, chances, known = map(np.concatenate, zip(*self._map(rank, texts), strict=True))
        return classes, chances, known

    def trained_on(self, texts: pl.Series, *, with_label: bool = False) -> np.ndarray:
        """Whether a training text had the same words as each of these."""
        return self.has_seen(document_hashes(tokenize(texts)), with_label=with_label)

    def has_seen(self, hashes: np.ndarray, *, with_label: bool = False) -> np.ndarray:
        seen = np.isin(hashes, self.labelled_hashes)
        return seen if with_label else seen | np.isin(hashes, self.unlabelled_hashes)

    def similar(self, text: str, top: int = 10) -> pl.DataFrame:
        """The words nearest by cosine to a word or phrase, without its own."""
        if top < 1:
            raise InputError(f"--top must be 1 or more; got {top}.")
        tokens = tokenize(pl.Series([text])).recode(self.words)
        if not len(tokens.ids):
            raise InputError(f"The model knows no word of {text[:60]!r}.")
        cosines = self._directions @ unit(self.embedding.of(word_counts(tokens)))[0]
        order = np.argsort(-cosines, kind="stable")
        order = order[~np.isin(order, tokens.ids)][:top]
        return pl.DataFrame({"word": self.words.gather(order), "similarity": cosines[order]})

    def require_classifier(self) -> Classifier:
        if self.classifier is None:
            raise InputError("This model was fitted without labels. Fit it with --label.")
        return self.classifier

    def save(self, path: PathLike) -> None:
        labels = io.BytesIO()
        self.classes.to_frame().write_parquet(labels)  # JSON would lose their type
        arrays = {
            "classes.parquet": np.frombuffer(labels.getvalue(), np.uint8),
            "labelled_hashes": self.labelled_hashes,
            "unlabelled_hashes": self.unlabelled_hashes,
        }
        for name, part in ("embedding", self.embedding), ("classifier", self.classifier):
            if part is not None:
                arrays |= {f"{name}.{field}": array for field, array in vars(part).items()}
        description = {
            "settings": asdict(self.settings),
            "words": self.words.to_list(),
            "wordless": self.wordless,
            "text_columns": self.text_columns,
        }
        save_model(path, "pte", description, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        description, arrays = load_model(path, "pte")

        def part(name: str) -> dict[str, np.ndarray]:
            return {k.removeprefix(name): a for k, a in arrays.items() if k.startswith(name)}

        return cls(
            Settings(**description["settings"]),
            pl.Series("word", description["words"], pl.String),
            Embedding(**part("embedding.")),
            pl.read_parquet(arrays["classes.parquet"].tobytes()).to_series(),
            Classifier(**part("classifier.")) if part("classifier.") else None,
            arrays["labelled_hashes"],
            arrays["unlabelled_hashes"],
            description["wordless"],
            tuple(description["text_columns"]),
        )

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit(self.embedding.vectors)

    def _map(self, function: Callable[[Tokens], Result], texts: pl.Series) -> Iterator[Result]:
        """Apply a function to bounded batches of texts, in the model's vocabulary."""
        row_cost = len(self.classes) + self.settings.dimensions
        parts = slices(texts.str.len_bytes().to_numpy() + row_cost, _BATCH_BYTES)
        with step("Applying the model", len(parts)) as advance:
            for result in map_batches(
                lambda rows: function(tokenize(texts[rows]).recode(self.words)), parts
            ):
                advance(1)
                yield result

    def _probabilities(self, tokens: Tokens) -> np.ndarray:
        classifier = self.require_classifier()
        counts = word_counts(tokens)
        directions = unit(self.embedding.of(counts) - classifier.centre)
        scores = directions @ classifier.on_vectors + classifier.bias
        if len(classifier.on_terms):
            terms = term_counts(tokens, counts, classifier.term_words, classifier.term_pairs)
            scores += tfidf(terms, classifier.term_weights) @ classifier.on_terms
        chances = softmax(scores)
        chances[tokens.lengths == 0] = classifier.shares
        return chances


def term_counts(
    tokens: Tokens, counts: sparse.csr_matrix, words: np.ndarray, pairs: np.ndarray
) -> sparse.csr_matrix:
    """Documents by some of the words in `counts`, and then by some pairs of words."""
    chosen = counts if len(words) == counts.shape[1] else counts[:, words]
    return sparse.hstack([chosen, pair_counts(tokens, pairs)], "csr") if len(pairs) else chosen


def unit(vectors: np.ndarray, *, out: np.ndarray | None = None) -> np.ndarray:
    """Rows scaled to length one. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.multiply(vectors, (1 / np.maximum(lengths, 1e-20))[:, None], out=out)


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    return powers / powers.sum(axis=1, keepdims=True)
