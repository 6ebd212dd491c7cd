"""Imports and exports."""

from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField, UUIDField

from predictor.actions import imports
from predictor.actions.audit import audit
from predictor.clinical.terms import Urgency
from predictor.exchange.patient_list import WORDS
from predictor.forms import files
from predictor.forms.files import IGNORE, ChoicesForm, ExportForm, ImportForm
from predictor.forms.lists import chosen_clinic
from predictor.models import Import, Status

from .base import Call, Calls, Conflict, Files, Paging, checked
from .fhir import InClinic
from .fields import Choice, ChoiceOrNull, Strict, TextOrNull, Uuid
from .schema import KIND, SPREADSHEET, page_of
from .worklist import ListFilter

PREVIEW = "preview"
STATUSES = {PREVIEW if status is Status.HELD else status.value: status for status in Status}
STARTED = (Status.QUEUED, Status.RUNNING, Status.DONE)
PROBLEMS_SHOWN = 100


class Column(serializers.Serializer):
    heading = CharField()
    holds = TextOrNull(help_text="A field, a detail or a date. Null if it is ignored, or has a question.")
    examples = ListField(child=CharField(), help_text="Empty once the import has ended.")
    question = TextOrNull()
    options = ListField(child=CharField(), help_text="The likely answers.")


class RowProblem(serializers.Serializer):
    row = IntegerField(source="line", help_text="As a spreadsheet numbers it.")
    problem = CharField()
    urgency = ChoiceOrNull(Urgency, help_text="`soon` or worse, where its valid values call for that.")


class ImportSerializer(serializers.Serializer):
    id = UUIDField()
    clinic = UUIDField(source="clinic_id")
    name = CharField()
    created_at = serializers.DateTimeField()
    status = serializers.SerializerMethodField()
    confirmed = BooleanField(help_text="Until it is, the counts say what would happen, and no patient is stored.")
    progress = serializers.FloatField()
    rows = IntegerField()
    new_patients = IntegerField()
    updated = IntegerField(help_text="Rows added to a known patient's record.")
    unchanged = IntegerField(help_text="Rows that were there already.")
    rejected = IntegerField()
    alerts = IntegerField(help_text="Rows that raise an urgent alert.")
    other_details = IntegerField(
        help_text="Rows whose phone or email was left out: it is unusable, or not the record's."
    )
    error = TextOrNull()

    @extend_schema_field(Choice(STATUSES))
    def get_status(self, job: Import) -> str:
        return PREVIEW if job.in_preview else job.status


class ImportInFull(ImportSerializer):
    columns = Column(many=True)
    questions = ListField(child=CharField(), help_text="It cannot start until these are answered.")
    undated = ListField(child=CharField(), help_text="What has no date, and so is taken as measured today.")
    unexplained = IntegerField(source="unexplained.count", help_text="Results whose explanation is still to come.")
    problems = serializers.SerializerMethodField(help_text=f"Up to {PROBLEMS_SHOWN}, the most urgent first.")

    @extend_schema_field(RowProblem(many=True))
    def get_problems(self, job: Import) -> Any:
        return RowProblem([] if job.is_open else job.rejects.defer("cells")[:PROBLEMS_SHOWN], many=True).data


class HowToRead(Strict):
    columns = serializers.DictField(
        child=Choice([*WORDS, IGNORE]), required=False, help_text="What each of these headings holds."
    )
    dates = Choice(["dmy", "mdy"], required=False, allow_null=True, help_text="The order in 03/04/1961.")
    measured_on = serializers.DateField(required=False, allow_null=True, help_text="For rows that have no date.")


class NewImport(HowToRead):
    file = serializers.FileField(help_text="CSV or Excel.")
    columns = CharField(required=False, help_text="A JSON object, as for PATCH.")  # type: ignore[assignment]
    clinic = Uuid(required=False, help_text="Needed when you belong to several.")
    start = BooleanField(default=False, help_text="Import with no preview, unless there is a question.")


class ImportFilter(Paging):
    clinic = Uuid(required=False)
    status = Choice(STATUSES, required=False)


class ExportQuery(ListFilter):
    identifying = BooleanField(default=False, help_text="With names, record numbers, birth dates and contact details.")
    history = BooleanField(default=False, help_text="A row for each assessment, and not for each patient.")


