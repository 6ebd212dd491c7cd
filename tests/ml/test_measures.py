import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from predictor.ml.calibration import fit_platt
from predictor.ml.measures import Scored, auc, calibration_slope, observed_over_expected


def draw(people, seed=0):
    """True log-odds, and labels that follow them."""
    random = np.random.default_rng(seed)
    logit = random.normal(-2.5, 1.2, people)
    return logit, random.random(people) < expit(logit)


def test_the_auc_counts_ties_as_scikit_learn_does():
    logit, label = draw(2000)
    assert auc(label, logit.round()).value == pytest.approx(roc_auc_score(label, logit.round()), abs=1e-4)


def test_intervals_hold_the_truth_about_95_times_in_100():
    true_auc = roc_auc_score(*draw(400_000)[::-1])
    held = []
    for logit, label in (draw(1000, seed) for seed in range(1, 201)):
        found = auc(label, logit), calibration_slope(label, expit(logit)), observed_over_expected(label, expit(logit))
        held.append([one.low < truth < one.high for one, truth in zip(found, (true_auc, 1, 1), strict=True)])
    assert np.mean(held, axis=0) == pytest.approx([0.95] * 3, abs=0.04)


def test_chances_that_are_too_extreme_or_too_high_are_seen_to_be():
    logit, label = draw(50_000)
    assert calibration_slope(label, expit(2 * logit)).value == pytest.approx(0.5, abs=0.02)
    assert observed_over_expected(label, 1.25 * expit(logit)).value == pytest.approx(0.8, abs=0.03)


def test_shrinking_a_calibration_keeps_the_mean_chance():
    logit, label = draw(5000)
    whole, shrunk = (fit_platt(logit, label, np.ones(len(label)), shrinkage) for shrinkage in (1, 0.5))
    assert shrunk[0] == pytest.approx(whole[0] / 2)
    assert expit(np.polyval(shrunk, logit)).mean() == pytest.approx(label.mean(), abs=1e-4)


def test_missed_cases_are_counted_at_the_ada_tests_workload():
    chance = np.array([0.1, 0.9, 0.2, 0.8, 0.7, 0.3])
    cases = np.array([True, True, True, False, True, False])
    scored = Scored(chance, chance, cases, ~cases, cases, np.array([5, 9, 4, 1, 0, 6]), np.arange(6))
    assert (scored.missed, scored.ada_missed, scored.tests_to_match) == (2, 2, 3)
