"""Runs a recipe's steps in order, with scikit-learn's `fit` and `predict_proba`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from .downloads import DataError
from .parts.learners import Learner, SkipGRU
from .parts.step import BY_NAME, Arrays, Rows, Step, Transform
from .progress import UNWATCHED, Progress
from .table import Flags, Floats, in_batches, under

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
        progress: Progress = UNWATCHED,
        stages: dict[Recipe, Stage] | None = None,
    ) -> Self:
        """Recipes that are fitted to the same rows can share `stages`, and so the work of their first steps."""
        stage = Stage((), rows, np.full(len(rows), True))
        for count, (step, part) in enumerate(zip(recipe, _parts(progress, recipe), strict=True), 1):
            stage = (stages or {}).get(recipe[:count]) or _advance(stage, step, seed, part)
            if stages is not None:
                stages[recipe[:count]] = stage
        return cls(stage.steps)

    def tuned(self, rows: Rows, seed: int, progress: Progress) -> Self:
        if not any(issubclass(step.kind, Learner) for step in self.steps):
            raise DataError("The active model has no network to fine-tune. Recalibrate it, or train afresh.")
        steps = []
        for (kind, arrays), part in zip(self.steps, _parts(progress, [step.kind for step in self.steps]), strict=True):
            steps.append(Fitted(kind, tuned := kind.tune(arrays, rows, seed, part)))
            rows = _after(kind.load(tuned), rows)
        return type(self)(tuple(steps))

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
        return cls(tuple(Fitted(BY_NAME[name], under(f"{n}.", arrays)) for n, name in enumerate(names)))


def _parts(progress: Progress, steps: Sequence[Step | type[Step]]) -> Iterator[Progress]:
    efforts = np.cumsum([0, *(step.effort for step in steps)])
    return (progress.part(start, end) for start, end in pairwise((efforts / efforts[-1]).tolist()))


def _advance(stage: Stage, step: Step, seed: int, progress: Progress) -> Stage:
    seen = stage.kept | step.sees_every_row
    arrays, kept = step.fit(rows := stage.rows[seen], seed, progress), seen.copy()
    kept[seen] = step.keep(rows)
    return Stage((*stage.steps, Fitted(type(step), arrays)), _after(step.load(arrays), stage.rows), kept)


def _after(transform: Transform, rows: Rows) -> Rows:
    return replace(rows, x=np.concatenate(list(map(transform, in_batches(rows.x)))))
