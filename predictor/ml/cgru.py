"""The convolutional GRU: embedding, Conv1d, ReLU, max-pool, GRU and flatten."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HIDDEN = 16, 32


class CGRU(nn.Module):
    def __init__(self, tokens: int, slots: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(tokens, slots, WIDTH) * 0.3)
        self.blank = nn.Parameter(torch.zeros(tokens, 1, WIDTH))  # all that is left of an unanswered token
        self.conv = nn.Conv1d(WIDTH, HIDDEN, kernel_size=3)
        self.gru = nn.GRU(HIDDEN, HIDDEN)
        self.features = (tokens + 1) // 2 * HIDDEN

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """tokens [batch, tokens, slots] give [batch, features], and the state from which another CGRU can read on."""
        x = torch.baddbmm(self.blank, tokens.transpose(0, 1), self.embedding)  # [tokens, batch, WIDTH]
        x = functional.pad(x, (0, 0, 0, 0, 1, 1 + len(x) % 2))
        # On sequences this short, one product and one maximum beat torch's convolution and pooling kernels.
        windows = torch.cat([x[:-2], x[1:-1], x[2:]], dim=2)
        x = functional.linear(windows, self.conv.weight.transpose(1, 2).flatten(1), self.conv.bias)
        steps, last = self.gru(torch.maximum(x[0::2], x[1::2]).relu(), state)  # [steps, batch, HIDDEN]
        return steps.transpose(0, 1).flatten(1), last
