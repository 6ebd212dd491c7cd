"""Steps that fill in blanks. None of them sees a label."""

from collections.abc import Iterator

import numpy as np

from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Flags, Floats, in_batches

from .step import Rows, Step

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
        made_of, centred = _made_of(arrays), np.nan_to_num(rows.x - arrays["mean"])
        (products, moments), weights = _sums(centred, made_of), np.zeros((made_of.shape[1], rows.x.shape[1]))
        for column, blank in enumerate(np.isnan(rows.x).T):
            others = (made_of != column).all(axis=0)
            known = (products - _sums(centred[blank], made_of)[0])[np.ix_(others, others)]
            weights[others, column] = np.linalg.solve(known + RIDGE * np.eye(len(known)), moments[others, column])
        return arrays | {"weights": weights}

    def keep(self, rows: Rows) -> Flags:
        return np.isnan(rows.x[:, _nearly_complete(rows.x)]).sum(axis=1) == 0

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        filled, rows = x.copy(), np.isnan(x).any(axis=1)
        terms = _terms(np.nan_to_num(x[rows] - arrays["mean"]), _made_of(arrays))
        guess = arrays["mean"] + np.concatenate([some @ arrays["weights"] for _, some in terms])
        filled[rows] = np.where(np.isnan(x[rows]), guess.clip(0, 1), x[rows])
        return filled


def _nearly_complete(x: Floats) -> Flags:
    return np.isnan(x).mean(axis=0) <= MOST_MISSING


def _made_of(arrays: Arrays) -> np.ndarray:
    """[2, terms]: the two columns that each term multiplies. Column -1 is a constant."""
    columns = np.append(arrays["complete"], -1)
    return columns[np.array(np.triu_indices(len(columns)))]


def _terms(centred: Floats, made_of: np.ndarray) -> Iterator[tuple[Floats, Floats]]:
    """Some rows at a time, with their terms."""
    for some in in_batches(centred):
        padded = np.column_stack([some, np.ones(len(some))])
        yield some, padded[:, made_of[0]] * padded[:, made_of[1]]


def _sums(centred: Floats, made_of: np.ndarray) -> tuple[Floats, Floats]:
    """What least squares needs: the terms' products with each other, and with the columns."""
    products, moments = np.zeros((made_of.shape[1],) * 2), np.zeros((made_of.shape[1], centred.shape[1]))
    for some, terms in _terms(centred, made_of):
        products += terms.T @ terms
        moments += terms.T @ some
    return products, moments
