"""What a question is. The questions themselves are in `catalogue`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from functools import cached_property

from .terms import Path


class Topic(StrEnum):
    """Forms group their questions by these."""

    UNWELL = "unwell"
    YOU = "you"
    SITUATION = "situation"
    SYMPTOMS = "symptoms"
    BODY = "body"
    HISTORY = "history"
    LIFE = "life"
    READING = "reading"
    TESTS = "tests"
    VITALS = "vitals"
    LABS = "labs"


@dataclass(frozen=True)
class Unit:
    suffix: str
    label: str
    scale: float = 1.0
    offset: float = 0.0
    loinc: str = ""
    # A unit typed in two boxes, such as ("ft", "in", 12). Its amount counts the smaller part.
    parts: tuple[str, str, int] | None = None
    on_forms: bool = True
    lowest: float = 0.0  # where the field's own range would let in a number meant for another unit

    def to_standard(self, amount: float) -> float:
        return amount * self.scale + self.offset

    def from_standard(self, standard: float) -> float:
        return (standard - self.offset) / self.scale


@dataclass(frozen=True, eq=False)
class Field:
    """A measurement, which has `units` with the standard one first, or one of `choices`."""

    stem: str
    label: str
    topic: Topic
    question: str = ""
    hint: str = ""
    units: tuple[Unit, ...] = ()
    possible: tuple[float, float] = (0, 0)
    choices: Mapping[str, str] = field(default_factory=dict)
    required: bool = False
    holds: timedelta | None = None  # None: until replaced
    factor: str = ""  # The model reads exactly the fields that have one, and sex.
    paths: frozenset[Path] = frozenset(Path)  # whom the phone form asks
    female_only: bool = False

    @cached_property
    def name(self) -> str:
        return self.column(self.units[0]) if self.units else self.stem

    def column(self, unit: Unit) -> str:
        return f"{self.stem}_{unit.suffix}"

    def unit(self, suffix: str) -> Unit:
        return next(unit for unit in self.units if unit.suffix == suffix)

    def allows(self, amount: float, unit: Unit) -> bool:
        low, high = self.possible
        return amount >= unit.lowest and low <= round(unit.to_standard(amount), 6) <= high


@dataclass(frozen=True, eq=False)
class Questionnaire:
    name: str
    fields: tuple[Field, ...]

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def required(self) -> list[Field]:
        return [field for field in self.fields if field.required]

    @cached_property
    def columns(self) -> dict[str, tuple[Field, Unit | None]]:
        """Every name under which an answer may arrive: one for each unit of each field."""
        return {
            field.column(unit) if unit else field.name: (field, unit)
            for field in self.fields
            for unit in field.units or (None,)
        }

    def about(self, *topics: Topic) -> list[Field]:
        return [field for field in self.fields if field.topic in topics]
