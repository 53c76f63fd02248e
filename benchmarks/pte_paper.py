"""The comparison of Tang, Qu and Mei (2015): micro and macro F1, and seconds to fit and predict.

Every method sees the training rows alone, and has 100 dimensions.
"""

import copy
import warnings
from functools import partial

import numpy as np
import polars as pl
import pte_shared as shared
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from wordtide.batches import cores
from wordtide.text.tokens import tokenize

CNN_WORDS, CNN_EPOCHS, CNN_BATCH = 300, 8, 64


def word_lists(rows):
    tokens = tokenize(rows["text"])
    words = tokens.words.to_numpy()[tokens.ids]
    return [part.tolist() for part in np.split(words, tokens.offsets[1:-1])]


def classify(known, labels, new):
    """The classifier that the paper preset puts on its own vectors."""
    centre = known.mean(axis=0)
    fitted = LogisticRegression(C=2, max_iter=200).fit(normalize(known - centre), labels)
    return fitted.predict(normalize(new - centre))


def gensim_options(texts):
    """Five epochs, and more on a small corpus, which five leave untrained."""
    epochs = int(np.clip(10_000_000 // sum(map(len, texts)), 5, 20))
    return {"vector_size": 100, "negative": 5, "min_count": 1, "epochs": epochs, "workers": cores()}


def skip_gram(train, test):
    from gensim.models import Word2Vec

    known, new = word_lists(train), word_lists(test)
    words = Word2Vec(known, sg=1, window=5, **gensim_options(known)).wv

    def mean(text):
        rows = [words.key_to_index[word] for word in text if word in words.key_to_index]
        return words.vectors[rows].mean(axis=0) if rows else np.zeros(100)

    known, new = (np.array([mean(text) for text in texts]) for texts in (known, new))
    return classify(known, train["label"], new)


def pv_dbow(train, test):
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    known, new = word_lists(train), word_lists(test)
    tagged = [TaggedDocument(text, [number]) for number, text in enumerate(known)]
    model = Doc2Vec(tagged, dm=0, **gensim_options(known))
    inferred = np.array([model.infer_vector(text) for text in new])
    return classify(model.dv.vectors, train["label"], inferred)


def cnn(train, test):
    """One layer of 100 filters three words wide, max-pooled. It stops early on a tenth of rows."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    warnings.filterwarnings("ignore", "Sparse invariant checks")
    tokens = tokenize(pl.concat([train["text"], test["text"]]))
    counts = np.bincount(tokens.ids[: tokens.offsets[len(train)]], minlength=len(tokens.words))
    ids = np.where(counts >= 2, np.cumsum(counts >= 2), 0)[tokens.ids]
    texts = [torch.tensor(text[:CNN_WORDS]) for text in np.split(ids, tokens.offsets[1:-1])]
    names, classes = np.unique(train["label"].to_numpy(), return_inverse=True)
    words = nn.Embedding(ids.max() + 1, 100, padding_idx=0, sparse=True)
    nn.init.uniform_(words.weight[1:], -0.1, 0.1)
    layers = nn.Sequential(
        *(nn.Conv1d(100, 100, 3, padding=1), nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.ReLU()),
        *(nn.Dropout(0.5), nn.Linear(100, len(names))),
    )
    network = nn.ModuleList([words, layers])
    optimisers = [
        torch.optim.Adagrad(words.parameters(), 0.05),
        torch.optim.Adam(layers.parameters(), 0.002),
    ]

    def scores(rows):
        padded = nn.utils.rnn.pad_sequence([texts[row] for row in rows], batch_first=True)
        return layers(words(nn.functional.pad(padded, (0, 1))).transpose(1, 2))

    def batches(rows):  # texts of like length, so that little is padding
        rows = rows[np.argsort(tokens.lengths[rows].clip(max=CNN_WORDS), kind="stable")]
        return np.array_split(rows, -(-len(rows) // CNN_BATCH))

    @torch.no_grad()
    def predict(rows):
        network.eval()
        found = np.zeros(len(texts), int)
        for batch in batches(rows):
            found[batch] = scores(batch).argmax(dim=1).numpy()
        return found[rows]

    held, rest = np.split(np.arange(len(train)), [len(train) // 10])
    random, best, best_state = np.random.default_rng(0), -1.0, None
    for _ in range(CNN_EPOCHS):
        network.train()
        parts = batches(random.permutation(rest))
        for batch in (parts[number] for number in random.permutation(len(parts))):
            network.zero_grad()
            nn.functional.cross_entropy(scores(batch), torch.tensor(classes[batch])).backward()
            for optimiser in optimisers:
                optimiser.step()
        accuracy = (predict(held) == classes[held]).mean()
        if accuracy <= best:
            break
        best, best_state = accuracy, copy.deepcopy(network.state_dict())
    network.load_state_dict(best_state)
    return names[predict(np.arange(len(train), len(texts)))]


paper = partial(shared.pte, preset="paper", folds=0)
METHODS = {
    "skip-gram": partial(shared.timed, skip_gram),
    "pv-dbow": partial(shared.timed, pv_dbow),
    "line-ww": partial(paper, networks="ww"),
    "line-wd": partial(paper, networks="wd"),
    "line-ww+wd": partial(paper, networks="ww,wd"),
    "pte-wl": partial(paper, networks="wl"),
    "pte-pretrain": partial(paper, schedule="pretrain"),
    "pte-joint": paper,
    "cnn": partial(shared.timed, cnn),
}

if __name__ == "__main__":
    options = shared.parser(__doc__, METHODS)
    options.add_argument("--rows", type=int, help="use at most this many training and test rows")
    arguments = options.parse_args()
    for method, module in {"cnn": "torch", "skip-gram": "gensim", "pv-dbow": "gensim"}.items():
        if method in arguments.methods:
            __import__(module)  # outside the timings
    shared.warm_up()
    for name in arguments.sets:
        train, test = shared.split(arguments.data, name)
        if arguments.rows:
            test = test.sample(min(arguments.rows, len(test)), seed=0)
            train = train.head(arguments.rows)
        for method in arguments.methods:
            shared.report(name, method, test, *METHODS[method](train, test))
