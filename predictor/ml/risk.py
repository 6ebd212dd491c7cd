"""The fitted risk model: encoder, network, calibration and the random-glucose update."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.special import expit

from predictor.clinical.catalogue import RANDOM

from .calibration import apply_glucose
from .inputs import PHONE_TOKENS, Encoder
from .network import Network
from .table import Floats, Table, size, take

BATCH = 512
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

    def logits(self, table: Table) -> Floats:
        """[people, 2]. Anyone with a vital sign or a laboratory value is judged by the second stage."""
        logits = np.empty((size(table), 2))
        for batch, tokens, rising in self._batches(table):
            stages = tokens[:, PHONE_TOKENS:, 1].max(axis=1)
            for stage in set(map(int, stages)):
                rows = stages == stage
                slope, intercept = self.platt[stage].T
                calibrated = self._run(tokens[rows], rising[rows], stage) * slope + intercept
                logits[batch][rows] = apply_glucose(self.glucose[stage], calibrated, table[RANDOM][batch][rows])
        return np.minimum(logits, CERTAINTY)

    def raw_logits(self, table: Table, stage: int) -> Floats:
        """[people, 2], straight from one stage of the network."""
        return np.concatenate([self._run(tokens, rising, stage) for _, tokens, rising in self._batches(table)])

    def predict_proba(self, table: Table) -> Floats:
        """[people, (diabetes, prediabetes)]. The two cannot sum to more than 1."""
        diabetes, prediabetes_otherwise = expit(self.logits(table)).T
        return np.stack([diabetes, (1 - diabetes) * prediabetes_otherwise], axis=1)

    def _batches(self, table: Table) -> Iterator[tuple[slice, Floats, Floats]]:
        for start in range(0, size(table), BATCH):
            batch = slice(start, start + BATCH)
            yield batch, *self.encoder.encode(take(table, batch))

    @torch.inference_mode()
    def _run(self, tokens: Floats, rising: Floats, stage: int) -> Floats:
        encoded = (torch.from_numpy(x).to(self.network.usual.dtype) for x in (tokens, rising))
        return self.network(*encoded, 2, (stage,))[0].numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        weights = {f"network.{name}": tensor.float().numpy() for name, tensor in self.network.state_dict().items()}
        return weights | vars(self.encoder) | {"platt": self.platt, "glucose": self.glucose}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        network = Network(len(arrays["network.from_phone.direct.bias"]))
        network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()})
        encoder = Encoder(*(arrays[field.name] for field in fields(Encoder)))
        return cls(encoder, network.double().eval(), arrays["platt"], arrays["glucose"])
