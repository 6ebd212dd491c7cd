"""The model's figure for people like this one who weigh less, or who exercise."""

from collections.abc import Sequence

import numpy as np

from predictor.clinical.answers import Answers
from predictor.clinical.changes import LIGHTER, open_to
from predictor.clinical.outcome import Comparison
from predictor.clinical.terms import Change

from .risk import NetworkCore, RiskModel
from .table import YES, Floats, Table, take

WAIST_POWER = 2 / 3  # Among NHANES adults of one sex, age and height, the waist grows as this power of the weight.


def reweighed(table: Table, scale: Floats | float) -> Table:
    """With the waist to match. The highest weight stays, since nobody can change that."""
    return table | {"weight_kg": table["weight_kg"] * scale, "waist_cm": table["waist_cm"] * scale**WAIST_POWER}


def chances_and_comparisons(
    model: RiskModel, people: Sequence[Answers], table: Table
) -> tuple[Floats, list[tuple[Comparison, ...]]]:
    """In one pass through the model, since each pass has a fixed cost that dwarfs a few rows."""
    changes = [open_to(answers) for answers in people]
    flat = [change for some in changes for change in some]
    others = take(table, np.repeat(np.arange(len(people)), np.array(list(map(len, changes)), dtype=int)))
    others["highest_weight_kg"] = np.maximum(others["highest_weight_kg"], others["weight_kg"])
    others = reweighed(others, 1 - np.array([LIGHTER.get(change, 0) for change in flat]) / 100)
    others["active"] = np.where([change is Change.ACTIVE for change in flat], YES, others["active"])
    everyone = {name: np.concatenate([column, others[name]]) for name, column in table.items()}
    own, theirs = np.split(model.predict_proba(everyone).round(5), [len(people)])
    chances = iter(theirs[:, 0].tolist())
    found = [[Comparison(change, next(chances)) for change in some] for some in changes]
    # Other recipes guarantee no direction, and nobody is to be told that losing weight would harm them.
    limits = np.full(len(own), np.inf) if isinstance(model.core, NetworkCore) else own[:, 0]
    return own, [tuple(one for one in some if one.p_diabetes < most) for some, most in zip(found, limits, strict=True)]
