"""Models that the papers compare theirs with. They are never served, so they have no name in a model file."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, naive_bayes, neighbors, svm
from torch import nn

from predictor.ml.layers import Array, Weights
from predictor.ml.parts import learning, networks
from predictor.ml.parts.learners import Learner, standardised
from predictor.ml.parts.linear import Linear
from predictor.ml.parts.step import Rows, Step, Transform
from predictor.ml.pipeline import Recipe
from predictor.ml.progress import Progress
from predictor.ml.recipes import RECIPES
from predictor.ml.table import Arrays, Floats

LOGISTIC, BOOSTING = "Logistic regression", "Gradient boosting"
ESTIMATORS = {
    BOOSTING: partial(ensemble.HistGradientBoostingClassifier, learning_rate=0.05, max_iter=200, max_depth=4),
    "Histogram gradient boosting, rate 0.01": partial(ensemble.HistGradientBoostingClassifier, learning_rate=0.01),
    "Random forest": ensemble.RandomForestClassifier,
    "Extra trees": ensemble.ExtraTreesClassifier,
    "Nearest neighbours": neighbors.KNeighborsClassifier,
    "Naive Bayes": naive_bayes.GaussianNB,
    "Linear SVM": svm.LinearSVC,
}


@dataclass(frozen=True)
class Peer(Step):
    estimator: str

    def fit(self, rows: Rows, seed: int, progress: Progress) -> dict[str, Any]:
        estimator = ESTIMATORS[self.estimator]()
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        return {"estimator": estimator.fit(rows.x, rows.y)}

    @staticmethod
    def apply(arrays: dict[str, Any], x: Floats) -> Floats:
        if isinstance(estimator := arrays["estimator"], svm.LinearSVC):
            return np.column_stack([np.zeros(len(x)), estimator.decision_function(x)])
        return np.log(estimator.predict_proba(x).clip(min=1e-6))


class RealPrevalence(Linear):
    """From balanced classes to the real mix. A fitted correction would be fooled by a forest, which memorises."""

    sees_every_row = True

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        return {"weights": np.eye(rows.classes), "offset": np.log(np.bincount(rows.y))}


@dataclass(frozen=True)
class Stock(networks.Recurrent):
    """torch's own RNN, LSTM or GRU."""

    layer: type[nn.RNN | nn.LSTM | nn.GRU]

    def untrained(self, features: int, classes: int) -> Weights:
        weights = super().untrained(features, classes)
        weights.layer = self.layer(networks.WIDTH, self.HIDDEN)
        return weights

    def read(self, weights: Weights, steps: Array) -> Array:
        return weights.layer(steps)[0][-1]


class OnlyInTorch(Learner):
    @classmethod
    def load(cls, arrays: Arrays) -> Transform:
        weights = learning.restored(cls.network, arrays)
        return lambda x: learning.run(cls.network, weights, standardised(arrays, x)).numpy() + arrays["base"]


class RNN(OnlyInTorch):
    network = Stock(nn.RNN)


class LSTM(OnlyInTorch):
    network = Stock(nn.LSTM)


class GRU(OnlyInTorch):
    network = Stock(nn.GRU)


BASELINES: dict[str, Recipe] = {LOGISTIC: RECIPES["logistic"], BOOSTING: (Peer(BOOSTING),)}
