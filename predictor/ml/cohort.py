"""People with blood tests, to learn from or to measure a model on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from predictor.clinical import labels, sampling, traits
from predictor.clinical.ada import ada_score
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, FASTING, HBA1C, SYMPTOMS
from predictor.clinical.glycaemia import DIABETES
from predictor.clinical.terms import Glycaemia, Path

from .calibration import FEWEST_CASES
from .table import YES, Flags, Floats, Table, tabulate

FEWEST_WITH_BOTH = 50
LEAST_YIELD = 0.3
TELLING = (AGE, "height_cm", "weight_kg", HBA1C)


@dataclass(frozen=True, slots=True)
class Subject:
    answers: Answers
    cycle: int = 0  # the survey cycle's first year
    albuminuria: float = math.nan  # These two are yardsticks for severity, and never inputs.
    retinopathy: float = math.nan
    id: str = ""  # where one person may have several rows
    weight: float = 1  # how many of those screened it stands for. At 0 it is learned from, and measures nothing
    entered: float = 0  # when a clinic recorded it, as a timestamp

    @property
    def label(self) -> Glycaemia | None:
        return labels.label(self.answers)

    @property
    def key(self) -> bytes:
        """What the row is known by, as in a model's memory of its training."""
        return " ".join(f"{self.answers.number(name) or 0:.1f}" for name in TELLING).encode()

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
        found = [subject.label for subject in self.subjects]
        self.table: Table = tabulate([subject.answers for subject in self.subjects])
        self.cycle: Floats = np.array([subject.cycle for subject in self.subjects], dtype=float)
        self.diabetes = np.array([label is Glycaemia.DIABETES for label in found], dtype=bool)
        self.prediabetes = np.array([label is Glycaemia.PREDIABETES for label in found], dtype=bool)
        self.weight: Floats = np.array([subject.weight for subject in self.subjects], dtype=float)
        self.both_tests = ~np.isnan(self.table[HBA1C] + self.table[FASTING])

    @cached_property
    def tested_twice_at_random(self) -> bool:
        """As in a survey. A clinic often orders the second test because the first was high."""
        judged = (self.cycle > 0) | ~self.cycle.any()  # in a mix, the survey's people calibrate
        if self.both_tests[judged].sum() < FEWEST_WITH_BOTH:
            return False
        for test in (HBA1C, FASTING):
            values = np.log(self.table[test])
            twice, once = values[self.both_tests & judged], values[~self.both_tests & judged & ~np.isnan(values)]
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
    def yields(self) -> tuple[Floats, float]:
        """The share of cases that each row's tests find, and the least that those shares could truly be.

        Those tested twice at random show what one test misses. Without them it is only known to lie between
        nothing and what it misses in NHANES.
        """
        twice = self.both_tests & self.diabetes
        if not self.tested_twice_at_random or twice.sum() < FEWEST_CASES:
            return np.ones(len(self)), float(np.mean([sampling.finds(one.answers) for one in self.subjects]))
        alone = [(self.table[test][twice] >= DIABETES[test].conventional).mean() for test in (HBA1C, FASTING)]
        finds = np.select([self.both_tests, np.isnan(self.table[FASTING])], [1, alone[0]], alone[1])
        return finds.clip(min=LEAST_YIELD), 1.0

    @cached_property
    def traits(self) -> np.ndarray:
        return np.array([traits.as_bits(subject.answers) for subject in self.subjects], dtype=np.int64)

    def __getitem__(self, rows: Flags) -> Cohort:
        return self if rows.all() else Cohort(list(compress(self.subjects, rows)))

    @cached_property
    def ada(self) -> Floats:
        return np.array([ada_score(subject.answers) for subject in self.subjects], dtype=float)

    @cached_property
    def keys(self) -> list[bytes]:
        return [subject.key for subject in self.subjects]

    @property
    def distinct(self) -> tuple[int, int]:
        """The cases and the others, with nobody counted twice."""
        cases, others = (set(compress(self.keys, (self.weight > 0) & side)) for side in (self.diabetes, ~self.diabetes))
        return len(cases), len(others)

    def __len__(self) -> int:
        return len(self.subjects)


def without_copies(subjects: Sequence[Subject], of: Sequence[Subject]) -> list[Subject]:
    """A file may be an extract of the survey, or of the clinics' own records."""
    there = {one.key for one in of}
    return [one for one in subjects if one.key not in there] if there else list(subjects)


def hints(table: Table) -> Floats:
    """[people, 2]: reasons for which a clinic tests, and which no model reads."""
    groups = (SYMPTOMS, ("other_reason_to_test",))
    return np.column_stack([np.any([table[name] == YES for name in names], axis=0) for names in groups]).astype(float)


def shares(bits: np.ndarray) -> dict[str, float]:
    """Of people with each trait."""
    return {label: round(float((bits & bit > 0).mean()), 3) for label, bit in traits.BITS.items()}
