"""The programme's figures and the planner, from patients' rows alone."""

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from django.db.models import Avg, Case, Count, Q, Sum, When

from predictor.clinical.follow_up import Step
from predictor.clinical.funnel import Stage
from predictor.clinical.sampling import Z

from .patients import Patient, PatientQuerySet
from .places import READY
from .worklist import Worklist


class Funnel(NamedTuple):
    screened: int
    at_risk: int
    tested: int
    diagnosed: int

    @classmethod
    def of(cls, stages: Counter[int]) -> Funnel:
        return cls(*(sum(n for at, n in stages.items() if at >= stage) for stage in Stage if stage))


@dataclass(frozen=True)
class Figures:
    whole: Funnel
    by_month: dict[date, Funnel]
    by_group: dict[tuple[str, int], Funnel]  # sex and age band
    bands: Counter[str]
    grades: Counter[tuple[str, str]]  # basis and severity
    days_to_test: Counter[int]

    def days_within(self, share: float) -> int | None:
        """The days within which this share of the tests were done."""
        days = sorted(self.days_to_test)
        done = list(accumulate(self.days_to_test[day] for day in days))
        return days[bisect_left(done, share * done[-1])] if days else None


def figures(patients: PatientQuerySet, since: date | None) -> Figures:
    """Of those first screened from the month `since`."""
    screened = patients.filter(stage__gt=Stage.NOT_SCREENED, month__gte=since or date.min)
    whole: Counter[int] = Counter()
    months: dict[date, Counter[int]] = {}
    groups: dict[tuple[str, int], Counter[int]] = {}
    for month, sex, age, stage, people in screened.values_list("month", "sex", "age_band", "stage").annotate(
        n=Count("*")
    ):
        for stages in (whole, months.setdefault(month, Counter()), groups.setdefault((sex, age), Counter())):
            stages[stage] += people
    bands: Counter[str] = Counter()
    grades: Counter[tuple[str, str]] = Counter()
    waits: Counter[int] = Counter()
    rest = screened.values_list("first_band", "severity_basis", "severity", "days_to_test")
    for band, basis, severity, days, people in rest.annotate(n=Count("*")):
        bands[band] += people
        grades[basis, severity] += people
        if days is not None:
            waits[days] += people
    by_month = {month: Funnel.of(stages) for month, stages in sorted(months.items())}
    by_group = {group: Funnel.of(stages) for group, stages in sorted(groups.items())}
    return Figures(Funnel.of(whole), by_month, by_group, bands, grades, waits)


@dataclass(frozen=True)
class Plan:
    waiting: int  # for a test
    chosen: int
    no_estimate: int  # of the chosen: they have a result already, or no chance
    cases: float  # expected among the rest of the chosen
    spread: float  # the standard deviation of that count, if each chance is right
    all_cases: float  # expected among all who wait
    in_turn: float  # expected from as many tests given out with no regard to risk
    first: list[Patient]

    @property
    def likely(self) -> tuple[int, int]:
        """About 19 times in 20."""
        low, high = self.cases - Z * self.spread, self.cases + Z * self.spread
        return max(0, math.floor(low)), min(self.chosen - self.no_estimate, math.ceil(high))


def plan(worklist: Worklist, tests: int, listed: int) -> Plan:
    """Tests go first to whoever the rules say cannot wait, and then by chance of diabetes."""
    waiting = worklist.patients.filter(needs_a_test=True).filter(READY | ~Q(step=Step.CLOSED))
    chance = Case(When(glycaemia="", then="p_diabetes"))  # a blood test outranks the model
    everyone = waiting.aggregate(people=Count("*"), cases=Sum(chance, default=0), mean=Avg(chance, default=0))
    rows = list(waiting.order_by("-priority", "created_at", "pk").values_list("pk", chance)[:tests])
    chosen = [p for _, p in rows if p is not None]
    first = Patient.objects.select_related("clinic", "assignee").in_bulk([pk for pk, _ in rows[:listed]])
    return Plan(
        waiting=everyone["people"],
        chosen=len(rows),
        no_estimate=len(rows) - len(chosen),
        cases=sum(chosen),
        spread=math.sqrt(sum(p * (1 - p) for p in chosen)),
        all_cases=everyone["cases"],
        in_turn=everyone["mean"] * len(chosen),
        first=[first[pk] for pk, _ in rows[:listed]],
    )
