"""An assessment as a bundle: a Patient, an Observation for each value that it was judged on, and a RiskAssessment."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any
from uuid import UUID, uuid5

from predictor.clinical.answers import Answers, Value
from predictor.clinical.catalogue import AGE, DIASTOLIC, FROM_STAFF, SYSTOLIC, YES_NO
from predictor.clinical.fields import Field, Questionnaire
from predictor.clinical.outcome import Outcome
from predictor.clinical.reports import FINGER_PRICK, UNIT_CONFIRMED, UNRELIABLE, marks_on
from predictor.clinical.terms import Band
from predictor.clinical.urgency import RULES

from . import codes

Json = dict[str, Any]
QUALITATIVE = {Band.LOW: "low", Band.RAISED: "moderate", Band.HIGH: "high"}
MARKS = {
    FINGER_PRICK: "From a finger-prick, and not from a laboratory.",
    UNRELIABLE: "Marked as unreliable for this patient.",
    UNIT_CONFIRMED: "Staff confirmed the unit.",
}


@dataclass(frozen=True)
class Subject:
    id: UUID
    name: str
    date_of_birth: date | None
    record_number: str
    phone: str
    email: str


@dataclass(frozen=True)
class Assessed:
    id: UUID
    at: datetime  # in the clinic's time zone
    questionnaire: Questionnaire
    answers: Answers
    outcome: Outcome
    model: str  # empty until it is scored
    withdrawn: bool


def bundle(subject: Subject, assessed: Assessed) -> Json:
    observations = list(_observations(subject, assessed))
    resources = [_patient(subject, assessed.answers), *observations, _risk(subject, assessed, observations)]
    return {
        "resourceType": "Bundle",
        "id": str(assessed.id),
        "type": "collection",
        "timestamp": _instant(assessed.at),
        "entry": [{"fullUrl": _url(resource["id"]), "resource": _filled(resource)} for resource in resources],
    }


def _filled(value: Any) -> Any:
    """FHIR allows no null, and nothing empty."""
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _filled(each)) not in (None, "", [], {})}
    return [kept for each in value if (kept := _filled(each))] if isinstance(value, list) else value


def _url(key: object) -> str:
    return f"urn:uuid:{key}"


def _instant(at: datetime) -> str:
    return at.isoformat(timespec="seconds")


def _concept(system: str, code: str, text: str = "") -> Json:
    return {"coding": [{"system": system, "code": code}], "text": text}


def _patient(subject: Subject, answers: Answers) -> Json:
    number = {"type": _concept(codes.IDENTIFIER_TYPE, "MR"), "value": subject.record_number}
    return {
        "resourceType": "Patient",
        "id": str(subject.id),
        "identifier": [subject.record_number and number, {"system": codes.PATIENT, "value": str(subject.id)}],
        "name": [{"text": subject.name}],
        "telecom": [{"system": kind, "value": text} for kind in ("phone", "email") if (text := getattr(subject, kind))],
        "gender": answers.choice("sex"),
        "birthDate": subject.date_of_birth and subject.date_of_birth.isoformat(),
    }


def _observations(subject: Subject, assessed: Assessed) -> Iterator[Json]:
    answers, questionnaire = assessed.answers, assessed.questionnaire
    both = not questionnaire.research and SYSTOLIC in answers and DIASTOLIC in answers
    one_reading = both and answers[SYSTOLIC].at == answers[DIASTOLIC].at
    for name, field in questionnaire.by_name.items():
        if not (value := answers.get(name)) or (name == AGE and subject.date_of_birth):
            continue
        if questionnaire.research:
            content = _for_research(questionnaire, field, value)
        elif one_reading and name == DIASTOLIC:
            continue
        elif one_reading and name == SYSTOLIC:
            parts = [_measurement(questionnaire.by_name[part], answers[part]) for part in (SYSTOLIC, DIASTOLIC)]
            content = {"code": _concept(codes.LOINC, codes.PRESSURE_PANEL, "Blood pressure"), "component": parts}
        else:
            content = _measurement(field, value) if field.units else _answer(field, value)
        at = (value.at or assessed.at).astimezone(assessed.at.tzinfo)
        unsure = value.doubtful or questionnaire.research
        marks = marks_on(name, value.to_json())
        notes = [MARKS[mark] for mark in marks] + ["It may be in the other unit. Check it."] * value.doubtful
        yield {
            "resourceType": "Observation",
            # An inherited value has the same ID in each bundle, so a record system need not file it twice.
            "id": str(uuid5(subject.id, f"{questionnaire.name} {name} {value.typed} {value.unit} {at.timestamp()}")),
            "meta": {"tag": [{"system": codes.MARK, "code": mark} for mark in marks]},
            "status": "entered-in-error"
            if assessed.withdrawn and not value.inherited
            else "preliminary"
            if unsure
            else "final",
            "category": [_concept(codes.CATEGORY, "survey" if questionnaire.research else _category(field))],
            "subject": {"reference": _url(subject.id)},
            "effectiveDateTime": at.date().isoformat() if at.time() == time.max else _instant(at),
            "note": [{"text": note} for note in notes],
        } | content


def _category(field: Field) -> str:
    if field.name in codes.VITAL_SIGNS:
        return "vital-signs"
    if field.name in codes.QUESTIONS:
        return "social-history"
    return "laboratory" if field.units and field in FROM_STAFF else "survey"


def _measurement(field: Field, value: Value) -> Json:
    unit, amount = field.unit(value.unit), value.amount
    if unit.parts:
        unit = field.unit(unit.parts[1])
    elif unit.suffix == "m":  # the vital signs profile has no metres
        unit, amount = field.units[0], round(value.standard, 6)
    loinc = unit.loinc or field.units[0].loinc
    if value.finger_prick and field.name in codes.FINGER_PRICKS:
        loinc = codes.FINGER_PRICKS[field.name][field.units.index(unit)]
    quantity = {"value": _number(amount), "unit": unit.label, "system": codes.UCUM, "code": unit.ucum or unit.label}
    code = _concept(codes.LOINC, loinc, field.label) if loinc else _concept(codes.FIELD, field.name, field.label)
    return {"code": code, "valueQuantity": quantity}


def _number(amount: float) -> float:
    return int(amount) if amount == int(amount) else amount


def _answer(field: Field, value: Value) -> Json:
    words = field.choices[value.typed]
    if loinc := codes.QUESTIONS.get(field.name):
        answer = _concept(codes.SNOMED, codes.ANSWERS[field.name][value.typed][0], words)
        return {"code": _concept(codes.LOINC, loinc, field.label), "valueCodeableConcept": answer}
    code = _concept(codes.FIELD, field.name, field.label)
    if field.choices is YES_NO:
        return {"code": code, "valueBoolean": value.typed == "yes"}
    return {"code": code, "valueCodeableConcept": _concept(codes.CHOICE, value.typed, words)}


def _for_research(questionnaire: Questionnaire, field: Field, value: Value) -> Json:
    """With no LOINC code, so that no record system files what may be a trial value as a result."""
    code = _concept(codes.FIELD, f"{questionnaire.name}.{field.name}", f"Research form: {field.label}")
    return {"code": code, "valueString": value.display(field)}


def _risk(subject: Subject, assessed: Assessed, observations: list[Json]) -> Json:
    outcome, questionnaire = assessed.outcome, assessed.questionnaire
    predicted, urgency = outcome.prediction, outcome.stated_urgency
    diabetes = _concept(codes.SNOMED, codes.DIABETES, "Undiagnosed diabetes: a blood test today in that range")
    prediabetes = _concept(codes.SNOMED, codes.PREDIABETES, "Prediabetes: a blood test today in that range")
    band = outcome.band and _concept(codes.RISK, QUALITATIVE[outcome.band], outcome.band.capitalize())
    chances = (
        (
            {"text": f"Research only: {questionnaire.predicts}"} if questionnaire.research else diabetes,
            predicted.p_diabetes,
            band,
        ),
        (prediabetes, predicted.p_prediabetes, None),
    )
    reasons = " ".join(f"{RULES[rule].reason}." for rule in outcome.rules)
    notes = [f"{name}: {value}" for name, value in outcome.columns().items() if value is not None and name[:2] != "p_"]
    notes += ["A blood test outranks the model's chance."] if outcome.findings.glycaemia else []
    return {
        "resourceType": "RiskAssessment",
        "id": str(assessed.id),
        "status": "entered-in-error" if assessed.withdrawn else "final" if assessed.model else "preliminary",
        "method": {"text": assessed.model and f"diabetesapp, model {assessed.model}"},
        "code": {"text": f"Diabetes check: {questionnaire.title}"},
        "subject": {"reference": _url(subject.id)},
        "occurrenceDateTime": _instant(assessed.at),
        "basis": [{"reference": _url(observation["id"])} for observation in observations],
        "prediction": [
            {"outcome": concept, "probabilityDecimal": round(100 * chance, 3), "qualitativeRisk": quality}
            for concept, chance, quality in chances
            if chance is not None
        ],
        "mitigation": urgency and f"Urgency: {urgency}. {reasons}".strip(),
        "note": [{"text": text} for text in (*notes, "It screens, and does not diagnose.")],
    }
