"""Our explanations beside stock `LimeTabularExplainer`, on the same model and people, on one thread."""

import time

import numpy as np
from lime.lime_tabular import LimeTabularExplainer

from predictor.ml.evaluation import HIDDEN_FROM
from predictor.ml.explain import explain
from predictor.ml.table import MODEL_FIELDS, size, take, without

PEOPLE, FRESH = 500, 1000
FACTOR_OF = {field.name: field.factor for field in MODEL_FIELDS if field.factor}


class Stock:
    """With its defaults. It cannot take a blank, so blanks get typical values. It sees only the fields in use."""

    def __init__(self, model, table):
        fields = [field for field in MODEL_FIELDS if not np.isnan(table[field.name]).all()]
        self.model, self.names = model, [field.name for field in fields]
        self.choices = [position for position, field in enumerate(fields) if field.choices]
        self.background = self.matrix(table)

    def matrix(self, table):
        sex = table["sex"].astype(int)
        usual = {name: np.nan_to_num(self.model.typical[name], nan=1)[sex] for name in self.names}
        return np.column_stack([np.where(np.isnan(table[name]), usual[name], table[name]) for name in self.names])

    def explainer(self, seed):
        return LimeTabularExplainer(
            self.background, feature_names=self.names, categorical_features=self.choices, random_state=seed
        )

    def classify(self, samples):
        blank = dict.fromkeys((field.name for field in MODEL_FIELDS), np.full(len(samples), np.nan))
        risk = self.model.risk.single_precision.predict_proba(blank | dict(zip(self.names, samples.T, strict=True)))
        return np.column_stack([1 - risk[:, 0], risk[:, 0]])

    def factors(self, explanation):
        """(factor, weight), largest first. A factor is named by its strongest field."""
        found = {}
        for column, weight in explanation.local_exp[1]:
            found.setdefault(FACTOR_OF.get(self.names[column], "sex"), weight)
        return list(found.items())


def _swapped(model, person, factors, keep):
    """`keep` is [samples, factors]."""
    samples, sex = take(person, np.zeros(len(keep), dtype=int)), int(person["sex"][0])
    for name, factor in FACTOR_OF.items():
        if factor in factors and not np.isnan(person[name][0] + model.typical[name][sex]):
            samples[name] = np.where(keep[:, factors.index(factor)], samples[name], model.typical[name][sex])
    return samples


def _fresh_fit(model, person, explanation, random):
    """R² in log-odds on newly drawn samples, weighted by stock LIME's kernel."""
    factors = [effect.factor for effect in explanation.effects]
    keep = random.random((FRESH, len(factors))) < 0.5
    truth = model.risk.logits(_swapped(model, person, factors, keep))[:, 0]
    guess = model.risk.logits(person)[0, 0] - ~keep @ np.array([effect.weight for effect in explanation.effects])
    weight = np.exp(-(~keep).sum(axis=1) / (2 * 0.75**2 * len(factors)))
    return 1 - weight @ (truth - guess) ** 2 / (weight @ (truth - np.average(truth, weights=weight)) ** 2)


def _top_three(ranked):
    return [factor for factor, _ in ranked[:3]]


def _fall(model, person, ranked):
    """How far the risk falls when the factor that raises it most becomes typical, with all of its fields."""
    top = [factor for factor, weight in ranked if weight > 0 and factor != "sex"][:1]
    chances = model.risk.predict_proba(_swapped(model, person, top, np.array([[True], [False]])))[:, 0]
    return chances[0] - chances[1]


def compare(model, learned_from, measured_on, tier):
    random = np.random.default_rng(0)
    people = without(take(measured_on, random.permutation(size(measured_on))[:PEOPLE]), HIDDEN_FROM[tier])
    stock = Stock(model, without(learned_from, HIDDEN_FROM[tier]))
    explainers, rows = [stock.explainer(seed) for seed in (0, 1)], []

    def ours(person, seed):
        return next(explain(model.risk.single_precision, person, model.typical, seed))

    for row, values in enumerate(stock.matrix(people)):
        person, start = take(people, slice(row, row + 1)), time.perf_counter()
        theirs = explainers[0].explain_instance(values, stock.classify)
        middle, mine, end = time.perf_counter(), ours(person, 0), time.perf_counter()
        again = explainers[1].explain_instance(values, stock.classify)
        our_ranks = [[(e.factor, e.weight) for e in one.effects] for one in (mine, ours(person, row + 1))]
        their_ranks = [stock.factors(one) for one in (theirs, again)]
        rows.append([
            [seconds, fit, _top_three(pair[0]) == _top_three(pair[1]), _fall(model, person, pair[0])]
            for seconds, fit, pair in (
                (end - middle, _fresh_fit(model, person, mine, random), our_ranks),
                (middle - start, theirs.score, their_ranks),
            )
        ])  # fmt: skip
    seconds, fit, stable, fall = np.array(rows).T  # each [(ours, stock), people]
    return np.median(seconds, axis=1), np.median(fit, axis=1), stable.mean(axis=1), fall.mean(axis=1)
