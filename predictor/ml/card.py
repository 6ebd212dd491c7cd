"""The numbers behind a model card. They are aggregates, since a model file holds no person's row."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_curve

from predictor.clinical.catalogue import AGE, SCREENING

from . import checks
from .cohort import Cohort
from .evaluation import Figures, score_tiers
from .measures import Scored, auc, mixed, observed_over_expected, share
from .model import Model
from .severity import CANDIDATES
from .table import MODEL_FIELDS, YES, Flags, Floats, Table, bmi, take, without

DETAILED = ("phone", "labs", "random_glucose")
GRID = np.linspace(0, 1, 51) ** 2  # closer together where the curves bend
CALIBRATION_EDGES = (0.2, 0.4, 0.6, 0.75, 0.85, 0.95)  # quantiles; most people's chance is near zero
AGE_GROUPS = (("Under 40", 0, 40), ("40 to 59", 40, 60), ("60 and over", 60, 200))
FEWEST_CASES, FEWEST_IN_A_BIN, MOST_CHECKED = 10, 20, 2000


def describe(model: Model, learned_from: Cohort, measured_on: Cohort) -> Figures:
    """`model` has seen only the first cohort."""
    tiers, table = score_tiers(model.risk.predict_proba, measured_on), measured_on.table
    some = _sample(measured_on)
    return {
        "participants": [_participants(cohort) for cohort in (learned_from, measured_on)],
        "curves": {name: _curves(scored) for name, scored in tiers.items() if name in DETAILED},
        "subgroups": {name: list(_subgroups(scored, table)) for name, scored in tiers.items() if name in DETAILED},
        "wrong_way": checks.wrong_way(model.risk, some),
        "blank_shifts": checks.blank_shifts(model.risk, some, "phone"),
        "checked": len(some["sex"]),
        "descriptors": descriptors(model),
    }


def descriptors(model: Model) -> dict[str, list[str]]:
    return {basis.value: [CANDIDATES[basis][name].label for name in g.scales] for basis, g in model.graders.items()}


def predictors(model: Model, learned_from: Cohort) -> list[str]:
    """The fields that make any difference. Those that the data lacked make none."""
    some = _sample(learned_from)
    whole = model.risk.logits(some)
    return [
        f.name for f in MODEL_FIELDS if f.required or not np.allclose(model.risk.logits(without(some, [f.name])), whole)
    ]


def _sample(cohort: Cohort) -> Table:
    return take(cohort.table, np.random.default_rng(0).permutation(len(cohort))[:MOST_CHECKED])


def _groups(table: Table) -> Iterator[tuple[str, Flags]]:
    def choices(name: str) -> Iterator[tuple[str, Flags]]:
        return ((label, table[name] == code) for code, label in enumerate(SCREENING.by_name[name].choices.values()))

    yield from choices("sex")
    yield from ((label, (table[AGE] >= first) & (table[AGE] < last)) for label, first, last in AGE_GROUPS)
    yield from choices("ethnicity")
    yield "Ethnicity not known", np.isnan(table["ethnicity"])


def _participants(cohort: Cohort) -> Figures:
    table = cohort.table
    traits = [
        *_groups(table),
        ("BMI from 30", bmi(table) >= 30),
        *((SCREENING.by_name[name].label, table[name] == YES) for name in ("family_diabetes", "prediabetes_history")),
        ("Waist not known", np.isnan(table["waist_cm"])),
        ("Had both tests", cohort.both_tests),
    ]
    shares = [(label, round(float(rows.mean()), 3)) for label, rows in traits]
    return {"people": len(cohort), "cases": int(cohort.diabetes.sum()), "shares": shares}


def _subgroups(scored: Scored, table: Table) -> Iterator[Figures]:
    """Who is tested is decided across everyone, as on a worklist, and then counted within each group."""
    refers = scored.refers
    for label, rows in _groups(take(table, scored.row)):
        group, cases, judged = scored[rows], rows & scored.diabetes, scored[rows & scored.for_calibration]
        figures: Figures = {"group": label, "people": int(rows.sum()), "cases": int(cases.sum())}
        if cases.sum() >= FEWEST_CASES and mixed(group.diabetes):
            figures |= {"auc": auc(group.diabetes, group.p_diabetes), "found": share(refers[cases])}
            figures["ada_found"] = share(scored.ada_refers[cases])
        if judged.diabetes.sum() >= FEWEST_CASES:
            figures["observed_over_expected"] = observed_over_expected(judged.diabetes, judged.p_diabetes)
        if rows.any():
            yield figures


def _curves(scored: Scored) -> Figures:
    judged, curves = scored[scored.for_calibration], {}
    for prefix, score in (("", scored.p_diabetes), ("ada_", scored.ada)):
        false_alarms, found, _ = roc_curve(scored.diabetes, score)
        tested = np.average([found, false_alarms], axis=0, weights=np.bincount(scored.diabetes)[::-1])
        curves[f"{prefix}roc"], curves[f"{prefix}yield"] = (
            _on_the_grid(false_alarms, found),
            _on_the_grid(tested, found),
        )
    return curves | {
        "calibration": _calibration(judged.diabetes, judged.p_diabetes),
        "prediabetes_calibration": _calibration(judged.prediabetes, judged.p_prediabetes),
    }


def _on_the_grid(x: Floats, y: Floats) -> list[list[float]]:
    return np.column_stack([GRID, np.interp(GRID, x, y)]).round(4).tolist()


def _calibration(label: Flags, chance: Floats) -> list[list[float]]:
    """For each bin: the mean chance, and the share found with its interval."""
    bins = np.searchsorted(np.quantile(chance, CALIBRATION_EDGES), chance) if len(chance) else chance
    members = (bins == number for number in np.unique(bins))
    return [
        [round(float(chance[rows].mean()), 4), *share(label[rows])] for rows in members if rows.sum() >= FEWEST_IN_A_BIN
    ]
