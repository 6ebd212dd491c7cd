"""From the network's log-odds to calibrated ones, and what a random glucose then adds."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from .table import Flags, Floats

GLUCOSE_KNOTS = np.log([70, 90, 105, 125, 160, 220, 400])  # mg/dL
FEWEST_CASES = 20


def fit_rising(inputs: Floats, label: Flags, weight: Floats, prior: Floats) -> Floats:
    """Logistic regression whose slopes cannot be negative, drawn gently towards `prior`. Intercept last."""
    design = np.column_stack([inputs, np.ones(len(inputs))])

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        z, away = design @ coefficients, np.append(coefficients[:-1] - prior, 0)
        value = weight @ (np.logaddexp(0, z) - label * z) + 0.05 * away @ away
        return value, design.T @ (weight * (expit(z) - label)) + 0.1 * away

    bounds = [(0, None)] * len(prior) + [(None, None)]
    return minimize(loss, np.append(prior, 0), jac=True, method="L-BFGS-B", bounds=bounds).x


def fit_platt(logit: Floats, label: Flags, weight: Floats) -> Floats:
    """[slope, intercept]"""
    return fit_rising(logit[:, None], label, weight, np.ones(1))


def fit_glucose_update(logit: Floats, glucose: Floats, label: Flags) -> Floats:
    """Coefficients for `apply_glucose`. With too few cases to learn from, a reading changes nothing."""
    neutral = np.eye(len(GLUCOSE_KNOTS) + 1)[0]
    if min(label.sum(), (~label).sum()) < FEWEST_CASES:
        return neutral
    inputs = _with_glucose(logit, glucose)
    fitted = fit_rising(inputs, label, np.ones(len(label)), neutral[:-1])
    # These people had no fasting test, so their label misses cases. A reading moves risk between
    # people without changing its total, so the intercept is set to keep their mean risk.
    updated, mean_risk = inputs @ fitted[:-1], expit(logit).mean()
    fitted[-1] = brentq(lambda shift: expit(updated + shift).mean() - mean_risk, -60, 60)
    return fitted


def apply_glucose(coefficients: Floats, logit: Floats, glucose: Floats) -> Floats:
    return np.where(np.isnan(glucose), logit, _with_glucose(logit, glucose) @ coefficients[:-1] + coefficients[-1])


def _with_glucose(logit: Floats, glucose: Floats) -> Floats:
    """[people, 1 + segments]: the log-odds, and how far the reading has climbed each segment."""
    climbed = np.clip(np.log(glucose)[:, None] - GLUCOSE_KNOTS[:-1], 0, np.diff(GLUCOSE_KNOTS))
    return np.column_stack([logit, climbed])
