"""Clinics and their patients."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, DateField, UUIDField

from predictor.actions import corrections, erasure, follow_up, merging, patients
from predictor.actions.audit import audit, audit_list
from predictor.clinical.follow_up import ENDINGS, Contact, Step
from predictor.clinical.terms import Band, Basis, Glycaemia, Path, Severity, Urgency
from predictor.forms.identity import DetailsForm
from predictor.forms.lists import chosen_clinic
from predictor.forms.rights import everything_held
from predictor.models import Clinic, Duplicate, Patient
from predictor.models.patients import MERGED, RESEARCH_ONLY

from .base import Call, Calls, Conflict, Files, Paging, checked
from .fields import Choice, ChoiceOrNull, Moment, Strict, TextOrNull, Uuid
from .schema import ERROR, page_of


class Colleague(serializers.Serializer):
    id = UUIDField()
    username = CharField()


class ClinicSerializer(serializers.Serializer):
    id = UUIDField()
    name = CharField()
    time_zone = CharField()
    staff = Colleague(many=True)


class Standing(serializers.Serializer):
    """What the worklist shows of someone."""

    clinic = UUIDField(source="clinic_id")
    name = CharField()
    record_number = CharField()
    date_of_birth = DateField(allow_null=True)
    phone = CharField()
    urgency = Choice(Urgency, source="listed_urgency", help_text="Of the alert if there is one, or else of the step.")
    alert = ChoiceOrNull(Urgency, help_text="The worst urgency that nobody has acknowledged.")
    reason = TextOrNull()
    step = Choice(Step, source="current_step")
    due = DateField(allow_null=True)
    overdue = BooleanField()
    waiting = BooleanField(help_text="There is nothing to do yet.")
    ended = ChoiceOrNull(ENDINGS)
    last_contact = ChoiceOrNull(Contact)
    assignee = UUIDField(source="assignee_id", allow_null=True)
    path = ChoiceOrNull([*Path, RESEARCH_ONLY])
    p_diabetes = serializers.FloatField(allow_null=True)
    risk_band = ChoiceOrNull(Band, source="band")
    glycaemia = ChoiceOrNull(Glycaemia)
    severity = ChoiceOrNull(Severity)
    severity_basis = ChoiceOrNull(Basis)


class PatientSerializer(Standing):
    id = UUIDField()
    email = CharField()
    language = CharField()
    opted_out = BooleanField()
    diagnosed_on = DateField(allow_null=True)
    created_at = serializers.DateTimeField()


class PatientRecord(PatientSerializer):
    seen = serializers.IntegerField(source="assessments.count", help_text="How many assessments they have.")
    latest_assessment = serializers.SerializerMethodField()
    likely_duplicates = serializers.SerializerMethodField()

    def get_latest_assessment(self, patient: Patient) -> UUID | None:
        return patient.standing().values_list("pk", flat=True).last()

    def get_likely_duplicates(self, patient: Patient) -> list[UUID]:
        pairs = Duplicate.objects.offered_for(patient).values_list("earlier", "later")
        return [pk for pair in pairs for pk in pair if pk != patient.pk]


class PatientFilter(Paging):
    clinic = Uuid(required=False)
    q = CharField(required=False, max_length=200, help_text="A name, phone, birth date or record number, or part.")
    record_number = CharField(
        required=False, max_length=40, help_text="The whole of it. A merged record's finds its patient."
    )
    date_of_birth = DateField(required=False)
    created_since = Moment(required=False)


class Details(Strict):
    name = CharField(required=False, max_length=120)
    date_of_birth = DateField(required=False, allow_null=True)
    phone = CharField(required=False, allow_blank=True, max_length=30)
    email = CharField(required=False, allow_blank=True, max_length=254)
    record_number = CharField(required=False, allow_blank=True, max_length=40)
    language = CharField(required=False, max_length=10)
    opted_out = BooleanField(required=False)
    assignee = Uuid(required=False, allow_null=True)


class Merge(Strict):
    other = Uuid(help_text="The record that joins this one.")


class AboutPatients(Call):
    def record(self) -> Response:
        audit(self.by, "viewed a patient", patient := self.patient())
        return Response(PatientRecord(patient).data)


class Clinics(Call):
    @extend_schema("list_clinics", [Paging], responses=page_of(ClinicSerializer))
    def get(self, request: Request) -> Response:
        """Those that you belong to."""
        mine = Clinic.objects.filter(staff=self.by).prefetch_related("staff")
        return self.page(mine, self.query(Paging), lambda some: ClinicSerializer(some, many=True).data)


class Patients(Call):
    @extend_schema("list_patients", [PatientFilter], responses=page_of(PatientSerializer))
    def get(self, request: Request) -> Response:
        """Newest first, with those who are off the worklist. An assessment or an import makes a patient."""
        asked = self.query(PatientFilter)
        visible = Patient.objects.visible_to(
            self.by, [chosen_clinic(self.by, asked["clinic"])] if "clinic" in asked else None
        )
        found = visible.matching(asked["q"]) if "q" in asked else visible.exclude(ended=MERGED)
        if number := asked.get("record_number"):
            numbered = visible.numbered(number).values_list("merged_into", "pk")
            found = found.filter(pk__in=[joined or pk for joined, pk in numbered])
        lookups = {"date_of_birth": "date_of_birth", "created_since": "created_at__gte"}
        found = found.filter(**{lookup: asked[name] for name, lookup in lookups.items() if name in asked})
        searched = not asked.keys().isdisjoint(("q", "record_number", "date_of_birth"))
        return self.page(found.prefetch_related("clinic"), asked, lambda some: self._shown(some, searched))

    def _shown(self, some: list[Patient], searched: bool) -> object:
        audit_list(self.by, some, searched)
        return PatientSerializer(some, many=True).data


class OnePatient(AboutPatients):
    @extend_schema("get_patient", responses=PatientRecord)
    def get(self, request: Request, patient_id: UUID) -> Response:
        """A merged record's ID gives the record that it joined."""
        return self.record()

    @extend_schema("change_patient", request=Details, responses=PatientRecord)
    def patch(self, request: Request, patient_id: UUID) -> Response:
        """Correct their details, or assign them. The earlier details stay on the timeline."""
        patient, asked = self.patient(), self.body(Details)
        with transaction.atomic():  # so that what is not sent is not put back to what it was a moment ago
            patient = patients.lock(patient.pk)
            now: dict[str, Any] = {name: getattr(patient, name) for name in Details().get_fields()} | asked
            born = {f"born_{part}": str(getattr(now["date_of_birth"], part, "")) for part in ("day", "month", "year")}
            form = checked(DetailsForm(now | born, patient), born="date_of_birth")
            colleague = patient.clinic.staff.filter(pk=asked["assignee"]).first() if asked.get("assignee") else None
            if asked.get("assignee") and not colleague:
                raise ValidationError({"assignee": ["That person does not work in this clinic."]})
            corrections.change_details(patient=patient, details=form.details, by=self.by)
            if "assignee" in asked:
                follow_up.assign(patient=patient, to=colleague, by=self.by)
        return self.record()

    @extend_schema("erase_patient", responses={204: None, 403: ERROR})
    def delete(self, request: Request, patient_id: UUID) -> Response:
        """For administrators. Erase them and their merged records for good, and cancel the clinic's open imports."""
        if not self.by.is_administrator:
            raise PermissionDenied
        erasure.erase(patient=self.patient(), by=self.by)
        return Response(status=204)


class EverythingHeld(Call):
    throttle_classes = (Calls, Files)

    @extend_schema("export_patient", responses={(200, "application/zip"): bytes})
    def get(self, request: Request, patient_id: UUID) -> HttpResponse:
        """Everything held on them, as `record.html` and `record.json`."""
        return everything_held(self.patient(), self.by)


class Merging(AboutPatients):
    @extend_schema("merge_patients", request=Merge, responses=PatientRecord)
    def post(self, request: Request, patient_id: UUID) -> Response:
        """Move everything from another record into this one. It cannot be undone."""
        keep = self.patient()
        other = get_object_or_404(Patient.objects.visible_to(self.by, [keep.clinic]), pk=self.body(Merge)["other"])
        if other.current != keep and not merging.merge(keep=keep, other=other, by=self.by):
            raise Conflict("One of these has been merged with a third record. Read them again.")
        return self.record()
