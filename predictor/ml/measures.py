"""How well a set of chances finds cases, and how true they are. Intervals are 95 %.

A weight is the number of people that someone stands for. Without weights everyone counts once.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from predictor.clinical.ada import TEST_FROM
from predictor.clinical.sampling import Estimate, Z, weighted_share

from .calibration import fit_rising
from .table import Flags, Floats

GRID = np.linspace(0, 1, 51) ** 2  # closer together where the curves bend
CALIBRATION_EDGES = (0.2, 0.4, 0.6, 0.75, 0.85, 0.95)  # quantiles; most people's chance is near zero
FEWEST_IN_A_BIN = 20
FEWEST_IN_A_GROUP = 10


def _around(value: float, error: Any, most: float = np.inf) -> Estimate:
    return Estimate(*np.clip([value, value - Z * error, value + Z * error], 0, most).round(4).tolist())


def mixed(label: Flags) -> bool:
    return 1 < int(label.sum()) < len(label) - 1


def _or_ones(weight: Floats | None, like: np.ndarray) -> Floats:
    return np.ones(len(like)) if weight is None else weight


def auc(label: Flags, score: Floats, weight: Floats | None = None) -> Estimate:
    """With DeLong's interval."""
    value, pulls = _auc_with_pulls(label, score, _or_ones(weight, label))
    return _around(value, np.linalg.norm(pulls), 1)


def auc_gain(label: Flags, score: Floats, other: Floats, weight: Floats) -> Estimate:
    """Of one score over another, on the same people."""
    (own, own_pulls), (theirs, their_pulls) = (_auc_with_pulls(label, one, weight) for one in (score, other))
    return _either_way(own - theirs, np.linalg.norm(own_pulls - their_pulls))


def _auc_with_pulls(label: Flags, score: Floats, weight: Floats) -> tuple[float, Floats]:
    """Each person's pull on it. Their squares sum to its variance."""
    level = np.unique(score, return_inverse=True)[1]
    cases, others = (np.bincount(level, weight * side) / (weight @ side) for side in (label, ~label))
    beaten, beating = others.cumsum() - others / 2, 1 - cases.cumsum() + cases / 2
    value, people = cases @ beaten, np.where(label, label.sum(), (~label).sum())
    part = weight / np.where(label, weight @ label, weight @ ~label) * np.sqrt(people / (people - 1).clip(min=1))
    return value, part * (np.where(label, beaten[level], beating[level]) - value)


def losses(label: Flags, chance: Floats) -> Floats:
    """Each person's log loss."""
    return -np.log(np.where(label, chance, 1 - chance).clip(min=1e-6))


def mean(values: Floats, weight: Floats) -> Estimate:
    value = np.average(values, weights=weight)
    return _either_way(value, np.linalg.norm(weight * (values - value)) / weight.sum())


def _either_way(value: float, error: Any) -> Estimate:
    return Estimate(*np.round([value, value - Z * error, value + Z * error], 5).tolist())


def share(flags: Flags, weight: Floats | None = None) -> Estimate:
    weight = _or_ones(weight, flags)
    return weighted_share(*(float(weight**power @ side) for power in (1, 2) for side in (flags, ~flags)))


def roc(label: Flags, score: Floats, weight: Floats | None = None) -> tuple[Floats, Floats]:
    """From the highest score down: the share of the others who are tested, and the share of cases found."""
    level, weight = np.unique(-score, return_inverse=True)[1], _or_ones(weight, label)
    others, cases = (np.append(0, np.bincount(level, weight * side).cumsum()) for side in (~label, label))
    return others / others[-1], cases / cases[-1]


def on_the_grid(x: Floats, y: Floats) -> list[list[float]]:
    return np.column_stack([GRID, np.interp(GRID, x, y)]).round(4).tolist()


def calibration_bins(label: Flags, chance: Floats, weight: Floats | None = None) -> list[list[float]]:
    """For each bin: the mean chance, and the share found with its interval."""
    bins = np.searchsorted(np.quantile(chance, CALIBRATION_EDGES), chance) if len(chance) else chance
    members, weight = (bins == number for number in np.unique(bins)), _or_ones(weight, label)
    return [
        [round(float(np.average(chance[rows], weights=weight[rows])), 4), *share(label[rows], weight[rows])]
        for rows in members
        if rows.sum() >= FEWEST_IN_A_BIN
    ]


def confusion(labels: np.ndarray, called: np.ndarray, classes: int) -> np.ndarray:
    """[true class, called class]"""
    return np.bincount(labels * classes + called, minlength=classes**2).reshape(classes, classes)


def classification(labels: np.ndarray, chances: Floats, called: np.ndarray | None = None) -> dict[str, float]:
    """The papers' measures, with each person called their likeliest class unless `called` says otherwise.

    With two classes they are about diabetes. With three, each is the mean over one class against the rest.
    """
    classes = chances.shape[1]
    counts = confusion(labels, chances.argmax(axis=1) if called is None else called, classes).astype(float)
    right, true, said, people = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    each = {
        "auc": np.array([auc(labels == one, chances[:, one]).value for one in range(classes)]),
        "sensitivity": right / true,
        "specificity": 1 - (said - right) / (people - true),
        "precision": right / said.clip(min=1),
        "f1": 2 * right / (true + said),
    }
    spreads = np.sqrt((people**2 - said @ said) * (people**2 - true @ true))
    figures = {name: values[1] if classes == 2 else values.mean() for name, values in each.items()}
    figures |= {"accuracy": right.sum() / people, "mcc": (people * right.sum() - true @ said) / max(spreads, 1)}
    return {name: round(float(value), 4) for name, value in figures.items()}


def observed_over_expected(label: Flags, chance: Floats, weight: Floats | None = None) -> Estimate:
    return Estimate(*(np.array(share(label, weight)) / np.average(chance, weights=weight)).round(3).tolist())


def calibration_slope(label: Flags, chance: Floats) -> Estimate:
    """Under 1, the chances are too extreme."""
    design = np.column_stack([logit(chance.clip(1e-6, 1 - 1e-6)), np.ones(len(chance))])
    line = fit_rising(design[:, :1], label, np.ones(len(label)), np.ones(1))
    fitted = expit(design @ line)
    return _around(line[0], np.sqrt(np.linalg.pinv(design.T * fitted * (1 - fitted) @ design)[0, 0]))


@dataclass(frozen=True)
class Scored:
    """People with their chances, their tests' verdicts and their ADA scores."""

    p_diabetes: Floats
    p_prediabetes: Floats
    diabetes: Flags
    prediabetes: Flags
    for_calibration: Flags
    ada: Floats
    row: np.ndarray  # in the cohort

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def ada_refers(self) -> Flags:
        return self.ada >= TEST_FROM

    @property
    def turn(self) -> np.ndarray:
        """Each person's place, from 0, when the highest chance is tested first."""
        return np.argsort(-self.p_diabetes, kind="stable").argsort()

    @property
    def refers(self) -> Flags:
        """As many people as the ADA test refers."""
        return self.turn < self.ada_refers.sum()

    @property
    def missed(self) -> int:
        return int((self.diabetes & ~self.refers).sum())

    @property
    def ada_missed(self) -> int:
        return int((self.diabetes & ~self.ada_refers).sum())

    @property
    def tests_to_match(self) -> int:
        """The tests that it takes to find as many cases as the ADA test finds."""
        return int(np.sort(self.turn[self.diabetes])[: self.diabetes[self.ada_refers].sum()].max(initial=-1) + 1)
