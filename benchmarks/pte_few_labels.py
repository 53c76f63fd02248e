"""Accuracy with 20 labels a class, as the mean of three draws, on 1,000 test rows."""

from functools import cache

import numpy as np
import polars as pl
import pte_shared as shared
from sklearn.linear_model import LogisticRegression

LABELS, DRAWS, TEST_ROWS = 20, 3, 1_000


@cache
def minilm_vectors(texts):
    from wordtide import embed_texts

    return embed_texts(list(texts), embed="minilm")


def minilm(train, test):
    known, new = (minilm_vectors(tuple(rows["text"])) for rows in (train, test))
    return LogisticRegression(C=10, max_iter=500).fit(known, train["label"]).predict(new)


METHODS = {
    "default": lambda few, rest, test: shared.pte(few, test, unlabelled=rest["text"])[0],
    "labels-only": lambda few, rest, test: shared.pte(few, test)[0],
    "svm": lambda few, rest, test: shared.svm(few, test)[0],
    "fasttext": lambda few, rest, test: shared.fasttext(few, test)[0],
    # 25 epochs of so few texts leave fastText far from trained.
    "fasttext-250": lambda few, rest, test: shared.fasttext(few, test, epochs=250)[0],
    "minilm": lambda few, rest, test: minilm(few, test),
}

if __name__ == "__main__":
    arguments = shared.parser(__doc__, METHODS).parse_args()
    for name in arguments.sets:
        train, test = shared.split(arguments.data, name)
        test = test.sample(TEST_ROWS, seed=0)
        draw_of_row = pl.int_range(pl.len()).over("label") // LABELS
        draws = [
            (train.filter(draw_of_row == draw), train.filter(draw_of_row != draw))
            for draw in range(DRAWS)
        ]
        for method in arguments.methods:
            guesses = [METHODS[method](few, rest, test) for few, rest in draws]
            right = 100 * (np.array(guesses) == test["label"].to_numpy()).mean(axis=1)
            print(f"{name:11} {method:12} {right.mean():.1f}  {right.round(1)}", flush=True)
