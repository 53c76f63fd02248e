from datetime import date

import numpy as np
import polars as pl
import pytest

from wordtide import amore

MARKERS = ["superb", "splendid", "gem", "delight"]


@pytest.fixture(scope="session")
def reviews():
    """Positive reviews hold some of four markers, and one negative review in ten holds one."""
    random = np.random.default_rng(0)
    filler = [f"word{n}" for n in range(400)]
    rows = []
    for number in range(3_000):
        stars = int(random.integers(1, 6))
        markers = random.integers(1, 5) if stars > 3 else int(random.random() < 0.1)
        words = [*random.choice(filler, 25), *random.choice(MARKERS, markers, replace=False)]
        words += ["good", "bad", "good" if stars > 3 else "bad"]
        words += [str(random.choice(filler[:40] if stars > 3 else filler[40:80]))]
        day = date(int(random.choice([2003, 2005])), 6, 1)
        rows.append((" ".join(words), f"review {number}", stars, day))
    return pl.DataFrame(rows, ["text", "summary", "stars", "date"], orient="row")


@pytest.fixture(scope="session")
def lexicon():
    return {
        "positive": ["good", *(f"word{n}" for n in range(40))],
        "negative": ["bad", *(f"word{n}" for n in range(40, 80))],
    }


@pytest.fixture(scope="session")
def built(reviews, lexicon, tmp_path_factory):
    recipe = amore.Recipe(reference_size=250, unchanged_size=200, planted_size=50)
    return amore.build(reviews, tmp_path_factory.mktemp("amore"), **lexicon, recipe=recipe)
