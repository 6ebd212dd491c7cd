"""A network as the step of a recipe. torch is imported only to train it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from predictor.ml.layers import Weights, stored
from predictor.ml.progress import Progress
from predictor.ml.table import Arrays, Floats, in_batches, under

from . import networks
from .step import Rows, Step, Transform

AT_ONCE = 512
TUNING_EPOCHS, TUNING_RATE = 10, 3e-4


@dataclass(frozen=True)
class Learner(Step):
    network: ClassVar[networks.Network]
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
        from . import learning

        return learning.fit(self, rows, seed, progress)

    @classmethod
    def tune(cls, arrays: Arrays, rows: Rows, seed: int, progress: Progress) -> Arrays:
        from . import learning

        return learning.tune(cls(TUNING_EPOCHS, TUNING_RATE), arrays, rows, seed, progress)

    def hurried(self) -> Self:
        return replace(self, epochs=min(self.epochs, 10), most_rows=3_000)

    @classmethod
    def load(cls, arrays: Arrays) -> Transform:
        return _running(arrays, lambda weights, x: cls.network.logits(weights, x) + arrays["base"])


def standardised(arrays: Arrays, x: Floats) -> Floats:
    return (x - arrays["mean"]) / arrays["scale"]


def _running(arrays: Arrays, run: Callable[[Weights, Floats], Floats]) -> Transform:
    weights = stored(under("network.", arrays))
    return lambda x: np.concatenate([run(weights, some) for some in in_batches(standardised(arrays, x), AT_ONCE)])


class CGRU(Learner):
    name, title = "convolutional_gru", "Conv1d, ReLU, max-pool, GRU, flatten and dense"
    network = networks.ConvolutionalGRU()


class NormedGRU(Learner):
    name, title = "normed_gru", "GRU of 64 units with layer normalisation"
    network = networks.NormedGRU()


class DeepNetwork(Learner):
    name, title = "six_tanh_layers", "Six tanh layers"
    network = networks.SixTanhLayers()


class SkipGRU(Learner):
    name, title = "skip_gru", "Skip-GRU of 128 units"
    network: ClassVar[networks.SkipGRU] = networks.SkipGRU()

    @classmethod
    def load_gates(cls, arrays: Arrays) -> Transform:
        """It gives [rows, columns]: the probability of letting each one in."""
        network = cls.network
        return _running(arrays, lambda weights, x: network.chances(weights, network.embed(weights, x))[..., 0].T)
