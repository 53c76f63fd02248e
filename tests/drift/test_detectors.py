import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score, silhouette_score

from wordtide import InputError
from wordtide.drift.detector import choose_detector
from wordtide.drift.explainers import explain_tokens
from wordtide.drift.hyperbox import Hyperboxes
from wordtide.embed import reduce


def detect(detector, reference, current):
    vectors = np.vstack([reference, current]).astype(np.float32)
    rows = np.arange(len(vectors))
    return detector.detect(vectors, rows >= len(reference), rows % 5, 0)


def clusters(size, centres, seed):
    random = np.random.default_rng(seed)
    return random.normal(size=(size, 6)) + np.pad(random.choice(centres, size), ((0, 0), (0, 4)))


def is_enclosed(points, outlines):
    """The even-odd rule: a ray from inside crosses an odd number of edges."""
    x, y = points.T[:, :, None]
    (x0, y0), (x1, y1) = (np.vstack([np.roll(r, n, axis=0) for r in outlines]).T for n in (0, 1))
    with np.errstate(all="ignore"):
        crosses = ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return crosses.sum(axis=1) % 2 == 1


def test_the_box_worked_out_on_paper():
    reference = np.tile(np.arange(101.0)[:, None], 2)  # the box is from 10 to 90
    current = [[50, 50], [90, 10], [50, 95], [50, 400], [-1, 99]]
    paper = detect(Hyperboxes(rule="paper", percentile=10), reference, current)
    inside = detect(Hyperboxes(rule="inside", percentile=10), reference, current)
    assert paper.flags.tolist() == [False] * 103 + [True] * 3
    assert inside.flags.tolist() == [False] * 101 + [True] * 2 + [False] * 3
    assert np.floor(paper.scores[[101, 103, 104, 105]]).tolist() == [0, 1, 1, 2]
    assert paper.scores[103] < paper.scores[104]
    np.testing.assert_array_equal(inside.scores, -paper.scores)


def test_the_box_agrees_with_numpys_percentiles():
    reference, current = np.random.default_rng(0).normal(size=(2, 333, 20))
    low, high = np.percentile(reference, [0.995, 99.005], axis=0)
    flags = detect(Hyperboxes(rule="paper"), reference, current).flags
    np.testing.assert_array_equal(flags[333:], ((current < low) | (current > high)).any(axis=1))


@pytest.mark.parametrize("name", ["hyperbox", "polygon"])
def test_with_no_drift_both_sets_score_alike(name):
    random = np.random.default_rng(1)
    reference, current = random.normal(size=(2, 40, 30, 50))
    runs = [detect(choose_detector(name), *sets) for sets in zip(reference, current, strict=True)]
    scores = np.array([run.scores for run in runs])
    assert runs[0].flags is None
    assert stats.ks_2samp(scores[:, :30].ravel(), scores[:, 30:].ravel()).pvalue > 0.01


def test_polygons_leave_the_gap_between_clusters_outside():
    centres = [[-12, 0], [12, 0]]
    current = np.vstack([clusters(900, centres, 1), clusters(100, [[0, 0]], 2)])
    found = detect(choose_detector("polygon", rule="paper"), clusters(1_000, centres, 0), current)
    enclosed = is_enclosed(found.points, found.outlines)
    assert enclosed[:1_000].mean() == pytest.approx(0.95, abs=0.01)
    assert (found.flags[1_000:] == ~enclosed[1_000:]).mean() > 0.995
    assert found.flags[-100:].all()
    assert all((ring[0] == ring[-1]).all() for ring in found.outlines)


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_each_map_finds_a_new_cluster(method, monkeypatch):
    monkeypatch.setattr(reduce, "LARGEST_FIT", 200)
    current = np.vstack([clusters(120, [[0, 0]], 1), clusters(30, [[9, 9]], 2)])
    found = detect(choose_detector("polygon", reduce=method), clusters(150, [[0, 0]], 0), current)
    assert roc_auc_score(np.arange(150) >= 120, found.scores[150:]) > 0.97


def test_umap_keeps_clusters_apart(tmp_path):
    np.save(tmp_path / "in.npy", np.vstack([clusters(20, [[n, n]], n) for n in (0, 20)]))
    script = (
        "import numpy; from wordtide.embed.reduce import reduce_to_plane;"
        "numpy.save('out.npy', reduce_to_plane(numpy.load('in.npy').astype('f4'), 'umap', 0))"
    )
    # Compiling UMAP takes a minute, which is far more than running it on 40 rows.
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert silhouette_score(np.load(tmp_path / "out.npy"), np.arange(40) < 20) > 0.6


@pytest.mark.parametrize("name", ["hyperbox", "polygon"])
@pytest.mark.parametrize("shape", [(1, 3), (20, 1), (20, 3)])
def test_equal_vectors_are_not_detected(name, shape):
    detector = choose_detector(name, rule="paper", reduce="tsne")
    found = detect(detector, np.ones(shape), np.ones(shape))
    assert np.isfinite(found.scores).all()
    assert not found.flags.any()


def test_unknown_choices_are_named():
    for options in ({"detector": "box"}, {"rule": "box"}, {"reduce": "box"}):
        with pytest.raises(InputError, match=f"--{next(iter(options))} must be one of .*'box'"):
            choose_detector(**{"detector": "polygon", **options})


def test_token_explainers():
    rows = [[2, 1, 0], [3, 0, 0], *[[1, 0, 0]] * 4, [1, 0, 3], [3, 1, 0], [9, 9, 9]]
    counts = sparse.csr_matrix(rows, dtype=np.float32)
    reference, detected = np.arange(9) < 6, np.array([6, 7])
    # The first word is in every reference document, so is a stop word.
    weights = explain_tokens(counts, detected, reference, "counts")
    np.testing.assert_allclose(weights, [0, 1 / 8 - 1 / 10, 3 / 8])
    tfidf = TfidfTransformer().fit_transform(counts[:8]).toarray()
    expected = tfidf[6:].mean(axis=0) - tfidf[:6].mean(axis=0)
    weights = explain_tokens(counts, detected, reference, "tfidf")
    np.testing.assert_allclose(weights[1:], expected[1:], atol=1e-6)
    assert not explain_tokens(counts, np.zeros(9, bool), reference, "tfidf").any()
