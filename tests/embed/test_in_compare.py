"""The embedders and detectors, end to end."""

import numpy as np
import polars as pl
import pytest

from wordtide import PTE, compare


def random_texts(count, seed):
    random = np.random.default_rng(seed)
    return [" ".join(f"w{n}" for n in random.integers(3_000, size=20)) for _ in range(count)]


def test_a_models_own_training_set_invents_no_drift():
    trained, fresh = random_texts(400, 0), random_texts(400, 1)
    model = PTE(seed=0).fit(trained, ["a", "b"] * 200)
    # The same vectors do set the two apart, if nothing says which rows the model has learnt.
    assert compare(trained, fresh, embed=[model.transform(trained), model.transform(fresh)]).drift
    assert compare(trained, fresh, embed=model).drift is False


@pytest.mark.parametrize("detector", ["hyperbox", "polygon"])
def test_drift_that_only_the_users_vectors_show(wordtide, tmp_path, open_report, detector):
    random = np.random.default_rng(0)
    for name, seed in (("a", 0), ("b", 1)):
        vectors = random.normal(size=(400, 8))
        vectors[:60] += 6 * seed
        np.save(tmp_path / f"{name}.npy", vectors)
        (tmp_path / f"{name}.txt").write_text("\n".join(random_texts(400, seed)))
    options = ["--embed", "a.npy", "--embed", "b.npy", "--detector", detector]
    outputs = ["--out", "out.parquet", "--report", "report.html"]
    assert wordtide("compare", "a.txt", "b.txt", *options, *outputs).status == 0
    flags = pl.read_parquet(tmp_path / "out.parquet")["drifted"]
    assert flags[:60].all()
    assert flags[60:].sum() < 15
    assert detector in open_report(tmp_path / "report.html").inner_text("body")
