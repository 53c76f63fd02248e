"""Paragraph vectors (Le and Mikolov 2014), trained by gensim."""

import copy
import zlib
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import polars as pl

from wordtide.batches import map_batches, slices
from wordtide.embed.windows import Windows
from wordtide.errors import InputError, require
from wordtide.progress import step
from wordtide.text.tokens import tokenize

WINDOW = 10_000
"""gensim ignores the tokens of a document past this many."""
_TRAINING_TOKENS = 40_000_000
_BATCH_TOKENS = 50_000


@dataclass(kw_only=True)
class Doc2Vec:
    """Every document's vector is inferred from the trained model, so all are made alike."""

    name: ClassVar[str] = "doc2vec"
    dimensions: int = 50
    epochs: int | None = None
    """By default from 50 for a small corpus down to 10 for a large one."""
    memory: bool = False
    """Distributed memory (PV-DM), as Wilke et al. use, in place of a bag of words (PV-DBOW)."""

    def __post_init__(self) -> None:
        require("gensim", extra="doc2vec")

    def fit(self, texts: pl.Series, *, seed: int) -> Self:
        from gensim.models import doc2vec

        windows, runs = _cut(texts)
        total = max(int(windows.lengths.sum()), 1)
        documents = [doc2vec.TaggedDocument(run, [tag]) for tag, run in enumerate(runs)]
        self.model_ = model = doc2vec.Doc2Vec(
            vector_size=self.dimensions,
            dm=int(self.memory),
            epochs=self.epochs or min(max(_TRAINING_TOKENS // total, 10), 50),
            min_count=2,
            seed=seed % 2**32,
            workers=1,  # threads would race, and no two runs would agree
        )
        with step("Training Doc2Vec"):
            model.build_vocab(documents)
            if not len(model.wv):
                raise InputError("doc2vec has nothing to learn from: no word occurs twice.")
            model.train(documents, total_examples=len(documents), epochs=model.epochs)
        return self

    def embed(self, texts: pl.Series) -> np.ndarray:
        windows, runs = _cut(texts)
        batches = [runs[rows] for rows in slices(windows.lengths, _BATCH_TOKENS)]
        return windows.average(np.vstack(list(map_batches(self._infer, batches))))

    def _infer(self, runs: list[list[str]]) -> np.ndarray:
        """As gensim's `infer_vector`, whose result varies with the process and the order."""
        from gensim.models.doc2vec_inner import train_document_dbow, train_document_dm

        model = copy.copy(self.model_)
        model.random = np.random.RandomState()
        train = train_document_dm if self.memory else train_document_dbow
        vectors = np.zeros((len(runs), self.dimensions), np.float32)
        rates = np.linspace(model.alpha, model.min_alpha, model.epochs).tolist()
        scratch = {"work": np.zeros(self.dimensions, np.float32)}
        if self.memory:
            scratch["neu1"] = np.zeros(self.dimensions, np.float32)
        unlocked = np.ones(1, np.float32)
        for row, run in enumerate(runs):
            model.random.seed(zlib.crc32(" ".join(run).encode(), model.seed))
            for rate in rates:
                train(
                    *(model, run, [0], rate),
                    **scratch,
                    learn_words=False,
                    learn_hidden=False,
                    doctag_vectors=vectors[row : row + 1],
                    doctags_lockf=unlocked,
                )
        return vectors


def _cut(texts: pl.Series) -> tuple[Windows, list[list[str]]]:
    tokens = tokenize(texts)
    windows = Windows.cut(tokens.lengths, WINDOW)
    words = np.array(tokens.words.to_list(), object)[tokens.ids]
    return windows, [run.tolist() for run in np.split(words, windows.starts[1:])]
