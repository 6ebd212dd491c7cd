"""What can happen to a person, as follow-up and the programme's figures read it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from .answers import Answers
from .catalogue import FASTING, HBA1C, OGTT, ON_THE_PHONE, RANDOM
from .follow_up import NOT_SCORED, SYMPTOM, Contact
from .glycaemia import GLUCOSE_200
from .outcome import Outcome
from .terms import Urgency


@dataclass(frozen=True)
class Event:
    at: datetime  # in the clinic's time zone
    record: Hashable  # which of a person's records it happened on, where several have been merged

    @property
    def day(self) -> date:
        return self.at.date()


@dataclass(frozen=True)
class Assessed(Event):
    answers: Answers  # new and inherited
    outcome: Outcome
    alert: Urgency
    diagnosis: bool = False
    by_patient: bool = False
    imported: bool = False
    from_research: bool = False  # its values may be for a trial, so they close nothing

    def brings(self, name: str) -> bool:
        return name in self.answers and not self.answers[name].inherited

    @property
    def whole_form(self) -> bool:
        """Or most of one, as staff take it from someone whose sex is on record."""
        answered = sum(self.brings(field.name) for field in ON_THE_PHONE)
        return self.brings("weight_kg") and (self.brings("sex") or answered >= len(ON_THE_PHONE) / 3)

    @cached_property
    def rules(self) -> frozenset[str]:
        # Two symptoms still need the test that one would, once the urgency has been dealt with.
        implied = {SYMPTOM: self.answers.symptoms, NOT_SCORED: self.outcome.undecided}
        return frozenset((*self.outcome.rules, *(rule for rule, applies in implied.items() if applies)))

    @cached_property
    def tested_on(self) -> date | None:
        """The day of a blood test that it brings, and that can place someone in a range."""
        answers = self.answers
        with_symptoms = [RANDOM] if answers.symptoms and answers.reaches(RANDOM, GLUCOSE_200) else []
        return self.measured_on(*(name for name in (HBA1C, FASTING, OGTT, *with_symptoms) if self.brings(name)))

    def measured_on(self, *names: str) -> date | None:
        times = (value.at or self.at for name in names if (value := self.answers.usable(name)))
        return max((time.astimezone(self.at.tzinfo).date() for time in times), default=None)


@dataclass(frozen=True)
class Contacted(Event):
    outcome: Contact
    on: date | None = None  # of the test, or of the next call


@dataclass(frozen=True)
class Merged(Event):
    other: Hashable


@dataclass(frozen=True)
class Revised(Event):
    reasons: frozenset[str]  # that a correction has brought to light


def in_order(events: Iterable[Event]) -> list[Event]:
    kinds = (Merged, Assessed, Revised, Contacted)  # for a tie
    return sorted(events, key=lambda event: (event.at.timestamp(), kinds.index(type(event))))
