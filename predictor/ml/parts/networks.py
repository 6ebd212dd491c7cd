"""The papers' networks. Each takes standardised columns [batch, features] and gives logits [batch, classes].

A recurrent one reads the columns as a sequence, one at each step. torch is imported only to train them.
"""

from itertools import pairwise
from typing import Protocol

from predictor.clinical.outcome import GATE_OPENS
from predictor.ml import cgru
from predictor.ml.layers import (
    Array,
    Weights,
    between,
    bundle,
    constant,
    flat,
    gru_step,
    joined,
    layer_norm,
    linear,
    plus_product,
    relu,
    second_of_two,
    sigmoid,
    tanh,
    zeros,
)  # fmt: skip

WIDTH = 16  # of a column's embedding


class Network(Protocol):
    def untrained(self, features: int, classes: int) -> Weights: ...

    def logits(self, weights: Weights, x: Array) -> Array: ...


class ConvolutionalGRU:
    """The CGRU, two dense layers, and a linear path beside them."""

    BENDS = (-0.8, 0.0, 0.8)

    def untrained(self, features: int, classes: int) -> Weights:
        from torch import nn

        slots, hidden = 1 + len(self.BENDS), cgru.HIDDEN
        weights = bundle(
            cgru=cgru.untrained(features, slots),
            head=nn.Sequential(nn.Linear(cgru.features(features), hidden), nn.ReLU(), nn.Linear(hidden, classes)),
            direct=nn.Linear(features * slots, classes, bias=False),
        )
        nn.init.zeros_(weights.direct.weight)
        return weights

    def logits(self, weights: Weights, x: Array) -> Array:
        x = x[..., None]
        tokens = joined([x, *(relu(x - bend) for bend in self.BENDS)], 2)
        return _two_layers(weights.head, cgru.read(weights.cgru, tokens)[0]) + linear(weights.direct, flat(tokens))


class SixTanhLayers:
    WIDTHS = (64, 64, 32, 32, 16, 16)

    def untrained(self, features: int, classes: int) -> Weights:
        from torch import nn

        hidden = [nn.Linear(*pair) for pair in pairwise((features, *self.WIDTHS))]
        last = nn.Linear(self.WIDTHS[-1], classes)
        for layer in hidden:
            nn.init.xavier_uniform_(layer.weight)
        return nn.Sequential(*(part for layer in hidden for part in (layer, nn.Tanh())), last)

    def logits(self, weights: Weights, x: Array) -> Array:
        for layer in range(len(self.WIDTHS)):
            x = tanh(linear(weights[2 * layer], x))
        return linear(weights[2 * len(self.WIDTHS)], x)


class Recurrent:
    """An embedding tells the layer which column it is reading, and the last hidden state gives the logits."""

    HIDDEN, DROPOUT = 128, 0.3

    def untrained(self, features: int, classes: int) -> Weights:
        import torch
        from torch import nn

        return bundle(
            slope=nn.Parameter(torch.randn(features, 1, WIDTH)),
            position=nn.Parameter(torch.randn(features, 1, WIDTH) * 0.5),
            head=nn.Sequential(nn.Dropout(self.DROPOUT), nn.Linear(self.HIDDEN, classes)),
        )

    def embed(self, weights: Weights, x: Array) -> Array:
        """[steps, batch, WIDTH]"""
        return plus_product(weights.position, x.T[..., None], weights.slope)

    def read(self, weights: Weights, steps: Array) -> Array:
        """The last hidden state [batch, HIDDEN]."""
        raise NotImplementedError

    def logits(self, weights: Weights, x: Array) -> Array:
        state = self.read(weights, self.embed(weights, x))
        return linear(weights.head[1], weights.head[0](state) if weights.training else state)


class SkipGRU(Recurrent):
    """A two-layer gate gives each column a probability. Under 0.5 it is skipped, leaving the hidden state as it is."""

    def untrained(self, features: int, classes: int) -> Weights:
        import torch
        from torch import nn

        weights = super().untrained(features, classes)
        weights.cell = nn.GRUCell(WIDTH, self.HIDDEN)
        weights.gate = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), last := nn.Linear(WIDTH, 2))
        last.bias.data = torch.tensor([0.0, 1.0])  # open at first, or the cell would never learn what a column is worth
        return weights

    def chances(self, weights: Weights, steps: Array) -> Array:
        """[steps, batch, 1]"""
        return second_of_two(_two_layers(weights.gate, steps))

    def read(self, weights: Weights, steps: Array) -> Array:
        chances = self.chances(weights, steps)
        # Straight through: the value is exactly 0 or 1, and the gradient is the probability's.
        opened = (chances >= GATE_OPENS) + (chances - constant(chances))
        state = zeros(steps, steps.shape[1], self.HIDDEN)
        for step, is_open in zip(steps, opened, strict=True):
            state = between(state, gru_step(weights.cell, step, state), is_open)
        return state


class NormedGRU(Recurrent):
    """A GRU with layer normalisation inside it, and orthogonal recurrent weights to start from."""

    HIDDEN, DROPOUT = 64, 0.0

    def untrained(self, features: int, classes: int) -> Weights:
        from torch import nn

        weights = super().untrained(features, classes)
        weights.from_input = nn.Linear(WIDTH, 3 * self.HIDDEN)
        weights.from_state = nn.Linear(self.HIDDEN, 3 * self.HIDDEN)
        weights.norm = nn.LayerNorm(2 * self.HIDDEN)
        nn.init.orthogonal_(weights.from_state.weight)
        return weights

    def read(self, weights: Weights, steps: Array) -> Array:
        state, hidden = zeros(steps, steps.shape[1], self.HIDDEN), self.HIDDEN
        for new in linear(weights.from_input, steps):
            old = linear(weights.from_state, state)
            gates = sigmoid(layer_norm(weights.norm, new[:, :-hidden] + old[:, :-hidden]))
            reset, update = gates[:, :hidden], gates[:, hidden:]
            state = between(state, tanh(plus_product(new[:, -hidden:], reset, old[:, -hidden:])), update)
        return state


def _two_layers(layers: Weights, x: Array) -> Array:
    return linear(layers[2], relu(linear(layers[0], x)))
