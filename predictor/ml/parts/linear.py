"""Steps that come down to one matrix and an offset. scikit-learn is imported only to fit them."""

from dataclasses import dataclass

import numpy as np

from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Floats

from .scaling import spread
from .step import Rows, Step

NEVER = -20.0  # the logit of a class that the data lacks


class Linear(Step):
    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return x @ arrays["weights"] + arrays["offset"]


@dataclass(frozen=True)
class PrincipalComponents(Linear):
    name, title = "pca", "Principal component analysis"

    variance: float = 0.95  # the share to keep

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        from sklearn.decomposition import PCA

        scale = spread(rows.x)
        weights = PCA(self.variance, svd_solver="covariance_eigh").fit(rows.x / scale).components_.T / scale[:, None]
        return {"weights": weights, "offset": -rows.x.mean(axis=0) @ weights}


class Logistic(Linear):
    name, title = "logistic", "Logistic regression"

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        from sklearn.linear_model import LogisticRegression

        mean, scale = rows.x.mean(axis=0), spread(rows.x)
        fitted = LogisticRegression(max_iter=1000).fit((rows.x - mean) / scale, rows.y)
        weights, offset = np.zeros((rows.classes, len(mean))), np.full(rows.classes, NEVER)
        offset[fitted.classes_] = 0
        own = fitted.classes_[-len(fitted.coef_) :]  # of two classes, the first keeps its zeros
        weights[own], offset[own] = fitted.coef_ / scale, fitted.intercept_ - fitted.coef_ @ (mean / scale)
        return {"weights": weights.T, "offset": offset}
