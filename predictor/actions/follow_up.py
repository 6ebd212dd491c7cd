"""Calls, notes, acknowledgements and diagnoses."""

from datetime import date, datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from predictor.clinical.answers import Answers, Value
from predictor.clinical.follow_up import SETTLING, Contact
from predictor.models import Assessment, Entry, Patient, User
from predictor.models.assessments import AssessmentQuerySet
from predictor.models.entries import NOTE

from . import assessments, patients
from .audit import audit


class Overtaken(Exception):
    """An assessment came in, or the follow-up ended, after the page was opened."""


def _lock_as_seen(patient: Patient, seen: int | None) -> Patient:
    """`seen` is how many assessments they had when the page was drawn."""
    locked = patients.lock(patient.pk)
    if locked != patient or (seen is not None and locked.assessments.count() != seen):
        raise Overtaken
    return locked


@transaction.atomic
def record(
    *,
    patient: Patient,
    outcome: Contact,
    by: User,
    on: date | None = None,
    text: str = "",
    seen: int | None = None,
    key: UUID | None = None,
    at: datetime | None = None,
) -> Entry:
    """The same `key` twice records it once. `at` backdates it, for the demo."""
    patient = _lock_as_seen(patient, seen)
    values = {"kind": outcome, "on": on, "text": text, "created_by": by, "created_at": at or timezone.now()}
    entry, is_new = patient.entries.get_or_create(pk=key or uuid4(), defaults=values)
    if is_new:
        if patient.ended and outcome is not Contact.REOPENED:
            raise Overtaken
        if outcome in SETTLING:
            _acknowledge(patient.assessments.all(), by, entry.created_at)
        patients.refresh(patient)
        audit(by, "recorded a contact", entry)
    return entry


@transaction.atomic
def add_note(*, patient: Patient, text: str, by: User, key: UUID | None = None) -> Entry:
    values = {"kind": NOTE, "text": text, "created_by": by}
    entry, is_new = patients.lock(patient.pk).entries.get_or_create(pk=key or uuid4(), defaults=values)
    if is_new:
        audit(by, "added a note", entry)
    return entry


@transaction.atomic
def undo(*, entry: Entry, by: User) -> None:
    """It stays on the timeline, struck out. An alert that it acknowledged rings again."""
    patient = patients.lock(entry.patient_id)
    entry.refresh_from_db()
    if entry.can_be_undone:
        entry.in_error_at, entry.in_error_by = timezone.now(), by
        entry.save()
        silenced = patient.assessments.filter(acknowledged_at=entry.created_at, acknowledged_by=entry.created_by)
        silenced.update(acknowledged_at=None, acknowledged_by=None)
        patient.assessments.ringing().filter(remind_at=None).update(remind_at=timezone.now())
        patients.refresh(patient)
        audit(by, "marked an entry as entered in error", entry)


@transaction.atomic
def acknowledge(*, patient: Patient, seen: int, by: User) -> None:
    """It covers the first `seen` assessments, which were on the screen, but none that came since."""
    if (locked := patients.lock(patient.pk)) == patient:
        _acknowledge(locked.assessments.filter(number__lte=seen), by, timezone.now())
        patients.refresh(locked)
        audit(by, "acknowledged an urgent result", patient)


def _acknowledge(some: AssessmentQuerySet, by: User, at: datetime) -> None:
    some.ringing().update(acknowledged_at=at, acknowledged_by=by, remind_at=None)


@transaction.atomic
def assign(*, patient: Patient, to: User | None, by: User) -> None:
    Patient.objects.filter(pk=patients.lock(patient.pk).pk).update(assignee=to, revision=F("revision") + 1)
    audit(by, "assigned a patient", patient)


@transaction.atomic
def diagnose(
    *,
    patient: Patient,
    by: User,
    grounds: str = "",
    told: bool = False,
    seen: int | None = None,
    at: datetime | None = None,
) -> None:
    if patients.lock(patient.pk).diagnosed_on:
        return
    patient = _lock_as_seen(patient, seen)
    answers = assessments.with_age(patient, Answers({"known_diabetes": Value("yes")}), at)
    sending = assessments.Request(Assessment.Source.DIAGNOSIS, uuid4().hex, by)
    assessments.submit(patient=patient, answers=answers, request=sending, at=at)
    if grounds:
        add_note(patient=patient, text=f"On the diagnosis: {grounds}", by=by)
    if told and not patients.lock(patient.pk).ended:
        record(patient=patient, outcome=Contact.TOLD, by=by, at=at)
