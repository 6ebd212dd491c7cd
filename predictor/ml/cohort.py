"""People with blood tests, to learn from or to measure a model on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.clinical.ada import ada_score
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, FASTING, HBA1C
from predictor.clinical.glycaemia import worst_range
from predictor.clinical.terms import Glycaemia, Guideline, Path

from .table import Flags, Floats, Table, tabulate

FEWEST_WITH_BOTH = 50
TELLING = (AGE, "height_cm", "weight_kg", HBA1C)


@dataclass(frozen=True, slots=True)
class Subject:
    answers: Answers
    cycle: int = 0  # the survey cycle's first year
    albuminuria: float = math.nan  # These two are yardsticks for severity, and never inputs.
    retinopathy: float = math.nan
    id: str = ""  # in a file, where one person may have several rows

    @property
    def label(self) -> Glycaemia | None:
        return worst_range(self.answers, (HBA1C, FASTING), Guideline.ADA)

    @property
    def has_diabetes(self) -> bool:
        path = self.answers.path
        return path is Path.KNOWN_DIABETES or (path is Path.SCREENING and self.label is Glycaemia.DIABETES)


class Cohort:
    """The subjects whom the risk model is for: on the screening path, with a usable test."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        # A survey measures everyone's HbA1c, so the few without one are left out.
        self.subjects = [
            subject
            for subject in subjects
            if subject.answers.path is Path.SCREENING and subject.label
            if not subject.cycle or HBA1C in subject.answers
        ]
        labels = [subject.label for subject in self.subjects]
        self.table: Table = tabulate([subject.answers for subject in self.subjects])
        self.cycle: Floats = np.array([subject.cycle for subject in self.subjects], dtype=float)
        self.diabetes = np.array([label is Glycaemia.DIABETES for label in labels], dtype=bool)
        self.prediabetes = np.array([label is Glycaemia.PREDIABETES for label in labels], dtype=bool)
        self.both_tests = ~np.isnan(self.table[HBA1C] + self.table[FASTING])

    @cached_property
    def tested_twice_at_random(self) -> bool:
        """As in a survey. A clinic often orders the second test because the first was high."""
        if self.both_tests.sum() < FEWEST_WITH_BOTH:
            return False
        for test in (HBA1C, FASTING):
            values = np.log(self.table[test])
            twice, once = values[self.both_tests], values[~self.both_tests & ~np.isnan(values)]
            if len(once):
                allowed = 0.1 + 3 * np.sqrt(1 / len(once) + 1 / len(twice))  # standard deviations
                if abs(twice.mean() - once.mean()) > allowed * np.nanstd(values):
                    return False
        return True

    @property
    def for_calibration(self) -> Flags:
        """One test alone misses cases, so these are the people with both, where they stand for everyone."""
        return self.both_tests | (not self.tested_twice_at_random)

    @cached_property
    def ada(self) -> Floats:
        return np.array([ada_score(subject.answers) for subject in self.subjects], dtype=float)

    @property
    def keys(self) -> list[bytes]:
        """What each row is known by, in a model's memory of its training."""
        return [" ".join(f"{s.answers.number(name) or 0:.1f}" for name in TELLING).encode() for s in self.subjects]

    def __len__(self) -> int:
        return len(self.subjects)
