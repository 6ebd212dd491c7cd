"""The papers' networks. Each takes standardised columns [batch, features] and gives logits [batch, classes].

A recurrent one reads the columns as a sequence, one at each step.
"""

from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from predictor.clinical.outcome import GATE_OPENS
from predictor.ml import cgru

WIDTH = 16  # of a column's embedding


class ConvolutionalGRU(nn.Module):
    """The CGRU, two dense layers, and a linear path beside them."""

    BENDS = (-0.8, 0.0, 0.8)

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        slots = 1 + len(self.BENDS)
        self.cgru = cgru.CGRU(features, slots)
        self.head = nn.Sequential(
            nn.Linear(self.cgru.features, cgru.HIDDEN), nn.ReLU(), nn.Linear(cgru.HIDDEN, classes)
        )
        self.direct = nn.Linear(features * slots, classes, bias=False)
        nn.init.zeros_(self.direct.weight)

    def forward(self, x: Tensor) -> Tensor:
        tokens = torch.stack([x, *((x - bend).relu() for bend in self.BENDS)], dim=2)
        return self.head(self.cgru(tokens)[0]) + self.direct(tokens.flatten(1))


class SixTanhLayers(nn.Sequential):
    def __init__(self, features: int, classes: int) -> None:
        widths = [features, 64, 64, 32, 32, 16, 16]
        hidden = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.Tanh())]
        super().__init__(*hidden, nn.Linear(widths[-1], classes))
        for layer in hidden[::2]:
            nn.init.xavier_uniform_(layer.weight)  # type: ignore[arg-type]


class Recurrent(nn.Module):
    """An embedding tells the layer which column it is reading, and the last hidden state gives the logits."""

    HIDDEN: ClassVar[int] = 128
    DROPOUT: ClassVar[float] = 0.3

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.slope, self.position = (nn.Parameter(torch.randn(features, 1, WIDTH) * size) for size in (1.0, 0.5))
        self.head = nn.Sequential(nn.Dropout(self.DROPOUT), nn.Linear(self.HIDDEN, classes))

    def embed(self, x: Tensor) -> Tensor:
        """[steps, batch, WIDTH]"""
        return torch.addcmul(self.position, x.T.unsqueeze(2), self.slope)

    def read(self, steps: Tensor) -> Tensor:
        """The last hidden state [batch, HIDDEN]."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.read(self.embed(x)))


class Stock(Recurrent):
    """torch's own RNN, LSTM or GRU."""

    def __init__(self, layer: type[nn.RNN | nn.LSTM | nn.GRU], features: int, classes: int) -> None:
        super().__init__(features, classes)
        self.layer = layer(WIDTH, self.HIDDEN)

    def read(self, steps: Tensor) -> Tensor:
        return self.layer(steps)[0][-1]


class SkipGRU(Recurrent):
    """A two-layer gate gives each column a probability. Under 0.5 it is skipped, leaving the hidden state as it is."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__(features, classes)
        self.cell = nn.GRUCell(WIDTH, self.HIDDEN)
        self.gate = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), last := nn.Linear(WIDTH, 2))
        last.bias.data = torch.tensor([0.0, 1.0])  # open at first, or the cell would never learn what a column is worth

    def chances(self, steps: Tensor) -> Tensor:
        """[steps, batch, 1]"""
        return self.gate(steps).softmax(dim=2)[..., 1:]

    def read(self, steps: Tensor) -> Tensor:
        chances = self.chances(steps)
        # Straight through: the value is exactly 0 or 1, and the gradient is the probability's.
        opened = (chances >= GATE_OPENS).to(steps.dtype) + (chances - chances.detach())
        state = steps.new_zeros(steps.shape[1], self.HIDDEN)
        for step, is_open in zip(steps, opened, strict=True):
            state = torch.lerp(state, self.cell(step, state), is_open)
        return state


class NormedGRU(Recurrent):
    """A GRU with layer normalisation inside it, and orthogonal recurrent weights to start from."""

    HIDDEN, DROPOUT = 64, 0.0

    def __init__(self, features: int, classes: int) -> None:
        super().__init__(features, classes)
        self.from_input, self.from_state = nn.Linear(WIDTH, 3 * self.HIDDEN), nn.Linear(self.HIDDEN, 3 * self.HIDDEN)
        self.norm = nn.LayerNorm(2 * self.HIDDEN)
        nn.init.orthogonal_(self.from_state.weight)

    def read(self, steps: Tensor) -> Tensor:
        state = steps.new_zeros(steps.shape[1], self.HIDDEN)
        for step in self.from_input(steps):
            (gates, news), (old_gates, old) = (
                part.split(2 * self.HIDDEN, 1) for part in (step, self.from_state(state))
            )
            reset, update = self.norm(gates + old_gates).sigmoid().chunk(2, dim=1)
            state = torch.lerp(state, functional.tanh(torch.addcmul(news, reset, old)), update)
        return state
