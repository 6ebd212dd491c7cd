"""The columns of an export, which an import reads back, and of the template."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from predictor.clinical.catalogue import AGE, DATE_OF_BIRTH, DAY, SCREENING
from predictor.clinical.fields import Field, Unit
from predictor.clinical.outcome import COLUMNS, Outcome
from predictor.clinical.reports import DATE_COLUMN, FINGER_PRICK, MARKED, MARKS, MEASURED_ON, marks_on

from .headers import FOLLOW_UP, ID
from .writing import Cell, Digits

Stored = Mapping[str, Mapping[str, Any]]  # `Answers.to_json`, which is read as it is because that is much faster

IDENTIFYING = ("record_number", "name", DATE_OF_BIRTH, "phone", "email")
AS_TEXT = ("record_number", "name", "phone", "email", "clinic")
ABOUT_THE_PATIENT = (ID, "language", "opted_out", "ended", *FOLLOW_UP)
VALUES = {
    (f.name, unit and unit.suffix): name for name, (f, unit) in SCREENING.columns.items() if f.name != FINGER_PRICK
}
PLAIN_DIGITS = re.compile(r"[0-9]+(\.[0-9]+)?")
FOR_A_DAY = {field.name for field in SCREENING.fields if field.holds == DAY}


def headings(identifying: bool) -> list[str]:
    who = IDENTIFYING if identifying else ()
    return [*who, *ABOUT_THE_PATIENT, *COLUMNS, MEASURED_ON, *VALUES.values(), MARKS, *DATE_COLUMN.values()]


def template(usual_unit: Callable[[Field], Unit]) -> list[str]:
    """What every row needs comes first."""
    fields = sorted((field for field in SCREENING.fields if field.name != AGE), key=lambda field: not field.required)
    columns = (field.column(usual_unit(field)) if field.units else field.name for field in fields)
    return [*IDENTIFYING, MEASURED_ON, *columns]


def as_diagnosed(entry: Stored) -> Stored:
    """No answer undoes a diagnosis here, but it would in the clinic that imports it."""
    return {name: value for name, value in entry.items() if (name, value["typed"]) != ("known_diabetes", "no")}


def newest(entries: Sequence[Stored]) -> Stored:
    """Of each field, whether or not it still holds. `entries` are oldest first."""
    values = dict(entries[0])
    for entry in entries[1:]:
        for name, value in entry.items():
            if name not in values or datetime.fromisoformat(value["at"]) >= datetime.fromisoformat(values[name]["at"]):
                values[name] = value
    return values


def result_cells(numbers: dict[str, Any] | None) -> list[Cell]:
    values = Outcome.from_json(numbers).columns().values() if numbers else [None] * len(COLUMNS)
    return [Digits(f"{value:.5f}") if isinstance(value, float) else value for value in values]


_PLACE = {key: place for place, key in enumerate(VALUES, 1)}
_MARKS_AT = len(VALUES) + 1
_DATE_AT = {name: place for place, name in enumerate(DATE_COLUMN, _MARKS_AT + 1)}


def value_cells(values: Stored, now: datetime) -> list[Cell]:
    """From `measured_on` on. That is the commonest date, and a value has its own only where it differs."""
    cells: list[Cell] = [None] * (_MARKS_AT + 1 + len(DATE_COLUMN))
    if not values:
        return cells
    for name, value in values.items():
        unit = value.get("unit")
        cells[_PLACE[name, unit]] = _digits(value["typed"], value["amount"], unit) if unit else value["typed"]
    times = [value["at"] for value in values.values()]
    local = {at: datetime.fromisoformat(at).astimezone(now.tzinfo) for at in dict.fromkeys(times)}
    cells[0] = usual_day = local[max(sorted(local), key=times.count)].date()
    for name in values if len(local) > 1 else FOR_A_DAY & values.keys():
        at = local[values[name]["at"]]
        if name in FOR_A_DAY and now - at < 2 * DAY:  # the hour decides whether it still holds
            cells[_DATE_AT[name]] = at.isoformat(timespec="seconds")
        elif at.date() != usual_day:
            cells[_DATE_AT[name]] = at.date()
    marks = [
        f"{stem} {mark}" for stem, name in MARKED.items() if name in values for mark in marks_on(name, values[name])
    ]
    cells[_MARKS_AT] = "; ".join(marks) or None
    return cells


@lru_cache(maxsize=10_000)
def _digits(typed: str, amount: float, unit: str) -> str:
    if unit in ("ft_in", "st_lb"):
        return typed
    return Digits(typed if PLAIN_DIGITS.fullmatch(typed) and float(typed) == amount else f"{amount:.15g}")
