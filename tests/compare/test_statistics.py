import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from wordtide.drift import calibration
from wordtide.drift.bursts import find_bursts
from wordtide.drift.gtest import chance_of, corrected_g, signed_g
from wordtide.drift.units import find_units
from wordtide.drift.verdict import combined_p_value


@given(st.integers(0, 99), st.integers(1, 59))
def test_g_agrees_with_scipy(before, after):
    table = [[before, 100 - before], [after, 60 - after]]
    for ours, correction in ((signed_g, False), (corrected_g, True)):
        theirs = stats.chi2_contingency(table, correction, lambda_="log-likelihood")
        g = float(ours(before, after, 100, 60))
        assert abs(g) == pytest.approx(theirs.statistic, abs=1e-8)
        assert chance_of(g) == pytest.approx(theirs.pvalue, abs=1e-4)
        assert g * (after / 60 - before / 100) >= -1e-9


def test_conformal_p_values_on_paper():
    scores = np.array([1.0, 2, 3, 0, 2, 9])
    p_values = calibration.conformal_p_values(scores, np.array([1.0, 1, 1, 0, 0, 0]))
    assert p_values[3:].tolist() == [4 / 4, 3 / 4, 1 / 4]


@given(st.lists(st.floats(1e-4, 1).map(lambda p: p**3), min_size=1, max_size=40))
def test_discoveries_agree_with_scipy(values):
    p_values = np.array(values)
    ours = p_values <= calibration.discovery_threshold(p_values, 0.1013)
    assert ours.tolist() == (stats.false_discovery_control(p_values) <= 0.1013).tolist()


def test_rank_deviations_agree_with_scipy():
    scores, later = np.random.default_rng(0).normal(size=90), np.arange(90) >= 50
    scores += 0.5 * later
    z = calibration.rank_deviations(scores, 1.0 * ~later, 1.0 * later)
    theirs = stats.mannwhitneyu(scores[later], scores[~later], False, "greater")
    assert stats.norm.sf(z) == pytest.approx(theirs.pvalue)


def test_share_of_a_separated_tenth():
    scores = np.r_[np.linspace(0, 1, 1000), np.linspace(0, 1, 900), np.full(100, 5)]
    later = np.arange(2000) >= 1000
    size = calibration.size_of_change(scores, 1.0 * ~later, 1.0 * later, np.zeros(2000, bool))
    assert (size.share, size.strength) == pytest.approx((0.1, 0.1))
    assert not size.has_background


def test_combined_p_value_is_exact_whichever_column_is_the_true_one():
    statistics = np.random.default_rng(0).exponential(size=(4, 100)).round(1)
    shares = np.array([1, 1, 5, 1])
    p_values = [combined_p_value(np.roll(statistics, i, axis=1), shares) for i in range(100)]
    for level in (0.01, 0.05, 0.2):
        assert level / 2 <= np.mean(np.array(p_values) <= level) <= level


def test_burst_agrees_with_fishers_test():
    family = np.r_[np.zeros(2, int), np.arange(1, 199), np.zeros(20, int), np.arange(200, 380)]
    found = find_bursts(family, np.arange(400) >= 200, np.arange(400), 0.01)
    assert found.families.tolist() == [0]
    assert found.p_value == pytest.approx(stats.fisher_exact([[2, 198], [20, 180]]).pvalue)


@given(st.integers(0, 10_000))
def test_one_document_counts_for_each_family_and_group(seed):
    random = np.random.default_rng(seed)
    document = np.r_[np.arange(40), random.integers(0, 40, 30)]
    side, groups = random.random(70) < 0.5, random.integers(0, 12, 70)
    copies = random.integers(0, 40, 15), random.integers(0, 40, 15)
    units = find_units(document, side, groups, copies, seed)
    count, family = connected_components(sparse.coo_matrix((np.ones(15), copies), (40, 40)), False)
    assert len(set(zip(units.family, family, strict=True))) == len(set(units.family)) == count
    assert np.bincount(family, units.weight > 0).tolist() == [1] * count
    assert np.bincount(units.group, units.weight) == pytest.approx(1)
    assert set(np.bincount(units.group, units.chosen)) == {1}
    for shared in (units.fold, units.side & units.tested):
        kept = units.tested
        assert len(set(zip(units.group[kept], shared[kept], strict=True))) == units.chosen.sum()
