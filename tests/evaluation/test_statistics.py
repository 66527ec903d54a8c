import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.evaluation.agreement import concordance, weighted_kappa
from pomoscope.evaluation.comparison import over_photos_and_seeds
from pomoscope.evaluation.intervals import Estimate, bootstrap, resampled_weights

# Soybean rust, from Del Ponte's R for Plant Disease Epidemiology.
ACTUAL = "0.25 2.5 7.24 7.31 9.07 11.6 12.46 13.1 14.61 16.06 16.7 19.5 20.75 23.56 23.77 24.45 25.78 26.03 26.42 28.89"
RATER = [0.6, 0.7, 5, 4, 14, 6, 18, 30, 2, 9, 7, 23, 35, 10, 20, 30, 53, 6.8, 20, 22]


def test_concordance_matches_the_published_example():
    found = concordance(list(map(float, ACTUAL.split())), RATER)
    parts = (found.ccc, found.bias_correction, found.r, found.scale_shift, found.location_shift)
    assert parts == pytest.approx((0.5230656, 0.8948494, 0.5845291, 1.6091178, -0.0666069), abs=1e-7)
    assert (found.low, found.high) == pytest.approx((0.1843, 0.7507), abs=1e-4)


def test_concordance_without_variation():
    assert concordance([], []) is None
    assert concordance([3, 3], [3, 3]) is None
    assert concordance([1, 2, 3], [0.1] * 3).ccc == 0


@pytest.mark.parametrize(("weighting", "expected"), [("plain", 0.4842), ("linear", 0.4701)])
def test_kappa_matches_sas(weighting, expected):
    first, second = np.repeat([(0, 1), (0, 2), (1, 1), (2, 1), (2, 2)], [4, 1, 8, 1, 5], axis=0).T
    assert weighted_kappa(first, second, weighting) == pytest.approx(expected, abs=5e-5)


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 5])] * 2), max_size=20))
def test_quadratic_kappa_is_the_concordance_of_positions_so_unused_grades_count(pairs):
    first, second = np.reshape(pairs, (-1, 2)).T
    if len(set(first) | set(second)) < 2:
        assert weighted_kappa(first, second) is None
    elif len(pairs) > 1:
        assert weighted_kappa(first, second) == pytest.approx(concordance(first, second).ccc, abs=1e-9)


def test_repeating_the_photos_of_a_group_does_not_narrow_the_interval():
    values = np.random.default_rng(0).random(20)
    once = bootstrap(range(20), lambda at: values[at].mean(), 200)
    tenfold = bootstrap(np.repeat(range(20), 10), lambda at: np.repeat(values, 10)[at].mean(), 200)
    assert once.low < once.value < once.high
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))


def test_one_group_or_a_perfect_score_gives_no_interval():
    assert bootstrap(range(5), lambda _: 1) == Estimate(1)
    assert bootstrap(["tree"] * 5, len) == Estimate(5)


@pytest.mark.parametrize(("photo_spread", "seed_spread"), [(1, 0), (0.1, 1), (1, 0.2)])
def test_the_interval_of_a_difference_covers_photos_and_three_seeds(photo_spread, seed_spread):
    rng = np.random.default_rng(0)
    weights = np.array([np.ones(20), *resampled_weights(range(20), 200)]).T / 20
    covered = []
    for _ in range(1000):
        differences = photo_spread * rng.normal(size=20) + seed_spread * rng.normal(size=(3, 1))
        found = over_photos_and_seeds(differences @ weights, 20, (-np.inf, np.inf))
        covered.append(found.low <= 0 <= found.high)
    assert 0.93 <= np.mean(covered) < 1


def test_a_difference_that_never_varied_has_no_interval():
    assert over_photos_and_seeds(np.zeros((3, 50)), 20, (-1, 1)) == Estimate(0.0)
