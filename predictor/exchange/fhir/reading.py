"""A record system's bundle about one Patient, as what a file's rows would have said."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby
from math import isclose
from uuid import NAMESPACE_OID, uuid5

from predictor.clinical.answers import Value
from predictor.clinical.catalogue import DATE_OF_BIRTH, DAY, DIASTOLIC, QUARTER, SCREENING, SYSTOLIC, TESTS
from predictor.clinical.crossover import MEASURED, STATES
from predictor.clinical.fields import Topic
from predictor.clinical.problems import Problem, Unreadable
from predictor.clinical.reading import read_value
from predictor.clinical.reports import DATE_COLUMN, MARKS, Report, as_date, turn
from predictor.clinical.validator import age_on
from predictor.exchange.headers import ID
from predictor.exchange.patient_list import Arrival

from . import observations, patient
from .elements import at, each, text
from .observations import A_TEST, Reading

BUNDLE = "bundle"  # the column of a problem that is about no one field
WITHDRAWN, NO_RESULT, CORRECTED = ("entered-in-error", "cancelled"), "registered", ("corrected", "amended")
MOST_OF_A_FIELD = 20
ADULT, FULLY_GROWN = 18, 20
# If one of these cannot be read, the bundle is refused. Any other is left out.
ESSENTIAL = MEASURED | STATES | {field.name for field in SCREENING.required}


class NotABundle(Exception):
    pass


@dataclass
class Contents:
    digest: str
    now: datetime
    arrivals: list[Arrival] = field(default_factory=list)  # one value of each field, and then further readings
    ignored: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def refuse(self, column: str, message: str) -> None:
        self.problems.append(Problem(column, "other", {"message": message}))

    def ignore(self, reading: Reading, why: str) -> None:
        self.ignored.append(f"{reading.title}: {why}")


def read(bundle: object, now: datetime) -> Contents:
    if text(bundle, "resourceType") != "Bundle":
        raise NotABundle("Send a FHIR Bundle.")
    entries = list(_entries(bundle))
    patients = [entry for entry in entries if text(entry, "resource", "resourceType") == "Patient"]
    if (count := len({json.dumps(at(one, "resource"), sort_keys=True) for one in patients})) != 1:
        raise NotABundle(f"It needs exactly one Patient, and has {count}.")
    person = at(patients[0], "resource")
    if at(person, "deceasedBoolean") is True or at(person, "deceasedDateTime"):
        raise NotABundle("This Patient has died.")
    contents = Contents(hashlib.sha256(json.dumps(bundle).encode()).hexdigest(), now)
    found = list(_readings(entries, patients[0], contents))
    details, said = patient.details(person), patient.answers(person)
    valid = [one for one in found if one.status not in WITHDRAWN]
    rounds = _in_rounds(valid, as_date(said[DATE_OF_BIRTH]), contents)
    if not (details.keys() & {ID, "name"} or said[DATE_OF_BIRTH]):
        contents.refuse("name", "The Patient needs a name or a birthDate, to show that the number is the right one.")
    if not details.keys() & {ID, "record_number"} and details.get("name"):
        # So that the later rounds, and later bundles, find the patient that the first makes.
        known_by = text(person, "id") if said[DATE_OF_BIRTH] else ""
        details[ID] = str(uuid5(NAMESPACE_OID, json.dumps([details["name"], said, known_by or repr(rounds[0])])))
    kept = {(one.column, one.typed, one.when) for one in valid}
    vouched_for = {(one.column, one.typed) for one in valid if one.status == "final"}
    withdrawn = [_report({}, [one]) for one in found if one.typed and (one.column, one.typed, one.when) not in kept]
    for some in rounds:
        corrected = [one.name for one in some if one.status in CORRECTED and (one.column, one.typed) not in vouched_for]
        more = patient.numbers(person)[1:MOST_OF_A_FIELD], corrected, withdrawn
        contents.arrivals.append(Arrival(details, _report(said, some), contents.problems, *more))
    return contents


def _entries(resource: object) -> Iterator[object]:
    """With those of the bundles in it, and what any resource contains."""
    for entry in (*each(resource, "entry"), *({"resource": one} for one in each(resource, "contained"))):
        yield entry
        yield from _entries(at(entry, "resource"))


def _readings(entries: list[object], subject: object, contents: Contents) -> Iterator[Reading]:
    for entry in entries:
        kind = text(resource := at(entry, "resource"), "resourceType")
        if kind not in ("Observation", "Condition"):
            contents.ignored += [kind[:40]] if kind not in ("", "Patient", "Bundle") else []
        elif not patient.is_the_subject(subject, resource):
            about = text(resource, "subject", "reference") or text(resource, "subject", "identifier", "value")
            contents.refuse(BUNDLE, f"One {kind} is about “{about[:80]}”, not its Patient.")
        else:
            now = contents.now
            for one in (
                observations.observed(resource, now)
                if kind == "Observation"
                else [observations.diagnosed(resource, now)]
            ):
                if not one.name or one.status in (*WITHDRAWN, NO_RESULT):
                    contents.ignore(one, one.status or "not used")
                if one.name and one.status != NO_RESULT:
                    yield one


def _in_rounds(readings: list[Reading], born: date | None, contents: Contents) -> list[list[Reading]]:
    """An assessment holds one value of each field, so further readings take further ones."""
    by_field: defaultdict[str, list[tuple[datetime, Reading]]] = defaultdict(list)
    for one in readings:
        if not (when := one.moment(contents.now)):
            column = DATE_COLUMN.get(one.name, BUNDLE)
            contents.problems.append(Problem(column, "not_a_date", {"value": one.when[:40]}))
        elif one.name == A_TEST and contents.now - when <= QUARTER:
            contents.refuse(BUNDLE, one.fault)
        elif one.name == A_TEST:
            contents.ignore(one, "its code is not known")
        elif born and _outgrown(one, age_on(when.date(), born), age_on(contents.now.date(), born)):
            contents.ignore(one, "from childhood")
        else:
            by_field[one.name].append((when, one))
    pressures = {name: max(when for when, _ in by_field[name]) for name in by_field.keys() & {SYSTOLIC, DIASTOLIC}}
    rounds: list[list[Reading]] = [[]]
    for name, found in sorted(by_field.items()):
        if name in pressures and max(pressures.values()) - pressures[name] > DAY:
            contents.ignore(found[0][1], "the other half of that reading is out of date")
            continue
        for place, reading in enumerate(_chosen(name, found, contents)):
            rounds += [[]] if place == len(rounds) else []
            rounds[place].append(reading)
    return rounds


def _outgrown(reading: Reading, age_then: int, age: int) -> bool:
    return SCREENING.by_name[reading.name].topic is Topic.BODY and age_then < ADULT and age >= FULLY_GROWN


def _chosen(name: str, found: list[tuple[datetime, Reading]], contents: Contents) -> list[Reading]:
    """The newest. Also earlier blood sugar tests, and whatever of the last day may have been an emergency."""
    now, holds, chosen = contents.now, SCREENING.by_name[name].holds, list[tuple[datetime, Reading]]()
    found.sort(key=lambda pair: (pair[0], pair[1].status in CORRECTED, pair[1].status == "final"), reverse=True)
    for place, (when, same_time) in enumerate(groupby(found, lambda pair: pair[0])):
        if place and name not in TESTS and not (holds == DAY and now - when <= DAY):
            break
        one, *others = (reading for _, reading in same_time)
        current = not holds or now - when <= holds
        if not (value := _value(one)):
            if not (one.fault or one.typed) or name not in ESSENTIAL or not current:
                contents.ignore(one, "it cannot be read")
                continue
            if one.fault:
                contents.refuse(name, one.fault)
                continue
        rivals = (_value(other) for other in others if other.status == one.status)
        if value and current and (rival := next((v for v in rivals if v and not _agree(value, v)), None)):
            both = " and ".join(each.display(SCREENING.by_name[name]) for each in (value, rival))
            contents.refuse(name, f"Two of the same time give {both}. Send one, or their times.")
        chosen.append((when, one))  # the validator says what is wrong with one that has no value
    if len(chosen) > MOST_OF_A_FIELD:
        levels = sorted((pair for pair in chosen if now - pair[0] <= DAY), key=lambda pair: _level(pair[1]))
        chosen = list(dict.fromkeys([*levels[:1], *levels[-1:], *chosen]))[:MOST_OF_A_FIELD]
    return [one for _, one in sorted(chosen, key=lambda pair: turn(now - pair[0]))]


def _value(reading: Reading) -> Value | None:
    with suppress(Unreadable):
        return read_value(*SCREENING.columns[reading.column], reading.typed, ".") if reading.typed else None
    return None


def _level(reading: Reading) -> float:
    return value.standard if (value := _value(reading)) else 0


def _agree(one: Value, other: Value) -> bool:
    return one.says_the_same(other) or (one.unit != other.unit and isclose(one.standard, other.standard, rel_tol=0.02))


def _report(said: dict[str, str], readings: list[Reading]) -> Report:
    typed = said | {one.column: one.typed for one in readings}
    about = {DATE_COLUMN[one.name]: one.when for one in readings if one.when}
    if marks := [f"{SCREENING.by_name[one.name].stem} {mark}" for one in readings for mark in one.marks]:
        about[MARKS] = "; ".join(marks)
    return Report(typed, about, ".")
