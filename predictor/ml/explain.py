"""LIME over whole factors: each sample keeps this person's answers to a factor, or swaps in typical ones.

Swapping whole factors keeps every sample a possible person. The fit is in log-odds.
"""

from collections.abc import Iterator
from functools import cache
from typing import Protocol

import numpy as np
from lime.lime_base import LimeBase
from scipy.linalg import hadamard
from scipy.special import expit

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.factors import WORDING
from predictor.clinical.fields import Questionnaire
from predictor.clinical.outcome import Effect, Explanation

from .table import Floats, Table, size

SAMPLES = 256
# The person and the wholly typical person weigh so much that the fit passes through both.
# That is what makes the baseline and the bars add up to the stated chance.
ANCHOR_WEIGHT = 1e5


class Explainable(Protocol):
    def logits(self, table: Table) -> Floats:
        """[people, outputs], in log-odds."""


class LeastSquares:
    """The regressor that `LimeBase` fits. scikit-learn's spends longer checking its input than fitting."""

    def fit(self, masks: Floats, logits: Floats, sample_weight: Floats) -> None:
        design = np.column_stack([masks, np.ones(len(masks))])
        weighted = design.T * sample_weight
        *self.coef_, self.intercept_ = np.linalg.solve(weighted @ design, weighted @ logits)

    def predict(self, masks: Floats) -> Floats:
        return masks @ self.coef_ + self.intercept_

    def score(self, masks: Floats, logits: Floats, sample_weight: Floats) -> float:
        """R² with every sample counted once, since the anchors' weight would flatter it."""
        spread = np.var(logits)
        return float(1 - np.mean((logits - self.predict(masks)) ** 2) / spread) if spread > 1e-12 else 1.0


LIME = LimeBase(kernel_fn=lambda swapped: np.where((swapped == 0) | (swapped == 1), ANCHOR_WEIGHT, 1.0))


def explain(
    model: Explainable,
    table: Table,
    typical: dict[str, Floats],
    seed: int = 0,
    questionnaire: Questionnaire = SCREENING,
    output: int = 0,
) -> Iterator[Explanation]:
    """`typical` holds each field's usual value, by sex where that is a field. The same answers always give the same
    explanation."""
    fields = sorted(
        (field for field in questionnaire.inputs if field.factor and field.name in typical),
        key=lambda field: _place(field.factor),
    )
    for row, sex in enumerate(table.get("sex", np.zeros(size(table))).astype(int)):
        person = {field.name: table[field.name][row] for field in questionnaire.inputs}
        swaps: dict[str, dict[str, float]] = {}
        for field in fields:
            # A blank stays blank in every sample, so it is never a reason.
            if not np.isnan(person[field.name] + (usual := typical[field.name][sex])) and usual != person[field.name]:
                swaps.setdefault(field.factor, {})[field.name] = usual
        yield _explain_one(model, person, swaps, seed, output)


def _place(factor: str) -> int:
    return list(WORDING).index(factor) if factor in WORDING else len(WORDING)


def _explain_one(
    model: Explainable, person: dict[str, float], swaps: dict[str, dict[str, float]], seed: int, output: int
) -> Explanation:
    factors = list(swaps)
    keep = _masks(len(factors), seed)
    samples = {name: np.full(len(keep), value) for name, value in person.items()}
    for kept, usual in zip(keep.T, swaps.values(), strict=True):
        for name, value in usual.items():
            samples[name][kept == 0] = value
    logits = model.logits(samples)[:, [output]]
    own, baseline = logits[0, 0], logits[-1, 0]
    if not factors:
        return Explanation(round(float(expit(own)), 5), (), 1.0)

    _, weights, fit, _ = LIME.explain_instance_with_data(
        keep, logits, 1 - keep.mean(axis=1), 0, len(factors), "none", LeastSquares()
    )
    gap = own - baseline
    chance_per_logit = (expit(own) - expit(baseline)) / gap if abs(gap) > 1e-6 else expit(own) * expit(-own)
    effects = tuple(
        Effect(factors[column], round(float(weight), 4), round(float(weight * chance_per_logit), 5))
        for column, weight in weights
    )
    return Explanation(round(float(expit(baseline)), 5), effects, round(fit, 4))


@cache
def _masks(factors: int, seed: int) -> Floats:
    """[samples, factors], 1 to keep. The first keeps everything and the last nothing."""
    if 2**factors <= SAMPLES:
        return ((np.arange(2**factors)[::-1, None] >> np.arange(factors)) & 1).astype(float)
    # A Hadamard matrix's columns are balanced and independent, so no factor is credited with another's effect.
    # With each sample's complement beside it, the same holds for what any two factors do together.
    columns = 1 + np.random.default_rng(seed).permutation(SAMPLES // 2 - 1)[:factors]
    half = hadamard(SAMPLES // 2)[:, columns] > 0
    return np.concatenate([half, ~half[::-1]]).astype(float)
