"""Measures a model on people with blood tests, beside the ADA risk test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from predictor.clinical.ada import TEST_FROM, ada_score
from predictor.clinical.catalogue import RANDOM
from predictor.clinical.terms import Basis

from .calibration import fit_platt
from .clustering import gradable
from .cohort import Cohort, Subject
from .model import Model
from .nhanes_files import DataError
from .seen import share_seen
from .severity import GRADES
from .table import VITALS_AND_LABS, Flags, Floats, tabulate, without

Figures = dict[str, Any]


def evaluate(model: Model, subjects: Sequence[Subject]) -> Figures:
    cohort = Cohort(subjects)
    if not _mixed(cohort.diabetes):
        raise DataError(
            f"Of {len(cohort):,} undiagnosed adults with an HbA1c or fasting glucose, {cohort.diabetes.sum():,} "
            "are in the diabetes range. Measuring a model needs some who are and some who are not."
        )
    ada = np.array([ada_score(subject.answers) for subject in cohort.subjects])
    everyone = np.full(len(cohort), True)
    has_labs = any(not np.isnan(cohort.table[name]).all() for name in VITALS_AND_LABS)
    tiers = {
        "phone": (everyone, [*VITALS_AND_LABS, RANDOM]),
        "labs": (everyone & has_labs, [RANDOM]),
        "random_glucose": (~np.isnan(cohort.table[RANDOM]), VITALS_AND_LABS),
    }
    return {
        "people": len(cohort),
        "cases": int(cohort.diabetes.sum()),
        "share_trained_on": share_seen(model.seen, cohort.subjects),
        "tiers": {
            name: _tier(model.risk.predict_proba(without(cohort.table, hidden)), cohort, ada, rows)
            for name, (rows, hidden) in tiers.items()
            if _mixed(cohort.diabetes[rows])
        },
        "severity": {basis.value: _grades(model, subjects, basis) for basis in Basis},
    }


def _mixed(label: Flags) -> bool:
    return 0 < label.sum() < len(label)


def _tier(chances: Floats, cohort: Cohort, ada: np.ndarray, rows: Flags) -> Figures:
    risk, label, referred = chances[rows, 0], cohort.diabetes[rows], ada[rows] >= TEST_FROM
    figures = {
        "people": len(label),
        "cases": int(label.sum()),
        "auc": round(roc_auc_score(label, risk), 4),
        "ada_auc": round(roc_auc_score(label, ada[rows]), 4),
        # Both refer as many people as the ADA test does; the model takes the highest risks first.
        "tests": int(referred.sum()),
        "missed": int(label[np.argsort(-risk, kind="stable")[referred.sum() :]].sum()),
        "ada_missed": int(label[~referred].sum()),
    }
    both = rows & cohort.both_tests
    if _mixed(cohort.diabetes[both]):
        slope = fit_platt(logit(chances[both, 0]), cohort.diabetes[both], np.ones(both.sum()))[0]
        figures |= {
            "observed_over_expected": round(float(cohort.diabetes[both].sum() / chances[both, 0].sum()), 3),
            "calibration_slope": round(float(slope), 3),
        }
    return figures


def _grades(model: Model, subjects: Sequence[Subject], basis: Basis) -> Figures:
    people = gradable(subjects, basis)
    answers = [subject.answers for subject in people]
    table, grader = tabulate(answers), model.graders[basis]
    # A provisional grade is for people without a test, so no floor from a test may help it here.
    ranks = (
        np.array([grade.severity.rank for grade in grader.grade(answers, table)])
        if basis is Basis.MEASURED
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
