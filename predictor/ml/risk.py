"""The fitted risk model: encoder, CGRU, calibration and the random-glucose update."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.special import expit

from predictor.clinical.catalogue import FASTING, HBA1C, OGTT, RANDOM

from .calibration import apply_glucose
from .cgru import CGRU
from .inputs import RISK_FLAGS, SLOTS, TOKENS, Encoder
from .table import Floats, Table, size, take

# Output 0 is diabetes, and 1 is prediabetes among those without it. Cases are few but everyone has
# a test, so training also asks whether each test passes these levels.
EXTRA_OUTPUTS = (
    *((HBA1C, level) for level in (5.4, 5.7, 6.0, 6.2, 6.5, 7.0)),
    *((FASTING, level) for level in (100, 110, 126)),
    *((OGTT, level) for level in (140, 200)),
)
BATCH = 256
CERTAINTY = np.log(99)  # No screening result is surer than 99 in 100.


def new_network() -> CGRU:
    return CGRU(TOKENS, SLOTS, len(RISK_FLAGS), 2 + len(EXTRA_OUTPUTS))


@dataclass(frozen=True)
class RiskModel:
    encoder: Encoder
    network: CGRU  # in float64, so that a person's five decimals do not depend on who shares their batch
    platt: Floats  # [2 outputs, (slope, intercept)]
    glucose: Floats  # [2 outputs, coefficients]

    @cached_property
    def single_precision(self) -> Self:
        """Faster, and safe for explanations: each person's samples make a batch of their own."""
        return replace(self, network=deepcopy(self.network).float())

    def logits_before_glucose(self, table: Table) -> Floats:
        """[people, 2]"""
        raw = np.empty((size(table), 2))
        with torch.inference_mode():
            for start in range(0, len(raw), BATCH):
                rows = slice(start, start + BATCH)
                encoded = self.encoder.encode(take(table, rows))
                raw[rows] = self.network(*(torch.from_numpy(x).to(self.network.blank.dtype) for x in encoded))[:, :2]
        return raw * self.platt[:, 0] + self.platt[:, 1]

    def logits(self, table: Table) -> Floats:
        before = self.logits_before_glucose(table)
        after = [apply_glucose(self.glucose[output], before[:, output], table[RANDOM]) for output in (0, 1)]
        return np.minimum(np.stack(after, axis=1), CERTAINTY)

    def predict_proba(self, table: Table) -> Floats:
        """[people, (diabetes, prediabetes)]. The two cannot sum to more than 1."""
        diabetes, prediabetes_otherwise = expit(self.logits(table)).T
        return np.stack([diabetes, (1 - diabetes) * prediabetes_otherwise], axis=1)

    def arrays(self) -> dict[str, np.ndarray]:
        weights = {f"network.{name}": tensor.float().numpy() for name, tensor in self.network.state_dict().items()}
        return weights | vars(self.encoder) | {"platt": self.platt, "glucose": self.glucose}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        network = new_network()
        network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()})
        encoder = Encoder(arrays["knots"], arrays["scores"])
        return cls(encoder, network.double().eval(), arrays["platt"], arrays["glucose"])
