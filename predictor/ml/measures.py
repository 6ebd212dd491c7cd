"""How well a set of chances finds cases, and how true they are. Intervals are 95 %."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit
from scipy.stats import binomtest, rankdata

from predictor.clinical.ada import TEST_FROM

from .calibration import fit_rising
from .table import Flags, Floats

Z = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def _around(value: float, error: float, most: float = np.inf) -> Estimate:
    return Estimate(*np.clip([value, value - Z * error, value + Z * error], 0, most).round(4).tolist())


def mixed(label: Flags) -> bool:
    return 1 < label.sum() < len(label) - 1


def auc(label: Flags, score: Floats) -> Estimate:
    """With DeLong's interval."""
    ranks = rankdata(score)
    beaten = (ranks[label] - rankdata(score[label])) / (~label).sum()  # by each case, as a share of the others
    beating = (ranks[~label] - rankdata(score[~label])) / label.sum()
    return _around(beaten.mean(), np.sqrt(beaten.var(ddof=1) / len(beaten) + beating.var(ddof=1) / len(beating)), 1)


def share(flags: Flags) -> Estimate:
    """With Wilson's interval."""
    test = binomtest(int(flags.sum()), len(flags))
    return Estimate(*np.round([test.statistic, *test.proportion_ci(method="wilson")], 4).tolist())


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


def observed_over_expected(label: Flags, chance: Floats) -> Estimate:
    return Estimate(*(np.array(share(label)) / chance.mean()).round(3).tolist())


def calibration_slope(label: Flags, chance: Floats) -> Estimate:
    """Under 1, the chances are too extreme."""
    design = np.column_stack([logit(chance), np.ones(len(chance))])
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
