"""The screening network: a CGRU reads the phone answers and gives a verdict, and a second reads on into the labs.

One verdict for both would have to compromise, since an answer counts for less once the labs are known. The second
takes over in proportion to the vitals and labs given, so a single value only adjusts the first.
"""

from . import cgru
from .layers import (
    Array,
    Weights,
    affine,
    between,
    bundle,
    constant,
    flat,
    joined,
    linear,
    logit,
    or_else,
    relu,
    sigmoid,
    softplus,
)  # fmt: skip
from .layout import Layout


def untrained(layout: Layout, outputs: int) -> Weights:
    import torch
    from torch import nn

    def verdict(features: int) -> Weights:
        weights = bundle(
            dense=nn.Linear(features, cgru.HIDDEN),
            head=nn.Linear(cgru.HIDDEN, outputs, bias=False),
            direct=nn.Linear(layout.phone_tokens * layout.slots, outputs),
            slopes=nn.Linear(cgru.HIDDEN, outputs * layout.rising),
            blank=nn.Parameter(torch.zeros(layout.rising)),
        )
        nn.init.zeros_(weights.direct.weight)
        nn.init.constant_(weights.slopes.bias, -1.5)
        return weights

    phone, clinic = layout.phone_tokens, len(layout.clinic)
    network = bundle(
        phone=cgru.untrained(phone, layout.slots),
        clinic=cgru.untrained(clinic, layout.slots),
        from_phone=verdict(cgru.features(phone)),
        with_clinic=verdict(cgru.features(phone) + cgru.features(clinic)),
        direct=nn.Linear(clinic * layout.slots, outputs, bias=False),
    )
    nn.init.zeros_(network.direct.weight)
    network.register_buffer("usual", torch.zeros(layout.rising))  # the rising inputs' means in training
    return network


def linear_part(network: Weights) -> list[Array]:
    verdicts = (network.from_phone, network.with_clinic)
    own = [part for one in verdicts for part in (one.direct.weight, one.direct.bias, one.slopes.bias, one.blank)]
    return [*own, network.direct.weight]


def verdicts(network: Weights, tokens: Array, rising: Array, clinic_share: Array, outputs: int) -> tuple[Array, Array]:
    """Log-odds [batch, the first `outputs`] from the phone answers alone, and from all that was given."""
    on_the_phone = len(network.phone.embedding)
    answers, values = tokens[:, :on_the_phone], tokens[:, on_the_phone:]
    features, state = cgru.read(network.phone, answers)
    first = _verdict(network.from_phone, features, answers, rising, network.usual, outputs)
    if not (network.training or clinic_share.any()):
        return first, first
    features = joined([features, cgru.read(network.clinic, values, state)[0]], 1)
    second = _verdict(network.with_clinic, features, answers, rising, network.usual, outputs)
    mixed = between(constant(first), second, clinic_share[:, None])
    return first, mixed + linear(network.direct, flat(values))[:, :outputs]


def _verdict(weights: Weights, features: Array, tokens: Array, rising: Array, usual: Array, outputs: int) -> Array:
    """Dense layers over a CGRU's features, plus a linear path from the phone's tokens, plus the rising inputs."""
    state = relu(linear(weights.dense, features))
    wanted = slice(outputs * len(usual))
    # A slope is positive and sees no rising input, so none of them can lower the risk. A blank lies in between.
    slopes = softplus(affine(state, weights.slopes.weight[wanted], weights.slopes.bias[wanted]))
    rising = or_else(rising, sigmoid(weights.blank + logit(usual, 1e-3))) - usual
    added = (slopes.reshape(len(slopes), outputs, len(usual)) * rising[:, None]).sum(2)
    return (linear(weights.head, state) + linear(weights.direct, flat(tokens)))[:, :outputs] + added
