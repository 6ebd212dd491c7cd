"""Administrators' calls for the data, uploads and runs of a retraining."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, FloatField, IntegerField, ListField, UUIDField

from predictor.actions import training, uploads
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import Depth, Source
from predictor.forms.training import TrainingForm, UploadForm
from predictor.installed import RECIPES
from predictor.models import Status, TrainingRun, Upload
from predictor.models.holdings import Holdings

from .base import Calls, Conflict, Files, ForAdministrators, Paging, checked
from .fields import Choice, Strict, TextOrNull, Uuid
from .schema import FOR_ADMINISTRATORS, page_of

STATUSES = [status for status in Status if status is not Status.HELD]
administrators = extend_schema(tags=[FOR_ADMINISTRATORS])


class OfQuestionnaire(Strict):
    questionnaire = Choice(QUESTIONNAIRES, default=SCREENING.name)


class Held(serializers.Serializer):
    rows = IntegerField()
    cases = IntegerField()


class TrainingData(serializers.Serializer):
    data = serializers.DictField(child=Held(), help_text="For `clinic`, `file` and `public`, where there are such.")  # type: ignore[assignment]
    depths = ListField(child=Choice(Depth), help_text="Those that your own data allows.")


class NewUpload(Strict):
    file = serializers.FileField(help_text="Labelled people if there is a questionnaire, and otherwise a model.")
    questionnaire = Choice(QUESTIONNAIRES, required=False)
    dates = Choice(["dmy", "mdy"], required=False)


class UploadSerializer(serializers.Serializer):
    id = UUIDField()
    name = CharField()
    status = Choice(STATUSES)
    rows = IntegerField()
    cases = IntegerField()
    notes = ListField(child=CharField())
    model = UUIDField(source="model_id", allow_null=True)
    error = TextOrNull()


class NewRun(Strict):
    """What is left out follows from the rest. With nothing, it retrains the shipped model."""

    questionnaire = Choice(QUESTIONNAIRES, required=False, allow_null=True)
    data = ListField(child=Choice(Source), required=False, allow_null=True)  # type: ignore[assignment]
    depth = Choice(Depth, required=False, allow_null=True)
    recipe = Choice(RECIPES, required=False, allow_null=True)
    upload = Uuid(required=False, allow_null=True, help_text="To be sure of which file it is.")


class Losses(serializers.Serializer):
    stage = CharField()
    points = ListField(child=ListField(child=FloatField()), help_text="On training rows, and on any held-out ones.")


class RunSerializer(serializers.Serializer):
    id = UUIDField()
    questionnaire = Choice(QUESTIONNAIRES)
    recipe = CharField()
    depth = Choice(Depth)
    data = ListField(child=Choice(Source))  # type: ignore[assignment]
    status = Choice(STATUSES)
    stage = CharField()
    progress = FloatField()
    seconds_left = IntegerField(allow_null=True)
    losses = serializers.SerializerMethodField()
    model = UUIDField(source="model_id", allow_null=True)
    error = TextOrNull()

    @extend_schema_field(Losses(many=True))
    def get_losses(self, run: TrainingRun) -> list[dict[str, Any]]:
        return [{"stage": stage, "points": points} for stage, points in run.curves]


class RunFilter(Paging):
    questionnaire = Choice(QUESTIONNAIRES, required=False)
    status = Choice(STATUSES, required=False)


@administrators
class Data(ForAdministrators):
    @extend_schema("get_training_data", [OfQuestionnaire], responses=TrainingData)
    def get(self, request: Request) -> Response:
        holdings = Holdings.of(QUESTIONNAIRES[self.query(OfQuestionnaire)["questionnaire"]])
        depths = [depth for depth in Depth if not holdings.shortfall(depth, holdings.own)]
        return Response(TrainingData({"data": holdings.counts, "depths": depths}).data)


@administrators
class Uploads(ForAdministrators):
    parser_classes, throttle_classes = (MultiPartParser,), (Calls, Files)

    @extend_schema("upload_for_training", request=NewUpload, responses={202: UploadSerializer})
    def post(self, request: Request) -> Response:
        """A labelled file takes the place of the questionnaire's last."""
        upload = uploads.receive(**checked(UploadForm(self.body(NewUpload), request.FILES)).details(), by=self.by)
        return Response(
            UploadSerializer(upload).data, 202, headers={"Location": reverse("api_upload", args=[upload.pk])}
        )


@administrators
class OneUpload(ForAdministrators):
    @extend_schema("get_training_upload", responses=UploadSerializer)
    def get(self, request: Request, upload_id: UUID) -> Response:
        return Response(UploadSerializer(get_object_or_404(Upload, pk=upload_id)).data)


@administrators
class Runs(ForAdministrators):
    @extend_schema("list_training_runs", [RunFilter], responses=page_of(RunSerializer))
    def get(self, request: Request) -> Response:
        asked = self.query(RunFilter)
        found = TrainingRun.objects.filter(**{name: asked[name] for name in asked.keys() & {"questionnaire", "status"}})
        return self.page(found, asked, lambda some: RunSerializer(some, many=True).data)

    @extend_schema("start_training_run", request=NewRun, responses={202: RunSerializer})
    def post(self, request: Request) -> Response:
        """While the questionnaire has an open run it gives that run, or 409 if its choices differ."""
        form = checked(TrainingForm(self.body(NewRun)))
        run = training.start(**form.cleaned_data, by=self.by)
        if any(getattr(run, name) != asked for name, asked in form.cleaned_data.items()):
            raise Conflict(f"Run {run.pk} is still training this questionnaire in another way.")
        return Response(RunSerializer(run).data, 202, headers={"Location": reverse("api_run", args=[run.pk])})


@administrators
class OneRun(ForAdministrators):
    @extend_schema("get_training_run", responses=RunSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(RunSerializer(get_object_or_404(TrainingRun, pk=run_id)).data)


@administrators
class Cancel(ForAdministrators):
    @extend_schema("cancel_training_run", request=None, responses=RunSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        """One that has ended stays as it is."""
        training.cancel(run=(run := get_object_or_404(TrainingRun, pk=run_id)), by=self.by)
        return Response(RunSerializer(run).data)
