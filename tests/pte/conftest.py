import numpy as np
import pytest

TOPICS = ("billing", "login", "shipping")


def make_texts(count, seed=0, *, telling=4, vocabulary=150):
    """Texts with a few words of their topic among words that all topics share."""
    random = np.random.default_rng(seed)
    labels = [TOPICS[number % 3] for number in range(count)]
    texts = []
    for label in labels:
        words = [f"{label}{n}" for n in random.integers(vocabulary, size=telling)]
        words += [f"common{n}" for n in random.integers(200, size=6)]
        texts.append(" ".join(random.permutation(words)))
    return texts, labels


@pytest.fixture(scope="session")
def corpus():
    return make_texts
