"""Fits the screening network to a cohort."""

import numpy as np
import torch
from scipy.special import expit
from torch.nn import functional

from predictor.clinical.catalogue import DIASTOLIC, FASTING, HBA1C, OGTT, SYSTOLIC

from . import loop
from .cohort import Cohort
from .inputs import Encoder
from .network import Network
from .table import OPTIONAL, Floats, Table, size, take

EPOCHS, BATCH = 10, 512
RATE, WEIGHT_DECAY = 3e-3, 0.05
LINEAR_RATE = 3e-2  # at the network's rate the linear part would still be far from its optimum when training ends
FEWEST_STEPS = 150  # a small file needs more epochs
MAIN_OUTPUT_WEIGHT = 8.0

# Cases are few but everyone has a test, so training also asks whether each test passes these levels.
LEVELS = {HBA1C: (5.4, 5.7, 6.0, 6.2, 6.5, 7.0), FASTING: (100, 110, 126), OGTT: (140, 200)}
# An HbA1c of 6.4 % says nearly as much as one of 6.5 %, so a target rises smoothly through its level.
# For each test: half a reporting step, and the width of that rise as a share of the level.
SOFTNESS = {HBA1C: (0.05, 0.025), FASTING: (0.5, 0.05), OGTT: (0.5, 0.1)}

HIDE_ANSWER, HIDE_EVERYTHING, HIDE_SOME_PANELS, HIDE_PANEL = 0.06, 0.05, 0.2, 0.6
PANELS = (
    (SYSTOLIC, DIASTOLIC), ("pulse_bpm",), ("total_cholesterol_mg_dl", "hdl_mg_dl", "triglycerides_mg_dl"),
    ("alt_u_l", "ast_u_l", "ggt_u_l"), ("creatinine_mg_dl", "uric_acid_mg_dl"),
)  # fmt: skip


def fit_network(cohort: Cohort, encoder: Encoder, seed: int, progress: loop.Progress) -> Network:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    targets = _tensor(_targets(cohort))  # [people, outputs], NaN where it was not measured
    outputs = targets.shape[1]
    weights = targets.isfinite() * torch.tensor([MAIN_OUTPUT_WEIGHT] + [1.0] * (outputs - 1))
    network = Network(outputs)
    rising = torch.cat([_tensor(encoded[1]) for _, encoded in encoder.batches(cohort.table)])
    network.usual = rising.nanmean(0).nan_to_num(0.5)
    for verdict in (network.from_phone, network.with_clinic):
        verdict.direct.bias.data = targets.nanmean(0).nan_to_num(0.5).logit(1e-3) - 0.5
    targets = targets.nan_to_num()
    # Used in training only: what a label from one test falls short by, and each survey cycle's laboratory drift.
    cycles = cohort.cycle[:, None] == np.unique(cohort.cycle)
    circumstances = _tensor(np.column_stack([~cohort.for_calibration, cycles - cycles.mean(axis=0)]))
    offsets = torch.zeros(circumstances.shape[1], outputs, requires_grad=True)

    batches = -(-len(cohort) // BATCH)
    epochs = max(EPOCHS, -(-FEWEST_STEPS // batches))
    linear = [*network.linear_part(), offsets]
    deep: list[torch.Tensor] = [one for one in network.parameters() if not any(one is other for other in linear)]
    groups = [loop.Group(deep, RATE, WEIGHT_DECAY), loop.Group(linear, LINEAR_RATE, 0)]

    def next_epoch() -> loop.BatchLoss:
        table = _hide_some(cohort.table, random)

        def loss_of(rows: np.ndarray) -> torch.Tensor:
            verdicts = network(*map(_tensor, encoder.encode(take(table, rows))), outputs)
            logits = torch.stack(verdicts) + circumstances[rows] @ offsets
            return functional.binary_cross_entropy_with_logits(logits, targets[rows].expand_as(logits), weights[rows])

        return loss_of

    for done in loop.train(groups, loop.Plan(len(cohort), batches, epochs), next_epoch, random):
        progress(done / epochs)
    return network


def _targets(cohort: Cohort) -> Floats:
    def passes(test: str, level: float) -> Floats:
        half_step, width = SOFTNESS[test]
        return expit(np.log(cohort.table[test] / (level - half_step)) / width)

    diabetes = np.fmax(passes(HBA1C, 6.5), passes(FASTING, 126))
    extra = [passes(test, level) for test, levels in LEVELS.items() for level in levels]
    return np.stack([diabetes, np.where(cohort.diabetes, np.nan, cohort.prediabetes), *extra], axis=1)


def _hide_some(table: Table, random: np.random.Generator) -> Table:
    """Blank answers at random, so that a blank says nothing and one model serves any set of answers."""

    def draw(chance: float) -> np.ndarray:
        return random.random(size(table)) < chance

    nothing, some_panels = draw(HIDE_EVERYTHING), draw(HIDE_SOME_PANELS)
    hidden = {name: nothing | draw(HIDE_ANSWER) for name in OPTIONAL}
    for panel in PANELS:
        rows = some_panels & draw(HIDE_PANEL)
        hidden |= {name: hidden[name] | rows for name in panel}
    return table | {name: np.where(rows, np.nan, table[name]) for name, rows in hidden.items()}


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).float()
