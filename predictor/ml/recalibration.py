"""Fits a model's chances to everyone whom a clinic screened, from the results of those whom it chose to test.

Among the tested, diabetes is regressed on the model's log-odds and on whatever led to a test: the chance that staff
saw, symptoms and other reasons. Given those, the tested are like the rest, so that fit gives everyone screened a
chance. The model's line is then fitted to everyone's. Weighting the few low-risk tests instead would be far noisier.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from .calibration import FEWEST_CASES, fit_rising
from .cohort import Cohort, hints
from .risk import Line, RiskModel
from .table import VITALS_AND_LABS, Flags, Floats, Table, without

# What is believed before the data speaks, and 1 ÷ its variance. In order: the earlier model's log-odds hold, half of
# what the new one adds is real, and the two hints add nothing.
PRIOR, PULL = np.array([1, 0.5, 0, 0]), np.array([16, 1, 0.5, 0.5])
LABS_PULL = 16


@dataclass(frozen=True)
class Screened:
    """What was known of people before anyone chose whom to test."""

    own: Floats  # [people, 2 outputs], the log-odds to recalibrate
    earlier: Floats  # the same from the model that it follows
    hints: Floats

    @classmethod
    def of(cls, table: Table, own: Callable[[Table], Floats], earlier: RiskModel) -> Self:
        known = without(table, VITALS_AND_LABS)  # they mostly come with the test, so the untested have none
        return cls(own(known), earlier.logits(known), hints(table))

    def design(self, output: int) -> Floats:
        earlier = self.earlier[:, output]
        return np.column_stack([earlier, self.own[:, output] - earlier, self.hints])


@dataclass(frozen=True)
class Evidence:
    cohort: Cohort
    tested: Screened  # the cohort's rows
    full: Floats  # their log-odds with vitals and labs
    shares: Floats
    everyone: Screened

    def line(self, rows: Flags) -> Line:
        """From these of the cohort's rows."""
        cohort = self.cohort
        fits = self._fit(0, cohort.diabetes, rows), self._fit(1, cohort.prediabetes, rows & ~cohort.diabetes)
        return Line(*np.array(fits).T)

    def _fit(self, output: int, label: Flags, rows: Flags) -> tuple[float, float, float]:
        if np.bincount(label[rows], minlength=2).min() < FEWEST_CASES:
            return 1, 0, 0
        (finds, least_found), label = self.cohort.yields, label[rows]
        design, finds, own = self.tested.design(output)[rows], finds[rows], self.everyone.own[:, output]
        *slopes, intercept = fit_rising(design, label / finds, finds, PRIOR, PULL)
        found = expit(self.everyone.design(output) @ slopes + intercept)
        # Where single tests can explain why fewer cases were found than expected, the chances are not lowered for it.
        shortfall = np.clip(found.sum() / expit(self.everyone.earlier[:, output]).sum(), least_found, 1)
        slope, level = fit_rising(own[:, None], (found / shortfall).clip(max=0.99), np.ones(len(own)), np.ones(1))

        with_labs = design @ slopes + intercept + slope * (self.full - self.tested.own)[rows, output]
        shares = self.shares[rows]

        def surplus(shift: float) -> float:
            return float(shares @ (label - finds * expit(with_labs + shares * shift)) - LABS_PULL * shift)

        return slope, level, brentq(surplus, -(reach := 1 + len(label)), reach)
