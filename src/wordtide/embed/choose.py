"""From whatever the user gave as `--embed` to one matrix of vectors."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wordtide.batches import slices
from wordtide.corpus.read import Source, read_table
from wordtide.corpus.table import Table
from wordtide.embed import given
from wordtide.embed.embedder import Embedder, Learner
from wordtide.errors import InputError, listed
from wordtide.progress import step
from wordtide.text.hashes import string_hashes
from wordtide.text.tokens import encode

NAMES = ("lsa", "doc2vec", "minilm", "bert")
LARGEST_SAMPLE, LARGEST_SAMPLE_BYTES = 50_000, 60_000_000
"""The most distinct texts, and the most text, that an embedder learns from."""
_PART_BYTES = 32_000_000


@dataclass(frozen=True)
class Embedded:
    vectors: np.ndarray
    """float32, one row for each row of the tables, in order. A blank text has zeros."""
    name: str
    notes: tuple[str, ...]
    seen: np.ndarray
    """The rows that a supervised model was trained on. Their vectors are sharper than those of
    fresh texts, so a test that used them could tell the sets apart with no drift at all."""
    fitted: bool = False
    """Whether the embedder learnt from these texts, so that no other run's vectors compare."""


def embed_texts(
    source: Source,
    *,
    embed: Any = "minilm",
    text: str | Sequence[str] | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> np.ndarray:
    """One float32 vector for each text of a file, a data frame or a list.

    `embed` takes what `compare` takes: "lsa", "doc2vec", "minilm", a transformer's hub name or
    folder, a PTE model, or an object with a `name` and an `embed(texts)` method.
    """
    table = read_table(source, encoding=encoding)
    return embed_sets(embed, [table], [table.texts(table.text_columns(text))], seed=seed).vectors


def embed_sets(
    embed: Any, tables: Sequence[Table], texts: Sequence[pl.Series], *, seed: int
) -> Embedded:
    """Embed the rows of all the tables alike, blind to the table that each comes from."""
    choices = _choices(embed)
    blanks = [(part.fill_null("").str.strip_chars() == "").to_numpy() for part in texts]
    blank = np.concatenate(blanks)
    unseen = np.zeros(len(blank), bool)
    if all(map(_is_array, choices)):
        return Embedded(given.from_arrays(choices, tables, blanks), "own vectors", (), unseen)
    if len(choices) > 1:
        raise InputError("--embed can be repeated only for two .npy files, one for each set.")
    [choice] = choices
    if isinstance(choice, str) and _names_column(choice, tables):
        return Embedded(given.from_columns(choice, tables, blanks), choice, (), unseen)

    embedder = _choose_embedder(choice, tables)
    if blank.all():
        raise InputError(f"Every text in {' and '.join(t.name for t in tables)} is empty.")
    ids, distinct = encode(pl.concat(texts).filter(~blank))
    distinct = distinct.alias("text")
    if isinstance(embedder, Learner):
        with step(f"Fitting {embedder.name}"):
            embedder.fit(_sample(distinct, seed), seed=seed)
    found = _embed_in_parts(embedder, distinct)
    vectors = np.zeros((len(blank), found.shape[1]), np.float32)
    vectors[~blank] = found[ids]
    seen = unseen
    if hasattr(embedder, "trained_on"):
        seen[~blank] = np.asarray(embedder.trained_on(distinct))[ids]
    notes = tuple(getattr(embedder, "notes", ()))
    return Embedded(vectors, embedder.name, notes, seen, isinstance(embedder, Learner))


def input_files(embed: Any) -> list[Path]:
    """The files that `embed` names, which no output may replace."""
    paths = (choice for choice in _choices(embed) if isinstance(choice, str | os.PathLike))
    return [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 (any length)


def _choices(embed: Any) -> list[Any]:
    is_matrix = isinstance(embed, list | tuple) and len(embed) > 0 and _is_vector(embed[0])
    return list(embed) if isinstance(embed, list | tuple) and not is_matrix else [embed]


def _is_vector(value: Any) -> bool:
    is_sequence = isinstance(value, list | tuple | np.ndarray) and len(value) > 0
    return is_sequence and np.isscalar(value[0]) and not isinstance(value[0], str)


def _is_array(choice: Any) -> bool:
    if isinstance(choice, str | os.PathLike):
        return str(choice).lower().endswith(".npy")
    return isinstance(choice, list | tuple) or hasattr(choice, "shape")


def _names_column(name: str, tables: Sequence[Table]) -> bool:
    """A column called "lsa" or "bert" counts only if it does hold vectors."""
    columns = [table.column(name) for table in tables if table.find(name)]
    if name.lower() not in NAMES:
        return bool(columns)
    return any(
        column.dtype.is_nested() or column.cast(pl.String).str.starts_with("[").any()
        for column in columns
    )


def _choose_embedder(choice: Any, tables: Sequence[Table]) -> Embedder:
    if isinstance(choice, Embedder):
        return choice
    if hasattr(choice, "trained_on") or str(choice).lower().endswith(".wordtide"):
        from wordtide.embed.supervised import Supervised

        return Supervised(choice)
    if not isinstance(choice, str | os.PathLike):
        raise InputError(
            "embed must be a name, a path, vectors, or an object with a `name` and an "
            f"`embed(texts)` method; got {type(choice).__name__}."
        )
    name = choice.lower() if isinstance(choice, str) else ""
    if name == "lsa":
        from wordtide.embed.lsa import LSA

        return LSA()
    if name == "doc2vec":
        from wordtide.embed.doc2vec import Doc2Vec

        return Doc2Vec()
    from wordtide.embed.model_files import HUB_NAME
    from wordtide.embed.transformer import Transformer

    if name in NAMES:
        return Transformer(name)
    # Only a name with an owner goes to the hub, so that a mistyped column is not sent there.
    if os.path.isdir(os.path.expanduser(choice)) or HUB_NAME.fullmatch(name):  # noqa: PTH111, PTH112
        return Transformer(choice)
    raise InputError(
        f"--embed must be one of {listed(NAMES)}, a hub name such as 'owner/model', a model's "
        f"folder, a .wordtide or .npy file, or a column of vectors; got {listed([choice])}. "
        f"The columns of {tables[0].name} are {listed(tables[0].frame.columns)}."
    )


def _sample(distinct: pl.Series, seed: int) -> pl.Series:
    """Texts in the order of their hashes, so that neither their set nor their place matters."""
    order = np.argsort(string_hashes(distinct, seed), kind="stable")[:LARGEST_SAMPLE]
    sizes = distinct.str.len_bytes().to_numpy()[order]
    return distinct.gather(order[slices(sizes, LARGEST_SAMPLE_BYTES)[0]])


def _embed_in_parts(embedder: Embedder, texts: pl.Series) -> np.ndarray:
    parts = []
    runs = slices(texts.str.len_bytes().to_numpy(), _PART_BYTES)
    with step("Embedding", len(runs)) as advance:
        for rows in runs:
            none_blank = np.zeros(rows.stop - rows.start, bool)
            name = f"the output of {embedder.name}"
            parts.append(given.checked(embedder.embed(texts[rows]), name, none_blank))
            advance(1)
    return np.vstack(parts)
