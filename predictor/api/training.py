"""Administrators' calls: training, listing and activating models."""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework.exceptions import ParseError
from rest_framework.pagination import CursorPagination
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from predictor.actions import training
from predictor.forms.training import TrainingForm
from predictor.models import TrainedModel, TrainingRun, User


class IsAdministrator(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.user, User) and request.user.is_administrator


class ForAdministrators(APIView):
    permission_classes = (IsAdministrator,)


class NewestFirst(CursorPagination):
    page_size, ordering = 50, "-created_at"


class Runs(ForAdministrators):
    def post(self, request: Request) -> Response:
        if not isinstance(request.data, Mapping):
            raise ParseError("Send an object with a questionnaire and a recipe.")
        if not (form := TrainingForm(request.data)).is_valid():
            return Response(form.errors, 400)
        run = training.start(**form.cleaned_data, by=cast(User, request.user))
        if run.recipe != form.cleaned_data["recipe"]:
            return Response({"detail": f"Run {run.pk} is still training {run.recipe} on this questionnaire."}, 409)
        return Response(_run(run), 202, headers={"Location": reverse("api_run", args=[run.pk])})


class OneRun(ForAdministrators):
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(_run(get_object_or_404(TrainingRun, pk=run_id)))


class Models(ForAdministrators):
    def get(self, request: Request) -> Response:
        pages = NewestFirst()
        page = pages.paginate_queryset(TrainedModel.objects.all(), request, self) or []
        return pages.get_paginated_response(list(map(_model, page)))


class Activate(ForAdministrators):
    def post(self, request: Request, model_id: UUID) -> Response:
        model = get_object_or_404(TrainedModel, pk=model_id)
        if not training.activate(model=model, by=cast(User, request.user)):
            return Response({"detail": "This version cannot run that model. Train it again."}, 409)
        return Response(_model(model))


def _run(run: TrainingRun) -> dict[str, Any]:
    shown = {name: getattr(run, name) for name in ("id", "questionnaire", "recipe", "status", "progress")}
    return shown | {"model": run.model_id, "error": run.error or None}


def _model(model: TrainedModel) -> dict[str, Any]:
    shown = {name: getattr(model, name) for name in ("id", "questionnaire", "recipe", "active", "shipped")}
    about = model.metadata["about"]
    return shown | {"trained_on": about["trained_on"], "metrics": about["held_out"]}
