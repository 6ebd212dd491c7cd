"""A record system's bundle of one Patient and their Observations, as what a file's rows would have said."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from predictor.clinical.catalogue import DATE_OF_BIRTH, RANDOM, SCREENING, TESTS
from predictor.clinical.fields import Field
from predictor.clinical.problems import Problem
from predictor.clinical.reports import DATE_COLUMN, FINGER_PRICK, MARKS, Report, as_date
from predictor.exchange.headers import ID, SOUNDS_LIKE_A_TEST, key_of
from predictor.exchange.patient_list import Arrival

from . import codes

BUNDLE = "bundle"  # the column of a problem that is about no one field
NO_RESULT = ("entered-in-error", "cancelled", "registered")
NOT_RECORD_NUMBERS = {"SS", "DL", "PPN"}  # social security, driving licence, passport
MOST_OF_A_TEST = 20
NOT_A_BLOOD_TEST = re.compile("urine|estimated|mean value|fluid", re.IGNORECASE)


class NotABundle(Exception):
    pass


@dataclass(frozen=True)
class Reading:
    column: str
    text: str
    when: str
    marks: tuple[str, ...]

    @property
    def order(self) -> datetime:
        """One with no date is today's, and one with a wrong date comes first so as to be refused."""
        if not (when := as_date(self.when, with_time=True)):
            return datetime.max.replace(tzinfo=UTC)
        return when if isinstance(when, datetime) else datetime.combine(when, time(12), UTC)


@dataclass
class Contents:
    digest: str
    arrivals: list[Arrival] = field(default_factory=list)  # the newest of each field, and then earlier blood tests
    ignored: list[str] = field(default_factory=list)


def read(bundle: object) -> Contents:
    if _text(bundle, "resourceType") != "Bundle":
        raise NotABundle("Send a FHIR Bundle.")
    entries = _list(bundle, "entry")
    patients = [entry for entry in entries if _text(entry, "resource", "resourceType") == "Patient"]
    if len(patients) != 1:
        raise NotABundle(f"It needs exactly one Patient, and has {len(patients)}.")
    patient, contents, problems = (
        patients[0]["resource"],
        Contents(hashlib.sha256(json.dumps(bundle).encode()).hexdigest()),
        list[Problem](),
    )
    if _at(patient, "deceasedBoolean") is True or _at(patient, "deceasedDateTime"):
        raise NotABundle("This Patient has died.")
    readings: defaultdict[str, list[Reading]] = defaultdict(list)
    for entry in entries:
        kind = _text(resource := _at(entry, "resource"), "resourceType")
        if kind == "Observation" and not _is_about(resource, patients[0]):
            raise NotABundle(
                f"An Observation is about “{_text(resource, 'subject', 'reference')[:80]}”, not its Patient."
            )
        if kind == "Observation" and _text(resource, "status") not in NO_RESULT:
            for part in (resource, *_list(resource, "component")):
                _read_part(part, resource, readings, problems, contents.ignored)
        elif kind != "Patient":
            contents.ignored.append(f"Observation {_name(resource)}: no result" if kind == "Observation" else kind[:40])
    rounds = _in_rounds(readings, problems)
    details, typed = _details(patient), _said_of(patient)
    if not details.keys() & {ID, "record_number"} and details.get("name"):
        # So that the later rounds, and the same bundle sent again, find the patient that the first makes.
        details[ID] = str(uuid5(NAMESPACE_OID, json.dumps([details, typed, repr(rounds[0])])))
    contents.arrivals = [Arrival(details, _report(typed, some), problems) for some in rounds]
    contents.ignored = sorted(set(filter(None, contents.ignored)))
    return contents


def _at(value: object, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object, *path: str) -> str:
    found = _at(value, *path)
    return "" if found is None else str(found).encode(errors="replace").decode().replace("\0", "").strip()


def _list(value: object, *path: str) -> list[Any]:
    """A lone item where a list belongs is taken as one, rather than missed."""
    return found if isinstance(found := _at(value, *path), list) else [] if found is None else [found]


