"""Administrators' calls for listing, comparing, activating and monitoring models."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, DictField, FloatField, ListField, UUIDField

from predictor.actions import trained_models
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.models import Comparison, Patient, Status, TrainedModel, monitoring

from .base import ForAdministrators, Paging
from .fields import Choice, ChoiceOrNull, TextOrNull
from .schema import page_of
from .training import STATUSES, administrators


class ModelSerializer(serializers.Serializer):
    id = UUIDField()
    name = CharField(source="__str__")
    questionnaire = Choice(QUESTIONNAIRES)
    recipe = CharField()
    active = BooleanField()
    shipped = BooleanField()
    trained_on = serializers.JSONField(source="about.trained_on")
    metrics = DictField(source="about.held_out", help_text="Its held-out figures.")


class Check(serializers.Serializer):
    name = CharField()
    passed = BooleanField()
    found = CharField()


class ComparisonSerializer(serializers.Serializer):
    """All but the first three come once it is `done`."""

    against = UUIDField()
    status = Choice(STATUSES)
    error = TextOrNull()
    verdict = CharField(required=False)
    findings = ListField(child=CharField(), required=False)
    checks = Check(many=True, required=False)
    basis = CharField(required=False)
    candidate = DictField(required=False)
    active = DictField(required=False)
    bands = DictField(required=False, allow_null=True)

    def to_representation(self, comparison: Comparison) -> dict[str, Any]:
        shown = {"against": comparison.against_id, "status": comparison.status, "error": comparison.error or None}
        if comparison.status != Status.DONE:
            return shown
        report = comparison.report
        return shown | {
            "verdict": comparison.verdict,
            "findings": [words for _, words in report["findings"]],
            "checks": [dict(zip(("name", "passed", "found"), check, strict=True)) for check in report["checks"]],
            "basis": report["basis"],
            "candidate": report["sides"][0],
            "active": report["sides"][1],
            "bands": report["bands"],
        }


class ModelInFull(ModelSerializer):
    comparison = ComparisonSerializer(allow_null=True, help_text="Its latest, with the active model.")


class ModelFilter(Paging):
    questionnaire = Choice(QUESTIONNAIRES, required=False)
    active = BooleanField(required=False)


class Difference(serializers.Serializer):
    trait = CharField()
    here = FloatField()
    model = FloatField()


class Monitoring(serializers.Serializer):
    model = UUIDField()
    tested = serializers.IntegerField()
    found = serializers.IntegerField()
    predicted = FloatField()
    found_over_predicted = ListField(child=FloatField(), allow_null=True, help_text="With its 95 % interval.")
    chances_too = ChoiceOrNull(["low", "high"])
    differences = Difference(many=True)


@administrators
class Models(ForAdministrators):
    @extend_schema("list_models", [ModelFilter], responses=page_of(ModelSerializer))
    def get(self, request: Request) -> Response:
        """Newest first."""
        asked = self.query(ModelFilter)
        found = TrainedModel.objects.filter(
            **{name: asked[name] for name in asked.keys() & {"questionnaire", "active"}}
        )
        return self.page(found, asked, lambda some: ModelSerializer(some, many=True).data)


class ForOneModel(ForAdministrators):
    @property
    def model(self) -> TrainedModel:
        return get_object_or_404(TrainedModel, pk=self.kwargs["model_id"])

    def shown(self, status: int = 200) -> Response:
        return Response(ModelInFull(self.model).data, status)


@administrators
class OneModel(ForOneModel):
    @extend_schema("get_model", responses=ModelInFull)
    def get(self, request: Request, model_id: UUID) -> Response:
        return self.shown()


@administrators
class Activate(ForOneModel):
    @extend_schema("activate_model", request=None, responses=ModelInFull)
    def post(self, request: Request, model_id: UUID) -> Response:
        """Activate it, or roll back to it. A refusal is a 409 with its reason."""
        trained_models.activate(model=self.model, by=self.by)
        return self.shown()


@administrators
class Compare(ForOneModel):
    @extend_schema("compare_model", request=None, responses={202: ModelInFull})
    def post(self, request: Request, model_id: UUID) -> Response:
        """Compare it with the active model again."""
        trained_models.compare(model=self.model, by=self.by)
        return self.shown(202)


@administrators
class File(ForOneModel):
    @extend_schema("get_model_file", responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, model_id: UUID) -> HttpResponse:
        content = trained_models.download(model=(model := self.model), by=self.by)
        return HttpResponse(content, headers=model.download_headers)


@administrators
class Monitor(ForAdministrators):
    @extend_schema("monitor_model", responses=Monitoring)
    def get(self, request: Request) -> Response:
        """How the active screening model's chances compare with what blood tests found."""
        model, patients = get_object_or_404(TrainedModel.objects.in_use(SCREENING.name)), Patient.objects.all()
        outcomes = monitoring.outcomes(patients, model)
        whole, drift = outcomes.whole, monitoring.selection(patients).drift(model)
        return Response(Monitoring({
            "model": model.pk, "tested": whole.tested, "found": whole.found, "predicted": round(whole.predicted, 1),
            "found_over_predicted": outcomes.ratio, "chances_too": outcomes.off,
            "differences": [{"trait": one.trait, "here": one.own, "model": one.other} for one, clear in drift if clear],
        }).data)  # fmt: skip
