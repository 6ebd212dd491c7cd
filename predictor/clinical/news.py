"""What a report adds to a known patient's record. A list that is sent every month repeats most of it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta

from .answers import Answers, Value
from .catalogue import AGE, DIASTOLIC, QUARTER, SCREENING, SYSTOLIC, TESTS
from .findings import judge
from .history import History
from .problems import Problem
from .terms import Urgency
from .urgency import urgency_of

TIME_TO_FIX = timedelta(days=7)  # within it, a test with no date and the same number is the same test sent again
SAME_MOMENT = timedelta(minutes=1)
MOST_YEARS_APART = 2  # an age with no birth date is known to a year, on each side


def contradictions(reported: Answers, held: Answers, now: datetime) -> Iterator[Problem]:
    """Signs that the report is about someone else."""
    if "sex" in reported and "sex" in held and reported.choice("sex") != held.choice("sex"):
        yield Problem("sex", "not_the_record", {"value": reported.choice("sex"), "recorded": held.choice("sex")})
    if AGE in reported and AGE in held:
        age = History([Answers({AGE: reported[AGE]})], now).held()[AGE]
        if abs(age.standard - held[AGE].standard) > MOST_YEARS_APART:
            yield Problem(AGE, "not_the_record", {"value": age.typed, "recorded": held[AGE].typed})


def unclear_repeats(reported: Answers, entries: Sequence[Answers], held: Answers, now: datetime) -> Iterator[Problem]:
    """Values with no date that the record has had before, where a wrong guess would do harm.

    Taken as new, an old test would confirm itself or hide a later one. Taken as old, a new one would be lost, and so
    would a new reason for care.
    """
    for name, value in reported.items():
        if value.at or not (field := SCREENING.by_name[name]).holds:
            continue
        if not (last := max((old.at or now for old in _alike(name, value, entries)), default=None)):
            continue
        if (name in TESTS and now - last > TIME_TO_FIX) or _calls_for_care(name, value, held):
            day = last.astimezone(now.tzinfo).date()
            about = {"value": value.typed, "day": f"{day.day} {day:%B %Y}"}
            yield Problem(field.column_of(value.unit), "same_as_before", about)


def _calls_for_care(name: str, value: Value, held: Answers) -> bool:
    if name in held and held[name].says_the_same(value):
        return False
    added = set(judge(Answers(held | {name: value})).rules) - set(judge(held).rules)
    return urgency_of(added).rank >= Urgency.SOON.rank


def mistakes_repeated(reported: Answers, withdrawn: Iterable[Answers], held: Answers, now: datetime) -> list[Answers]:
    """The entries in error that a report has again with nothing put right, less what the record cannot do without."""

    def repeated(name: str, old: Value) -> bool:
        value = reported.get(name)
        return name == AGE or bool(value and value.says_the_same(old) and _same_occasion(value, old, now))

    again = (entry for entry in withdrawn if all(repeated(name, old) for name, old in entry.items()))
    return [Answers({n: v for n, v in one.items() if n in held or not SCREENING.by_name[n].required}) for one in again]


def news(reported: Answers, entries: Sequence[Answers], held: Answers, now: datetime) -> Answers:
    """`entries` are what each of their assessments brought. Empty where the record has it all."""

    def is_new(name: str, value: Value) -> bool:
        if value.at:  # a laboratory may bear out a finger-prick
            alike = (old for old in _alike(name, value, entries) if value.finger_prick or not old.finger_prick)
            return not any(_same_occasion(value, old, now) or _dates(value, old) for old in alike)
        return not any(_alike(name, value, entries if name in TESTS else [held]))

    new = {name for name, value in reported.items() if name != AGE and is_new(name, value)}
    if new:
        new |= {AGE, SYSTOLIC, DIASTOLIC} if new & {SYSTOLIC, DIASTOLIC} else {AGE}
    return Answers({name: value for name, value in reported.items() if name in new})


def disowns(name: str, value: Value, entry: Answers, now: datetime, corrected: bool) -> bool:
    """Whether a record system's withdrawal of `value`, or its correction to it, is about this entry."""
    if not (old := entry.get(name)) or not (value.at and old.at):
        return bool(old and not corrected and old.says_the_same(value))
    if corrected:  # either the number or the date
        same_time = abs(old.at - value.at) <= SAME_MOMENT if _timed(value, now) else _same_occasion(value, old, now)
        return same_time or (old.says_the_same(value) and abs(old.at - value.at) <= QUARTER)
    return old.says_the_same(value) and (_same_occasion(value, old, now) or _dates(value, old))


def _same_occasion(value: Value, old: Value, now: datetime) -> bool:
    """Days are compared, unless the report gives a time that is later than the old value's."""
    if not (value.at and old.at):
        return True
    later = _timed(value, now) and value.at - old.at > SAME_MOMENT
    return value.at.date() == old.at.astimezone(now.tzinfo).date() and not later


def _timed(value: Value, now: datetime) -> bool:
    return bool(value.at and value.at != now and value.at.time() != time.max)


def _dates(value: Value, old: Value) -> bool:
    """Whether it gives the true date of a test that came without one. They would otherwise confirm each other."""
    leeway = TIME_TO_FIX if value.undated else timedelta()  # it was reported twice
    return bool(old.undated and old.at and value.at and -leeway <= old.at - value.at <= QUARTER)


def _alike(name: str, value: Value, entries: Sequence[Answers]) -> Iterator[Value]:
    for entry in entries:
        if (old := entry.get(name)) and old.says_the_same(value):
            yield old
