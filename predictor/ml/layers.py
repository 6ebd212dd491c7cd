"""What the networks are made of, for torch's tensors and for NumPy's arrays.

So each network is written once. torch trains it, and NumPy runs it: loading torch takes seconds and 600 MB, which is
more than all the rest of scoring needs.
"""

from collections.abc import Sequence
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np

from .table import Arrays

type Array = Any  # a tensor or a NumPy array
type Weights = Any  # a torch module, or `Stored`
LAYER_NORM_EPSILON = 1e-5  # torch's


class Stored(SimpleNamespace):
    """A trained network's arrays, each where its torch module had it."""

    training = False

    def __getitem__(self, position: int) -> Weights:
        return getattr(self, str(position))


def stored(arrays: Arrays, precision: type[np.floating] = np.float64) -> Stored:
    """In float64, a person's five decimals do not depend on who shares their batch."""
    network = Stored()
    for name, array in arrays.items():
        *path, last = name.split(".")
        part = network
        for step in path:
            part = vars(part).setdefault(step, Stored())
        setattr(part, last, array.astype(precision))
    return network


def bundle(**parts: Any) -> Weights:
    """A torch module that only holds weights."""
    from torch import nn

    module = nn.Module()
    for name, part in parts.items():
        setattr(module, name, part)
    return module


def arrays_of(module: Weights) -> Arrays:
    return {name: tensor.numpy().copy() for name, tensor in module.state_dict().items()}


def filled(module: Weights, arrays: Arrays) -> Weights:
    import torch

    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return module


def _torch() -> Any:
    import torch

    return torch


def _plain(x: Array) -> bool:
    return isinstance(x, np.ndarray)


def flat(x: Array) -> Array:
    return x.reshape(len(x), prod(x.shape[1:]))


def joined(parts: Sequence[Array], axis: int) -> Array:
    return np.concatenate(parts, axis) if _plain(parts[0]) else _torch().cat(parts, axis)


def zeros(like: Array, *shape: int) -> Array:
    return np.zeros(shape, like.dtype) if _plain(like) else like.new_zeros(shape)


def constant(x: Array) -> Array:
    """No gradient passes through it."""
    return x if _plain(x) else x.detach()


def or_else(x: Array, blank: Array) -> Array:
    return np.where(np.isnan(x), blank, x) if _plain(x) else blank.where(x.isnan(), x)


def maximum(x: Array, y: Array) -> Array:
    return np.maximum(x, y) if _plain(x) else x.maximum(y)


def between(start: Array, end: Array, share: Array) -> Array:
    return start + share * (end - start) if _plain(start) else start.lerp(end, share)


def plus_product(x: Array, one: Array, other: Array) -> Array:
    return x + one * other if _plain(x) else x.addcmul(one, other)


def plus_matrix_products(x: Array, ones: Array, others: Array) -> Array:
    return x + ones @ others if _plain(x) else x.baddbmm(ones, others)


def relu(x: Array) -> Array:
    return np.maximum(x, 0) if _plain(x) else x.relu()


def tanh(x: Array) -> Array:
    return 2 * sigmoid(x + x) - 1 if _plain(x) else x.tanh()


def sigmoid(x: Array) -> Array:
    """NumPy's tanh and SciPy's expit take up to three times as long."""
    if not _plain(x):
        return x.sigmoid()
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def logit(x: Array, margin: float) -> Array:
    return np.log((x := x.clip(margin, 1 - margin)) / (1 - x)) if _plain(x) else x.logit(margin)


def softplus(x: Array) -> Array:
    return relu(x) + np.log(1 + np.exp(-abs(x))) if _plain(x) else _torch().nn.functional.softplus(x)


def second_of_two(logits: Array) -> Array:
    """The softmax's [..., 1:]."""
    return sigmoid(np.diff(logits)) if _plain(logits) else logits.softmax(-1)[..., 1:]


def affine(x: Array, weight: Array, bias: Array | None) -> Array:
    if not _plain(x):
        return _torch().nn.functional.linear(x, weight, bias)
    product = (x.reshape(-1, x.shape[-1]) @ weight.T).reshape(*x.shape[:-1], len(weight))
    return product if bias is None else np.add(product, bias, out=product)


def linear(layer: Weights, x: Array) -> Array:
    return affine(x, layer.weight, getattr(layer, "bias", None))


def layer_norm(layer: Weights, x: Array) -> Array:
    if not _plain(x):
        return layer(x)
    spread = np.sqrt(x.var(axis=1, keepdims=True) + LAYER_NORM_EPSILON)
    return (x - x.mean(axis=1, keepdims=True)) / spread * layer.weight + layer.bias


def gru_step(cell: Weights, x: Array, state: Array) -> Array:
    if not _plain(x):
        return cell(x, state)
    return _gated(_by_gate(x, cell.weight_ih, cell.bias_ih), _by_gate(state, cell.weight_hh, cell.bias_hh), state)


def gru(layer: Weights, steps: Array, state: Array | None) -> tuple[Array, Array]:
    """The state after each step [steps, batch, hidden], and the last [1, batch, hidden]."""
    if not _plain(steps):
        return layer(steps, state)
    states = [zeros(steps, steps.shape[1], layer.weight_hh_l0.shape[1]) if state is None else state[0]]
    for step in steps:
        new = _by_gate(step, layer.weight_ih_l0, layer.bias_ih_l0)
        states.append(_gated(new, _by_gate(states[-1], layer.weight_hh_l0, layer.bias_hh_l0), states[-1]))
    return np.stack(states[1:]), states[-1][None]


def _by_gate(x: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """[(reset, update, candidate), batch, hidden]"""
    product = x @ weight.reshape(3, len(weight) // 3, -1).swapaxes(1, 2)
    return np.add(product, bias.reshape(3, 1, -1), out=product)


def _gated(new: np.ndarray, old: np.ndarray, state: np.ndarray) -> np.ndarray:
    reset, update = sigmoid(new[:2] + old[:2])
    return between(tanh(new[2] + reset * old[2]), state, update)
