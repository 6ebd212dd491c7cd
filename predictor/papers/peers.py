"""Models that the papers compare theirs with. They are never served, so they have no name in a model file."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, naive_bayes, neighbors, svm
from torch import nn

from predictor.ml.parts import networks
from predictor.ml.parts.learners import Learner
from predictor.ml.parts.linear import Linear
from predictor.ml.parts.step import Arrays, Rows, Step
from predictor.ml.pipeline import Recipe
from predictor.ml.progress import Progress
from predictor.ml.recipes import RECIPES
from predictor.ml.table import Floats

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


class RNN(Learner):
    network = partial(networks.Stock, nn.RNN)


class LSTM(Learner):
    network = partial(networks.Stock, nn.LSTM)


class GRU(Learner):
    network = partial(networks.Stock, nn.GRU)


BASELINES: dict[str, Recipe] = {LOGISTIC: RECIPES["logistic"], BOOSTING: (Peer(BOOSTING),)}
