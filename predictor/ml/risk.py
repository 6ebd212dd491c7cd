"""The fitted risk model: a network or another recipe, its calibration and the random-glucose update."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from predictor.clinical.catalogue import RANDOM, SCREENING

from . import network
from .calibration import apply_glucose
from .classifier import Classifier
from .inputs import Encoder
from .layers import Stored, stored
from .layout import Layout
from .model_file import OTHER_QUESTIONS, ModelError
from .table import VITALS_AND_LABS, Arrays, Floats, Table, prefixed, size, under

CERTAINTY = np.log(99)  # No screening result is surer than 99 in 100.
NETWORK_STEPS, LAST_STEPS = ["normal_quantiles", "cgru"], ["platt", "random_glucose_update"]
ENCODER_ARRAYS = [field.name for field in fields(Encoder)[1:]]


@dataclass(frozen=True)
class NetworkCore:
    """What the `cgru` recipe is for `screening`."""

    encoder: Encoder
    weights: Arrays
    precision: type[np.floating] = np.float64

    steps = NETWORK_STEPS

    @property
    def inputs(self) -> list[str]:
        return self.encoder.layout.names

    @property
    def outputs(self) -> int:
        """With those that only training reads."""
        return len(self.weights["direct.weight"])

    @cached_property
    def _network(self) -> Stored:
        return stored(self.weights, self.precision)

    def raw_logits(self, table: Table) -> tuple[Floats, Floats]:
        """[people, 2] before calibration, and the share of the vitals and labs that each person has."""
        logits, shares = np.empty((size(table), 2)), np.empty(size(table))
        for rows, encoded in self.encoder.batches(table):
            tokens, rising, share = (x.astype(self.precision, copy=False) for x in encoded)
            logits[rows], shares[rows] = network.verdicts(self._network, tokens, rising, share, 2)[1], encoded[2]
        return logits, shares

    def arrays(self) -> Arrays:
        return prefixed("network.", self.weights) | {name: getattr(self.encoder, name) for name in ENCODER_ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: Arrays, metadata: dict[str, Any]) -> Self:
        encoder = Encoder(Layout.of(metadata["fields"]), *(arrays[name] for name in ENCODER_ARRAYS))
        restored = cls(encoder, under("network.", arrays))
        if metadata["inputs"] != restored.inputs:
            raise ModelError(OTHER_QUESTIONS)
        restored.raw_logits(dict.fromkeys(SCREENING.by_name, np.ones(1)))  # so that arrays that do not fit fail now
        return restored


class RecipeCore(Classifier):
    """Any other recipe, fitted to the three classes."""

    @property
    def steps(self) -> list[str]:
        return self.pipeline.names

    def raw_logits(self, table: Table) -> tuple[Floats, Floats]:
        none, diabetes, prediabetes = self.logits(table).T
        given = np.isfinite(np.array([table[name] for name in self.fields if name in VITALS_AND_LABS]))
        shares = given.mean(axis=0) if len(given) else np.zeros(size(table))
        return np.column_stack([diabetes - np.logaddexp(none, prediabetes), prediabetes - none]), shares

    def arrays(self) -> Arrays:
        return self.pipeline.arrays()


class Line(NamedTuple):
    """A recalibration of the log-odds. Each is [2 outputs]."""

    slope: Floats
    intercept: Floats
    with_labs: Floats  # added in proportion to the vitals and labs given

    def apply(self, logits: Floats, shares: Floats) -> Floats:
        return np.minimum(logits * self.slope + self.intercept + shares[:, None] * self.with_labs, CERTAINTY)


def chances(logits: Floats) -> Floats:
    """[people, (diabetes, prediabetes)]. The two cannot sum to more than 1."""
    diabetes, prediabetes_otherwise = expit(logits).T
    return np.stack([diabetes, (1 - diabetes) * prediabetes_otherwise], axis=1)


@dataclass(frozen=True)
class RiskModel:
    """Its two outputs are diabetes, and prediabetes among those without diabetes."""

    core: NetworkCore | RecipeCore
    platt: Floats  # [2 stages, 2 outputs, (slope, intercept)]
    glucose: Floats  # [2 stages, 2 outputs, coefficients]

    @cached_property
    def single_precision(self) -> Self:
        """Faster, and safe for explanations: each person's samples make a batch of their own."""
        if isinstance(self.core, RecipeCore):
            return self
        return replace(self, core=replace(self.core, precision=np.float32))

    def logits(self, table: Table) -> Floats:
        return self.logits_and_shares(table)[0]

    def logits_and_shares(self, table: Table) -> tuple[Floats, Floats]:
        """[people, 2]. Each stage has its own calibration, and they are mixed as the network's verdicts are."""
        raw, shares = self.core.raw_logits(table)
        first, second = (
            apply_glucose(glucose, raw * platt[:, 0] + platt[:, 1], table[RANDOM])
            for platt, glucose in zip(self.platt, self.glucose, strict=True)
        )
        return np.minimum(first + shares[:, None] * (second - first), CERTAINTY), shares

    def predict_proba(self, table: Table) -> Floats:
        return chances(self.logits(table))

    def recalibrated(self, line: Line) -> Self:
        """The line is folded into both stages, so a model recalibrated many times is no larger or slower."""
        platt, glucose = self.platt * line.slope[:, None], self.glucose * line.slope[:, None]
        intercepts = np.stack([line.intercept, line.intercept + line.with_labs])
        platt[..., 1] += intercepts
        glucose[..., 0] = self.glucose[..., 0]
        glucose[..., -1] += intercepts * (1 - glucose[..., 0])
        return replace(self, platt=platt, glucose=glucose)

    def arrays(self) -> Arrays:
        return self.core.arrays() | {"platt": self.platt, "glucose": self.glucose}

    @classmethod
    def from_arrays(cls, arrays: Arrays, metadata: dict[str, Any]) -> Self:
        if (steps := metadata["steps"][: -len(LAST_STEPS)]) == NETWORK_STEPS:
            return cls(NetworkCore.from_arrays(arrays, metadata), arrays["platt"], arrays["glucose"])
        return cls(RecipeCore.restore(SCREENING, steps, arrays, metadata), arrays["platt"], arrays["glucose"])
