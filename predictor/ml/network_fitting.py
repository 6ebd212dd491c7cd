"""Fits the screening network to a cohort, or fine-tunes one that is already fitted."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from predictor.clinical.catalogue import DIASTOLIC, FASTING, HBA1C, OGTT, SYSTOLIC

from . import loop
from .cohort import Cohort, hints
from .inputs import Encoder
from .layers import Weights, arrays_of, filled
from .network import linear_part, untrained, verdicts
from .progress import Progress
from .risk import NetworkCore
from .table import OPTIONAL, Arrays, Floats, Table, size, take

EPOCHS, BATCH = 10, 512
RATE, WEIGHT_DECAY = 3e-3, 0.05
LINEAR_RATE = 3e-2  # at the network's rate the linear part would still be far from its optimum when training ends
FEWEST_STEPS = 150  # a small file needs more epochs
MAIN_OUTPUT_WEIGHT = 8.0
TUNING_STEPS, FEWEST_TUNING_EPOCHS, TIE = 60, 3, 4.0
MOST_WATCHED, MOST_POINTS = 2000, 20  # rows on which a loss curve is measured, and its points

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


class Objective:
    """The loss on some people, under the circumstances of the cohort that is learned from."""

    def __init__(self, people: Cohort, learned_from: Cohort, encoder: Encoder) -> None:
        self.table, self.encoder = people.table, encoder
        self.measured = _tensor(_targets(people))  # [people, outputs], NaN where it was not measured
        self.outputs, self.targets = self.measured.shape[1], self.measured.nan_to_num()
        self.weights = self.measured.isfinite() * torch.tensor([MAIN_OUTPUT_WEIGHT] + [1.0] * (self.outputs - 1))
        # Used in training only: what a label from one test falls short by, each survey cycle's laboratory drift,
        # and a clinic's reasons to test.
        cycles, counts = np.unique(learned_from.cycle, return_counts=True)
        drift = (people.cycle[:, None] == cycles) - counts / len(learned_from)
        reasons = hints(people.table)[:, hints(learned_from.table).any(axis=0)]
        self.circumstances = _tensor(np.column_stack([~people.for_calibration, drift, reasons]))
        # The rows to watch. In a mix they are the user's own, as the held-out ones are.
        own = np.flatnonzero((people.cycle == 0) | people.cycle.all())
        self.some = own[np.linspace(0, len(own) - 1, min(len(own), MOST_WATCHED), dtype=int)]

    def logits(self, network: Weights, offsets: Tensor, table: Table, rows: np.ndarray) -> Tensor:
        """[2 verdicts, rows, outputs]"""
        tokens, rising, share = map(_tensor, self.encoder.encode(take(table, rows)))
        return torch.stack(verdicts(network, tokens, rising, share, self.outputs)) + self.circumstances[rows] @ offsets

    def loss(self, logits: Tensor, rows: np.ndarray) -> Tensor:
        targets = self.targets[rows].expand_as(logits)
        return functional.binary_cross_entropy_with_logits(logits, targets, self.weights[rows])


def fit_network(cohort: Cohort, encoder: Encoder, seed: int, progress: Progress, held_out: Cohort | None) -> Arrays:
    """`held_out` is only watched, and decides nothing."""
    torch.manual_seed(seed)
    objective = Objective(cohort, cohort, encoder)
    network = untrained(encoder.layout, objective.outputs)
    rising = torch.cat([_tensor(encoded[1]) for _, encoded in encoder.batches(cohort.table)])
    network.usual = rising.nanmean(0).nan_to_num(0.5)
    for verdict in (network.from_phone, network.with_clinic):
        verdict.direct.bias.data = objective.measured.nanmean(0).nan_to_num(0.5).logit(1e-3) - 0.5
    offsets = torch.zeros(objective.circumstances.shape[1], objective.outputs, requires_grad=True)

    batches = -(-len(cohort) // BATCH)
    plan = loop.Plan(len(cohort), batches, max(EPOCHS, -(-FEWEST_STEPS // batches)))
    linear = [*linear_part(network), offsets]
    deep: list[Tensor] = [one for one in network.parameters() if not any(one is other for other in linear)]
    groups = [loop.Group(deep, RATE, WEIGHT_DECAY), loop.Group(linear, LINEAR_RATE, 0)]
    watched = [Objective(held_out, cohort, encoder)] if held_out else []
    _train(lambda one, *rows: one.logits(network, offsets, *rows), groups, plan, [objective, *watched], seed, progress)
    return arrays_of(network)


def tune_network(core: NetworkCore, cohort: Cohort, seed: int, progress: Progress, held_out: Cohort | None) -> Arrays:
    """Each weight is tied to the one it had, so it moves only as far as these people give it reason to.

    The level is left to the recalibration that follows. The CGRUs stay as they are, since the second verdict reads
    them too and a clinic may have no labs to keep it in step.
    """
    objective = Objective(cohort, cohort, core.encoder)
    network = filled(untrained(core.encoder.layout, core.outputs), core.weights)
    offsets = torch.zeros(objective.circumstances.shape[1], objective.outputs, requires_grad=True)
    with torch.no_grad():
        given = objective.logits(network, offsets, cohort.table, objective.some)[0].sigmoid()
        given = given.where(objective.weights[objective.some] > 0, torch.nan).nanmean(0)
        level = (objective.measured.nanmean(0).logit(1e-3) - given.logit(1e-3)).nan_to_num().requires_grad_()
    linear = [network.from_phone.direct.weight, network.from_phone.slopes.bias]
    linear += [network.with_clinic.direct.weight, network.with_clinic.slopes.bias, network.direct.weight]
    network.requires_grad_(False)
    anchors = [(one.requires_grad_(), one.detach().clone()) for one in linear]

    def logits_of(one: Objective, table: Table, rows: np.ndarray) -> Tensor:
        return one.logits(network, offsets, table, rows) + level

    def tie() -> Tensor:
        return TIE / len(cohort) * torch.stack([(now - then).square().sum() for now, then in anchors]).sum()

    batches = -(-len(cohort) // BATCH)
    plan = loop.Plan(len(cohort), batches, max(FEWEST_TUNING_EPOCHS, -(-TUNING_STEPS // batches)))
    watched = [Objective(held_out, cohort, core.encoder)] if held_out else []
    groups = [loop.Group([*linear, offsets, level], LINEAR_RATE, 0)]
    _train(logits_of, groups, plan, [objective, *watched], seed, progress, tie)
    return arrays_of(network)


def _train(
    logits_of: Callable[[Objective, Table, np.ndarray], Tensor],
    groups: list[loop.Group],
    plan: loop.Plan,
    objectives: list[Objective],
    seed: int,
    progress: Progress,
    penalty: Callable[[], Tensor | int] = int,
) -> None:
    """It learns from the first objective, and reports the loss on each."""
    random, learning = np.random.default_rng(seed), objectives[0]

    def next_epoch() -> loop.BatchLoss:
        table = _hide_some(learning.table, random)
        return lambda rows: learning.loss(logits_of(learning, table, rows), rows) + penalty()

    for done in loop.train(groups, plan, next_epoch, random):
        watched = objectives if progress.watcher and done % -(-plan.epochs // MOST_POINTS) == 0 else []
        with torch.no_grad():
            losses = [float(one.loss(logits_of(one, one.table, one.some), one.some)) for one in watched]
        progress(done / plan.epochs, losses)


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


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).float()
