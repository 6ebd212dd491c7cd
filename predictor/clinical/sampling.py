"""A clinic mostly tests those at high risk. This lets the tested stand for everyone who was screened."""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from .ada import TEST_FROM, ada_score
from .answers import Answers
from .catalogue import FASTING, HBA1C
from .terms import Band

Z = 1.96
MATTERS = 1.15  # found ÷ predicted, either way
# Of the 837 cases in NHANES 2001-2016 who had both tests, the share that each test finds alone.
FINDS_ALONE = {HBA1C: 0.53, FASTING: 0.84}
FEWEST_IN_A_STRATUM = 20  # tested people
REASONS_TO_TEST = ("prediabetes_history", "gestational_diabetes", "other_reason_to_test")


class Stratum(IntEnum):
    """People whom a clinic is about equally keen to test."""

    NOT_ADVISED = 0
    ADVISED = 1
    RAISED = 2
    HIGH = 3
    SYMPTOMS = 4

    @property
    def label(self) -> str:
        return ("Low band, no test advised", "Low band, test advised", "Raised band", "High band", "Symptoms")[self]


class Estimate(NamedTuple):
    """With its 95 % interval."""

    value: float
    low: float
    high: float


def stratum(answers: Answers, band: Band | None) -> Stratum:
    if answers.symptoms:
        return Stratum.SYMPTOMS
    if band in (Band.RAISED, Band.HIGH):
        return Stratum[band.name]
    return Stratum(ada_score(answers) >= TEST_FROM or any(map(answers.yes, REASONS_TO_TEST)))


def weights(screened: Mapping[int, int], tested: Mapping[int, int]) -> dict[int, float]:
    """How many people each tested one stands for, by stratum. The mean over the tested is 1.

    A stratum with few tests joins the one above it, so that no single result decides everything. One with none
    goes unrepresented, and those with symptoms, whose results no model foresees, keep their share of the rest.
    """
    groups: list[list[int]] = [[]]
    for one in sorted(one for one in tested if tested[one] and one != Stratum.SYMPTOMS):
        if sum(tested[member] for member in groups[-1]) >= FEWEST_IN_A_STRATUM:
            groups.append([])
        groups[-1].append(one)
    each = {
        one: sum(screened[member] for member in group) / sum(tested[member] for member in group)
        for group in groups
        for one in group
    }
    if symptomatic := tested.get(Stratum.SYMPTOMS):
        others = sum(screened.values()) - screened[Stratum.SYMPTOMS]
        represented = sum(screened[one] for one in each) / others if each else 1
        each[Stratum.SYMPTOMS] = represented * screened[Stratum.SYMPTOMS] / symptomatic
    people = sum(tested[one] * weight for one, weight in each.items())
    return {one: weight * sum(tested.values()) / people for one, weight in each.items()}


def finds(answers: Answers) -> float:
    """The share of cases that this person's tests can be counted on to find."""
    return min(1.0, sum(share for test, share in FINDS_ALONE.items() if answers.usable(test)))


def off(ratio: Estimate, least_found: float) -> str:
    """From found ÷ predicted: `low` or `high` where the chances clearly are. Otherwise empty.

    Single tests explain a ratio down to `least_found`.
    """
    if ratio.low > 1 and ratio.value > MATTERS:
        return "low"
    return "high" if ratio.high < least_found and ratio.value < least_found / MATTERS else ""


def weighted_share(yes: float, no: float, yes_squared: float, no_squared: float) -> Estimate:
    """From the sums of the weights, and of their squares. It is Wilson's interval, on the effective sample size."""
    total = yes + no
    share = yes / total
    variance = (yes_squared * (1 - share) ** 2 + no_squared * share**2) / total**2
    people = share * (1 - share) / variance if yes and no else total**2 / (yes_squared + no_squared)
    middle, spread = share + Z**2 / 2 / people, Z * math.sqrt(share * (1 - share) / people + (Z / 2 / people) ** 2)
    low, high = ((middle + side * spread) / (1 + Z**2 / people) for side in (-1, 1))
    return Estimate(round(share, 4), round(max(low, 0), 4), round(min(high, 1), 4))
