"""Measures a model on people with blood tests, beside the ADA risk test."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from predictor.clinical.catalogue import RANDOM
from predictor.clinical.sampling import Estimate
from predictor.clinical.terms import Basis

from .clustering import gradable
from .cohort import Cohort, Subject
from .downloads import DataError
from .measures import Scored, auc, calibration_slope, mixed, observed_over_expected
from .model import Model
from .seen import share_seen
from .severity import GRADES, Grader
from .table import LABS, OPTIONAL, VITALS, VITALS_AND_LABS, Floats, Table, tabulate, without

Figures = dict[str, Any]
HIDDEN_FROM = {
    "required": OPTIONAL,
    "phone": [*VITALS_AND_LABS, RANDOM],
    "vitals": [*LABS, RANDOM],
    "labs": [RANDOM],
    "random_glucose": VITALS_AND_LABS,
}


def evaluate(model: Model, subjects: Sequence[Subject]) -> Figures:
    cohort = Cohort(subjects)
    return figures(model, cohort, score_tiers(model.risk.predict_proba, cohort), subjects)


def figures(model: Model, cohort: Cohort, tiers: dict[str, Scored], subjects: Sequence[Subject]) -> Figures:
    return {
        "people": len(cohort),
        "cases": int(cohort.diabetes.sum()),
        "calibrated_on": "both_tests" if cohort.tested_twice_at_random else "everyone",
        "share_trained_on": share_seen(model.seen, cohort.keys),
        "tiers": {name: _tier(scored) for name, scored in tiers.items()},
        "severity": {basis.value: grades(model.graders[basis], subjects) for basis in Basis},
    }


def score_tiers(predict_proba: Callable[[Table], Floats], cohort: Cohort) -> dict[str, Scored]:
    """The tiers that this cohort can measure."""
    if not mixed(cohort.diabetes):
        raise DataError(
            f"Of {len(cohort):,} undiagnosed adults with an HbA1c or fasting glucose, {cohort.diabetes.sum():,} "
            "are in the diabetes range. Measuring a model needs at least two who are and two who are not."
        )
    included = {"random_glucose": ~np.isnan(cohort.table[RANDOM])}
    for tier, names in (("vitals", VITALS), ("labs", LABS)):
        # Where nearly everyone has them, the few without stay in, so that the tiers compare like with like.
        has_some = ~np.isnan(np.stack([cohort.table[name] for name in names])).all(axis=0)
        included[tier] = has_some | (has_some.mean() >= 0.9)
    known = (cohort.diabetes, cohort.prediabetes, cohort.for_calibration, cohort.ada, np.arange(len(cohort)))
    tiers = {}
    for name, hidden in HIDDEN_FROM.items():
        if mixed(cohort.diabetes[rows := included.get(name, np.full(len(cohort), True))]):
            chances = predict_proba(without(cohort.table, hidden))
            tiers[name] = Scored(chances[:, 0], chances[:, 1], *known)[rows]
    return tiers


def _tier(scored: Scored) -> Figures:
    judged = scored[scored.for_calibration]
    estimates: dict[str, Estimate] = {
        "auc": auc(scored.diabetes, scored.p_diabetes),
        "ada_auc": auc(scored.diabetes, scored.ada),
    }
    for prefix, label, chance in (
        ("", judged.diabetes, judged.p_diabetes),
        ("prediabetes_", judged.prediabetes, judged.p_prediabetes),
    ):
        if mixed(label):
            estimates[f"{prefix}observed_over_expected"] = observed_over_expected(label, chance)
            estimates[f"{prefix}calibration_slope"] = calibration_slope(label, chance)
    return {
        "people": len(scored.diabetes),
        "cases": int(scored.diabetes.sum()),
        "tests": int(scored.ada_refers.sum()),
        "missed": scored.missed,
        "ada_missed": scored.ada_missed,
        "tests_to_match": scored.tests_to_match,
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
    }


def grades(grader: Grader, subjects: Sequence[Subject]) -> Figures:
    people = gradable(subjects, grader.basis)
    answers = [subject.answers for subject in people]
    table = tabulate(answers)
    # A provisional grade is for people without a test, so no floor from a test may help it here.
    ranks = (
        np.array([grade.severity.rank for grade in grader.grade(answers, table)])
        if grader.basis is Basis.MEASURED
        else grader.ranks(table)
    )
    yardsticks = {name: np.array([getattr(s, name) for s in people]) for name in ("albuminuria", "retinopathy")}
    return {
        grade.value: {"people": int((ranks == rank).sum())}
        | {name: _share(values[ranks == rank]) for name, values in yardsticks.items()}
        for rank, grade in enumerate(GRADES)
    }


def _share(values: Floats) -> float | None:
    return None if np.isnan(values).all() else round(float(np.nanmean(values)), 3)
