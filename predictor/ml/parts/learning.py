"""Trains a `Learner` on four fifths of its rows, and keeps it as it was when best on the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from predictor.ml import loop
from predictor.ml.layers import Weights, arrays_of, filled
from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Floats, prefixed, under

from .learners import AT_ONCE, Learner, standardised
from .networks import Network
from .scaling import spread
from .step import Rows

MOST_BATCHES = 100  # in an epoch: a batch grows with large data
MOST_WATCHED = 3000  # rows on which the training curve is measured
FEW_ROWS = 3000  # too few to spare a fifth: it trains again on all of them, for the best number of epochs


def fit(learner: Learner, rows: Rows, seed: int, progress: Progress) -> Arrays:
    """`history` is [epochs, (loss, accuracy) on training rows and then on validation rows]."""
    # It learns what sets people apart, and starts from how common each class is.
    base = np.log(np.bincount(rows.y, minlength=rows.classes) + 1.0)
    arrays, offset = {"mean": rows.x.mean(axis=0), "scale": spread(rows.x), "base": base}, torch.tensor(base).float()
    rows = replace(rows, x=standardised(arrays, rows.x))
    learn, check = rows.split(seed)
    watched = learn[np.random.default_rng(seed).permutation(len(learn))[:MOST_WATCHED]]
    epochs = min(learner.epochs, -(-learner.most_rows // len(learn)))
    history: list[list[float]] = []
    best, kept = 0, {}
    for done, weights in _train(learner, learn, offset, epochs, seed):
        history.append([one for some in (watched, check) for one in _measure(learner.network, weights, offset, some)])
        if not (best and learner.patience) or history[-1][2] < history[best - 1][2]:
            best, kept = done, arrays_of(weights)
        progress(done / epochs, history[-1][::2])
        if done - best == learner.patience:
            break
    if len(rows) < FEW_ROWS:
        *_, (_, weights) = _train(learner, rows, offset, best, seed)
        kept = arrays_of(weights)
    return prefixed("network.", kept) | arrays | {"history": np.array(history)}


def tune(gentle: Learner, arrays: Arrays, rows: Rows, seed: int, progress: Progress) -> Arrays:
    """It keeps the weights that it began with unless some epoch beats them."""
    learn, check = replace(rows, x=standardised(arrays, rows.x)).split(seed)
    offset, start = torch.tensor(arrays["base"]).float(), restored(gentle.network, arrays)
    best, _ = _measure(gentle.network, start, offset, check)
    for done, weights in _train(gentle, learn, offset, gentle.epochs, seed, start):
        losses = [_measure(gentle.network, weights, offset, some)[0] for some in (learn[:MOST_WATCHED], check)]
        if losses[1] < best:
            best, arrays = losses[1], arrays | prefixed("network.", arrays_of(weights))
        progress(done / gentle.epochs, losses)
    return arrays


def restored(network: Network, arrays: Arrays) -> Weights:
    return filled(network.untrained(len(arrays["mean"]), len(arrays["base"])), under("network.", arrays))


def run(network: Network, weights: Weights, x: Floats) -> Tensor:
    with torch.inference_mode():
        return torch.cat([network.logits(weights.eval(), some) for some in torch.from_numpy(x).float().split(AT_ONCE)])


def _train(
    learner: Learner, rows: Rows, offset: Tensor, epochs: int, seed: int, start: Weights = None
) -> Iterator[tuple[int, Weights]]:
    torch.manual_seed(seed)
    weights = start or learner.network.untrained(rows.x.shape[1], rows.classes)
    x, y = torch.from_numpy(rows.x).float(), torch.from_numpy(rows.y)

    def next_epoch() -> loop.BatchLoss:
        weights.train()
        return lambda batch: functional.cross_entropy(learner.network.logits(weights, x[batch]) + offset, y[batch])

    group = loop.Group(list(weights.parameters()), learner.rate, learner.decay)
    batches = min(-(-len(rows) // learner.batch), MOST_BATCHES)
    plan = loop.Plan(len(rows), batches, epochs, learner.one_cycle, learner.clip)
    return ((done, weights) for done in loop.train([group], plan, next_epoch, np.random.default_rng(seed)))


def _measure(network: Network, weights: Weights, offset: Tensor, rows: Rows) -> tuple[float, float]:
    """The loss and the accuracy."""
    logits = run(network, weights, rows.x) + offset
    loss = functional.cross_entropy(logits, torch.from_numpy(rows.y))
    return float(loss), (logits.argmax(1).numpy() == rows.y).mean()
