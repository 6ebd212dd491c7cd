"""Calls, notes, acknowledgements and diagnoses."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, DateField, UUIDField

from predictor.actions import follow_up
from predictor.actions.audit import audit
from predictor.clinical.follow_up import Contact
from predictor.clinical.terms import Confirmation
from predictor.forms.follow_up import LONGEST_NOTE, ContactForm, DiagnosisForm
from predictor.models import Entry, Patient
from predictor.models.entries import NOTE

from .base import Call, Conflict, Paging, checked
from .fields import Choice, ChoiceOrNull, Strict
from .patients import AboutPatients, PatientRecord
from .schema import IDEMPOTENT, page_of


class EntrySerializer(serializers.Serializer):
    id = UUIDField()
    patient = UUIDField(source="patient_id")
    outcome = ChoiceOrNull(Contact, source="contact", help_text="Null for a note.")
    on = DateField(allow_null=True)
    text = CharField()
    created_at = serializers.DateTimeField()
    created_by = UUIDField(source="created_by_id", allow_null=True)
    entered_in_error = serializers.SerializerMethodField()

    def get_entered_in_error(self, entry: Entry) -> bool:
        return entry.in_error_at is not None


class Seen(Strict):
    seen = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=1_000_000,
        help_text="The patient's `seen` as you read it, so that this covers no assessment that has come since.",
    )


class NewCall(Seen):
    outcome = Choice(Contact)
    on = DateField(required=False, allow_null=True, help_text="The day of the test, or of the next call.")
    text = CharField(required=False, allow_blank=True, max_length=LONGEST_NOTE)


class NewNote(Strict):
    text = CharField(max_length=LONGEST_NOTE)


class Diagnosis(Seen):
    grounds = CharField(required=False, max_length=LONGEST_NOTE, help_text="Needed unless the tests confirm it.")
    told = BooleanField(default=False)


class Entries(Call):
    def listed(self, kinds: list[str]) -> Response:
        patient, asked = self.patient(), self.query(Paging)
        audit(self.by, "viewed a patient", patient)
        return self.page(
            patient.entries.filter(kind__in=kinds), asked, lambda some: EntrySerializer(some, many=True).data
        )


@extend_schema(tags=["follow-up"])
class Calls(Entries):
    @extend_schema("list_calls", [Paging], responses=page_of(EntrySerializer))
    def get(self, request: Request, patient_id: UUID) -> Response:
        return self.listed(list(Contact))

    @extend_schema("record_call", [IDEMPOTENT], NewCall, {201: EntrySerializer})
    def post(self, request: Request, patient_id: UUID) -> Response:
        """Record how a call or a visit ended, which moves the patient's step."""
        patient, asked = self.patient(), self.body(NewCall)
        key = self.idempotency_key(patient_id, asked)
        if not (entry := patient.entries.filter(pk=key).first()):
            form = checked(ContactForm(asked | {"key": key, "seen": 0}, patient.clinic.today(), 0))
            given = {name: form.cleaned_data[name] for name in ("outcome", "on", "text")}
            entry = follow_up.record(patient=patient, by=self.by, key=key, seen=asked.get("seen"), **given)
        return Response(EntrySerializer(entry).data, 201)


@extend_schema(tags=["follow-up"])
class Notes(Entries):
    @extend_schema("list_notes", [Paging], responses=page_of(EntrySerializer))
    def get(self, request: Request, patient_id: UUID) -> Response:
        return self.listed([NOTE])

    @extend_schema("add_note", [IDEMPOTENT], NewNote, {201: EntrySerializer})
    def post(self, request: Request, patient_id: UUID) -> Response:
        patient, text = self.patient(), self.body(NewNote)["text"]
        entry = follow_up.add_note(patient=patient, text=text, by=self.by, key=self.idempotency_key(patient_id, text))
        return Response(EntrySerializer(entry).data, 201)


@extend_schema(tags=["follow-up"])
class Undo(Call):
    @extend_schema("undo_entry", request=None, responses=EntrySerializer)
    def post(self, request: Request, entry_id: UUID) -> Response:
        """Mark a call or a note as entered in error."""
        visible = Entry.objects.filter(Patient.objects.visible_to(self.by).own(), kind__in=[NOTE, *Contact])
        follow_up.undo(entry=(entry := get_object_or_404(visible, pk=entry_id)), by=self.by)
        return Response(EntrySerializer(entry).data)


@extend_schema(tags=["follow-up"])
class Acknowledge(AboutPatients):
    @extend_schema("acknowledge", request=Seen, responses=PatientRecord)
    def post(self, request: Request, patient_id: UUID) -> Response:
        """Say that someone has seen an urgent result, which ends its flag and its emails."""
        patient, asked = self.patient(), self.body(Seen)
        if patient.pk != patient_id:  # a merge has numbered the assessments afresh
            raise Conflict(f"This record has been merged into {patient.pk}. Read that one first.")
        follow_up.acknowledge(patient=patient, seen=asked.get("seen", patient.assessments.count()), by=self.by)
        return self.record()


@extend_schema(tags=["follow-up"])
class Diagnose(AboutPatients):
    @extend_schema("record_diagnosis", request=Diagnosis, responses=PatientRecord)
    def post(self, request: Request, patient_id: UUID) -> Response:
        """Record a diagnosis of diabetes, in the name of the token's user."""
        patient, asked = self.patient(), self.body(Diagnosis)
        if not (latest := patient.standing().last()):
            raise Conflict("They have no screening assessment.")
        if not patient.diagnosed_on:
            confirmed = latest.result.outcome.findings.confirmation not in (None, Confirmation.NEEDED)
            form = checked(DiagnosisForm({"seen": patient.assessments.count()} | asked, confirmed, 0))
            follow_up.diagnose(patient=patient, by=self.by, **form.cleaned_data)
        return self.record()
