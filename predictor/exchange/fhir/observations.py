"""One Observation or Condition, as the cell of a file's row."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from predictor.clinical.catalogue import BLOOD_READINGS, RANDOM, SCREENING, TESTS
from predictor.clinical.fields import Field
from predictor.clinical.reports import DATE_COLUMN, FINGER_PRICK, UNDATED, as_date, moment
from predictor.exchange.headers import SOUNDS_LIKE_A_TEST, key_of

from . import codes
from .elements import at, coded, each, text, title, wordings

A_TEST = "blood_test"  # in place of a field: it seems to be one, under a code that is not known
NOT_A_BLOOD_TEST = re.compile(r"urine|\bua\b|estimated|average|mean value|fluid|csf|phosphate", re.IGNORECASE)
OFF_THE_METER = {"positive-infinity": "HI", "negative-infinity": "LO"}
PARTIAL_DATE = re.compile(r"([12]\d{3})(?:-(0[1-9]|1[0-2]))?")
OBSERVED = ("effectiveDateTime", "effectiveInstant", "effectivePeriod start", "effectivePeriod end")
BEGUN = ("onsetDateTime", "onsetPeriod start", "recordedDate")
SAYS_DIABETES = re.compile(
    r"(type (1|2|i|ii) )?diabetes( mellitus)?(,? type (1|2|i|ii))?($| \(disorder| with)", re.IGNORECASE
)
WRONG, UNSURE = {"refuted", "entered-in-error"}, {"unconfirmed", "provisional", "differential"}
OVER = {"inactive", "remission", "resolved"}


@dataclass(frozen=True)
class Reading:
    name: str  # of the field. Empty for what is not used here
    title: str
    when: str = ""
    status: str = ""
    column: str = ""
    typed: str = ""
    marks: tuple[str, ...] = ()
    fault: str = ""  # why it has no `typed`

    def moment(self, now: datetime) -> datetime | None:
        """None if its date is wrong."""
        day = as_date(self.when, with_time=True) if self.when else now
        return moment(day, now) if day else None


def observed(observation: object, now: datetime) -> Iterator[Reading]:
    if at(observation, "focus"):  # such as an unborn baby
        yield Reading("", f"Observation {title(observation)}")
        return
    for part in (observation, *(parts := each(observation, "component"))):
        reading = _reading(part, observation, now)
        if reading.name or part is not observation or not parts:
            yield reading


def diagnosed(condition: object, now: datetime) -> Reading:
    """Only a pregnancy has a date, since problem lists keep them long after they end."""
    named, concept = f"Condition {title(condition)}", at(condition, "code")
    icd = [text(one, "code") for one in each(concept, "coding") if "icd" in text(one, "system").lower()]
    names = [
        name
        for name, (snomed, starts) in codes.CONDITIONS.items()
        if set(snomed) & set(coded(concept, codes.SNOMED)) or any(code.startswith(starts) for code in icd)
    ]
    name = next(iter(names), "known_diabetes" if any(map(SAYS_DIABETES.match, wordings(condition))) else "")
    ended = OVER & set(coded(at(condition, "clinicalStatus"))) or at(condition, "abatementDateTime")
    sureness, when = (
        set(coded(at(condition, "verificationStatus"))),
        _when(condition, BEGUN, now) * (name == "pregnant"),
    )
    if sureness & WRONG:
        return Reading(name, named, when, "entered-in-error", name, "yes")
    if ended and name == "pregnant" and (when := _when(condition, ("abatementDateTime", *BEGUN), now)):
        return Reading(name, named, when, column=name, typed="no")
    if sureness & UNSURE or (ended and name in ("known_diabetes", "pregnant")):
        return Reading("", named)
    return Reading(name, named, when, column=name, typed="yes")


def _when(resource: object, places: tuple[str, ...], now: datetime) -> str:
    """A year or a month that is over counts from its last day."""
    when = next(filter(None, (text(resource, *place.split()) for place in places)), "")
    if partial := PARTIAL_DATE.fullmatch(when):
        year, month = int(partial[1]), int(partial[2] or 12)
        if (year, month) < (now.year, now.month):
            return f"{year}-{month:02}-{calendar.monthrange(year, month)[1]}"
    return when


def _reading(part: object, whole: object, now: datetime) -> Reading:
    concept, named = at(part, "code"), f"Observation {title(part)}"
    loinc = [code for code in coded(concept, codes.LOINC, codes.LOINC_OID) if code in codes.FIELD_OF]
    names = [*map(codes.FIELD_OF.__getitem__, loinc), *(n for n in coded(concept, codes.FIELD) if n in DATE_COLUMN)]
    names += filter(None, map(codes.IN_SNOMED.get, coded(concept, codes.SNOMED)))
    beyond = next(filter(None, map(OFF_THE_METER.get, coded(at(part, "dataAbsentReason")))), "")
    when, status = _when(whole, (*OBSERVED, "issued"), now), text(whole, "status")
    if not (beyond or (isinstance(part, dict) and any(key.startswith("value") for key in part))):
        return Reading("", named)
    if not names:
        fault = f"“{title(part)}” seems to be a blood test, and its code is not known."
        return Reading(A_TEST, named, when, status, fault=fault) if _seems_a_test(part) else Reading("", named)
    field = SCREENING.by_name[min(names, key=lambda name: name == RANDOM)]  # any other code says more
    marks = {text(tag, "code") for tag in each(whole, "meta", "tag") if text(tag, "system") == codes.MARK}
    marks |= {FINGER_PRICK} if set(loinc) & set(codes.FINGER_PRICKS.get(field.name, ())) else set()
    marks |= {UNDATED} if field.name in TESTS and when and not _when(whole, OBSERVED, now) else set()
    try:
        if beyond and field.name in BLOOD_READINGS:
            column, typed = field.name, beyond
        else:
            column, typed = _quantity(field, part) if field.units else (field.name, _choice(field, part))
    except ValueError as error:
        return Reading(field.name, named, when, status, fault=str(error))
    return Reading(field.name, named, when, status, column, typed, tuple(sorted(marks)))


def _seems_a_test(part: object) -> bool:
    words, has_a_number = wordings(part), at(part, "valueQuantity") or re.search(r"\d", text(part, "valueString"))
    sounds_like_one = any(SOUNDS_LIKE_A_TEST.search(key_of(one)) for one in words)
    another = any(map(NOT_A_BLOOD_TEST.search, words)) or codes.NOT_BLOOD_TESTS & set(coded(at(part, "code")))
    return bool(has_a_number) and sounds_like_one and not another


def _quantity(field: Field, part: object) -> tuple[str, str]:
    """The code says what was measured, and the unit alone says in what."""
    amount, given = at(part, "valueQuantity", "value"), text(part, "valueQuantity", "code")
    if isinstance(amount, bool) or not isinstance(amount, int | float) or abs(amount) > 1e9:
        raise ValueError("It needs a valueQuantity with a number.")
    spelled = (given := given or text(part, "valueQuantity", "unit")).lower().replace("μ", "µ")
    spelled = codes.OTHER_UNITS.get(spelled, spelled)
    if spelled == "g" and field.units[0].suffix == "kg":
        spelled, amount = "kg", amount / 1000
    units = [unit for unit in field.units if not unit.parts]
    if not (unit := next((one for one in units if spelled in (one.ucum.lower() or None, one.label.lower())), None)):
        known = " or ".join(one.ucum or one.label for one in units)
        raise ValueError(f"Its unit is {f'“{given[:20]}”' if given else 'missing'}, and should be {known}.")
    return field.column(unit), f"{text(part, 'valueQuantity', 'comparator')[:2]}{amount:.12g}"


def _choice(field: Field, part: object) -> str:
    """Empty for a standard answer that we have no choice for, such as "unknown"."""
    if isinstance(flag := at(part, "valueBoolean"), bool):
        return "yes" if flag else "no"
    concept = at(part, "valueCodeableConcept")
    standard = (choice for choice, some in codes.ANSWERS.get(field.name, {}).items() if set(some) & set(coded(concept)))
    plain = text(part, "valueString") or ("" if coded(concept) else text(concept, "text"))
    typed = next(standard, "") or next(iter(coded(concept, codes.CHOICE)), "") or plain
    if not typed and field.name not in codes.QUESTIONS:
        raise ValueError(f"It needs a valueBoolean, or a valueString that is one of: {', '.join(field.choices)}.")
    return typed
