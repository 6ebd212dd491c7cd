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

from .inputs import bmi
from .table import Floats, Table

GRADES = list(Severity)
FURTHEST = 2.5  # standard deviations; beyond this, outliers would claim a cluster of their own
GLYCAEMIA = "glycaemia"


class Descriptor(NamedTuple):
    fields: tuple[str, ...]
    worse: Callable[[Table], Floats]  # [people], or [tests, people] where the worst test counts


def _log(name: str, sign: int = 1) -> Descriptor:
    return Descriptor((name,), lambda t: sign * np.log(t[name]))


def _plain(name: str, sign: int = 1) -> Descriptor:
    return Descriptor((name,), lambda t: sign * t[name])


BMI = Descriptor(("height_cm", "weight_kg"), lambda t: np.log(bmi(t)))
CANDIDATES = {
    Basis.MEASURED: {
        GLYCAEMIA: Descriptor((HBA1C, FASTING), lambda t: np.log([t[HBA1C], t[FASTING]])),
        "systolic": _plain(SYSTOLIC),
        "creatinine": _log("creatinine_mg_dl"),
        "triglycerides": _log("triglycerides_mg_dl"),
        "low_hdl": _log("hdl_mg_dl", -1),
        "uric_acid": _plain("uric_acid_mg_dl"),
        "pulse": _plain("pulse_bpm"),
        "bmi": BMI,
    },
    Basis.PROVISIONAL: {
        "general_health": _plain("general_health"),
        "high_blood_pressure": _plain("high_blood_pressure", -1),  # "yes" is the first choice
        "heart_disease": _plain("heart_disease_or_stroke", -1),
        "high_cholesterol": _plain("high_cholesterol", -1),
        "inactive": _plain("active"),
        "age": _plain(AGE),
        "bmi": BMI,
    },
}


@dataclass(frozen=True)
class Grader:
    basis: Basis
    scales: dict[str, tuple[list[float], list[float]]]  # descriptor: means and standard deviations
    cuts: list[float]  # the index at which `moderate` and `high` begin
    centroids: list[float]  # of the K-means clusters, with their sizes
    sizes: list[int]

    def index(self, table: Table) -> Floats:
        """A blank descriptor counts as average."""
        parts = []
        for name, (mean, deviation) in self.scales.items():
            scaled = (np.atleast_2d(CANDIDATES[self.basis][name].worse(table)).T - mean) / deviation
            parts.append(np.nan_to_num(np.fmax.reduce(scaled, axis=1).clip(-FURTHEST, FURTHEST)))
        return np.sum(parts, axis=0)

    def ranks(self, table: Table) -> np.ndarray:
        """0, 1 or 2, before the floors."""
        return np.searchsorted(self.cuts, self.index(table))

    def grade(self, people: Sequence[Answers], table: Table) -> list[Grade]:
        fields = [field for name in self.scales for field in CANDIDATES[self.basis][name].fields]
        grades = []
        for answers, rank in zip(people, self.ranks(table), strict=True):
            lowest, test = floor(answers)
            if test and lowest.rank > rank:
                grades.append(Grade(lowest, self.basis, (test,)))
            else:
                grades.append(Grade(GRADES[rank], self.basis, tuple(filter(answers.usable, fields))))
        return grades

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        if unknown := stored["scales"].keys() - CANDIDATES[Basis(stored["basis"])].keys():
            raise ValueError(f"unknown descriptors {sorted(unknown)}")
        return cls(Basis(stored["basis"]), stored["scales"], stored["cuts"], stored["centroids"], stored["sizes"])