def _codes(concept: object, system: str | None = None) -> list[str]:
    return [_text(one, "code") for one in _list(concept, "coding") if system in (None, _text(one, "system"))]


def _name(part: object) -> str:
    words = [_text(part, "code", "text"), *(_text(one, "display") for one in _list(part, "code", "coding"))]
    return " ".join([*_codes(_at(part, "code"))[:1], *list(filter(None, words))[:1]])[:120]


def _is_about(observation: object, entry: object) -> bool:
    reference = _text(observation, "subject", "reference").partition("/_history/")[0]
    url, own = _text(entry, "fullUrl"), _text(entry, "resource", "id")
    if not reference or reference == url or url.endswith(f"/{reference}"):
        return True
    return bool(own) and (reference == f"urn:uuid:{own}" or f"/{reference}".endswith(f"/Patient/{own}"))


def _read_part(
    part: object, whole: object, readings: dict[str, list[Reading]], problems: list[Problem], ignored: list[str]
) -> None:
    loinc = [code for code in _codes(_at(part, "code"), codes.LOINC) if code in codes.FIELD_OF]
    ours = [name for name in _codes(_at(part, "code"), codes.FIELD) if name in DATE_COLUMN]
    has_value = isinstance(part, dict) and any(key.startswith("value") for key in part)
    if not (names := [*map(codes.FIELD_OF.__getitem__, loinc), *ours]) or not has_value:
        words = key_of(_name(part))
        if SOUNDS_LIKE_A_TEST.search(words) and _at(part, "valueQuantity") and not NOT_A_BLOOD_TEST.search(_name(part)):
            problems.append(_problem(BUNDLE, f"“{_name(part)}” seems to be a blood test, and its code is not known."))
        elif not _list(part, "component"):
            ignored.append(f"Observation {_name(part)}: {'no value' if names else 'not used'}")
        return
    field = SCREENING.by_name[min(names, key=lambda name: name == RANDOM)]  # any other code says more
    try:
        column, text = _quantity(field, part, problems) if field.units else (field.name, _choice(field, part))
    except ValueError as error:
        problems.append(_problem(field.name, str(error)))
        return
    marks = [_text(tag, "code") for tag in _list(whole, "meta", "tag") if _text(tag, "system") == codes.MARK]
    marks += [FINGER_PRICK] if set(loinc) & set(codes.FINGER_PRICKS.get(field.name, ())) else []
    dates = (
        ("effectiveDateTime",),
        ("effectiveInstant",),
        ("effectivePeriod", "start"),
        ("effectivePeriod", "end"),
        ("issued",),
    )
    when = next(filter(None, (_text(whole, *path) for path in dates)), "")
    if text:
        readings[field.name].append(Reading(column, text, when, tuple(sorted(set(marks)))))
    else:
        ignored.append(f"Observation {_name(part)}: its answer is not one of ours")


def _problem(column: str, message: str) -> Problem:
    return Problem(column, "other", {"message": message})


def _quantity(field: Field, part: object, problems: list[Problem]) -> tuple[str, str]:
    """The code says what was measured, and the unit alone says in what."""
    amount, given = _at(part, "valueQuantity", "value"), _text(part, "valueQuantity", "code")
    if isinstance(amount, bool) or not isinstance(amount, int | float) or abs(amount) > 1e9:
        raise ValueError("It needs a valueQuantity with a number.")
    if sign := _text(part, "valueQuantity", "comparator"):  # the number is still read, for its urgency
        problems.append(
            _problem(field.name, f"“{sign[:2]}{amount:g}” is not an exact value. Send it as a number alone.")
        )
    spelled = (given := given or _text(part, "valueQuantity", "unit")).lower().replace("μ", "µ")
    spelled = codes.OTHER_UNITS.get(spelled, spelled)
    if spelled == "g" and field.units[0].suffix == "kg":
        spelled, amount = "kg", amount / 1000
    units = [unit for unit in field.units if not unit.parts]
    if not (unit := next((one for one in units if spelled in (one.ucum.lower() or None, one.label.lower())), None)):
        known = " or ".join(one.ucum or one.label for one in units)
        raise ValueError(f"Its unit is {f'“{given[:20]}”' if given else 'missing'}, and should be {known}.")
    return field.column(unit), f"{amount:.12g}"


