"""What the network sees of a person."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from predictor.clinical.catalogue import AGE, DIASTOLIC, SCREENING, SYSTOLIC

from .table import NO, YES, Floats, Table, size

MALE = list(SCREENING.by_name["sex"].choices).index("male")


def bmi(t: Table, weight: Floats | None = None) -> Floats:
    return (t["weight_kg"] if weight is None else weight) / (t["height_cm"] / 100) ** 2


def _highest_weight(t: Table) -> Floats:
    return np.maximum(t["highest_weight_kg"], t["weight_kg"])


def _column(name: str) -> Callable[[Table], Floats]:
    return lambda t: t[name]


# The convolution reads neighbours together, so related measures stand side by side.
CATEGORIES = ("smoking", "general_health", "ethnicity", "sex")
MEASURES: dict[str, Callable[[Table], Floats]] = {
    AGE: lambda t: np.clip(t[AGE], 20, 80),
    "waist_to_height": lambda t: t["waist_cm"] / t["height_cm"],
    "bmi": bmi,
    "highest_bmi": lambda t: bmi(t, _highest_weight(t)),
    "weight_lost": lambda t: 1 - t["weight_kg"] / _highest_weight(t),
    **{name: _column(name) for name in ("height_cm", SYSTOLIC, DIASTOLIC, "pulse_bpm", "total_cholesterol_mg_dl")},
    **{name: _column(name) for name in ("hdl_mg_dl", "triglycerides_mg_dl")},
    "triglycerides_to_hdl": lambda t: t["triglycerides_mg_dl"] / t["hdl_mg_dl"],
    "alt_to_ast": lambda t: t["alt_u_l"] / t["ast_u_l"],
    **{name: _column(name) for name in ("alt_u_l", "ast_u_l", "ggt_u_l", "creatinine_mg_dl", "uric_acid_mg_dl")},
}
# Each with its riskier answer. They bypass the GRU, so that their direction can be guaranteed.
RISK_FLAGS = {
    "family_diabetes": YES, "high_blood_pressure": YES, "high_cholesterol": YES, "heart_disease_or_stroke": YES,
    "prediabetes_history": YES, "gestational_diabetes": YES, "active": NO,
}  # fmt: skip
NAMES = [*CATEGORIES, *MEASURES, *RISK_FLAGS]
TOKENS = len(CATEGORIES) + len(MEASURES)
SLOTS = 5  # the most choices that a category has; a measure uses the first
LEVELS = np.linspace(0.005, 0.995, 67)


@dataclass(frozen=True)
class Encoder:
    """Maps each measure to a normal quantile. Beyond the training range it stays at the edge."""

    knots: Floats  # [measures, levels]
    scores: Floats  # [measures, levels]; tied knots share their mean score

    @classmethod
    def fit(cls, table: Table) -> Self:
        knots, scores = np.zeros((2, len(MEASURES), len(LEVELS)))
        for row, measure in enumerate(MEASURES.values()):
            values = measure(table)
            if not np.isnan(values).all():
                knots[row] = np.nanquantile(values, LEVELS)
                tie = np.unique(knots[row], return_inverse=True)[1]
                scores[row] = ndtri(np.bincount(tie, LEVELS) / np.bincount(tie))[tie]
        return cls(knots, scores)

    def encode(self, table: Table) -> tuple[Floats, Floats]:
        """Tokens [people, TOKENS, SLOTS], all zero for a blank, and flags [people, flags]: 1, 0 or NaN."""
        tokens = np.zeros((size(table), TOKENS, SLOTS))
        for token, name in enumerate(CATEGORIES):
            tokens[:, token] = table[name][:, None] == np.arange(SLOTS)
        for token, (measure, knots, scores) in enumerate(
            zip(MEASURES.values(), self.knots, self.scores, strict=True), len(CATEGORIES)
        ):
            values = measure(table)
            # A measure that the training data never had stays blank, since its weights mean nothing.
            known = ~np.isnan(values) & knots.any()
            tokens[:, token, 0] = np.where(known, np.interp(values, knots, scores), 0)
            tokens[:, token, 1] = known
        answered = table | {"gestational_diabetes": np.where(table["sex"] == MALE, NO, table["gestational_diabetes"])}
        flags = [np.where(np.isnan(answered[n]), np.nan, answered[n] == risky) for n, risky in RISK_FLAGS.items()]
        return tokens, np.stack(flags, axis=1)
