"""The convolutional GRU: embedding, Conv1d, ReLU, max-pool, GRU, flatten, dense."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class CGRU(nn.Module):
    def __init__(self, tokens: int, slots: int, flags: int, outputs: int) -> None:
        super().__init__()
        width, hidden = 16, 32
        self.embedding = nn.Parameter(torch.randn(tokens, slots, width) * 0.3)
        self.blank = nn.Parameter(torch.zeros(tokens, width))  # all that is left of an unanswered token
        self.conv = nn.Conv1d(width, hidden, kernel_size=3, padding=1)
        self.gru = nn.GRU(hidden, hidden, batch_first=True)
        self.dense = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.2), nn.Linear((tokens + 1) // 2 * hidden, hidden), nn.ReLU()
        )
        self.head = nn.Linear(hidden, outputs)
        self.direct = nn.Linear(tokens * slots, outputs, bias=False)
        self.flag_weights = nn.Linear(hidden, flags * outputs)
        self.blank_flags = nn.Parameter(torch.full((flags,), -1.0))
        nn.init.zeros_(self.direct.weight)
        nn.init.constant_(self.flag_weights.bias, -1.0)

    def forward(self, tokens: Tensor, flags: Tensor) -> Tensor:
        """tokens [batch, tokens, slots] and flags [batch, flags] give log-odds [batch, outputs]."""
        x = torch.einsum("bts,tsw->btw", tokens, self.embedding) + self.blank
        x = functional.max_pool1d(self.conv(x.transpose(1, 2)).relu(), 2, ceil_mode=True)  # [batch, hidden, steps]
        state = self.dense(self.gru(x.transpose(1, 2))[0])  # [batch, hidden]
        # A flag's weight is positive and ignores the other flags, and a blank lies between no and yes.
        weights = functional.softplus(self.flag_weights(state)).unflatten(1, (flags.shape[1], -1))
        flags = torch.where(flags.isnan(), self.blank_flags.sigmoid(), flags)
        return self.head(state) + self.direct(tokens.flatten(1)) + (flags.unsqueeze(2) * weights).sum(1)
