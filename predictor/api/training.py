"""Administrators' calls for the data, uploads and runs of a retraining."""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from predictor.actions import trained_models, training, uploads
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import Depth
from predictor.forms.training import TrainingForm, UploadForm
from predictor.models import TrainingRun, Upload, User
from predictor.models.holdings import Holdings


class IsAdministrator(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.user, User) and request.user.is_administrator


class ForAdministrators(APIView):
    permission_classes = (IsAdministrator,)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, trained_models.Refused):
            return Response({"detail": str(exc)}, 409)
        return super().handle_exception(exc)

    @property
    def by(self) -> User:
        return cast(User, self.request.user)


class Data(ForAdministrators):
    def get(self, request: Request) -> Response:
        if not (questionnaire := QUESTIONNAIRES.get(request.query_params.get("questionnaire", SCREENING.name))):
            raise ValidationError({"questionnaire": [f"Choose one of {', '.join(QUESTIONNAIRES)}."]})
        holdings = Holdings.of(questionnaire)
        depths = [depth for depth in Depth if not holdings.shortfall(depth, holdings.own)]
        return Response(
            {"data": {source: held._asdict() for source, held in holdings.counts.items()}, "depths": depths}
        )


class Uploads(ForAdministrators):
    parser_classes = (MultiPartParser,)

    def post(self, request: Request) -> Response:
        if not (form := UploadForm(request.data, request.FILES)).is_valid():
            return Response(form.errors, 400)
        upload = uploads.receive(**form.details(), by=self.by)
        return Response(_upload(upload), 202, headers={"Location": reverse("api_upload", args=[upload.pk])})


class OneUpload(ForAdministrators):
    def get(self, request: Request, upload_id: UUID) -> Response:
        return Response(_upload(get_object_or_404(Upload, pk=upload_id)))


class Runs(ForAdministrators):
    def post(self, request: Request) -> Response:
        if not isinstance(request.data, Mapping):
            raise ParseError("Send an object, such as one with a questionnaire and a recipe.")
        if unknown := request.data.keys() - TrainingForm.base_fields.keys():
            raise ValidationError({name: ["There is no such key."] for name in unknown})
        if not (form := TrainingForm(request.data)).is_valid():
            return Response(form.errors, 400)
        run = training.start(**form.cleaned_data, by=self.by)
        if any(getattr(run, name) != asked for name, asked in form.cleaned_data.items()):
            return Response({"detail": f"Run {run.pk} is still training this questionnaire in another way."}, 409)
        return Response(_run(run), 202, headers={"Location": reverse("api_run", args=[run.pk])})


class OneRun(ForAdministrators):
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(_run(get_object_or_404(TrainingRun, pk=run_id)))


class Cancel(ForAdministrators):
    def post(self, request: Request, run_id: UUID) -> Response:
        training.cancel(run=(run := get_object_or_404(TrainingRun, pk=run_id)), by=self.by)
        return Response(_run(run))


def _upload(upload: Upload) -> dict[str, Any]:
    shown = {name: getattr(upload, name) for name in ("id", "name", "status", "rows", "cases", "notes")}
    return shown | {"model": upload.model_id, "error": upload.error or None}


def _run(run: TrainingRun) -> dict[str, Any]:
    names = ("id", "questionnaire", "recipe", "depth", "data", "status", "stage", "progress", "seconds_left")
    losses = [{"stage": stage, "points": points} for stage, points in run.curves]
    shown = {name: getattr(run, name) for name in names}
    return shown | {"losses": losses, "model": run.model_id, "error": run.error or None}
