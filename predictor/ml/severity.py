"""Severity grades: a few descriptors summed into an index, which is cut where its clusters part.

Clustering the descriptors themselves follows whatever varies most, and can grade a very high HbA1c
as low. Here each is turned so that higher is worse, so a worse value never gives a lower grade.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, FASTING, HBA1C, SYSTOLIC
from predictor.clinical.grading import floor
from predictor.clinical.outcome import Grade
from predictor.clinical.terms import Basis, Severity

from .table import Floats, Table, bmi

GRADES = list(Severity)
FURTHEST = 4  # standard deviations; beyond this, outliers would claim most of the clusters
GLYCAEMIA = "glycaemia"


class Descriptor(NamedTuple):
    label: str
    fields: tuple[str, ...]
    worse: Callable[[Table], Floats]  # [people], or [tests, people] where the worst test counts
    healthy: float | None = None  # the lowest that `worse` gives, where it has one


def _log(label: str, name: str, sign: int = 1) -> Descriptor:
    return Descriptor(label, (name,), lambda t: sign * np.log(t[name]))


def _plain(label: str, name: str, sign: int = 1) -> Descriptor:
    return Descriptor(label, (name,), lambda t: sign * t[name])


def _above(healthy: float, descriptor: Descriptor) -> Descriptor:
    """A lower value is no better, and must not offset another descriptor that is bad."""
    return descriptor._replace(worse=lambda t: np.maximum(descriptor.worse(t), healthy), healthy=healthy)


BMI = Descriptor("BMI", ("height_cm", "weight_kg"), lambda t: np.log(bmi(t)))
CANDIDATES = {
    Basis.MEASURED: {
        GLYCAEMIA: Descriptor("HbA1c or fasting glucose", (HBA1C, FASTING), lambda t: np.log([t[HBA1C], t[FASTING]])),
        "systolic": _above(120, _plain("systolic pressure", SYSTOLIC)),
        "creatinine": _above(np.log(0.9), _log("creatinine", "creatinine_mg_dl")),
        "triglycerides": _log("triglycerides", "triglycerides_mg_dl"),
        "low_hdl": _log("HDL", "hdl_mg_dl", -1),
        "uric_acid": _plain("uric acid", "uric_acid_mg_dl"),
        "pulse": _plain("pulse", "pulse_bpm"),
        "bmi": BMI,
    },
    Basis.PROVISIONAL: {
        "general_health": _plain("general health", "general_health"),
        "high_blood_pressure": _plain("high blood pressure", "high_blood_pressure", -1),  # "yes" is the first choice
        "heart_disease": _plain("heart disease or stroke", "heart_disease_or_stroke", -1),
        "high_cholesterol": _plain("high cholesterol", "high_cholesterol", -1),
        "inactive": _plain("exercise", "active"),
        "age": _above(60, _plain("age", AGE)),
        "bmi": BMI,
    },
}


def graded(severity: Severity, basis: Basis, counted: list[tuple[float, str]], unknown: list[str]) -> Grade:
    """`counted` has each field that set it, with how far it pushes the grade up."""
    fields = tuple(field for _, field in sorted(counted, reverse=True))
    return Grade(severity, basis, fields, sum(score > 0 for score, _ in counted), tuple(unknown))


@dataclass(frozen=True)
class Grader:
    basis: Basis
    scales: dict[str, tuple[list[float], list[float]]]  # descriptor: its zeros and standard deviations, for each test
    cuts: list[float]  # the index at which `moderate` and `high` begin
    clusters: dict[str, Any]  # how the cuts were found, for the model card

    def parts(self, table: Table) -> dict[str, Floats]:
        """[people, tests] for each descriptor: how much worse than healthy or else average, and NaN for a blank."""
        return {
            name: ((np.atleast_2d(CANDIDATES[self.basis][name].worse(table)).T - zero) / spread).clip(max=FURTHEST)
            for name, (zero, spread) in self.scales.items()
        }

    def index(self, table: Table) -> Floats:
        """A blank descriptor adds nothing."""
        return np.nansum([np.fmax.reduce(part, axis=1) for part in self.parts(table).values()], axis=0)

    def ranks(self, table: Table) -> np.ndarray:
        """0, 1 or 2, before the floors."""
        return np.searchsorted(self.cuts, self.index(table))

    def grade(self, people: Sequence[Answers], table: Table) -> list[Grade]:
        parts = {name: part.tolist() for name, part in self.parts(table).items()}
        grades = []
        for row, (answers, rank) in enumerate(zip(people, self.ranks(table), strict=True)):
            lowest, test = floor(answers)
            if test and lowest.rank > rank:
                grades.append(Grade(lowest, self.basis, (test,), by_limit=True))
            else:
                grades.append(self._with_reasons(GRADES[rank], {name: part[row] for name, part in parts.items()}))
        return grades

    def _with_reasons(self, severity: Severity, parts: dict[str, list[float]]) -> Grade:
        counted: list[tuple[float, str]] = []
        unknown: list[str] = []
        for name, scores in parts.items():
            fields = CANDIDATES[self.basis][name].fields
            if np.isnan(scores).all():
                unknown += fields
            else:
                worst = int(np.nanargmax(scores))
                counted += [(scores[worst], field) for field in (fields if len(scores) == 1 else [fields[worst]])]
        return graded(severity, self.basis, counted, unknown)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        if unknown := stored["scales"].keys() - CANDIDATES[Basis(stored["basis"])].keys():
            raise ValueError(f"unknown descriptors {sorted(unknown)}")
        return cls(Basis(stored["basis"]), stored["scales"], stored["cuts"], stored["clusters"])
