"""Undersampling, and the correction that its probabilities need afterwards."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Flags, Floats

from .linear import Linear
from .step import Rows, Step

LEAST_SLOPE = 0.01  # so that it never reverses or erases the network's order


class NearMiss(Step):
    """Cuts each class to the size of the rarest, keeping the rows nearest to their three closest rare ones."""

    name, title = "near_miss", "NearMiss undersampling"

    def keep(self, rows: Rows) -> Flags:
        from imblearn import under_sampling

        sampler = under_sampling.NearMiss()
        sampler.fit_resample(rows.x, rows.y)
        return np.isin(np.arange(len(rows)), sampler.sample_indices_)


class Recalibration(Linear):
    """One slope, and an offset for each class. NearMiss is no random sample, so the offsets alone would not do."""

    name, title = "recalibration", "Correction for the real prevalence"
    sees_every_row = True

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        targets = np.eye(rows.classes)[rows.y]

        def loss(line: Floats) -> tuple[float, Floats]:
            chances = log_softmax(line[0] * rows.x + line[1:], axis=1)
            errors = np.exp(chances) - targets
            return -(targets * chances).sum(), np.append((errors * rows.x).sum(), errors.sum(axis=0))

        bounds = [(LEAST_SLOPE, None)] + [(None, None)] * rows.classes
        line = minimize(loss, np.eye(rows.classes + 1)[0], jac=True, method="L-BFGS-B", bounds=bounds).x
        return {"weights": line[0] * np.eye(rows.classes), "offset": line[1:]}
