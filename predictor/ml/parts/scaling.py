"""Steps that put columns on one scale. A blank stays blank, and a value beyond the training range stays at its edge."""

import numpy as np
from scipy.special import ndtri

from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Floats

from .step import Rows, Step

LEVELS = np.linspace(0.005, 0.995, 67)


def normal_curve(values: Floats) -> tuple[Floats, Floats]:
    """Knots, and the normal score at each. Tied knots share their mean score."""
    if np.isnan(values).all():
        return np.zeros(len(LEVELS)), np.zeros(len(LEVELS))
    knots = np.nanquantile(values, LEVELS)
    tie = np.unique(knots, return_inverse=True)[1]
    return knots, ndtri(np.bincount(tie, LEVELS) / np.bincount(tie))[tie]


def spread(x: Floats) -> Floats:
    """Each column's standard deviation, and 1 where it never varies."""
    deviation = x.std(axis=0)
    return np.where(deviation > 1e-9, deviation, 1)


class MinMax(Step):
    name, title = "min_max", "Min-max scaling"

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        return {"low": np.nan_to_num(np.fmin.reduce(rows.x)), "high": np.nan_to_num(np.fmax.reduce(rows.x))}

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        low, high = arrays["low"], arrays["high"]
        return (x.clip(low, high) - low) / np.where(high > low, high - low, 1)


class NormalScores(Step):
    name, title = "normal_scores", "Normal scores, which tame outliers"

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        knots, scores = np.stack([normal_curve(column) for column in rows.x.T], axis=1)
        return {"knots": knots, "scores": scores}

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return np.column_stack(list(map(np.interp, x.T, arrays["knots"], arrays["scores"], strict=True)))
