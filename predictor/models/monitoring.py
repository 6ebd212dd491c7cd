"""Whom the clinics tested, and how a model's chances have turned out. It reads patients' rows alone."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, F, Sum

from predictor.clinical import sampling
from predictor.clinical.sampling import Estimate, Stratum
from predictor.clinical.traits import BITS, NO_ETHNICITY

from .patients import PatientQuerySet
from .trained_models import TrainedModel

FEWEST_TO_SHOW = 30  # fewer people say little, and their shares would tell of individuals
FEWEST_TO_JUDGE = 100
DIFFERS = 0.3  # Cohen's h


@dataclass
class Group:
    people: int = 0
    strata: Counter[int] = field(default_factory=Counter)
    traits: Counter[int] = field(default_factory=Counter)

    def add(self, stratum: int, traits: int, people: int) -> None:
        self.people += people
        self.strata[stratum] += people
        self.traits[traits] += people

    @cached_property
    def shares(self) -> dict[str, float]:
        having = ((label, sum(n for traits, n in self.traits.items() if traits & bit)) for label, bit in BITS.items())
        return {label: round(people / self.people, 3) for label, people in having}


class Difference(NamedTuple):
    trait: str
    own: float
    other: float

    @property
    def size(self) -> float:
        return 2 * abs(math.asin(math.sqrt(self.own)) - math.asin(math.sqrt(self.other)))


@dataclass
class Selection:
    screened: Group = field(default_factory=Group)
    tested: Group = field(default_factory=Group)  # by their first test
    cases: int = 0
    rows: int = 0  # with later tests

    @property
    def weights(self) -> dict[int, float]:
        return sampling.weights(self.screened.strata, self.tested.strata)

    @property
    def rates(self) -> list[tuple[str, int, int, float]]:
        """For each stratum: the tested, the screened, and the one as a share of the other."""
        counts = ((one.label, self.tested.strata[one], self.screened.strata[one]) for one in Stratum)
        return [(label, tested, screened, tested / screened) for label, tested, screened in counts if screened]

    @property
    def differences(self) -> list[Difference]:
        """The largest between the tested and everyone."""
        if self.tested.people < FEWEST_TO_SHOW:
            return []
        found = (Difference(label, share, self.screened.shares[label]) for label, share in self.tested.shares.items())
        return sorted(found, key=lambda one: -one.size)[:5]

    def drift(self, model: TrainedModel) -> list[tuple[Difference, bool]]:
        """Everyone screened beside the people that the model was last fitted to, and whether they clearly differ."""
        if (people := self.screened.people) < FEWEST_TO_SHOW:
            return []
        fitted_to, least = model.about["population"], max(DIFFERS, 3 / math.sqrt(people))
        found = (Difference(label, share, fitted_to[label]) for label, share in self.screened.shares.items())
        return [(one, one.size >= least) for one in found if one.trait != NO_ETHNICITY]


def selection(patients: PatientQuerySet) -> Selection:
    found, groups = Selection(), patients.exclude(stratum=None).values_list("stratum", "traits", "found")
    for stratum, traits, case, people, rows in groups.annotate(Count("pk"), Sum("labelled_rows")):
        found.screened.add(stratum or 0, traits, people)
        found.rows += rows
        if case is not None:
            found.tested.add(stratum or 0, traits, people)
            found.cases += case * people
    return found


@dataclass
class Tally:
    screened: int = 0
    tested: int = 0
    found: int = 0
    predicted: float = 0
    surely_found: float = 0  # of the predicted, by the tests that were done

    @property
    def share(self) -> Estimate:
        others = self.tested - self.found
        return sampling.weighted_share(self.found, others, self.found, others)


@dataclass(frozen=True)
class Outcomes:
    """Of the people whom one model scored before their first test."""

    strata: dict[Stratum, Tally]

    @property
    def whole(self) -> Tally:
        return Tally(*map(sum, zip(*(vars(one).values() for one in self.strata.values()), strict=True)))

    @cached_property
    def _weights(self) -> dict[int, float]:
        screened, tested = ({int(s): getattr(t, n) for s, t in self.strata.items()} for n in ("screened", "tested"))
        return sampling.weights(screened, tested)

    def _weighted(self, name: str, power: int = 1) -> float:
        return sum(weight**power * getattr(self.strata[Stratum(one)], name) for one, weight in self._weights.items())

    @property
    def ratio(self) -> Estimate | None:
        """Found ÷ predicted, with the tested standing for everyone screened."""
        if self.whole.tested < FEWEST_TO_SHOW or not self.whole.predicted:
            return None
        sums = [(self._weighted("found", power), self._weighted("tested", power)) for power in (1, 2)]
        share = sampling.weighted_share(*(part for found, tested in sums for part in (found, tested - found)))
        return Estimate(*(round(one * self._weighted("tested") / self._weighted("predicted"), 3) for one in share))

    @property
    def least_found(self) -> float:
        """The lowest ratio that single tests would explain."""
        return self._weighted("surely_found") / self._weighted("predicted")

    @property
    def off(self) -> str:
        ratio, well = self.ratio, sum(one.tested for name, one in self.strata.items() if name is not Stratum.SYMPTOMS)
        return sampling.off(ratio, self.least_found) if ratio and well >= FEWEST_TO_JUDGE else ""


def outcomes(patients: PatientQuerySet, model: TrainedModel) -> Outcomes:
    strata: dict[Stratum, Tally] = {}
    groups = patients.filter(model_before=model.pk).values_list("stratum", "found").order_by("stratum")
    sums = {"people": Count("pk"), "chance": Sum("chance_before"), "sure": Sum(F("chance_before") * F("finds"))}
    for stratum, case, people, chance, sure in groups.annotate(**sums):
        tally = strata.setdefault(Stratum(stratum or 0), Tally())
        tally.screened += people
        if case is not None:
            tally.tested += people
            tally.found += case * people
            tally.predicted += chance
            tally.surely_found += sure
    return Outcomes(strata)
