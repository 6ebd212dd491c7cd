"""The screening network: a CGRU reads the phone answers and gives a verdict, and a second reads on into the labs.

One verdict for both would have to compromise, since an answer counts for less once the labs are known.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .cgru import CGRU, HIDDEN
from .inputs import CLINIC_TOKENS, PHONE_TOKENS, RISING, SLOTS


class Verdict(nn.Module):
    """Dense layers over a CGRU's features, plus a linear path from the tokens, plus the rising inputs."""

    def __init__(self, features: int, tokens: int, outputs: int) -> None:
        super().__init__()
        self.dense = nn.Linear(features, HIDDEN)
        self.head = nn.Linear(HIDDEN, outputs, bias=False)
        self.direct = nn.Linear(tokens * SLOTS, outputs)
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
        self.from_phone = Verdict(self.phone.features, PHONE_TOKENS, outputs)
        self.with_clinic = Verdict(self.phone.features + self.clinic.features, PHONE_TOKENS + CLINIC_TOKENS, outputs)
        self.register_buffer("usual", torch.zeros(RISING))

    def forward(self, tokens: Tensor, rising: Tensor, outputs: int, stages: tuple[int, ...] = (0, 1)) -> Tensor:
        """Log-odds [stages, batch, the first `outputs`]. Stage 0 is from the phone, and 1 with vitals and labs."""
        answers = tokens[:, :PHONE_TOKENS]
        features, state = self.phone(answers)
        verdicts = [self.from_phone(features, answers, rising, self.usual, outputs)] if 0 in stages else []
        if 1 in stages:
            features = torch.cat([features, self.clinic(tokens[:, PHONE_TOKENS:], state)[0]], dim=1)
            verdicts.append(self.with_clinic(features, tokens, rising, self.usual, outputs))
        return torch.stack(verdicts)
