from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, DATE_OF_BIRTH, SCREENING
from predictor.clinical.crossover import clinical_values, read_for_the_rules
from predictor.clinical.factors import describe
from predictor.clinical.problems import Problem
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.reading import is_blank
from predictor.clinical.validator import WHOLE_FORM, validate
from predictor.forms.identity import validate_phone
from predictor.models import Assessment, Patient, Status, User

MOST_ANSWERS = 200


class NewPatient(serializers.Serializer):
    name = serializers.CharField(max_length=120)
    date_of_birth = serializers.DateField(required=False, allow_null=True)
    phone = serializers.CharField(
        max_length=30, default="", allow_blank=True, allow_null=True, validators=[validate_phone]
    )
    record_number = serializers.CharField(max_length=40, default="", allow_blank=True, allow_null=True)


class PatientField(serializers.Field):
    """A known patient's ID, or a new patient's details."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            return NewPatient().run_validation(data)
        if not isinstance(data, str):
            raise serializers.ValidationError("Give a patient's ID, or an object with a new patient's name.")
        return serializers.UUIDField().run_validation(data)


class AnswersField(serializers.Field):
    """JSON values as the text that the validator reads."""

    def to_internal_value(self, data: Any) -> dict[str, str]:
        if not isinstance(data, Mapping) or len(data) > MOST_ANSWERS:
            raise serializers.ValidationError(f"Give an object of up to {MOST_ANSWERS} fields and their values.")
        return {_printable(column): _printable(self._text(value)) for column, value in data.items()}

    @staticmethod
    def _text(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "" if value is None else str(value)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair


class Submission(serializers.Serializer):
    """After `is_valid`, `known` has whatever answers were valid, whether or not the whole was."""

    patient = PatientField()
    answers = AnswersField()
    clinic = serializers.UUIDField(required=False, allow_null=True)
    questionnaire = serializers.ChoiceField(list(QUESTIONNAIRES), default=SCREENING.name)

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data=data)
        self.user, self.known = user, Answers()

    def validate_answers(self, typed: dict[str, str]) -> dict[str, str]:
        # Judged here too, so that a mistake elsewhere in the request cannot hide an emergency.
        patient = self.initial_data.get("patient")
        born = {DATE_OF_BIRTH: str(patient.get(DATE_OF_BIRTH) or "")} if isinstance(patient, Mapping) else {}
        questionnaire = QUESTIONNAIRES.get(str(self.initial_data.get("questionnaire")), SCREENING)
        valid = validate(born | typed, today=(today := timezone.now().date()), questionnaire=questionnaire).answers
        self.known = Answers(
            read_for_the_rules(questionnaire, typed, today).answers | clinical_values(questionnaire, valid)
        )
        return typed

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
        self.known = Answers({**held, **beside, **clinical_values(questionnaire, checked.answers)})
        if questionnaire.research and held.child and not patient.date_of_birth:
            checked.problems.append(Problem(WHOLE_FORM, "not_an_adult"))
            self.known[AGE] = held[AGE]
        if checked.problems:
            errors: dict[str, list[str]] = {}
            for problem in checked.problems:
                errors.setdefault(problem.column, []).append(problem.message())
            raise serializers.ValidationError({"answers": errors})
        if patient._state.adding and not is_blank(born):
            patient.date_of_birth = serializers.DateField().to_internal_value(born)
        return {"patient": patient, "answers": checked.answers, "questionnaire": questionnaire}

    def _patient(self, given: UUID | dict[str, Any], clinic_id: UUID | None) -> Patient:
        clinics = self.user.clinics.filter(pk=clinic_id) if clinic_id else self.user.clinics.all()
        if isinstance(given, UUID):
            return get_object_or_404(Patient.objects.visible_to(self.user), pk=given, clinic__in=clinics).current
        if not clinic_id and len(clinics) != 1:
            options = ", ".join(f"{clinic.pk} ({clinic})" for clinic in clinics) or "you belong to none"
            raise serializers.ValidationError({"clinic": [f"Say which of your clinics this is for: {options}."]})
        patient = Patient(clinic=get_object_or_404(clinics), **{name: v for name, v in given.items() if v})
        same_number = patient.clinic.patients.filter(record_number=patient.record_number)
        if patient.record_number and (other := same_number.first()):
            message = f"Patient {other.current.pk} has this number. Send that ID to add to their record."
            raise serializers.ValidationError({"patient": {"record_number": [message]}})
        return patient


def represent(assessment: Assessment) -> dict[str, Any]:
    result = assessment.result
    outcome = result.outcome
    shown: dict[str, Any] = {
        "id": assessment.pk,
        "patient": assessment.patient_id,
        "clinic": assessment.patient.clinic_id,
        "questionnaire": assessment.questionnaire,
        "research": assessment.form.research,
        "copied_to": assessment.copied_to_id,
        "created_at": assessment.created_at.astimezone(UTC),
        "entered_in_error": assessment.in_error_at is not None,
        "status": Status.QUEUED if result.is_open else result.status,
        "urgency": outcome.stated_urgency,
        "model": result.model_id,
        "result": None,
    }
    if result.status == Status.DONE:
        explanation = outcome.prediction.explanation
        explained = explanation and {
            "baseline": explanation.baseline,
            "fit": explanation.fit,
            "factors": [
                {
                    "factor": e.factor,
                    "label": describe(e.factor, assessment.answers, questionnaire=assessment.form),
                    "weight": e.weight,
                    "share": e.share,
                }
                for e in explanation.effects
            ],
        }
        grade = outcome.prediction.grade
        shown["result"] = {
            "id": assessment.pk,
            **outcome.columns(),
            "problem": None,
            "explanation": explained,
            "severity_from": list(grade.fields) if grade else [],
            "comparisons": [asdict(comparison) for comparison in outcome.prediction.comparisons],
            "gates": outcome.prediction.gates,
        }
        if assessment.form.research and result.model:
            shown["result"] |= {"chance_of": assessment.form.predicts, "trained_on": result.model.trained_on}
    return shown
