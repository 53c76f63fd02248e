"""The token explainers of Wilke et al.: the detected documents' words against the reference's."""

import numpy as np
from scipy import sparse

from wordtide.drift.detector import check_choice
from wordtide.text.counts import document_frequency, inverse_frequency, unit_rows, with_values

EXPLAINERS = ("counts", "tfidf")


def explain_tokens(
    counts: sparse.csr_matrix, detected: np.ndarray, reference: np.ndarray, method: str
) -> np.ndarray:
    """A weight for each column of `counts`, positive where the detected documents lead.

    `detected` and `reference` select rows, by mask or by position. With "counts" the weight is
    the difference between the word's shares of all the tokens in each. With "tfidf" it is the
    difference between its mean tf-idf values in each, in documents scaled to length one.

    The authors drop English stop words. Here, in any language, a word that a fifth of the
    reference documents hold has no weight.
    """
    check_choice("--explainer", method, EXPLAINERS)
    sets = [counts[detected], counts[reference]]
    if not all(rows.nnz for rows in sets):
        return np.zeros(counts.shape[1])
    if method == "counts":
        sizes = [rows.data.sum(dtype=np.float64) for rows in sets]
    else:
        rarity = inverse_frequency(sparse.vstack(sets, "csr"))
        sets = [unit_rows(with_values(rows, rows.data * rarity[rows.indices])) for rows in sets]
        sizes = [rows.shape[0] for rows in sets]
    found, usual = (_column_sums(rows) / size for rows, size in zip(sets, sizes, strict=True))
    return np.where(document_frequency(sets[1]) * 5 >= sets[1].shape[0], 0, found - usual)


def _column_sums(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.bincount(matrix.indices, matrix.data, minlength=matrix.shape[1])
