"""An assessment and its result, as the API gives them."""

from dataclasses import asdict
from functools import cache
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, FloatField, UUIDField

from predictor.clinical.factors import describe
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.terms import Band, Basis, Change, Glycaemia, Path, Severity, Urgency
from predictor.models import Assessment, Status

from .fields import Choice, ChoiceOrNull, TextOrNull

STATUSES = (Status.QUEUED, Status.DONE, Status.FAILED)


class Factor(serializers.Serializer):
    factor = CharField()
    label = CharField()  # type: ignore[assignment]
    weight = FloatField(help_text="In log-odds.")
    share = FloatField(help_text="The baseline and the shares add up to `p_diabetes`.")


class Explanation(serializers.Serializer):
    baseline = FloatField(help_text="The chance for a typical adult of this sex who answered the same questions.")
    fit = FloatField(help_text="LIME's R² on its own samples.")
    factors = Factor(many=True)


class WhatIf(serializers.Serializer):
    change = Choice(Change)
    p_diabetes = FloatField()


class Result(serializers.Serializer):
    """The columns of `score`, and the whole explanation."""

    id = UUIDField()
    path = ChoiceOrNull(Path)
    p_diabetes = FloatField(allow_null=True, min_value=0, max_value=1)
    p_prediabetes = FloatField(allow_null=True, min_value=0, max_value=1)
    risk_band = ChoiceOrNull(Band)
    ada_score = serializers.IntegerField(allow_null=True)
    glycaemia = ChoiceOrNull(Glycaemia)
    severity = ChoiceOrNull(Severity)
    severity_basis = ChoiceOrNull(Basis)
    urgency = ChoiceOrNull(Urgency)
    reason_1 = TextOrNull()
    reason_2 = TextOrNull()
    reason_3 = TextOrNull()
    problem = TextOrNull()
    explanation = Explanation(allow_null=True)
    severity_from = serializers.ListField(child=CharField(), help_text="The fields that set the grade, worst first.")
    comparisons = WhatIf(many=True)
    gates = serializers.DictField(child=FloatField(), help_text="A Skip-GRU's gate probability for each input.")
    chance_of = CharField(required=False, help_text="For a research questionnaire.")
    trained_on = CharField(required=False, help_text="For a research questionnaire.")


class Value(serializers.Serializer):
    value = CharField(help_text="As it was typed.")
    at = serializers.DateTimeField(help_text="When it was measured or answered.")
    inherited = BooleanField()


class AssessmentSerializer(serializers.Serializer):
    id = UUIDField()
    patient = UUIDField()
    clinic = UUIDField()
    questionnaire = Choice(QUESTIONNAIRES)
    research = BooleanField()
    source = Choice(Assessment.Source.values)  # type: ignore[assignment]
    copied_to = UUIDField(allow_null=True, help_text="The ordinary assessment that a research form gave rise to.")
    created_at = serializers.DateTimeField()
    entered_in_error = BooleanField()
    answers = serializers.DictField(child=Value(), help_text="What it was judged on, by field and unit.")
    status = Choice(STATUSES)
    urgency = ChoiceOrNull(Urgency, help_text="There from the start when the rules call for care.")
    model = UUIDField(allow_null=True)
    result = Result(allow_null=True, help_text="Null until `status` is `done`.")

    def to_representation(self, assessment: Assessment) -> dict[str, Any]:
        result, fields = assessment.result, assessment.form.by_name
        values = {
            fields[name].column_of(value.unit): {"value": value.typed, "at": value.at, "inherited": value.inherited}
            for name, value in assessment.answers.items()
        }
        return super().to_representation({
            "id": assessment.pk, "patient": assessment.patient_id, "clinic": assessment.patient.clinic_id,
            "questionnaire": assessment.questionnaire, "research": assessment.form.research,
            "source": assessment.source, "copied_to": assessment.copied_to_id, "created_at": assessment.created_at,
            "entered_in_error": assessment.in_error_at is not None, "answers": values,
            "status": Status.QUEUED if result.is_open else result.status, "urgency": result.outcome.stated_urgency,
            "model": result.model_id, "result": _result(assessment) if result.status == Status.DONE else None,
        })  # fmt: skip


@cache
def _serializer() -> AssessmentSerializer:
    return AssessmentSerializer()


def as_json(assessment: Assessment) -> dict[str, Any]:
    """A new serializer copies all its fields, which takes longer than using them."""
    return _serializer().to_representation(assessment)


def _result(assessment: Assessment) -> dict[str, Any]:
    result, form = assessment.result, assessment.form
    predicted = result.outcome.prediction
    shown = {
        "id": assessment.pk,
        **result.outcome.columns(),
        "problem": None,
        "explanation": None,
        "severity_from": predicted.grade.fields if predicted.grade else [],
        "comparisons": predicted.comparisons,
        "gates": predicted.gates,
    }
    if explanation := predicted.explanation:
        factors = [
            asdict(effect) | {"label": describe(effect.factor, assessment.answers, questionnaire=form)}
            for effect in explanation.effects
        ]
        shown["explanation"] = {"baseline": explanation.baseline, "fit": explanation.fit, "factors": factors}
    if form.research and result.model:
        shown |= {"chance_of": form.predicts, "trained_on": result.model.trained_on}
    return shown
