"""A network as the step of a recipe: trained on four fifths of its rows, and kept as it was when best on the rest."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from predictor.ml import loop
from predictor.ml.progress import Progress
from predictor.ml.table import Floats

from . import networks
from .scaling import spread
from .step import Arrays, Rows, Step, Transform

MOST_BATCHES = 100  # in an epoch: a batch grows with large data
MOST_WATCHED = 3000  # rows on which the training curve is measured
FEW_ROWS = 3000  # too few to spare a fifth: it trains again on all of them, for the best number of epochs
AT_ONCE = 512
TUNING_EPOCHS, TUNING_RATE = 10, 3e-4


@dataclass(frozen=True)
class Learner(Step):
    network: ClassVar[Callable[..., nn.Module]]  # from the numbers of features and classes
    effort = 1.0

    epochs: int
    rate: float
    batch: int = 32
    decay: float = 0.0
    clip: float | None = 1.0
    one_cycle: bool = False
    patience: int | None = 20  # epochs with no new best, after which it stops. None keeps the very last
    most_rows: int = 200_000  # over all epochs, so that large data gets fewer of them

    def fit(self, rows: Rows, seed: int, progress: Progress) -> Arrays:
        """`history` is [epochs, (loss, accuracy) on training rows and then on validation rows]."""
        # It learns what sets people apart, and starts from how common each class is.
        base = np.log(np.bincount(rows.y, minlength=rows.classes) + 1.0)
        mean, scale, offset = rows.x.mean(axis=0), spread(rows.x), torch.from_numpy(base).float()
        rows = replace(rows, x=(rows.x - mean) / scale)
        learn, check = rows.split(seed)
        watched = learn[np.random.default_rng(seed).permutation(len(learn))[:MOST_WATCHED]]
        epochs = min(self.epochs, -(-self.most_rows // len(learn)))
        history: list[tuple[float, ...]] = []
        best, weights = 0, {}
        for done, network in self._train(learn, offset, epochs, seed):
            history.append((*_measure(network, offset, watched), *_measure(network, offset, check)))
            if not (best and self.patience) or history[-1][2] < history[best - 1][2]:
                best, weights = done, deepcopy(network.state_dict())
            progress(done / epochs, history[-1][::2])
            if done - best == self.patience:
                break
        if len(rows) < FEW_ROWS:
            *_, (_, network) = self._train(rows, offset, best, seed)
            weights = network.state_dict()
        learned = {f"network.{name}": tensor.numpy() for name, tensor in weights.items()}
        return learned | {"mean": mean, "scale": scale, "base": base, "history": np.array(history)}

    @classmethod
    def tune(cls, arrays: Arrays, rows: Rows, seed: int, progress: Progress) -> Arrays:
        """A few gentle epochs. It keeps the weights that it began with unless some epoch beats them."""
        learn, check = replace(rows, x=(rows.x - arrays["mean"]) / arrays["scale"]).split(seed)
        offset, start = torch.from_numpy(arrays["base"]).float(), cls.restore(arrays)[0].float()
        best, weights = _measure(start, offset, check)[0], deepcopy(start.state_dict())
        gentle = cls(TUNING_EPOCHS, TUNING_RATE)
        for done, network in gentle._train(learn, offset, TUNING_EPOCHS, seed, start):
            losses = [_measure(network, offset, some)[0] for some in (learn[:MOST_WATCHED], check)]
            if losses[1] < best:
                best, weights = losses[1], deepcopy(network.state_dict())
            progress(done / TUNING_EPOCHS, losses)
        return arrays | {f"network.{name}": tensor.numpy() for name, tensor in weights.items()}

    def _train(
        self, rows: Rows, offset: Tensor, epochs: int, seed: int, start: nn.Module | None = None
    ) -> Iterator[tuple[int, nn.Module]]:
        torch.manual_seed(seed)
        network = start or type(self).network(rows.x.shape[1], rows.classes)
        x, y = torch.from_numpy(rows.x).float(), torch.from_numpy(rows.y)

        def next_epoch() -> loop.BatchLoss:
            network.train()
            return lambda batch: functional.cross_entropy(network(x[batch]) + offset, y[batch])

        group = loop.Group(list(network.parameters()), self.rate, self.decay)
        plan = loop.Plan(len(rows), min(-(-len(rows) // self.batch), MOST_BATCHES), epochs, self.one_cycle, self.clip)
        return ((done, network) for done in loop.train([group], plan, next_epoch, np.random.default_rng(seed)))

    def hurried(self) -> Self:
        return replace(self, epochs=min(self.epochs, 10), most_rows=3_000)

    @classmethod
    def restore(cls, arrays: Arrays) -> tuple[nn.Module, Callable[[Floats], Tensor]]:
        """The network and its input. In float64, so that a person's five decimals do not depend on their batch."""
        network = cls.network(len(arrays["mean"]), len(arrays["base"]))
        network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()})
        return network.double().eval(), lambda x: torch.from_numpy((x - arrays["mean"]) / arrays["scale"])

    @classmethod
    def load(cls, arrays: Arrays) -> Transform:
        network, standardised = cls.restore(arrays)
        return lambda x: _run(network, standardised(x)).numpy() + arrays["base"]


def _measure(network: nn.Module, offset: Tensor, rows: Rows) -> tuple[float, float]:
    logits = _run(network.eval(), torch.from_numpy(rows.x).float()) + offset
    return float(functional.cross_entropy(logits, torch.from_numpy(rows.y))), (
        logits.argmax(1).numpy() == rows.y
    ).mean()


def _run(network: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    with torch.inference_mode():
        return torch.cat([network(some) for some in x.split(AT_ONCE)])


class CGRU(Learner):
    name, title = "convolutional_gru", "Conv1d, ReLU, max-pool, GRU, flatten and dense"
    network = networks.ConvolutionalGRU


class NormedGRU(Learner):
    name, title = "normed_gru", "GRU of 64 units with layer normalisation"
    network = networks.NormedGRU


class DeepNetwork(Learner):
    name, title = "six_tanh_layers", "Six tanh layers"
    network = networks.SixTanhLayers


class SkipGRU(Learner):
    name, title = "skip_gru", "Skip-GRU of 128 units"
    network = networks.SkipGRU

    @classmethod
    def load_gates(cls, arrays: Arrays) -> Transform:
        """It gives [rows, columns]: the probability of letting each one in."""
        network, standardised = cls.restore(arrays)
        assert isinstance(network, networks.SkipGRU)
        return lambda x: _run(lambda some: network.chances(network.embed(some))[..., 0].T, standardised(x)).numpy()