def _choice(field: Field, part: object) -> str:
    """Empty for a standard answer that we have no choice for, such as "unknown"."""
    if isinstance(flag := _at(part, "valueBoolean"), bool):
        return "yes" if flag else "no"
    concept = _at(part, "valueCodeableConcept")
    standard = (
        choice for choice, some in codes.ANSWERS.get(field.name, {}).items() if set(some) & set(_codes(concept))
    )
    plain = _text(part, "valueString") or ("" if _codes(concept) else _text(concept, "text"))
    text = next(standard, "") or next(iter(_codes(concept, codes.CHOICE)), "") or plain
    if not text and field.name not in codes.QUESTIONS:
        raise ValueError(f"It needs a valueBoolean, or a valueString that is one of: {', '.join(field.choices)}.")
    return text


def _in_rounds(readings: dict[str, list[Reading]], problems: list[Problem]) -> list[dict[str, Reading]]:
    """An assessment holds one value of each field. Earlier blood tests matter too, and take further ones."""
    rounds: list[dict[str, Reading]] = [{}]
    for name, found in sorted(readings.items()):
        newest = sorted(dict.fromkeys(found), key=lambda one: one.order, reverse=True)
        if len(newest) > 1 and newest[0].order == newest[1].order and newest[0].column == newest[1].column:
            values = f"{newest[0].text[:20]} and {newest[1].text[:20]}"
            problems.append(
                _problem(name, f"Two Observations of the same time give {values}. Send one, or their times.")
            )
        for place, reading in enumerate(newest[: MOST_OF_A_TEST if name in TESTS else 1]):
            rounds += [{}] if place == len(rounds) else []
            rounds[place][name] = reading
    return rounds


def _report(said: dict[str, str], readings: dict[str, Reading]) -> Report:
    typed = said | {reading.column: reading.text for reading in readings.values()}
    about = {DATE_COLUMN[name]: reading.when for name, reading in readings.items() if reading.when}
    if marks := [f"{SCREENING.by_name[name].stem} {mark}" for name, one in readings.items() for mark in one.marks]:
        about[MARKS] = "; ".join(marks)
    return Report(typed, about, ".")


def _said_of(patient: object) -> dict[str, str]:
    """Sex at birth is an Observation's if there is one, else US Core's extension, else the Patient's gender."""
    born_as = (_text(one, "valueCode") for one in _list(patient, "extension") if _text(one, "url") == codes.BIRTH_SEX)
    sexes = (sex for sex in (*born_as, _text(patient, "gender")) if sex.lower() in ("f", "m", "female", "male"))
    return {"sex": next(sexes, ""), DATE_OF_BIRTH: _text(patient, "birthDate")}


def _details(patient: object) -> dict[str, str]:
    details = {"name": next(filter(None, map(_full_name, _by_use(patient, "name"))), "")}
    for kind in ("phone", "email"):
        details[kind] = next(
            (_text(one, "value") for one in _by_use(patient, "telecom") if _text(one, "system") == kind), ""
        )
    identifiers = [(one, _codes(_at(one, "type"))) for one in _by_use(patient, "identifier") if _text(one, "value")]
    for one, kinds in sorted(identifiers, key=lambda pair: "MR" not in pair[1]):
        if NOT_RECORD_NUMBERS.isdisjoint(kinds):
            details.setdefault(ID if _text(one, "system") == codes.PATIENT else "record_number", _text(one, "value"))
    return {name: text for name, text in details.items() if text}


def _by_use(patient: object, key: str) -> Iterator[Any]:
    current = (one for one in _list(patient, key) if _text(one, "use") != "old")
    return iter(sorted(current, key=lambda one: _text(one, "use") not in ("official", "usual", "mobile")))


def _full_name(name: object) -> str:
    return _text(name, "text") or " ".join([*map(_text, _list(name, "given")), _text(name, "family")]).strip()
