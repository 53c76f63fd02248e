"""The one tokeniser: texts become arrays of word ids, in any script.

A word is a run of letters and digits, in lower case, with any inner apostrophes. Each emoji or
currency sign is a word too. Scripts that are written without spaces have no word boundaries to
find, so there each overlapping pair of characters (of syllable clusters, in Thai) is a word.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from wordtide.batches import map_batches, slices
from wordtide.errors import InputError
from wordtide.progress import step

_BATCH_BYTES = 4_000_000
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}\p{{N}}--[{_UNSPACED}]]"
_INSIDE = rf"[\p{{L}}\p{{N}}\p{{M}}\u200c--[{_UNSPACED}]]"
CLUSTER = rf"[เ-ไເ-ໄ]?[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]](?:\p{{M}}|[ะาำະາຳ])*"
"""One character of an unspaced script, with the vowels and marks that belong to it."""
_WORD = rf"{CLUSTER}|{_LETTER}{_INSIDE}*(?:'{_LETTER}{_INSIDE}*)*|[\p{{So}}\p{{Sc}}]"
_PIECE = rf"{_WORD}|[\p{{P}}\p{{Sm}}]"
_INVISIBLE = r"[\u00ad\u200b\u200d\u2060\ufe0e\ufe0f\ufeff]"


@dataclass(frozen=True)
class Tokens:
    """Documents as one array of ids: document `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: np.ndarray
    """int32 positions in `words`."""
    offsets: np.ndarray
    """int64, one more than there are documents."""
    linked: np.ndarray
    """For each token, whether it follows the one before in the same phrase."""
    words: pl.Series

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray) -> "Tokens":
        """Some documents, by position or by mask, with the same vocabulary."""
        lengths = self.lengths[rows]
        at = ranges(self.offsets[:-1][rows], lengths)
        return Tokens(self.ids[at], offsets_of(lengths), self.linked[at], self.words)

    def keep(self, kept: np.ndarray) -> "Tokens":
        """Only the tokens under a mask. No phrase runs across a token that was dropped."""
        linked = self.linked & np.roll(kept, 1)
        return Tokens(self.ids[kept], offsets_of(kept)[self.offsets], linked[kept], self.words)

    def recode(self, vocabulary: pl.Series) -> "Tokens":
        """The same documents in a fitted vocabulary, without the words that it lacks."""
        ids = positions(self.words, vocabulary)[self.ids]
        return replace(self, ids=ids, words=vocabulary).keep(ids >= 0)

    def respell(self, spellings: pl.Series) -> "Tokens":
        """Give each word a new spelling, and merge the words that then agree."""
        ids, words = encode(spellings)
        return replace(self, ids=ids[self.ids], words=words)

    def stem(self, language: str) -> "Tokens":
        """Reduce the words to their Snowball stems."""
        import Stemmer

        if language not in Stemmer.algorithms():
            known = ", ".join(Stemmer.algorithms())
            raise InputError(f"--stem must be one of {known}; got {language!r}.")
        stems = Stemmer.Stemmer(language, 0).stemWords(self.words.to_list())
        return self.respell(pl.Series(stems, dtype=pl.String))


def tokenize(texts: pl.Series, *, punctuation: bool = False) -> Tokens:
    """Split texts into words. With `punctuation`, each mark is a token and breaks no phrase.

    Words are numbered in the order in which they first appear.
    """
    texts = texts.fill_null("")
    parts = [texts[rows] for rows in slices(texts.str.len_bytes().to_numpy(), _BATCH_BYTES)]
    batches = []
    with step("Finding words", len(parts)) as advance:
        for batch in map_batches(partial(_tokenize_batch, punctuation=punctuation), parts):
            batches.append(batch)
            advance(1)
    return concatenate(batches)


def concatenate(parts: list[Tokens]) -> Tokens:
    """Join documents that were tokenised apart, merging their vocabularies."""
    merged, words = encode(pl.concat([part.words for part in parts]))
    starts = offsets_of(np.array([len(part.words) for part in parts]))
    return Tokens(
        np.concatenate([merged[start:][p.ids] for start, p in zip(starts, parts, strict=False)]),
        offsets_of(np.concatenate([part.lengths for part in parts])),
        np.concatenate([part.linked for part in parts]),
        words,
    )


def encode(values: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Number the distinct strings in order of appearance: each one's id, and the strings."""
    # Polars may fill its dictionary from several threads, so the codes are put in order here.
    codes = values.cast(pl.Categorical(pl.Categories.random())).to_physical()
    first = codes.arg_unique().sort()
    order = codes.gather(first).to_numpy()
    ids = np.zeros(order.max(initial=0) + 1, np.int32)
    ids[order] = np.arange(len(order))
    return ids[codes.to_numpy()], values.gather(first).alias("word")


def positions(values: pl.Series, among: pl.Series) -> np.ndarray:
    """Where each value stands in a series of distinct values, or -1."""
    found = values.to_frame("value").join(
        among.to_frame("value").with_row_index(), on="value", how="left", maintain_order="left"
    )
    return found["index"].cast(pl.Int32).fill_null(-1).to_numpy()


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths start when laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers from each start, as many as its length, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def fold(texts: pl.Series) -> pl.Series:
    """Remove the differences of case and encoding that do not make another word."""
    folded = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(_INVISIBLE, "")
    # NFKC splits the Thai and Lao vowel "am", and lower case adds a dot to Turkish İ.
    return folded.str.replace_many(["’", "ʼ", "ํา", "ໍາ", "i̇"], ["'", "'", "ำ", "ຳ", "i"])


class _Chunks(NamedTuple):
    """The tokens of each distinct run of characters between spaces."""

    tokens: Tokens
    open_ended: np.ndarray
    """Whether a phrase can go on into the next chunk."""


def _tokenize_batch(texts: pl.Series, punctuation: bool) -> Tokens:
    # Splitting at spaces is cheap, so the costly rules run once for each distinct chunk.
    split = texts.str.split(" ")
    chunk_ids, distinct = encode(split.explode(empty_as_null=False))
    chunks, open_ended = _tokenize_chunks(distinct, punctuation)
    starts = offsets_of(split.list.len().to_numpy())[:-1]
    lengths = chunks.lengths[chunk_ids]
    ends = offsets_of(lengths)
    at = ranges(chunks.offsets[chunk_ids], lengths)
    # One spare place takes the breaks that come after the last token.
    linked = np.append(chunks.linked[at], False)
    linked[ends[1:][~open_ended[chunk_ids]]] = False
    linked[ends[starts]] = False
    return Tokens(chunks.ids[at], np.append(ends[starts], ends[-1]), linked[:-1], chunks.words)


def _tokenize_chunks(chunks: pl.Series, punctuation: bool) -> _Chunks:
    # Most chunks are plain words, which need no rule but lower case.
    plain = chunks.str.contains("^[A-Za-z0-9]+$")
    rest = (~plain).arg_true()
    pieces = pl.concat(
        [
            pl.DataFrame(
                {"chunk": plain.arg_true(), "piece": chunks.filter(plain).str.to_lowercase()}
            ),
            pl.DataFrame(
                {"chunk": rest, "piece": fold(chunks.gather(rest)).str.extract_all(_PIECE)}
            ).explode("piece", empty_as_null=False),
        ]
    ).sort("chunk", maintain_order=True)
    chunk = pieces["chunk"].to_numpy()
    ids, words = encode(pieces["piece"])
    is_word = words.str.contains(_WORD).to_numpy()[ids] | punctuation
    is_cluster = words.str.contains(CLUSTER).to_numpy()[ids]
    last = np.diff(chunk, append=-1) != 0
    first = np.roll(last, 1)

    # A hyphen inside a chunk joins its words: "e-mail" is the phrase "e mail".
    joins = is_word | ((words == "-").to_numpy()[ids] & ~first & ~last)
    linked = first | np.roll(joins, 1)
    open_ended = np.ones(len(chunks), bool)
    open_ended[chunk[last]] = is_word[last]

    spellings = pieces["piece"]
    if is_cluster.any():
        pairs = is_cluster & np.roll(is_cluster, -1) & ~last
        spellings = (spellings + spellings.shift(-1)).zip_with(pl.Series(pairs), spellings)
        is_word &= pairs | ~np.roll(pairs, 1)
    ids, words = encode(spellings.filter(is_word))
    offsets = offsets_of(np.bincount(chunk[is_word], minlength=len(chunks)))
    return _Chunks(Tokens(ids, offsets, linked[is_word], words), open_ended)
