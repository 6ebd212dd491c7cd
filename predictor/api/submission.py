"""What `POST assessments/` takes."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any
from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, DATE_OF_BIRTH, SCREENING
from predictor.clinical.crossover import clinical_values, read_for_the_rules
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.problems import Problem
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.reading import DECIMAL_OR_THOUSANDS, is_blank
from predictor.clinical.reports import EARLIEST, MEASURED_ON
from predictor.clinical.terms import Guideline, Urgency
from predictor.clinical.validator import WHOLE_FORM, validate
from predictor.forms.identity import validate_phone
from predictor.forms.lists import chosen_clinic
from predictor.models import Patient

from .fields import Choice, ChoiceOrNull, Strict, Uuid, printable

MOST_ANSWERS = 200
NEW_PATIENT = {
    "type": "object",
    "required": ["name"],
    "additionalProperties": False,
    "properties": {
        "name": {"type": "string", "minLength": 1, "maxLength": 120},
        "date_of_birth": {"type": "string", "format": "date", "nullable": True},
        "phone": {"type": "string", "maxLength": 30, "nullable": True},
        "record_number": {"type": "string", "maxLength": 40, "nullable": True},
    },
}
ANSWERS = {
    "type": "object",
    "description": "These are the screening fields. Null is a blank, and true and false are yes and no.",
    "maxProperties": MOST_ANSWERS,
    "properties": {
        column: {"description": f"{field.label}: {f'in {unit.label}' if unit else ', '.join(field.choices)}."}
        for column, (field, unit) in SCREENING.columns.items()
    },
}


class Refusal(serializers.Serializer):
    """Nothing was stored. Errors are by field, as `{"answers": {"height_cm": ["…"]}}`."""

    urgency = ChoiceOrNull(Urgency, required=False, help_text="`soon` or worse, where the valid answers call for that.")


class NewPatient(Strict):
    name = serializers.CharField(max_length=120)
    date_of_birth = serializers.DateField(required=False, allow_null=True)
    phone = serializers.CharField(
        max_length=30, default="", allow_blank=True, allow_null=True, validators=[validate_phone]
    )
    record_number = serializers.CharField(max_length=40, default="", allow_blank=True, allow_null=True)


@extend_schema_field({"oneOf": [{"type": "string", "format": "uuid"}, NEW_PATIENT]})
class PatientField(serializers.Field):
    """A known patient's ID, or a new patient's details."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            return NewPatient().run_validation(data)
        if not isinstance(data, str):
            raise serializers.ValidationError("Give a patient's ID, or an object with a new patient's name.")
        return serializers.UUIDField().run_validation(data)


@extend_schema_field(ANSWERS)
class AnswersField(serializers.Field):
    """JSON values as the text that the validator reads."""

    def to_internal_value(self, data: Any) -> dict[str, str]:
        if not isinstance(data, Mapping) or len(data) > MOST_ANSWERS:
            raise serializers.ValidationError(f"Give an object of up to {MOST_ANSWERS} fields and their values.")
        return {printable(column): printable(self._text(value)) for column, value in data.items()}

    @staticmethod
    def _text(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float) and DECIMAL_OR_THOUSANDS.fullmatch(str(value)):
            return f"{value:.4f}"  # JSON's 1.125 is never 1,125
        return "" if value is None else str(value)


class Submission(Strict):
    patient = PatientField(help_text="A known patient's ID, or a new patient's details.")
    answers = AnswersField()
    clinic = Uuid(required=False, allow_null=True, help_text="Needed for a new patient when you belong to several.")
    questionnaire = Choice(QUESTIONNAIRES, default=SCREENING.name)
    measured_on = serializers.DateField(required=False, allow_null=True, help_text="Of the measurements, if not today.")

    _typed: dict[str, str] | None = None
    _known: Answers | None = None  # the record's values and the valid answers, if `validate` got that far
    _limits = Guideline.ADA

    @property
    def urgency(self) -> Urgency | None:
        """Of one that was refused."""
        known = self._whatever_is_valid() if self._known is None else self._known
        return urgency_despite_problems(known, self._limits)

    def validate_answers(self, typed: dict[str, str]) -> dict[str, str]:
        self._typed = typed
        return typed

    def _whatever_is_valid(self) -> Answers:
        """A mistake elsewhere in the request must not hide an emergency."""
        if (typed := self._typed) is None:
            return Answers()
        patient, held = self.initial_data.get("patient"), Answers()
        with suppress(ValueError, Http404):
            held = self._patient(UUID(str(patient)), None).history(timezone.now()).held()
        born = {DATE_OF_BIRTH: str(patient.get(DATE_OF_BIRTH) or "")} if isinstance(patient, Mapping) else {}
        questionnaire = QUESTIONNAIRES.get(str(self.initial_data.get("questionnaire")), SCREENING)
        valid = validate(born | typed, today=(today := timezone.now().date()), questionnaire=questionnaire).answers
        beside = read_for_the_rules(questionnaire, typed, today).answers
        return Answers(held | beside | clinical_values(questionnaire, valid))

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        patient, typed = self._patient(attrs["patient"], attrs.get("clinic")), attrs["answers"]
        born = typed.get(DATE_OF_BIRTH, "").strip()
        if patient.date_of_birth:
            if not is_blank(born) and born != patient.date_of_birth.isoformat():
                raise serializers.ValidationError({"answers": {DATE_OF_BIRTH: ["It differs from the patient's."]}})
            typed[DATE_OF_BIRTH] = patient.date_of_birth.isoformat()
        held = patient.history(patient.clinic.now()).held()
        questionnaire = QUESTIONNAIRES[attrs["questionnaire"]]
        inherited = None if questionnaire.research else held
        checked = validate(typed, today=patient.clinic.today(), held=inherited, questionnaire=questionnaire)
        beside = read_for_the_rules(questionnaire, typed, patient.clinic.today()).answers
        self._known = Answers({**held, **beside, **clinical_values(questionnaire, checked.answers)})
        self._limits = patient.clinic.limits
        if questionnaire.research and held.child and not patient.date_of_birth:
            checked.problems.append(Problem(WHOLE_FORM, "not_an_adult"))
            self._known[AGE] = held[AGE]
        if checked.problems:
            errors: dict[str, list[str]] = {}
            for problem in checked.problems:
                errors.setdefault(problem.column, []).append(problem.message())
            raise serializers.ValidationError({"answers": errors})
        if patient._state.adding and not is_blank(born):
            patient.date_of_birth = serializers.DateField().to_internal_value(born)
        day: date | None = attrs.get(MEASURED_ON)
        if day and not (patient.date_of_birth or EARLIEST) <= day <= patient.clinic.today():
            raise serializers.ValidationError({MEASURED_ON: ["It is in the future, or before this person was born."]})
        return {"patient": patient, "answers": checked.answers, "questionnaire": questionnaire, MEASURED_ON: day}

    def _patient(self, given: UUID | dict[str, Any], clinic_id: UUID | None) -> Patient:
        user = self.context["user"]
        if isinstance(given, UUID):
            visible = Patient.objects.visible_to(user, [chosen_clinic(user, clinic_id)] if clinic_id else None)
            return get_object_or_404(visible.select_related("clinic"), pk=given).current
        patient = Patient(clinic=chosen_clinic(user, clinic_id), **{name: v for name, v in given.items() if v})
        if patient.record_number and (other := patient.clinic.patients.numbered(patient.record_number).first()):
            message = f"Patient {other.current.pk} has this number. Send that ID to add to their record."
            raise serializers.ValidationError({"patient": {"record_number": [message]}})
        return patient
