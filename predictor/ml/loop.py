"""The one training loop: AdamW over shuffled batches, with clipped gradients.

It uses torch's functional AdamW: the class loads the compiler, a tenth of a worker's memory.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

BatchLoss = Callable[[np.ndarray], Tensor]  # of these rows


class Group(NamedTuple):
    parameters: list[Tensor]
    rate: float  # the highest, on a one-cycle schedule
    decay: float


class Plan(NamedTuple):
    rows: int
    batches: int  # in an epoch
    epochs: int
    one_cycle: bool = True
    largest_gradient: float | None = 1.0


def train(
    groups: list[Group], plan: Plan, next_epoch: Callable[[], BatchLoss], random: np.random.Generator
) -> Iterator[int]:
    """Yields the epochs done so far, so that the caller can watch or stop."""
    along = np.linspace(0, 1, plan.epochs * plan.batches)
    cycle = np.sin(np.interp(along, [0, 0.3, 1], [0.2, np.pi / 2, np.pi])) ** 2
    paces = iter(cycle if plan.one_cycle else np.ones_like(cycle))
    parameters = [parameter for group in groups for parameter in group.parameters]
    moments = [[[torch.zeros_like(one) for one in group.parameters] for _ in range(2)] for group in groups]
    counts = [[torch.zeros(()) for _ in group.parameters] for group in groups]
    for epoch in range(plan.epochs):
        loss_of = next_epoch()
        for rows in np.array_split(random.permutation(plan.rows), plan.batches):
            gradients = iter(clipped(torch.autograd.grad(loss_of(rows), parameters), plan.largest_gradient))
            pace = next(paces)
            with torch.no_grad():
                for (group, rate, decay), (means, squares), count in zip(groups, moments, counts, strict=True):
                    adamw(
                        group, [next(gradients) for _ in group], means, squares, [], count, fused=True, amsgrad=False,
                        beta1=0.9, beta2=0.999, lr=rate * pace, weight_decay=decay, eps=1e-8, maximize=False,
                    )  # fmt: skip
        yield epoch + 1


def clipped(gradients: Sequence[Tensor], largest: float | None) -> list[Tensor]:
    """All scaled alike, so that their joint norm is at most `largest`."""
    excess = 1.0 if largest is None else torch.nn.utils.get_total_norm(gradients).clamp(min=largest) / largest
    return [gradient.contiguous() / excess for gradient in gradients]
