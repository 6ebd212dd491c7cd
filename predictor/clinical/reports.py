"""Values that come from a file or another system, each with the date on which it was measured."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from .answers import Answers, Value
from .catalogue import AGE, BLOOD_READINGS, DATE_OF_BIRTH, DAY, GLUCOSES, SCREENING
from .findings import urgency_despite_problems
from .history import History
from .problems import Problem
from .reading import is_blank, may_be_the_other_unit
from .terms import Guideline, Urgency
from .validator import Checked, age_on, age_value, validate

MEASURED_ON, MARKS = "measured_on", "marks"
DATE_COLUMN = {field.name: f"{field.stem}_date" for field in SCREENING.fields if field.name != "finger_prick"}
DATES = frozenset({MEASURED_ON, *DATE_COLUMN.values()})
ABOUT_VALUES = DATES | {MARKS}
# What a form can say of one test and a row's answers cannot, as in "random_glucose finger_prick; hba1c unreliable".
FINGER_PRICK, UNRELIABLE, UNIT_CONFIRMED, UNDATED = "finger_prick", "unreliable", "unit_confirmed", "undated"
MARKED = {SCREENING.by_name[name].stem: name for name in BLOOD_READINGS}
EARLIEST = date(1900, 1, 1)


def moment(when: date, now: datetime) -> datetime:
    """The hour of an earlier day is not known. Taking its last lets yesterday's reading still count."""
    if isinstance(when, datetime):
        return min(when.astimezone(now.tzinfo), now)
    return datetime.combine(when, time.max, now.tzinfo) if when < now.date() else now


def turn(age: timedelta) -> tuple[bool, timedelta]:
    """The order in which to store one person's readings.

    Those of the last day go oldest first, so that each raises its alert. Then come the others, newest first, so that
    none which has been replaced raises one.
    """
    return age > DAY, age if age > DAY else -age


@dataclass(frozen=True, slots=True)
class Report:
    typed: Mapping[str, str]  # the `screening` columns
    about: Mapping[str, str]  # those of `ABOUT_VALUES` that are filled, with dates in ISO form
    decimal_mark: str = ""

    def check(self, now: datetime, held: Answers | None = None, age_then: bool = False) -> Checked:
        """A value with no date keeps `at` empty. The age is today's, or with `age_then` that at `measured_on`."""
        if not self.about:
            return validate(self.typed, today=now.date(), held=held, decimal_mark=self.decimal_mark)
        typed, problems = dict(self.typed), list[Problem]()
        born = as_date(typed.get(DATE_OF_BIRTH, ""))
        times = self._times(now, born, problems)
        usual = times.get(MEASURED_ON)
        aged = times.get(DATE_COLUMN[AGE], usual)
        if born and aged and (age := typed.get(AGE, "")).isdecimal() and len(age) < 4:
            typed[AGE] = "" if abs(int(age) - age_on(aged.date(), born)) <= 1 else age
        marks = self._marks(problems)
        sure = (
            [c for c, (field, _) in SCREENING.columns.items() if (field.name, UNIT_CONFIRMED) in marks] if marks else ()
        )
        checked = validate(typed, today=now.date(), held=held, confirmed=sure, decimal_mark=self.decimal_mark)
        checked.problems += problems
        answers = checked.answers
        for name, value in answers.items():
            if (at := times.get(DATE_COLUMN[name], usual)) and not (name == AGE and born):
                answers[name] = value.dated(at)
        for name, mark in marks:
            if name in answers and mark != UNIT_CONFIRMED:
                answers[name] = replace(answers[name], **{mark: True})  # type: ignore[arg-type]
        if age_then and born and usual and AGE in answers:
            answers[AGE] = age_value(age_on(usual.date(), born))
        return checked

    def _times(self, now: datetime, born: date | None, problems: list[Problem]) -> dict[str, datetime]:
        times = {}
        for column in sorted(self.about.keys() & DATES):
            if not (when := as_date(text := self.about[column], with_time=True)):
                code = "not_a_date"
            elif (day := when.astimezone(now.tzinfo).date() if isinstance(when, datetime) else when) > now.date():
                code = "future_date"
            elif born and day < born:
                code = "before_birth"
            else:
                times[column] = moment(when, now)
                continue
            problems.append(Problem(column, code, {"value": text[:40]}))
        return times

    def _marks(self, problems: list[Problem]) -> set[tuple[str, str]]:
        marks = set()
        for part in self.about.get(MARKS, "").lower().split(";"):
            stem, _, mark = part.strip().partition(" ")
            if stem in MARKED and mark in (FINGER_PRICK, UNRELIABLE, UNIT_CONFIRMED, UNDATED):
                marks.add((MARKED[stem], mark))
            elif not is_blank(part):
                problems.append(Problem(MARKS, "not_a_mark", {"value": part.strip()[:40]}))
        return marks


@lru_cache(maxsize=50_000)
def as_date(text: str, with_time: bool = False) -> date | None:
    """A time counts only with its zone."""
    try:
        if with_time and len(text) > len("YYYY-MM-DD") and (when := datetime.fromisoformat(text)).tzinfo:
            return when if EARLIEST.year <= when.year < date.max.year else None
        return day if (day := date.fromisoformat(text[:10] if with_time else text)) >= EARLIEST else None
    except ValueError:
        return None


def marks_on(name: str, stored: Mapping[str, Any]) -> list[str]:
    """`stored` is a `Value` as JSON."""
    marks = [mark for mark in (FINGER_PRICK, UNRELIABLE) if mark in stored]
    unusual = name in GLUCOSES and may_be_the_other_unit(stored["amount"], stored["unit"])
    return [*marks, UNIT_CONFIRMED] if unusual and "doubtful" not in stored else marks


def urgency_of_refused(valid: Answers, held: Mapping[str, Value], now: datetime, limits: Guideline) -> Urgency | None:
    """Of the valid values that still hold, in someone whose record holds `held`."""
    return urgency_despite_problems(History([Answers(held), valid], now).held(), limits)
