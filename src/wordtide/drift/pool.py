"""All the rows of a job, tokenised once. A comparison is between two sets of these rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.corpus.table import Table
from wordtide.drift.space import Space, build_space
from wordtide.drift.stems import Stems
from wordtide.errors import InputError, listed
from wordtide.progress import step
from wordtide.text.counts import word_counts
from wordtide.text.hashes import document_hashes, string_hashes
from wordtide.text.tokens import Tokens, tokenize

Names = str | Sequence[str] | None

_MOST_SEEN = 0.01  # training rows too few to fake a drift


@dataclass(frozen=True)
class Distinct:
    """Documents in the order of their hashes, which is random and owes nothing to their set."""

    document: np.ndarray
    """Each row's distinct document."""
    first_rows: np.ndarray
    """A position in the pool for each distinct document."""
    counts: sparse.csr_matrix


@dataclass(frozen=True)
class Pool:
    tables: tuple[Table, ...]
    """Their rows, end to end, are the pool's."""
    text_columns: tuple[str, ...]
    texts: pl.Series
    tokens: Tokens
    labels: pl.Series | None
    """What the user calls each row."""
    group_column: str | None
    groups: np.ndarray | None
    """A hash of each row's group, or 0 where it has none."""
    vectors: np.ndarray | None
    embedder: str | None
    notes: tuple[str, ...]
    files: tuple[Path, ...]

    @cached_property
    def word_hashes(self) -> np.ndarray:
        return string_hashes(self.tokens.words)

    @cached_property
    def stems(self) -> Stems:
        return Stems.of(self.tokens.words)

    def distinct(self, rows: np.ndarray, seed: int) -> Distinct:
        """The distinct documents among rows that have words."""
        tokens = self.tokens.take(rows)
        hashes = document_hashes(tokens, seed, self.word_hashes)
        _, first, document = np.unique(hashes, return_index=True, return_inverse=True)
        return Distinct(document, rows[first], word_counts(tokens)[first])

    def space(self, distinct: Distinct, seed: int) -> Space:
        with step("Mapping the documents"):
            vectors = None if self.vectors is None else self.vectors[distinct.first_rows]
            return build_space(distinct.counts, self.stems, vectors, seed)

    def group_numbers(self, rows: np.ndarray) -> np.ndarray:
        """A number for each row's group. A row with no group is a group of its own."""
        alone = -1 - np.arange(len(rows))
        if self.groups is None:
            return alone
        hashes = self.groups[rows]
        return np.where(hashes == 0, alone, np.unique(hashes, return_inverse=True)[1])

    @property
    def last_table_start(self) -> int:
        return len(self.texts) - len(self.tables[-1].frame)

    def strings(self, column: str) -> pl.Series:
        return _strings(self.tables, column)


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def build_pool(
    tables: Sequence[Table],
    *,
    text: Names = None,
    id: str | None = None,
    group: str | None = None,
    ignore: Names = None,
    embed: Any = None,
    seed: int = 0,
) -> Pool:
    columns = _text_columns(tables, text)
    parts = [_without(t.texts(names), ignore) for t, names in zip(tables, columns, strict=True)]
    notes = [note for table in tables for note in table.notes]
    files = [file for table in tables for file in table.files]

    if id is None and tables[-1].frame.columns == ["file", "text"]:
        id = "file"
    labels = None
    if id is not None:
        tables[-1].column(id)  # the reference may do without
        labels = pl.concat(
            t.strings(id)
            if t.find(id)
            else pl.repeat(None, len(t.frame), dtype=pl.String, eager=True)
            for t in tables
        )

    group, groups = _groups(tables, group)
    vectors = embedder = None
    if embed is not None:
        from wordtide.embed.choose import embed_sets, input_files

        embedded = embed_sets(embed, tables, parts, seed=seed)
        notes += embedded.notes
        files += input_files(embed)
        if embedded.seen.mean() > _MOST_SEEN:
            notes.append(
                f"The model was trained on {embedded.seen.sum():,} of these rows, and its vectors "
                "would set them apart from any fresh text, so only the words were compared. To "
                "use the model, compare texts that it was not trained on."
            )
        else:
            vectors, embedder = embedded.vectors, embedded.name

    texts = pl.concat(parts)
    return Pool(
        tables=tuple(tables),
        text_columns=tuple(dict.fromkeys(name for names in columns for name in names)),
        texts=texts,
        tokens=tokenize(texts),
        labels=labels,
        group_column=group,
        groups=groups,
        vectors=vectors,
        embedder=embedder,
        notes=tuple(dict.fromkeys(notes)),
        files=tuple(files),
    )


def _text_columns(tables: Sequence[Table], text: Names) -> list[list[str]]:
    """Each table's text columns. Tables that share a column must not be read from two."""
    if text:
        # A plain list of texts has nothing to choose from.
        named = [table for table in tables if table.frame.columns != ["text"]] or tables
        return [t.text_columns(text if any(t is n for n in named) else None) for t in tables]
    columns = [table.text_columns() for table in tables]
    names = [name for [name] in columns]
    if tables[0].find(names[-1]) not in (None, names[0]) and tables[-1].find(names[0]):
        raise InputError(f"The text could be in {listed(names)}. Choose with --text.")
    return columns


def _without(texts: pl.Series, patterns: Names) -> pl.Series:
    for pattern in as_list(patterns):
        try:
            texts = texts.str.replace_all(f"(?m){pattern}", " ")
        except pl.exceptions.PolarsError as error:
            reason = next((x for x in str(error).splitlines() if x.startswith("error: ")), "")
            raise InputError(
                f"--ignore {pattern!r} is not a regular expression that can be used: "
                f"{reason.removeprefix('error: ') or error}."
            ) from error
    return texts


def _groups(tables: Sequence[Table], column: str | None) -> tuple[str | None, np.ndarray | None]:
    if column is None:
        found = [table.group_column() for table in tables]
        column = next(filter(None, found), None)
        if column is None:
            return None, None
        # One export may lack the column, and its rows then each stand alone.
        values = pl.concat(
            table.strings(name) if name else pl.Series([None] * len(table.frame), dtype=pl.String)
            for table, name in zip(tables, found, strict=True)
        )
    elif column.lower() == "none" and not tables[-1].find(column):
        return None, None
    else:
        values = _strings(tables, column)
    values = values.fill_null("").str.strip_chars()
    return column, string_hashes(values) * (values != "").to_numpy()


def _strings(tables: Sequence[Table], column: str) -> pl.Series:
    return pl.concat(table.strings(column) for table in tables)
