"""Why a document got its date: its words, its time expressions and its nearest dated documents."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.batches import cores, slices
from wordtide.dating.grid import as_dates
from wordtide.dating.inputs import Reference
from wordtide.dating.methods.constraints import Constraints
from wordtide.dating.model import Model
from wordtide.dating.signal import Signal, per_entry
from wordtide.dating.terms import Documents, Kind, Terms
from wordtide.text.counts import inverse_frequency, tfidf, word_counts
from wordtide.text.tokens import fold, tokenize

WORDS, EXPRESSIONS, NEIGHBOURS = 8, 4, 3
EXCERPT = 400  # characters
_CANDIDATES = 60  # terms a document, before pieces and forms are merged into their words
_BATCH_VALUES = 10_000_000
_SCHEMA = {"row": pl.Int64, "phrase": pl.String, "weight": pl.Float64}


def pointers(
    model: Model, documents: Documents, chances: np.ndarray, first_row: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words and the time expressions that favour each document's dates over the usual ones.

    A weight is what the phrase adds to the log odds, to first order.
    """
    learned = model.learned
    features = learned.features(documents)
    joined = np.concatenate(features, axis=1, dtype=np.float32)
    towards = chances - learned.documents / learned.documents.sum()
    slopes = model.blend.slopes(joined, documents.tokens.lengths) * towards[:, None]
    slopes = (slopes - slopes.mean(axis=2, keepdims=True)).astype(np.float32)
    of_signal = np.split(slopes, np.cumsum([part.shape[1] for part in features]), axis=1)
    words, expressions = [], [pl.DataFrame(schema=_SCHEMA)]
    for signal, terms, own in zip(
        learned.signals, learned.weighed(documents), of_signal, strict=False
    ):
        found = _contributions(signal, terms, own)
        if isinstance(signal, Constraints):
            expressions.append(found.select(*_SCHEMA))
        else:
            words.append(found)
    shift = pl.col("row") + first_row
    return (
        _strongest(_by_word(pl.concat(words)), WORDS).with_columns(shift),
        _strongest(pl.concat(expressions), EXPRESSIONS).with_columns(shift),
    )


def _contributions(signal: Signal, terms: Terms, slopes: np.ndarray) -> pl.DataFrame:
    """Score each term of each document as a document of its own: the features add up."""
    weights = terms.weights
    rows, spellings = per_entry(weights, np.arange(len(slopes))), terms.columns["spelling"]
    entries = weights.data, weights.indices, np.arange(weights.nnz + 1)
    alone = sparse.csr_matrix(entries, shape=(weights.nnz, weights.shape[1]))
    apart = replace(terms, weights=alone, texts=spellings.gather(weights.indices))
    sums = np.zeros(weights.nnz)
    for part in slices(np.full(weights.nnz, slopes[0].size), _BATCH_VALUES) if weights.nnz else ():
        features = signal.features(apart.take(np.arange(part.start, part.stop)))
        sums[part] = np.einsum("tfc,tfc->t", features, slopes[rows[part]])
    columns = {"row": rows, "phrase": apart.texts, "weight": sums}
    return pl.DataFrame(columns | {"kind": terms.kinds[weights.indices]})


def _by_word(found: pl.DataFrame) -> pl.DataFrame:
    """Credit a written form to its word, and a piece to the first word that holds it."""
    found = found.group_by("row", "kind", "phrase", maintain_order=True).agg(pl.col("weight").sum())
    rows = []
    for (row,), own in found.group_by("row", maintain_order=True):
        words = ["<" + word + ">" for word in own.filter(pl.col("kind") == Kind.WORD)["phrase"]]
        top = own.top_k(_CANDIDATES, by=pl.col("weight").abs())
        sums: Counter[str] = Counter()
        for kind, phrase, weight in top.select("kind", "phrase", "weight").iter_rows():
            if kind == Kind.PIECE:
                phrase = next((word for word in words if phrase in word), phrase)
            sums[phrase] += weight
        rows += [(row, phrase, weight) for phrase, weight in sums.items()]
    merged = pl.DataFrame(rows, _SCHEMA, orient="row")
    # Which mark stood inside a number is not kept, so a middle dot stands for either.
    phrase = fold(merged["phrase"]).str.replace_all(r"^[^\w\p{Sc}\p{So}]+|[^\w\p{Sc}\p{So}]+$", "")
    phrase = phrase.str.replace_all(r"(\d)[.,'](\d)", "${1}·${2}")
    phrase = phrase.zip_with(~merged["phrase"].str.contains(r" \(\d+\)$"), merged["phrase"])
    merged = merged.with_columns(phrase=phrase).filter(pl.col("phrase") != "")
    return merged.group_by("row", "phrase", maintain_order=True).agg(pl.col("weight").sum())


def _strongest(found: pl.DataFrame, most: int) -> pl.DataFrame:
    found = found.filter(pl.col("weight") > 1e-4).sort("row", -pl.col("weight"), "phrase")
    return found.filter(pl.int_range(pl.len()).over("row") < most)


def as_written(found: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Give numbers back the points and commas that they have in their text."""
    pattern = pl.col("phrase").str.escape_regex().str.replace_all("·", "[.,']", literal=True)
    numbers = found.with_row_index("at").filter(pl.col("phrase").str.contains(r"\d·\d"))
    numbers = numbers.with_columns(text=texts.gather(numbers["row"]).str.to_lowercase())
    written = pl.col("text").str.extract(pattern, 0)
    spelled = numbers.select(written.fill_null(pl.col("phrase").str.replace_all("·", ".")))
    return found.with_columns(found["phrase"].scatter(numbers["at"], spelled.to_series()))


def nearest(texts: pl.Series, reference: Reference) -> pl.DataFrame:
    """The reference documents whose tf-idf vectors have the highest cosines with each text."""
    from sparse_dot_topn import sp_matmul_topn

    theirs = tokenize(reference.texts)
    counts = word_counts(theirs)
    rarity = inverse_frequency(counts)
    ours = tfidf(word_counts(tokenize(texts).recode(theirs.words)), rarity)
    cosines = sp_matmul_topn(
        ours, tfidf(counts, rarity).T.tocsr(), NEIGHBOURS, sort=True, n_threads=cores()
    )
    found = cosines.indices
    return pl.DataFrame(
        {
            "row": per_entry(cosines, np.arange(len(texts))),
            "document": reference.names.gather(found),
            "first": as_dates(reference.first[found]),
            "last": as_dates(reference.last[found]),
            "similarity": cosines.data,
            "excerpt": reference.texts.gather(found).str.head(EXCERPT + 1),
        }
    )
