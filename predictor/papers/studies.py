"""Cross-validation. Every step of a recipe is fitted on a fold's training rows, and on nothing else."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predictor.ml.dataset import Dataset
from predictor.ml.folds import folds
from predictor.ml.measures import classification
from predictor.ml.pipeline import Pipeline, Recipe, Stage, hurried
from predictor.ml.table import Arrays, Flags, Floats

from .peers import Peer

SEED = 0


@dataclass(frozen=True, eq=False)
class Study:
    data: Dataset
    folds: int
    variants: dict[str, Recipe]  # the paper's own first
    claim: str = ""  # Studies with one make the main table.
    rare: bool = False  # so a person is called a case when likelier than average, as after balancing
    shuffled: bool = False

    @property
    def own(self) -> str:
        return next(iter(self.variants))

    @property
    def label(self) -> str:
        return f"{self.own} on {self.data.source}" + ", labels shuffled" * self.shuffled

    def held_out(self, fold: int) -> Flags:
        return folds(self.data.labels, self.data.groups, self.folds, SEED)[fold]

    def hurried(self) -> Self:
        return replace(self, variants={name: hurried(recipe) for name, recipe in self.variants.items()})

    def by_chance(self) -> Self:
        """The paper's own recipe, with the labels dealt out at random. Repeated rows still share theirs."""
        _, first, group_of = np.unique(self.data.groups, return_index=True, return_inverse=True)
        data = replace(self.data, labels=np.random.default_rng(SEED).permutation(self.data.labels[first])[group_of])
        return replace(self, data=data, variants={self.own: self.variants[self.own]}, claim="", shuffled=True)


@dataclass(frozen=True)
class Trial:
    """One variant on one fold."""

    labels: np.ndarray
    chances: Floats
    called: np.ndarray
    figures: dict[str, float]
    pipeline: Pipeline  # less any peer

    def learned(self, name: str) -> np.ndarray:
        arrays: Arrays = next(step.arrays for step in self.pipeline.steps if name in step.arrays)
        return arrays[name]


Trials = dict[str, list[Trial]]  # by variant, in the order of the folds


def run_fold(study: Study, fold: int) -> dict[str, Trial]:
    held, trials = study.held_out(fold), {}
    learning, unseen = study.data.rows[~held], study.data.rows[held]
    shared: dict[Recipe, Stage] = {}
    for name, recipe in study.variants.items():
        pipeline = Pipeline.fit(recipe, learning, SEED + fold, stages=shared)
        chances = pipeline.predict_proba(unseen.x)
        called = (chances / (np.bincount(learning.y) if study.rare else 1)).argmax(axis=1)
        light = Pipeline(tuple(step for step in pipeline.steps if step.kind is not Peer))
        trials[name] = Trial(unseen.y, chances, called, classification(unseen.y, chances, called), light)
    return trials


def over_folds(trials: list[Trial], figure: str) -> Floats:
    return np.array([trial.figures[figure] for trial in trials])