class Imports(Call):
    parser_classes = (MultiPartParser,)

    def get_throttles(self) -> list[Any]:
        return [Calls(), Files()] if self.request.method == "POST" else [Calls()]

    @extend_schema("list_imports", [ImportFilter], responses=page_of(ImportSerializer))
    def get(self, request: Request) -> Response:
        asked, found = self.query(ImportFilter), Import.objects.visible_to(self.by)
        found = found.filter(clinic=chosen_clinic(self.by, asked["clinic"])) if "clinic" in asked else found
        found = found.filter(status=STATUSES[asked["status"]]) if "status" in asked else found
        return self.page(found, asked, lambda some: ImportSerializer(some, many=True).data)

    @extend_schema("upload_import", request=NewImport, responses={202: ImportInFull})
    def post(self, request: Request) -> Response:
        """Upload a file. Poll `Location` until it is in `preview`, then correct it or start it."""
        job = checked(ImportForm(self.body(NewImport), request.FILES, self.by)).receive()
        return Response(ImportInFull(job).data, 202, headers={"Location": reverse("api_import", args=[job.pk])})


class AboutAnImport(Call):
    def job(self) -> Import:
        return get_object_or_404(Import.objects.visible_to(self.by), pk=self.kwargs["import_id"])

    def shown(self, job: Import, status: int = 200) -> Response:
        if not job.is_open:
            audit(self.by, "viewed an import", job)
        return Response(ImportInFull(job).data, status)


class OneImport(AboutAnImport):
    @extend_schema("get_import", responses=ImportInFull)
    def get(self, request: Request, import_id: UUID) -> Response:
        return self.shown(self.job())

    @extend_schema("correct_import", request=HowToRead, responses={202: ImportInFull})
    def patch(self, request: Request, import_id: UUID) -> Response:
        """Say how to read a file that is in `preview`. It is then checked again."""
        job, asked = self.job(), self.body(HowToRead)
        if not job.in_preview:
            raise Conflict("It is not in preview.")
        if unknown := asked.get("columns", {}).keys() - {column["heading"] for column in job.columns}:
            raise ValidationError({"columns": [f"There is no column {heading!a}." for heading in sorted(unknown)]})
        choices = checked(ChoicesForm(asked, job.clinic)).choices(job)
        if not imports.check_again(job=job, choices=choices, by=self.by):
            raise Conflict("It is not in preview.")
        return self.shown(job, 202)


class Start(AboutAnImport):
    @extend_schema("start_import", request=None, responses={202: ImportInFull})
    def post(self, request: Request, import_id: UUID) -> Response:
        """Store the good rows of a file that is in `preview`."""
        job = self.job()
        if not imports.confirm(job=job, by=self.by) and not (job.confirmed and job.status in STARTED):
            raise Conflict(" ".join(job.questions) if job.in_preview else "It is not in preview.")
        return self.shown(job, 202)


class Cancel(AboutAnImport):
    @extend_schema("cancel_import", request=None, responses=ImportInFull)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Rows that are in stay in. One that has ended stays as it is."""
        imports.cancel(job=(job := self.job()), by=self.by)
        return self.shown(job)


class Rejected(AboutAnImport):
    @extend_schema("get_rejected_rows", [KIND], responses=SPREADSHEET)
    def get(self, request: Request, import_id: UUID, kind: str) -> HttpResponseBase:
        """The rows with a problem, with the reason beside each, to fix and upload again."""
        if not (job := self.job()).rejects.exists():
            raise NotFound("It has no rejected rows. They are kept for seven days.")
        return files.rejected_rows(job, kind, self.by)


class Template(Call):
    @extend_schema("get_template", [KIND, InClinic], responses=SPREADSHEET)
    def get(self, request: Request, kind: str) -> HttpResponseBase:
        """Headings to fill in, in the clinic's units."""
        return files.template(chosen_clinic(self.by, self.query(InClinic).get("clinic")), kind)


class Export(Call):
    throttle_classes = (Calls, Files)

    @extend_schema("export_worklist", [KIND, ExportQuery], responses=SPREADSHEET)
    def get(self, request: Request, kind: str) -> HttpResponseBase:
        """The whole filtered list, streamed. It is audited, and can be imported again."""
        return checked(ExportForm(self.query(ExportQuery), self.by)).download(kind)
