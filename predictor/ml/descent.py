"""AdamW on a one-cycle schedule, with clipped gradients.

It uses torch's functional AdamW: the class loads the compiler, a tenth of a worker's memory.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

LARGEST_GRADIENT = 1.0


def one_cycle_adamw(groups: list[tuple[list[Tensor], float, float]], steps: int) -> Callable[[Tensor], None]:
    """A group is its parameters, their highest rate and their weight decay. The result takes a step down a loss."""
    schedule = iter(np.sin(np.interp(np.linspace(0, 1, steps), [0, 0.3, 1], [0.2, np.pi / 2, np.pi])) ** 2)
    parameters = [parameter for group, _, _ in groups for parameter in group]
    moments = [[[torch.zeros_like(parameter) for parameter in group] for _ in range(2)] for group, _, _ in groups]
    counts = [[torch.zeros(()) for _ in group] for group, _, _ in groups]

    def descend(loss: Tensor) -> None:
        gradients, pace = torch.autograd.grad(loss, parameters), next(schedule)
        excess = torch.nn.utils.get_total_norm(gradients).clamp(min=LARGEST_GRADIENT) / LARGEST_GRADIENT
        clipped = (gradient.contiguous() / excess for gradient in gradients)
        with torch.no_grad():
            for (group, rate, decay), (means, squares), count in zip(groups, moments, counts, strict=True):
                adamw(
                    group, [next(clipped) for _ in group], means, squares, [], count, fused=True, amsgrad=False,
                    beta1=0.9, beta2=0.999, lr=rate * pace, weight_decay=decay, eps=1e-8, maximize=False,
                )  # fmt: skip

    return descend
