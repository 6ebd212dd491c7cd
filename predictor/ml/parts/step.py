"""What every step of a recipe has in common."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from predictor.ml.folds import folds
from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Flags, Floats

Transform = Callable[[Floats], Floats]
BY_NAME: dict[str, type[Step]] = {}
VALIDATION_FOLDS = 5


@dataclass(frozen=True)
class Rows:
    x: Floats  # [rows, columns], NaN for a blank
    y: np.ndarray  # from 0 to `classes` - 1
    groups: np.ndarray  # rows of one group are never on both sides of a split
    classes: int

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, x=self.x[rows], y=self.y[rows], groups=self.groups[rows])

    def split(self, seed: int) -> tuple[Self, Self]:
        """Rows to learn from, and a fifth to check on."""
        check = folds(self.y, self.groups, VALIDATION_FOLDS, seed)[0]
        return self[~check], self[check]


@dataclass(frozen=True)
class Step:
    """Its fields are settings for fitting. All that it learns is arrays, and they alone decide what it then does.

    The last step of a recipe gives a logit for each class.
    """

    name: ClassVar[str]  # in model files
    title: ClassVar[str]  # for people
    sees_every_row: ClassVar[bool] = False  # even those that an earlier step left out
    effort: ClassVar[float] = 0.01  # the time that fitting takes, where a network's is 1

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            BY_NAME[cls.name] = cls

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        return {}

    @classmethod
    def tune(cls, arrays: Arrays, rows: Rows, seed: int, progress: Progress) -> Arrays:
        """Carry on learning, from other rows. Only a network does."""
        return arrays

    def keep(self, rows: Rows) -> Flags:
        """The rows that later steps learn from. Everyone is still scored."""
        return np.full(len(rows), True)

    def hurried(self) -> Self:
        """The same step with far less effort, for a quick look."""
        return self

    @classmethod
    def load(cls, arrays: Arrays) -> Transform:
        return partial(cls.apply, arrays)

    @staticmethod
    def apply(arrays: Arrays, x: Floats) -> Floats:
        return x

    @staticmethod
    def names_after(arrays: Arrays, names: list[str]) -> list[str]:
        """The inputs that still count after this step."""
        return names
