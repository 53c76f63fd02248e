"""Words cut to their first letters, which joins the forms of a word in any language."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.drift.neighbours import indicator
from wordtide.text.hashes import string_hashes
from wordtide.text.tokens import encode

_LETTERS = 6


@dataclass(frozen=True)
class Stems:
    of_word: sparse.csr_matrix
    """Words by stems."""
    hashes: np.ndarray

    @classmethod
    def of(cls, words: pl.Series) -> "Stems":
        is_code = words.str.contains("[0-9]")  # two order numbers are not one word
        ids, stems = encode(words.zip_with(is_code, words.str.head(_LETTERS)))
        return cls(indicator(ids, len(stems)).T, string_hashes(stems))

    def count(self, word_counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return word_counts @ self.of_word
