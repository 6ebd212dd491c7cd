"""One person's checked answers."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from math import isclose
from typing import Any, NamedTuple, Self

from .catalogue import AGE, GLUCOSES, HBA1C, SCREENING, SYMPTOMS
from .fields import Field, Questionnaire
from .terms import Path
from .text import Translate, _


class Limit(NamedTuple):
    """A guideline's limit in both units. They are rounded apart, so neither is converted."""

    conventional: float  # mg/dL or %
    molar: float  # mmol/L or mmol/mol


@lru_cache(maxsize=1000)
def _iso(at: datetime, *zone: object) -> str:
    """A row's values share one time. Equal times are spelt differently in different zones."""
    return at.isoformat()


@dataclass(frozen=True, slots=True)
class Value:
    typed: str  # the digits as they were typed, or the choice
    unit: str = ""
    amount: float = 0.0  # in `unit`
    standard: float = 0.0  # in the field's standard unit
    doubtful: bool = False  # a glucose that may be in the other unit
    finger_prick: bool = False
    unreliable: bool = False  # an HbA1c taken while the person's was marked unreliable
    undated: bool = False  # a test that came without the date of its sample, and so may be older than `at`
    at: datetime | None = None  # when it was measured or answered; None until it is stored
    inherited: bool = False

    def limit(self, limit: Limit) -> float:
        return limit.molar if self.unit.startswith("mmol") else limit.conventional

    def reaches(self, limit: Limit) -> bool:
        return self.amount >= self.limit(limit)

    def dated(self, at: datetime | None, inherited: bool = False) -> Value:
        """Several times as fast as `dataclasses.replace`, which an import would spend seconds in."""
        flags = self.doubtful, self.finger_prick, self.unreliable, self.undated
        return Value(self.typed, self.unit, self.amount, self.standard, *flags, at, inherited)

    def says_the_same(self, other: Value) -> bool:
        """In different units, to within rounding."""
        if not self.unit:
            return self.typed == other.typed
        return isclose(self.standard, other.standard, rel_tol=0 if self.unit == other.unit else 0.01)

    def display(self, field: Field, translate: Translate = _) -> str:
        if field.choices:
            return translate(field.choices[self.typed])
        unit = field.unit(self.unit)
        label = unit.singular if unit.singular and self.amount == 1 else unit.label
        return self.typed if unit.parts else f"{self.typed} {translate(label)}"

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = {"typed": self.typed, "at": self.at and _iso(self.at, self.at.tzinfo, self.at.fold)}
        if self.unit:
            stored["unit"], stored["amount"] = self.unit, self.amount
        for flag in ("doubtful", "finger_prick", "unreliable", "undated", "inherited"):
            if getattr(self, flag):
                stored[flag] = True
        return stored

    @classmethod
    def from_json(cls, field: Field, stored: dict[str, Any]) -> Self:
        derived: dict[str, Any] = {"at": datetime.fromisoformat(stored["at"])}
        if field.units:
            derived["standard"] = field.unit(stored["unit"]).to_standard(stored["amount"])
        return cls(**stored | derived)


class Answers(dict[str, Value]):
    """Values by field name. A blank or a "don't know" is absent, and is never read as "no"."""

    __slots__ = ()

    def choice(self, name: str) -> str | None:
        value = self.get(name)
        return value.typed if value else None

    def yes(self, name: str) -> bool:
        return self.choice(name) == "yes"

    def number(self, name: str) -> float | None:
        value = self.get(name)
        return value.standard if value else None

    def reaches(self, name: str, limit: Limit) -> bool:
        return name in self and self[name].reaches(limit)

    def usable(self, name: str) -> Value | None:
        value = self.get(name)
        return value if value and self.trusts(name, value) else None

    def trusts(self, name: str, value: Value) -> bool:
        """False where its unit is in doubt, or it is an HbA1c that was or is marked unreliable."""
        return not (value.doubtful or value.unreliable or (name == HBA1C and self.yes("hba1c_unreliable")))

    @property
    def hba1c_unreliable(self) -> bool:
        return self.yes("hba1c_unreliable") or (HBA1C in self and self[HBA1C].unreliable)

    @property
    def doubtful(self) -> bool:
        return any(self[name].doubtful for name in GLUCOSES if name in self)

    @property
    def bmi(self) -> float | None:
        height, weight = self.number("height_cm"), self.number("weight_kg")
        # Rounded so that 64 kg at 160 cm is 25 and not 24.999…
        return round(weight / (height / 100) ** 2 * 1e6) / 1e6 if height and weight else None

    @property
    def child(self) -> bool:
        return AGE in self and self[AGE].standard < 18

    @property
    def symptoms(self) -> int:
        return sum(map(self.yes, SYMPTOMS))

    @property
    def path(self) -> Path:
        if self.child:
            return Path.UNDER_18
        if self.yes("pregnant"):
            return Path.PREGNANT
        return Path.KNOWN_DIABETES if self.yes("known_diabetes") else Path.SCREENING

    @property
    def enough_to_screen(self) -> bool:
        """False only for a record that began with a research form."""
        return all(field.name in self for field in SCREENING.required)

    def asks(self, field: Field) -> bool:
        """Whether the phone form puts this question to this person."""
        if field.female_only and self.choice("sex") != "female":
            return False
        if field.name == "pregnant" and AGE in self and not 10 <= self[AGE].standard < 60:
            return False
        return self.path in field.paths

    def to_json(self) -> dict[str, Any]:
        return {name: value.to_json() for name, value in self.items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any], questionnaire: Questionnaire = SCREENING) -> Self:
        return cls({name: Value.from_json(questionnaire.by_name[name], v) for name, v in stored.items()})
