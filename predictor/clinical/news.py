"""What a report adds to a known patient's record. A list that is sent every month repeats most of it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from .answers import Answers, Value
from .catalogue import AGE, DIASTOLIC, SCREENING, SYSTOLIC, TESTS
from .history import History
from .problems import Problem

TIME_TO_FIX = timedelta(days=7)  # within it, a test with no date and the same number is the same test sent again
MOST_YEARS_APART = 2  # an age with no birth date is known to a year, on each side


def contradictions(reported: Answers, held: Answers, now: datetime) -> Iterator[Problem]:
    """Signs that the report is about someone else."""
    if "sex" in reported and "sex" in held and reported.choice("sex") != held.choice("sex"):
        yield Problem("sex", "not_the_record", {"value": reported.choice("sex"), "recorded": held.choice("sex")})
    if AGE in reported and AGE in held:
        age = History([Answers({AGE: reported[AGE]})], now).held()[AGE]
        if abs(age.standard - held[AGE].standard) > MOST_YEARS_APART:
            yield Problem(AGE, "not_the_record", {"value": age.typed, "recorded": held[AGE].typed})


def unclear_repeats(reported: Answers, entries: Sequence[Answers], now: datetime) -> Iterator[Problem]:
    """Taken as new, an old test would confirm itself or hide a later one. Taken as old, a new one would be lost."""
    for name in TESTS:
        if (value := reported.get(name)) and not value.at:
            last = max((old.at or now for old in _alike(name, value, entries)), default=now)
            if now - last > TIME_TO_FIX:
                field, day = SCREENING.by_name[name], last.astimezone(now.tzinfo).date()
                column = field.column_of(value.unit)
                yield Problem(column, "same_as_before", {"value": value.typed, "day": f"{day.day} {day:%B %Y}"})


def news(reported: Answers, entries: Sequence[Answers], held: Answers, now: datetime) -> Answers:
    """`entries` are what each of their assessments brought. Empty where the record has it all."""

    def is_new(name: str, value: Value) -> bool:
        if value.at:
            days = ((old.at or now).astimezone(now.tzinfo).date() for old in _alike(name, value, entries))
            return value.at.date() not in days
        return not any(_alike(name, value, entries if name in TESTS else [held]))

    new = {name for name, value in reported.items() if name != AGE and is_new(name, value)}
    if new:
        new |= {AGE, SYSTOLIC, DIASTOLIC} if new & {SYSTOLIC, DIASTOLIC} else {AGE}
    return Answers({name: value for name, value in reported.items() if name in new})


def _alike(name: str, value: Value, entries: Sequence[Answers]) -> Iterator[Value]:
    for entry in entries:
        if (old := entry.get(name)) and old.says_the_same(value):
            yield old
