"""What a question is. The questions themselves are in `catalogue` and `questionnaires`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from functools import cached_property

from .terms import Diagnosis, Path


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
    ucum: str = ""  # where its label is not its UCUM code
    singular: str = ""
    lowest: float = 0.0  # where the field's own range would let in a number meant for another unit

    def __hash__(self) -> int:
        return hash(self.suffix)  # it is asked for each cell of a file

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
    factor: str = ""  # the bar that it is part of in an explanation
    risky: str = ""  # of two choices, the one that the screening network may only let raise the chance
    paths: frozenset[Path] = frozenset(Path)  # whom the phone form asks
    female_only: bool = False
    ordered: bool = False  # its choices make a scale
    # As a published file writes it:
    bare: bool = False  # the stem alone names the standard unit
    aliases: tuple[str, ...] = ()  # other headings
    codes: Mapping[str, str] = field(default_factory=dict)  # other spellings of the choices
    blanks: tuple[float, ...] = ()  # amounts that mean "not measured"
    stands_for: str = ""  # the `screening` field that holds the same thing, in the same units

    @cached_property
    def name(self) -> str:
        return self.column(self.units[0]) if self.units else self.stem

    @cached_property
    def clinical_name(self) -> str:
        return self.stands_for or self.name

    def column(self, unit: Unit) -> str:
        return self.stem if self.bare and unit == self.units[0] else f"{self.stem}_{unit.suffix}"

    def column_of(self, suffix: str) -> str:
        """For a value in this unit, or for a choice."""
        return self.column(self.unit(suffix)) if self.units else self.name

    def unit(self, suffix: str) -> Unit:
        return next(unit for unit in self.units if unit.suffix == suffix)

    def allows(self, amount: float, unit: Unit) -> bool:
        low, high = self.possible
        return amount >= unit.lowest and low <= round(unit.to_standard(amount), 6) <= high


@dataclass(frozen=True, eq=False)
class Label:
    """A column that says who has diabetes, in a file to train on."""

    column: str
    values: Mapping[str, Diagnosis]  # in lower case


@dataclass(frozen=True, eq=False)
class Questionnaire:
    name: str
    fields: tuple[Field, ...]
    title: str = "Screening"
    # The rest describes a research questionnaire's public data.
    population: str = ""
    predicts: str = ""  # completes "the chance of"
    labels: tuple[Label, ...] = ()
    dropped: tuple[str, ...] = ()  # its columns that no model reads
    telling: tuple[str, ...] = ()  # rows that agree on all of these are one person's, whatever else differs

    @property
    def research(self) -> bool:
        return bool(self.population)

    @cached_property
    def inputs(self) -> list[Field]:
        """What a model reads."""
        return [field for field in self.fields if field.factor or field.name == "sex"]

    @cached_property
    def fewest_answers(self) -> int:
        """A research model fills in blanks, but was made for people who answered nearly everything."""
        return (len(self.inputs) + 1) // 2 if self.research else 0

    @cached_property
    def age(self) -> Field | None:
        """The field that holds an age in years."""
        return next((field for field in self.fields if field.clinical_name == "age_years"), None)

    @cached_property
    def signature(self) -> dict[str, list[str]]:
        """What a model is fitted to."""
        return {field.name: list(field.choices) for field in self.inputs}

    def still_asks(self, signature: Mapping[str, list[str]]) -> bool:
        """A model can ignore a newer question, but not do without one of its own, or read other choices."""
        return signature.items() <= self.signature.items()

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
