"""The screening network: a CGRU reads the phone answers and gives a verdict, and a second reads on into the labs.

One verdict for both would have to compromise, since an answer counts for less once the labs are known. The second
takes over in proportion to the vitals and labs given, so a single value only adjusts the first.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .cgru import CGRU, HIDDEN
from .inputs import CLINIC_TOKENS, PHONE_TOKENS, RISING, SLOTS


class Verdict(nn.Module):
    """Dense layers over a CGRU's features, plus a linear path from the phone's tokens, plus the rising inputs."""

    def __init__(self, features: int, outputs: int) -> None:
        super().__init__()
        self.dense = nn.Linear(features, HIDDEN)
        self.head = nn.Linear(HIDDEN, outputs, bias=False)
        self.direct = nn.Linear(PHONE_TOKENS * SLOTS, outputs)
        self.slopes = nn.Linear(HIDDEN, outputs * RISING)
        self.blank = nn.Parameter(torch.zeros(RISING))
        nn.init.zeros_(self.direct.weight)
        nn.init.constant_(self.slopes.bias, -1.5)

    def forward(self, features: Tensor, tokens: Tensor, rising: Tensor, usual: Tensor, outputs: int) -> Tensor:
        state = self.dense(features).relu()
        wanted = slice(outputs * RISING)
        # A slope is positive and sees no rising input, so none of them can lower the risk. A blank lies in between.
        slopes = functional.softplus(functional.linear(state, self.slopes.weight[wanted], self.slopes.bias[wanted]))
        rising = torch.where(rising.isnan(), (self.blank + usual.logit(1e-3)).sigmoid(), rising) - usual
        added = (slopes.unflatten(1, (outputs, RISING)) * rising.unsqueeze(1)).sum(2)
        return (self.head(state) + self.direct(tokens.flatten(1)))[:, :outputs] + added

    def linear_part(self) -> list[Tensor]:
        return [self.direct.weight, self.direct.bias, self.slopes.bias, self.blank]


class Network(nn.Module):
    usual: Tensor  # [RISING], their means in training

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.phone, self.clinic = CGRU(PHONE_TOKENS, SLOTS), CGRU(CLINIC_TOKENS, SLOTS)
        self.from_phone = Verdict(self.phone.features, outputs)
        self.with_clinic = Verdict(self.phone.features + self.clinic.features, outputs)
        self.direct = nn.Linear(CLINIC_TOKENS * SLOTS, outputs, bias=False)
        nn.init.zeros_(self.direct.weight)
        self.register_buffer("usual", torch.zeros(RISING))

    def forward(self, tokens: Tensor, rising: Tensor, clinic_share: Tensor, outputs: int) -> tuple[Tensor, Tensor]:
        """Log-odds [batch, the first `outputs`] from the phone answers alone, and from all that was given."""
        answers, values = tokens[:, :PHONE_TOKENS], tokens[:, PHONE_TOKENS:]
        features, state = self.phone(answers)
        first = self.from_phone(features, answers, rising, self.usual, outputs)
        if not (self.training or clinic_share.any()):
            return first, first
        features = torch.cat([features, self.clinic(values, state)[0]], dim=1)
        second = self.with_clinic(features, answers, rising, self.usual, outputs)
        return first, first.detach().lerp(second, clinic_share[:, None]) + self.direct(values.flatten(1))[:, :outputs]

    def linear_part(self) -> list[Tensor]:
        return [*self.from_phone.linear_part(), *self.with_clinic.linear_part(), self.direct.weight]
