"""Trains a screening model: once on most of the data to measure it honestly, then again on all of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from predictor.clinical.catalogue import AGE, RANDOM, SCREENING
from predictor.clinical.terms import Basis

from . import card
from .clustering import fit_grader
from .cohort import Cohort, Subject
from .downloads import DataError
from .evaluation import evaluate
from .fitting import fit_risk
from .loop import Progress
from .model import SHIPPED, Model
from .nhanes_files import describe
from .risk import RecipeCore
from .seen import remember
from .table import MODEL_FIELDS, Floats, Table, usual_value

FEWEST_OF_EACH = 50


def train(subjects: Sequence[Subject], source: str, recipe: str, seed: int, progress: Progress) -> Model:
    everyone = Cohort(subjects)
    people, cases = len(everyone), int(everyone.diabetes.sum())
    if min(cases, people - cases) < FEWEST_OF_EACH:
        raise DataError(
            f"Training needs at least {FEWEST_OF_EACH} undiagnosed adults with an HbA1c or fasting glucose in the "
            f"diabetes range, and as many below it. This data has {cases:,} and {people - cases:,}."
        )
    kept, held_out, which = split(subjects, seed)
    first = fit(kept, recipe, seed, lambda done: progress(0.45 * done))
    figures = {"on": which, **evaluate(first, held_out)}
    described = card.describe(first, Cohort(kept), Cohort(held_out))
    model = fit(subjects, recipe, seed, lambda done: progress(0.45 + 0.55 * done))
    trained_on = {"source": source, "people": people, "cases": cases, "survey": bool(subjects[0].cycle)}
    reads = {"descriptors": card.descriptors(model), "predictors": card.predictors(model, everyone)}
    return replace(
        model, about=model.about | reads | {"trained_on": trained_on, "held_out": figures, "card": described}
    )


def fit(subjects: Sequence[Subject], recipe: str, seed: int, progress: Progress) -> Model:
    cohort = Cohort(subjects)
    # Choosing descriptors needs complications to rank them by, which only NHANES has.
    fitted = {basis: grader for basis in Basis if (grader := fit_grader(subjects, basis))}
    refitted = len(fitted) == len(Basis)
    graders = fitted if refitted else _shipped().graders
    about = {"questionnaire": SCREENING.name, "recipe": recipe, "seed": seed, "severity_refitted": refitted}
    typical = _typical(cohort.table)
    if (absent := np.isnan(typical[AGE])).any():  # nobody of that sex
        typical = {name: np.where(absent, usual, typical[name]) for name, usual in _shipped().typical.items()}
    risk = fit_risk(cohort, recipe, seed, progress)
    if isinstance(risk.core, RecipeCore):
        about["method"] = risk.core.method
        # With no typical value, an answer that selection dropped is never a reason.
        typical |= {name: np.full(2, np.nan) for name in typical.keys() - {RANDOM, *risk.core.fields}}
    return Model(risk, graders, typical, remember(cohort.keys), about)


def _shipped() -> Model:
    return Model.from_bytes(SHIPPED.read_bytes())


def split(subjects: Sequence[Subject], seed: int) -> tuple[list[Subject], list[Subject], str]:
    """Hold out the latest quarter of the survey cycles, or else a fifth of the people."""
    cycles = sorted({subject.cycle for subject in subjects})
    if len(cycles) > 1:
        latest = cycles[-max(1, len(cycles) // 4) :]
        held, which = np.array([subject.cycle in latest for subject in subjects]), describe(latest)
    else:
        # One person's visits stay on one side, and so do repeated rows.
        visits = Counter(subject.id for subject in subjects if subject.id)
        groups = [
            s.id if visits[s.id] > 1 else " ".join(sorted(f"{name}={v.typed}" for name, v in s.answers.items()))
            for s in subjects
        ]
        cases = [s.has_diabetes and not s.answers.yes("known_diabetes") for s in subjects]
        fold = next(StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(groups, cases, groups))[1]
        held, which = np.isin(np.arange(len(subjects)), fold), "a random fifth of the rows"
    sides = [[s for s, out in zip(subjects, held, strict=True) if out == side] for side in (False, True)]
    return sides[0], sides[1], which


def _typical(table: Table) -> dict[str, Floats]:
    """By sex."""
    return {
        field.name: np.array([usual_value(table[field.name][table["sex"] == sex], field) for sex in (0, 1)])
        for field in MODEL_FIELDS
    }
