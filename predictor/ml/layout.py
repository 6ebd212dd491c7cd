"""Where each answer enters the screening network: as a token, which may act either way, or as a rising input.

A model file lists its fields, so a model keeps working when the catalogue gains a question.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Self

import numpy as np

from predictor.clinical.catalogue import AGE, DIASTOLIC, RANDOM, SCREENING, SYSTOLIC

from .table import VITALS_AND_LABS, Floats, Table, bmi

Measure = Callable[[Table], Floats]

RATIOS: dict[str, Measure] = {
    "triglycerides_to_hdl": lambda t: t["triglycerides_mg_dl"] / t["hdl_mg_dl"],
    "alt_to_ast": lambda t: t["alt_u_l"] / t["ast_u_l"],
}
# Rising inputs. Weight lost since the highest is left out: it would reward gaining weight.
BODY: dict[str, Measure] = {
    "bmi": bmi,
    "highest_bmi": lambda t: bmi(t | {"weight_kg": np.maximum(t["highest_weight_kg"], t["weight_kg"])}),
    "waist_to_height": lambda t: t["waist_cm"] / t["height_cm"],
    "waist_cm": itemgetter("waist_cm"),
}
DERIVED: dict[str, Measure] = {AGE: lambda t: np.clip(t[AGE], 20, 80)} | RATIOS | BODY
RISK_FLAGS = {field.name: list(field.choices).index(field.risky) for field in SCREENING.inputs if field.risky}
HEALTH = "general_health"
HEALTH_STEPS = np.arange(len(SCREENING.by_name[HEALTH].choices) - 1)
RAMPS = np.array([-2.6, -0.7, 0, 0.8, 2.6])  # normal scores; a body measure has a slope of its own between each two
BENDS = np.array([-0.8, 0, 0.8])

# The convolution reads neighbours together, so related tokens stand side by side. Any other question follows its kind.
NEIGHBOURS = (
    "smoking", "ethnicity", "sex", AGE, "height_cm", SYSTOLIC, DIASTOLIC, "pulse_bpm", "total_cholesterol_mg_dl",
    "hdl_mg_dl", "triglycerides_mg_dl", *RATIOS, "alt_u_l", "ast_u_l", "ggt_u_l", "creatinine_mg_dl", "uric_acid_mg_dl",
)  # fmt: skip
READ_ELSEWHERE = ("weight_kg", "highest_weight_kg", RANDOM)  # in BODY, and in the update after the network


@dataclass(frozen=True)
class Layout:
    categories: list[str]
    phone: list[str]  # These two are measures.
    clinic: list[str]
    flags: list[str]

    @classmethod
    def of(cls, fields: Iterable[str]) -> Self:
        layout = cls([], [], [], [])
        for name in dict.fromkeys([*NEIGHBOURS, *fields]):
            if name in (*BODY, *READ_ELSEWHERE, HEALTH):
                continue
            if name in RISK_FLAGS:
                layout.flags.append(name)
            elif name not in RATIOS and SCREENING.by_name[name].choices:
                layout.categories.append(name)
            else:
                (layout.clinic if name in (*RATIOS, *VITALS_AND_LABS) else layout.phone).append(name)
        return layout

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {name: DERIVED.get(name) or itemgetter(name) for name in (*self.phone, *self.clinic, *BODY)}

    @property
    def names(self) -> list[str]:
        return [*self.categories, *self.measures, *self.flags, HEALTH]

    @property
    def phone_tokens(self) -> int:
        return len(self.categories) + len(self.phone)

    @property
    def tokens(self) -> int:
        return self.phone_tokens + len(self.clinic)

    @cached_property
    def slots(self) -> int:
        """A category's choices; or a measure's score, that it was given, and how far it is past each bend."""
        return max(2 + len(BENDS), *(len(SCREENING.by_name[name].choices) for name in self.categories))

    @property
    def rising(self) -> int:
        return len(self.flags) + len(HEALTH_STEPS) + len(BODY) * (len(RAMPS) - 1)


EVERY_QUESTION = Layout.of(SCREENING.signature)
