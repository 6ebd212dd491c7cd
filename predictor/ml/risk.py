"""The fitted risk model: encoder, network, calibration and the random-glucose update."""

from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.special import expit

from predictor.clinical.catalogue import RANDOM

from .calibration import apply_glucose
from .inputs import Encoder
from .network import Network
from .table import Floats, Table, size

CERTAINTY = np.log(99)  # No screening result is surer than 99 in 100.


@dataclass(frozen=True)
class RiskModel:
    """Its two outputs are diabetes, and prediabetes among those without diabetes."""

    encoder: Encoder
    network: Network  # in float64, so that a person's five decimals do not depend on who shares their batch
    platt: Floats  # [2 stages, 2 outputs, (slope, intercept)]
    glucose: Floats  # [2 stages, 2 outputs, coefficients]

    @cached_property
    def single_precision(self) -> Self:
        """Faster, and safe for explanations: each person's samples make a batch of their own."""
        return replace(self, network=deepcopy(self.network).float())

    def raw_logits(self, table: Table) -> tuple[Floats, Floats]:
        """[people, 2] straight from the network, and the share of the vitals and labs that each person has."""
        logits, shares = np.empty((size(table), 2)), np.empty(size(table))
        for rows, encoded in self.encoder.batches(table):
            *_, shares[rows] = encoded
            with torch.inference_mode():
                logits[rows] = self.network(*(torch.from_numpy(x).to(self.network.usual.dtype) for x in encoded), 2)[1]
        return logits, shares

    def logits(self, table: Table) -> Floats:
        """[people, 2]. Each stage has its own calibration, and they are mixed as the network's verdicts are."""
        raw, shares = self.raw_logits(table)
        first, second = (
            apply_glucose(glucose, raw * platt[:, 0] + platt[:, 1], table[RANDOM])
            for platt, glucose in zip(self.platt, self.glucose, strict=True)
        )
        return np.minimum(first + shares[:, None] * (second - first), CERTAINTY)

    def predict_proba(self, table: Table) -> Floats:
        """[people, (diabetes, prediabetes)]. The two cannot sum to more than 1."""
        diabetes, prediabetes_otherwise = expit(self.logits(table)).T
        return np.stack([diabetes, (1 - diabetes) * prediabetes_otherwise], axis=1)

    def arrays(self) -> dict[str, np.ndarray]:
        weights = {f"network.{name}": tensor.float().numpy() for name, tensor in self.network.state_dict().items()}
        return weights | vars(self.encoder) | {"platt": self.platt, "glucose": self.glucose}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        network = Network(len(arrays["network.from_phone.direct.bias"]))
        network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()})
        encoder = Encoder(*(arrays[field.name] for field in fields(Encoder)))
        return cls(encoder, network.double().eval(), arrays["platt"], arrays["glucose"])
