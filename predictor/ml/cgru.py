"""The convolutional GRU: embedding, Conv1d, ReLU, max-pool, GRU and flatten."""

from .layers import Array, Weights, affine, bundle, flat, gru, joined, maximum, plus_matrix_products, relu, zeros

WIDTH, HIDDEN = 16, 32


def untrained(tokens: int, slots: int) -> Weights:
    import torch
    from torch import nn

    return bundle(
        embedding=nn.Parameter(torch.randn(tokens, slots, WIDTH) * 0.3),
        blank=nn.Parameter(torch.zeros(tokens, 1, WIDTH)),  # all that is left of an unanswered token
        conv=nn.Conv1d(WIDTH, HIDDEN, kernel_size=3),
        gru=nn.GRU(HIDDEN, HIDDEN),
    )


def features(tokens: int) -> int:
    return (tokens + 1) // 2 * HIDDEN


def read(cgru: Weights, tokens: Array, state: Array | None = None) -> tuple[Array, Array]:
    """tokens [batch, tokens, slots] give [batch, features], and the state from which another CGRU can read on."""
    x = plus_matrix_products(cgru.blank, tokens.swapaxes(0, 1), cgru.embedding)  # [tokens, batch, WIDTH]
    x = joined([zeros(x, 1, *x.shape[1:]), x, zeros(x, 1 + len(x) % 2, *x.shape[1:])], 0)
    # On sequences this short, one product and one maximum beat torch's convolution and pooling kernels.
    x = affine(joined([x[:-2], x[1:-1], x[2:]], 2), flat(cgru.conv.weight.swapaxes(1, 2)), cgru.conv.bias)
    steps, last = gru(cgru.gru, relu(maximum(x[0::2], x[1::2])), state)  # [steps, batch, HIDDEN]
    return flat(steps.swapaxes(0, 1)), last
