"""Administrators' calls for listing, comparing, activating and monitoring models."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from predictor.actions import trained_models
from predictor.clinical.catalogue import SCREENING
from predictor.models import Comparison, Patient, Status, TrainedModel, monitoring

from .training import ForAdministrators


class NewestFirst(CursorPagination):
    page_size, ordering = 50, "-created_at"


class Models(ForAdministrators):
    def get(self, request: Request) -> Response:
        pages = NewestFirst()
        page = pages.paginate_queryset(TrainedModel.objects.all(), request, self) or []
        return pages.get_paginated_response(list(map(_model, page)))


class ForOneModel(ForAdministrators):
    @property
    def model(self) -> TrainedModel:
        return get_object_or_404(TrainedModel, pk=self.kwargs["model_id"])

    def shown(self, status: int = 200) -> Response:
        comparison = (model := self.model).comparison()
        return Response(_model(model) | {"comparison": comparison and _comparison(comparison)}, status)


class OneModel(ForOneModel):
    def get(self, request: Request, model_id: UUID) -> Response:
        return self.shown()


class Activate(ForOneModel):
    def post(self, request: Request, model_id: UUID) -> Response:
        trained_models.activate(model=self.model, by=self.by)
        return self.shown()


class Compare(ForOneModel):
    def post(self, request: Request, model_id: UUID) -> Response:
        trained_models.compare(model=self.model, by=self.by)
        return self.shown(202)


class File(ForOneModel):
    def get(self, request: Request, model_id: UUID) -> HttpResponse:
        content = trained_models.download(model=(model := self.model), by=self.by)
        return HttpResponse(content, headers=model.download_headers)


class Monitor(ForAdministrators):
    def get(self, request: Request) -> Response:
        model, patients = get_object_or_404(TrainedModel.objects.in_use(SCREENING.name)), Patient.objects.all()
        outcomes = monitoring.outcomes(patients, model)
        whole, drift = outcomes.whole, monitoring.selection(patients).drift(model)
        return Response({
            "model": model.pk, "tested": whole.tested, "found": whole.found, "predicted": round(whole.predicted, 1),
            "found_over_predicted": outcomes.ratio, "chances_too": outcomes.off or None,
            "differences": [{"trait": one.trait, "here": one.own, "model": one.other} for one, clear in drift if clear],
        })  # fmt: skip


def _model(model: TrainedModel) -> dict[str, Any]:
    shown = {name: getattr(model, name) for name in ("id", "questionnaire", "recipe", "active", "shipped")}
    return shown | {"name": str(model), "trained_on": model.about["trained_on"], "metrics": model.about["held_out"]}


def _comparison(comparison: Comparison) -> dict[str, Any]:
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
