"""Steps that keep some columns and drop the rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.special import log_softmax

from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Flags, Floats

from .scaling import spread
from .step import Rows, Step, Transform
from .swarms import SEARCHES, search

BENDS = (0, 0.15, 0.5, 0.85)  # quantiles
SIZE_WEIGHT = 0.01  # the usual trade between a subset's error and its size
SHUFFLES, MOST_SHUFFLED = 5, 4000


class Selection(Step):
    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return x[:, arrays["kept"]]

    @staticmethod
    def names_after(arrays: Arrays, names: list[str]) -> list[str]:
        return [names[column] for column in arrays["kept"]]


@dataclass(frozen=True)
class SwarmSelection(Selection):
    name, title = "swarm_selection", "Feature selection by a swarm search"

    method: str = "RSFS-MPA"
    agents: int = 30
    rounds: int = 100

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        kept, record = search(SEARCHES[self.method], fitness_on(rows), rows.x.shape[1], self.agents, self.rounds, seed)
        return {"kept": np.flatnonzero(kept), "fitness": record}

    def hurried(self) -> Self:
        return replace(self, rounds=9)


def fitness_on(rows: Rows) -> Callable[[Flags], float]:
    """A subset's generalised cross-validation error, as a share of the error with no columns, plus a little for size.

    The model is least squares on bent lines. Its sums are taken once, so a subset costs the same at any number of rows.
    """
    bends = [
        (column, bend)
        for column, values in enumerate(rows.x.T)
        # The first is the straight line. A yes-or-no column has nothing more to bend.
        for bend in np.quantile(values, BENDS if len(np.unique(values)) > 2 else BENDS[:1])
    ]
    owner, terms = np.array([column for column, _ in bends]), np.empty((len(rows), len(bends)), order="F")
    for term, (column, bend) in zip(terms.T, bends, strict=True):
        bent = np.maximum(rows.x[:, column], bend)
        term[:] = (bent - bent.mean()) / spread(bent)
    targets = np.eye(rows.classes)[rows.y]
    targets -= targets.mean(axis=0)
    products, moments, total = terms.T @ terms + 0.1 * np.eye(len(owner)), terms.T @ targets, (targets**2).sum()

    @cache
    def of_bytes(subset: bytes) -> float:
        kept = np.frombuffer(subset, dtype=bool)
        used = np.flatnonzero(kept[owner])
        if not 0 < len(used) < len(rows):
            return 1e6
        explained = (moments[used] * np.linalg.solve(products[np.ix_(used, used)], moments[used])).sum()
        error = (1 - explained / total) / (1 - len(used) / len(rows)) ** 2
        return float((1 - SIZE_WEIGHT) * error + SIZE_WEIGHT * kept.mean())

    return lambda subset: of_bytes(subset.tobytes())


@dataclass(frozen=True)
class RecursiveElimination(Selection):
    """Trains `ranker`, drops the column that it would miss least, and repeats. Wide data loses a third at a time."""

    name, title = "recursive_elimination", "Recursive feature elimination"

    ranker: Step
    down_to: int

    effort = 2.0

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        kept, random = np.arange(rows.x.shape[1]), np.random.default_rng(seed)
        to_drop = len(kept) - self.down_to
        while len(kept) > self.down_to:
            narrowed = replace(rows, x=rows.x[:, kept])
            dropped = 1 if len(kept) <= 2 * self.down_to else len(kept) // 3
            start, end = (1 - (left - self.down_to) / to_drop for left in (len(kept), len(kept) - dropped))
            ranker = self.ranker.load(self.ranker.fit(narrowed, seed, progress.part(start, end).without_losses()))
            kept = np.sort(kept[_losses_when_shuffled(ranker, narrowed, random).argsort()[dropped:]])
        return {"kept": kept}

    def hurried(self) -> Self:
        return replace(self, ranker=self.ranker.hurried())


def _losses_when_shuffled(logits: Transform, rows: Rows, random: np.random.Generator) -> Floats:
    """Permutation importance: the log loss with each column shuffled in turn."""
    some = rows[random.permutation(np.tile(np.arange(len(rows)), SHUFFLES))[:MOST_SHUFFLED]]
    strangers, losses = random.permutation(some.x), []
    for shuffled in np.eye(rows.x.shape[1], dtype=bool):
        chances = log_softmax(logits(np.where(shuffled, strangers, some.x)), axis=1)
        losses.append(-chances[np.arange(len(some)), some.y].mean())
    return np.array(losses)
