"""Logistic regression and CatBoost, given every field and every derived measure that the CGRU has."""

from itertools import product

import numpy as np
from catboost import CatBoostClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from predictor.clinical.catalogue import RANDOM
from predictor.ml.layout import EVERY_QUESTION
from predictor.ml.table import MODEL_FIELDS

DEPTHS, PENALTIES, MOST_TREES, STEP = (2, 3, 4, 6), (3, 30), 1000, 50
STRENGTHS = (0.01, 0.1, 1, 10)


def features(table):
    """Measures [people, measures] and choices [people, choices], NaN for a blank."""
    lost = 1 - table["weight_kg"] / np.maximum(table["highest_weight_kg"], table["weight_kg"])
    measures = [measure(table) for measure in EVERY_QUESTION.measures.values()]
    measures += [lost, table[RANDOM], table["general_health"]]
    choices = [
        np.where(np.isnan(table[field.name]), np.nan, table[field.name] == code)
        for field in MODEL_FIELDS
        for code in range(len(field.choices) if len(field.choices) > 2 else len(field.choices) // 2)
    ]
    return np.column_stack(measures), np.column_stack(choices)


def _folds(cycle):
    """Each leaves out an early and a late training cycle."""
    cycles = np.unique(cycle)
    return [np.isin(cycle, cycles[first::3]) for first in range(3)]


class Logistic:
    """On normal scores, with blanks at the mean and its penalty chosen on left-out cycles."""

    def __init__(self, table, label, cycle):
        measures = features(table)[0]
        self.known = ~np.isnan(measures).all(axis=0)
        self.scale = QuantileTransformer(output_distribution="normal", n_quantiles=200, subsample=None)
        self.scale.fit(measures[:, self.known])
        x = self._matrix(table)

        def fitted(strength, rows):
            steps = SimpleImputer(keep_empty_features=True), LogisticRegression(C=strength, max_iter=1000)
            return make_pipeline(*steps).fit(x[rows], label[rows])

        def loss(strength):
            return sum(log_loss(label[out], fitted(strength, ~out).predict_proba(x[out])) for out in _folds(cycle))

        self.model = fitted(min(STRENGTHS, key=loss), slice(None))

    def _matrix(self, table):
        measures, choices = features(table)
        return np.hstack([self.scale.transform(measures[:, self.known]).clip(-3, 3), choices])

    def chance(self, table):
        return self.model.predict_proba(self._matrix(table))[:, 1]


def _catboost(seed, **settings):
    return CatBoostClassifier(
        learning_rate=0.05, random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False, **settings
    )


def tune_catboost(table, label, cycle):
    """The depth, penalty and number of trees with the least log loss on left-out cycles."""
    x, tried = np.hstack(features(table)), []
    for depth, penalty in product(DEPTHS, PENALTIES):
        settings, losses = {"depth": depth, "l2_leaf_reg": penalty}, []
        for out in _folds(cycle):
            model = _catboost(0, iterations=MOST_TREES, **settings).fit(x[~out], label[~out])
            losses.append([log_loss(label[out], p) for p in model.staged_predict_proba(x[out], eval_period=STEP)])
        total = np.sum(losses, axis=0)
        tried.append((total.min(), settings | {"iterations": STEP * (int(total.argmin()) + 1)}))
    return min(tried, key=lambda one: one[0])[1]


class CatBoost:
    def __init__(self, table, label, settings, seed):
        self.model = _catboost(seed, **settings).fit(np.hstack(features(table)), label)

    def chance(self, table):
        return self.model.predict_proba(np.hstack(features(table)))[:, 1]
