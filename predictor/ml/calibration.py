"""From the network's log-odds to calibrated ones, and what a random glucose then adds."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from .table import Flags, Floats

GLUCOSE_KNOTS = np.log([70, 90, 105, 125, 160, 220, 400])  # mg/dL
FEWEST_CASES = 20


def fit_rising(
    inputs: Floats, label: Flags | Floats, weight: Floats, prior: Floats, pull: Floats | float = 0.1
) -> Floats:
    """Logistic regression whose slopes cannot be negative. Intercept last.

    Each slope is drawn towards its `prior`, and `pull` is 1 ÷ the variance of that belief.
    """
    design, pull = np.column_stack([inputs, np.ones(len(inputs))]), np.append(np.full(len(prior), pull), 0)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        z, away = design @ coefficients, np.append(coefficients[:-1] - prior, 0)
        value = weight @ (np.logaddexp(0, z) - label * z) + pull / 2 * away @ away
        return value, design.T @ (weight * (expit(z) - label)) + pull * away

    bounds = [(0, None)] * len(prior) + [(None, None)]
    return minimize(loss, np.append(prior, 0), jac=True, method="L-BFGS-B", bounds=bounds).x


def fit_platt(logit: Floats, label: Flags, weight: Floats, shrinkage: float) -> Floats:
    """[slope, intercept]. Shrinking the slope draws the chances together, and leaves their mean as it was."""
    slope, intercept = fit_rising(logit[:, None], label, weight, np.ones(1))
    mean_risk = np.average(expit(slope * logit + intercept), weights=weight)
    return np.array([shrinkage * slope, _shift_to(mean_risk, shrinkage * slope * logit, weight)])


def fit_glucose_update(logit: Floats, glucose: Floats, label: Flags) -> Floats:
    """One output's coefficients for `apply_glucose`. With too few cases to learn from, a reading changes nothing."""
    neutral = np.eye(len(GLUCOSE_KNOTS) + 1)[0]
    if min(label.sum(), (~label).sum()) < FEWEST_CASES:
        return neutral
    inputs = np.column_stack([logit, _climbed(glucose)])
    fitted = fit_rising(inputs, label, np.ones(len(label)), neutral[:-1])
    # These people had no fasting test, so their label misses cases. A reading moves risk between
    # people without changing its total, so the intercept is set to keep their mean risk.
    fitted[-1] = _shift_to(expit(logit).mean(), inputs @ fitted[:-1], None)
    return fitted


def apply_glucose(coefficients: Floats, logits: Floats, glucose: Floats) -> Floats:
    """coefficients [outputs, (log-odds, each segment, intercept)] and logits [people, outputs]"""
    updated = logits * coefficients[:, 0] + _climbed(glucose) @ coefficients[:, 1:-1].T + coefficients[:, -1]
    return np.where(np.isnan(updated), logits, updated)


def _climbed(glucose: Floats) -> Floats:
    """[people, segments]: how far the reading has climbed each."""
    return np.clip(np.log(glucose)[:, None] - GLUCOSE_KNOTS[:-1], 0, np.diff(GLUCOSE_KNOTS))


def _shift_to(mean_risk: float, logit: Floats, weight: Floats | None) -> float:
    return brentq(lambda shift: np.average(expit(logit + shift), weights=weight) - mean_risk, -200, 200)
