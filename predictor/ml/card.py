"""The numbers behind a model card. They are aggregates, since a model file holds no person's row."""

from collections.abc import Iterator

import numpy as np

from predictor.clinical.traits import BITS, SUBGROUPS

from . import checks
from .cohort import Cohort, shares
from .evaluation import Figures
from .measures import (
    FEWEST_IN_A_GROUP,
    Scored,
    auc,
    calibration_bins,
    mixed,
    observed_over_expected,
    on_the_grid,
    roc,
    share,
)
from .model import Model
from .severity import CANDIDATES
from .table import MODEL_FIELDS, Table, take, without

DETAILED = ("phone", "labs", "random_glucose")
MOST_CHECKED = 2000


def describe(model: Model, learned_from: Cohort, measured_on: Cohort, tiers: dict[str, Scored], most: int) -> Figures:
    """`tiers` come from fits that had not seen those people. Its behaviour is checked on `most` of them."""
    some, detailed = _sample(measured_on, most), {name: tiers[name] for name in DETAILED if name in tiers}
    return {
        "participants": [_participants(cohort) for cohort in (learned_from, measured_on)],
        "curves": {name: _curves(scored) for name, scored in detailed.items()},
        "subgroups": {name: list(_subgroups(scored, measured_on)) for name, scored in detailed.items()},
        "wrong_way": checks.wrong_way(model.risk, some),
        "blank_shifts": checks.blank_shifts(model.risk, some, "phone"),
        "checked": len(some["sex"]),
        "descriptors": descriptors(model),
    }


def descriptors(model: Model) -> dict[str, list[str]]:
    return {basis.value: [CANDIDATES[basis][name].label for name in g.scales] for basis, g in model.graders.items()}


def predictors(model: Model, learned_from: Cohort) -> list[str]:
    """The fields that make any difference. Those that the data lacked make none."""
    some = _sample(learned_from, MOST_CHECKED)
    whole = model.risk.logits(some)
    return [
        f.name for f in MODEL_FIELDS if f.required or not np.allclose(model.risk.logits(without(some, [f.name])), whole)
    ]


def _sample(cohort: Cohort, most: int) -> Table:
    return take(cohort.table, np.random.default_rng(0).permutation(len(cohort))[:most])


def _participants(cohort: Cohort) -> Figures:
    more = {"Waist not known": np.isnan(cohort.table["waist_cm"]), "Had both tests": cohort.both_tests}
    found = shares(cohort.traits) | {label: round(float(rows.mean()), 3) for label, rows in more.items()}
    return {"people": len(cohort), "cases": int(cohort.diabetes.sum()), "shares": list(found.items())}


def _subgroups(scored: Scored, cohort: Cohort) -> Iterator[Figures]:
    """Who is tested is decided across everyone, as on a worklist, and then counted within each group."""
    refers = scored.refers
    for label in SUBGROUPS:
        rows = cohort.traits[scored.row] & BITS[label] > 0
        group, cases, judged = scored[rows], rows & scored.diabetes, scored[rows & scored.for_calibration]
        figures: Figures = {"group": label, "people": int(rows.sum()), "cases": int(cases.sum())}
        if cases.sum() >= FEWEST_IN_A_GROUP and mixed(group.diabetes):
            figures |= {"auc": auc(group.diabetes, group.p_diabetes), "found": share(refers[cases])}
            figures["ada_found"] = share(scored.ada_refers[cases])
        if judged.diabetes.sum() >= FEWEST_IN_A_GROUP:
            figures["observed_over_expected"] = observed_over_expected(judged.diabetes, judged.p_diabetes)
        if rows.sum() >= FEWEST_IN_A_GROUP:  # fewer would tell of individuals
            yield figures


def _curves(scored: Scored) -> Figures:
    judged, curves = scored[scored.for_calibration], {}
    for prefix, score in (("", scored.p_diabetes), ("ada_", scored.ada)):
        false_alarms, found = roc(scored.diabetes, score)
        tested = np.average([found, false_alarms], axis=0, weights=np.bincount(scored.diabetes)[::-1])
        curves[f"{prefix}roc"], curves[f"{prefix}yield"] = on_the_grid(false_alarms, found), on_the_grid(tested, found)
    return curves | {
        "calibration": calibration_bins(judged.diabetes, judged.p_diabetes),
        "prediabetes_calibration": calibration_bins(judged.prediabetes, judged.p_prediabetes),
    }
