"""Fits the risk model to a cohort."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional
from torch.optim.adamw import adamw

from predictor.clinical.catalogue import RANDOM

from .calibration import FEWEST_CASES, fit_glucose_update, fit_platt
from .cgru import CGRU
from .cohort import Cohort
from .inputs import Encoder
from .risk import EXTRA_OUTPUTS, RiskModel, new_network
from .table import MODEL_FIELDS, VITALS_AND_LABS, Floats, Table, size, take, without

Progress = Callable[[float], None]

EPOCHS, BATCH, RATE, WEIGHT_DECAY, LARGEST_GRADIENT = 14, 256, 4e-3, 0.05, 1.0
FEWEST_STEPS = 300  # a small file needs more epochs
HIDE_ANSWER, HIDE_ALL_LABS, HIDE_EVERYTHING = 0.1, 0.5, 0.05
MAIN_OUTPUT_WEIGHT = 3.0
CALIBRATION_HALF_LIFE = 6  # years; later cycles have fewer undiagnosed cases at the same answers
OPTIONAL = [field.name for field in MODEL_FIELDS if not field.required]


def fit_risk(cohort: Cohort, seed: int, progress: Progress) -> RiskModel:
    torch.manual_seed(seed)
    encoder = Encoder.fit(cohort.table)
    network = _fit_network(cohort, encoder, np.random.default_rng(seed), progress)
    model = RiskModel(encoder, network.double().eval(), np.array([[1.0, 0.0]] * 2), np.empty(0))
    labels = (cohort.diabetes, cohort.prediabetes)
    eligible = (np.full(len(cohort), True), ~cohort.diabetes)
    phone_only = without(cohort.table, VITALS_AND_LABS)

    # One test alone misses cases, so calibrate on people with both where there are enough.
    enough = cohort.diabetes[cohort.both_tests].sum() >= FEWEST_CASES
    recency = 0.5 ** ((cohort.cycle.max() - cohort.cycle) / CALIBRATION_HALF_LIFE)
    weight = np.tile(recency * (cohort.both_tests | ~enough), 2)
    raw = np.concatenate([model.logits_before_glucose(table) for table in (phone_only, cohort.table)])
    platt = [fit_platt(raw[:, i], np.tile(labels[i], 2), weight * np.tile(eligible[i], 2)) for i in (0, 1)]
    model = replace(model, platt=np.stack(platt))

    logits, glucose = model.logits_before_glucose(phone_only), cohort.table[RANDOM]
    updates = []
    for i in (0, 1):
        rows = eligible[i] & ~np.isnan(glucose)
        updates.append(fit_glucose_update(logits[rows, i], glucose[rows], labels[i][rows]))
    return replace(model, glucose=np.stack(updates))


def _fit_network(cohort: Cohort, encoder: Encoder, random: np.random.Generator, progress: Progress) -> CGRU:
    targets = _tensor(_targets(cohort))  # [people, outputs], NaN where it was not measured
    weights = targets.isfinite() * torch.tensor([MAIN_OUTPUT_WEIGHT] + [1.0] * (targets.shape[1] - 1))
    network = new_network()
    network.head.bias.data = targets.nanmean(0).nan_to_num(0.5).logit(1e-3) - 0.5
    targets = targets.nan_to_num()
    # What a label from one test falls short by. It is used in training only.
    one_test, shortfall = _tensor(~cohort.both_tests)[:, None], torch.zeros(targets.shape[1], requires_grad=True)

    batches = -(-len(cohort) // BATCH)
    epochs = max(EPOCHS, -(-FEWEST_STEPS // batches))
    descend = _one_cycle_adamw([*network.parameters(), shortfall], epochs * batches)
    for epoch in range(epochs):
        for rows in np.array_split(random.permutation(len(cohort)), batches):
            tokens, flags = map(_tensor, encoder.encode(_hide_some(take(cohort.table, rows), random)))
            logits = network(tokens, flags) + one_test[rows] * shortfall
            descend(functional.binary_cross_entropy_with_logits(logits, targets[rows], weights[rows]))
        progress((epoch + 1) / epochs)
    return network


def _one_cycle_adamw(parameters: list[torch.Tensor], steps: int) -> Callable[[torch.Tensor], None]:
    """It uses torch's functional AdamW: the class loads the compiler, a tenth of a worker's memory."""
    rates = iter(RATE * np.sin(np.interp(np.linspace(0, 1, steps), [0, 0.3, 1], [0.2, np.pi / 2, np.pi])) ** 2)
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    counts = [torch.zeros(()) for _ in parameters]

    def descend(loss: torch.Tensor) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, parameters)]
        excess = torch.nn.utils.get_total_norm(gradients).clamp(min=LARGEST_GRADIENT) / LARGEST_GRADIENT
        with torch.no_grad():
            adamw(
                parameters, [gradient / excess for gradient in gradients], means, squares, [], counts, fused=True,
                amsgrad=False, beta1=0.9, beta2=0.999, lr=next(rates), weight_decay=WEIGHT_DECAY, eps=1e-8,
                maximize=False,
            )  # fmt: skip

    return descend


def _targets(cohort: Cohort) -> Floats:
    table = cohort.table
    extra = [np.where(np.isnan(table[name]), np.nan, table[name] >= level) for name, level in EXTRA_OUTPUTS]
    return np.stack([cohort.diabetes, np.where(cohort.diabetes, np.nan, cohort.prediabetes), *extra], axis=1)


def _hide_some(table: Table, random: np.random.Generator) -> Table:
    """Blank answers at random, so that a blank says nothing and one model serves any set of answers."""
    people = size(table)
    no_labs, nothing = random.random(people) < HIDE_ALL_LABS, random.random(people) < HIDE_EVERYTHING
    hidden = {
        name: (random.random(people) < HIDE_ANSWER) | nothing | (no_labs & (name in VITALS_AND_LABS))
        for name in OPTIONAL
    }
    return table | {name: np.where(rows, np.nan, table[name]) for name, rows in hidden.items()}


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).float()
