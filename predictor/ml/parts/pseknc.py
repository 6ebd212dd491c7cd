"""Pseudo K-tuple nucleotide composition, for a row of numbers read as a sequence of four letters."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Floats

from .step import Rows, Step

LETTERS = 4


class Quartiles(Step):
    """Each value becomes a letter from 0 to 3. Tied values take the quartile at the middle of their ranks."""

    name, title = "quartiles", "Each value as one of four letters, by its quartile"

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        edges = []
        for column in rows.x.T:
            values, counts = np.unique(column, return_counts=True)
            middles = (counts.cumsum() - counts / 2) / len(column)
            edges.append(np.interp([0.25, 0.5, 0.75], middles, values, left=values[0] - 1, right=values[-1] + 1))
        return {"edges": np.array(edges)}

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return (x[:, :, None] > arrays["edges"]).sum(axis=2).astype(float)


@dataclass(frozen=True)
class PseKNC(Step):
    name, title = "pseknc", "PseKNC encoding"

    sizes: tuple[int, ...] = (1, 2, 3)  # each K, fused side by side
    tiers: int = 3  # λ
    weight: float = 0.5  # w

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        return {"sizes": np.array(self.sizes), "tiers": np.array([self.tiers]), "weight": np.array([self.weight])}

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return np.hstack([compose(x.astype(int), k, arrays["tiers"][0], arrays["weight"][0]) for k in arrays["sizes"]])


def compose(letters: np.ndarray, k: int, tiers: int, weight: float) -> Floats:
    """[rows, 4**k + tiers]: (f_1 … f_4^k, w·θ_1 … w·θ_λ) ÷ (Σf + w·Σθ).

    f is each tuple's share of the sequence, and θ_j the mean squared difference in property between tuples j apart.
    A tuple's one property is the sum of its letters, standardised over all possible tuples.
    """
    tuples = sliding_window_view(letters, k, axis=1)  # [rows, positions, k]
    shares = np.zeros((len(letters), LETTERS**k))
    np.add.at(shares, (np.arange(len(letters))[:, None], tuples @ LETTERS ** np.arange(k)[::-1]), 1 / tuples.shape[1])
    prop = tuples.sum(axis=2) / np.sqrt(k * np.var(np.arange(LETTERS)))
    thetas = np.column_stack([((prop[:, j:] - prop[:, :-j]) ** 2).mean(axis=1) for j in range(1, tiers + 1)])
    return np.hstack([shares, weight * thetas]) / (1 + weight * thetas.sum(axis=1, keepdims=True))
