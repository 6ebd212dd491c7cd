"""Runs a recipe's steps in order, with scikit-learn's `fit` and `predict_proba`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from .loop import Progress
from .parts.learners import SkipGRU
from .parts.step import BY_NAME, Arrays, Rows, Step, Transform
from .table import Flags, Floats, in_batches

Recipe = tuple[Step, ...]


class Fitted(NamedTuple):
    kind: type[Step]
    arrays: Arrays


class Stage(NamedTuple):
    """The training rows after some steps."""

    steps: tuple[Fitted, ...]
    rows: Rows
    kept: Flags


def hurried(recipe: Recipe) -> Recipe:
    return tuple(step.hurried() for step in recipe)


@dataclass(frozen=True)
class Pipeline:
    steps: tuple[Fitted, ...]

    @classmethod
    def fit(
        cls,
        recipe: Recipe,
        rows: Rows,
        seed: int,
        progress: Progress = lambda done: None,
        stages: dict[Recipe, Stage] | None = None,
    ) -> Self:
        """Recipes that are fitted to the same rows can share `stages`, and so the work of their first steps."""
        stage = Stage((), rows, np.full(len(rows), True))
        for count, step in enumerate(recipe, 1):
            stage = (stages or {}).get(recipe[:count]) or _advance(
                stage, step, seed, _part(progress, count, len(recipe))
            )
            if stages is not None:
                stages[recipe[:count]] = stage
        return cls(stage.steps)

    @cached_property
    def _transforms(self) -> list[Transform]:
        return [step.kind.load(step.arrays) for step in self.steps]

    def transform(self, x: Floats, steps: int | None = None) -> Floats:
        """Through all the steps, it is a logit for each class."""
        return reduce(lambda so_far, transform: transform(so_far), self._transforms[:steps], x)

    def predict_proba(self, x: Floats) -> Floats:
        return softmax(self.transform(x), axis=1)

    def reads(self, names: Sequence[str]) -> list[str]:
        """Those of the columns that selection kept."""
        return reduce(lambda left, step: step.kind.names_after(step.arrays, left), self.steps, list(names))

    @cached_property
    def gates(self) -> Transform | None:
        """Where it ends in a Skip-GRU: the gate's probability for each column that it reads."""
        if self.steps[-1].kind is not SkipGRU:
            return None
        gates = SkipGRU.load_gates(self.steps[-1].arrays)
        return lambda x: gates(self.transform(x, -1))

    @property
    def names(self) -> list[str]:
        return [step.kind.name for step in self.steps]

    def arrays(self) -> Arrays:
        return {f"{n}.{name}": array for n, step in enumerate(self.steps) for name, array in step.arrays.items()}

    @classmethod
    def from_arrays(cls, names: Sequence[str], arrays: Arrays) -> Self:
        def own(prefix: str) -> Arrays:
            return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

        return cls(tuple(Fitted(BY_NAME[name], own(f"{n}.")) for n, name in enumerate(names)))


def _part(progress: Progress, number: int, parts: int) -> Progress:
    return lambda done: progress((number - 1 + done) / parts)


def _advance(stage: Stage, step: Step, seed: int, progress: Progress) -> Stage:
    seen = stage.kept | step.sees_every_row
    arrays, kept = step.fit(rows := stage.rows[seen], seed, progress), seen.copy()
    kept[seen] = step.keep(rows)
    after = replace(stage.rows, x=np.concatenate(list(map(step.load(arrays), in_batches(stage.rows.x)))))
    return Stage((*stage.steps, Fitted(type(step), arrays)), after, kept)
