"""Trains a screening model on a survey: once on most of it to measure it honestly, then again on all of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from predictor.clinical.catalogue import AGE, FASTING, RANDOM, SCREENING
from predictor.clinical.retraining import Depth
from predictor.clinical.terms import Basis

from . import card, evaluation
from .bench import Bench
from .clustering import fit_grader
from .cohort import TELLING, Cohort, Subject, shares
from .downloads import DataError
from .fitting import fit_risk
from .folds import folds, same_person
from .model import SHIPPED, Model
from .nhanes_files import describe
from .progress import UNWATCHED, Progress
from .risk import RecipeCore
from .seen import remember
from .table import MODEL_FIELDS, Flags, Floats, Table, usual_value

FEWEST_OF_EACH = 50


def train(subjects: Sequence[Subject], source: str, recipe: str, seed: int, progress: Progress) -> Model:
    require_cases(everyone := Cohort(subjects), FEWEST_OF_EACH)
    kept, held_out, which = split(subjects, seed)
    measured_on = Cohort(held_out)
    first = fit(kept, recipe, seed, progress.part(0.02, 0.42, "Training, to measure it"), measured_on)
    progress.part(0.42, 0.48, "Measuring it")
    tiers, bench = evaluation.score_tiers(first.risk.predict_proba, measured_on), Bench.of_cohort(measured_on)
    about: dict[str, Any] = {
        "held_out": {"on": which, **evaluation.figures(first, measured_on, tiers, held_out)},
        "card": card.describe(first, Cohort(kept), measured_on, tiers, card.MOST_CHECKED),
        "summary": bench.summary(bench.scores(first)),
    }
    model = fit(subjects, recipe, seed, progress.part(0.48, 1, "Training on all the rows"))
    about |= {
        "trained_on": trained_on(Depth.AFRESH, source, everyone) | {"survey": bool(everyone.cycle.all())},
        "learned_own_rows": not everyone.cycle.all(),
        "earlier": [],
        "population": shares(everyone.traits),
        "descriptors": card.descriptors(model),
        "predictors": card.predictors(model, everyone),
    }
    return replace(model, about=model.about | about)


def require_cases(cohort: Cohort, fewest: int, whose: str = "This data has") -> None:
    cases, others = cohort.distinct
    if min(cases, others) < fewest:
        raise DataError(
            f"This needs at least {fewest} undiagnosed adults with an HbA1c or fasting glucose in the "
            f"diabetes range, and as many below it. {whose} {cases:,} and {others:,}."
        )


def trained_on(depth: Depth, source: str, cohort: Cohort) -> dict[str, Any]:
    cases = cohort.diabetes[cohort.weight > 0]
    return {"depth": depth, "source": source, "people": len(cases), "cases": int(cases.sum())}


def fit(
    subjects: Sequence[Subject], recipe: str, seed: int, progress: Progress = UNWATCHED, held_out: Cohort | None = None
) -> Model:
    cohort = Cohort(subjects)
    # Choosing descriptors needs complications to rank them by, which only NHANES has.
    fitted = {basis: grader for basis in Basis if (grader := fit_grader(subjects, basis))}
    refitted = len(fitted) == len(Basis)
    graders = fitted if refitted else shipped().graders
    about = {"questionnaire": SCREENING.name, "recipe": recipe, "seed": seed, "severity_refitted": refitted}
    typical = typical_of(cohort.table)
    if (absent := np.isnan(typical[AGE])).any():  # nobody of that sex
        typical |= {name: np.where(absent, usual, typical[name]) for name, usual in shipped().typical.items()}
    risk = fit_risk(cohort, recipe, seed, progress.part(0.05, 0.95), held_out)
    if isinstance(risk.core, RecipeCore):
        about["method"] = risk.core.method
        # With no typical value, an answer that selection dropped is never a reason.
        typical |= {name: np.full(2, np.nan) for name in typical.keys() - {RANDOM, *risk.core.fields}}
    return Model(risk, graders, typical, remember(cohort.keys), about)


def shipped() -> Model:
    return Model.from_bytes(SHIPPED.read_bytes())


def split(subjects: Sequence[Subject], seed: int) -> tuple[list[Subject], list[Subject], str]:
    """Hold out the latest quarter of the survey cycles, or else a fifth of the people."""
    cycles = sorted({subject.cycle for subject in subjects} - {0})
    if len(cycles) > 1:
        latest = cycles[-max(1, len(cycles) // 4) :]
        held, which = np.array([subject.cycle in latest for subject in subjects]), describe(latest)
    else:
        held, which = deal(subjects, 5, seed)[0], "a random fifth of the rows"
    return list(compress(subjects, ~held)), list(compress(subjects, held)), which


def deal(subjects: Sequence[Subject], count: int, seed: int) -> list[Flags]:
    """Each fold's held-out rows. One person's rows stay in one fold, and so do repeated rows."""
    values = np.array([[s.answers.number(name) for name in (*TELLING, FASTING)] for s in subjects], dtype=float)
    groups = same_person(values, [subject.id or f"row {row}" for row, subject in enumerate(subjects)])
    cases = np.array([s.has_diabetes and not s.answers.yes("known_diabetes") for s in subjects])
    return folds(cases, groups, count, seed)


def typical_of(table: Table) -> dict[str, Floats]:
    """By sex."""
    return {
        field.name: np.array([usual_value(table[field.name][table["sex"] == sex], field) for sex in (0, 1)])
        for field in MODEL_FIELDS
    }
