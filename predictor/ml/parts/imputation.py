"""Steps that fill in blanks. None of them sees a label."""

import numpy as np

from predictor.ml.loop import Progress
from predictor.ml.table import Flags, Floats

from .step import Arrays, Rows, Step

MOST_MISSING = 0.05  # A column with more blanks than this is imputed. With fewer, their rows are left out.
RIDGE = 0.1


class MeanImputation(Step):
    name, title = "mean_imputation", "Mean imputation"

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        return {"mean": np.nansum(rows.x, axis=0) / np.isfinite(rows.x).sum(axis=0).clip(min=1)}

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return np.where(np.isnan(x), arrays["mean"], x)


class PolynomialImputation(MeanImputation):
    """Each column is a quadratic in the other columns that are nearly complete. It takes values from 0 to 1."""

    name, title = "polynomial_imputation", "Polynomial-regression imputation"

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        arrays = super().fit(rows, seed, progress) | {"complete": np.flatnonzero(_nearly_complete(rows.x))}
        terms, made_of = _terms(arrays, rows.x)
        products, weights = terms.T @ terms, np.zeros((terms.shape[1], rows.x.shape[1]))
        for column, values in enumerate((rows.x - arrays["mean"]).T):
            blank, others = terms[np.isnan(values)], (made_of != column).all(axis=0)
            known = (products - blank.T @ blank)[np.ix_(others, others)] + RIDGE * np.eye(others.sum())
            weights[others, column] = np.linalg.solve(known, (np.nan_to_num(values) @ terms)[others])
        return arrays | {"weights": weights}

    def keep(self, rows: Rows) -> Flags:
        return np.isnan(rows.x[:, _nearly_complete(rows.x)]).sum(axis=1) == 0

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        filled, rows = x.copy(), np.isnan(x).any(axis=1)
        guess = (arrays["mean"] + _terms(arrays, x[rows])[0] @ arrays["weights"]).clip(0, 1)
        filled[rows] = np.where(np.isnan(x[rows]), guess, x[rows])
        return filled


def _nearly_complete(x: Floats) -> Flags:
    return np.isnan(x).mean(axis=0) <= MOST_MISSING


def _terms(arrays: Arrays, x: Floats) -> tuple[Floats, np.ndarray]:
    """[rows, terms] up to degree two, and the two columns that each term multiplies. Column -1 is a constant."""
    padded = np.column_stack([np.nan_to_num(x - arrays["mean"]), np.ones(len(x))])
    columns = np.append(arrays["complete"], -1)
    made_of = columns[np.array(np.triu_indices(len(columns)))]
    return padded[:, made_of[0]] * padded[:, made_of[1]], made_of
