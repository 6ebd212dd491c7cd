import hashlib
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import partial

from django.db import IntegrityError, transaction
from django.utils import timezone, translation

from diabetesapp.celery import SCORING, nudge
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, SCREENING
from predictor.clinical.outcome import Outcome
from predictor.models import Assessment, Patient, Result, User

from . import links, patients
from .audit import audit


@dataclass(frozen=True)
class Request:
    """Who sent an assessment, and how to recognise the same sending again."""

    source: Assessment.Source
    key: str
    by: User | None = None
    digest: str = ""
    consent: str = ""

    @property
    def stored_key(self) -> str:
        return hashlib.sha256(f"{self.source} {self.by and self.by.pk} {self.key}".encode()).hexdigest()

    def already_stored(self) -> Assessment | None:
        return Assessment.objects.filter(request_key=self.stored_key).first()


def submit(
    *,
    patient: Patient,
    answers: Answers,
    request: Request,
    measured_on: date | None = None,
    at: datetime | None = None,
) -> Assessment:
    """Store validated answers, judge them by the rules, and queue the rest. `patient` may be new.

    `at` backdates the whole assessment, which the demo's history needs.
    """
    try:
        return _store(patient, answers, request, measured_on, at)
    except IntegrityError:
        if repeat := request.already_stored():
            return repeat
        raise


@transaction.atomic
def _store(patient: Patient, answers: Answers, request: Request, day: date | None, at: datetime | None) -> Assessment:
    is_new = patient._state.adding
    patient = patient if is_new else patients.lock(patient.pk)
    now = patient.clinic.local(at or timezone.now())
    history = patient.history(now)
    if is_new:
        patient.created_at = now
        patient.save()
    # The hour of an earlier day is not known. Taking its last lets yesterday's reading still count.
    measured = datetime.combine(day, time.max, now.tzinfo) if day and day < now.date() else now
    # The date is that of the measurements. Answers, such as being very unwell, are given now.
    entered = Answers(
        {name: replace(value, at=measured if value.unit and name != AGE else now) for name, value in answers.items()}
    )
    review = history.review(entered, patient.clinic.limits)
    assessment = patient.assessments.create(
        number=patient.assessments.count() + 1,
        created_at=now,
        questionnaire=SCREENING.name,
        source=request.source,
        created_by=request.by,
        language=translation.get_language(),
        consent=request.consent,
        entered=entered.to_json(),
        held=review.answers.to_json(),
        alert_rank=review.alert.rank,
        request_key=request.stored_key,
        request_digest=request.digest,
    )
    Result.objects.create(assessment=assessment, numbers=Outcome(review.findings).to_json())
    if request.source == Assessment.Source.PHONE:
        links.create(assessment=assessment, by=None, browser_key=request.key)
    patients.refresh(patient)
    audit(request.by, "submitted an assessment", assessment)
    transaction.on_commit(partial(nudge, SCORING))
    return assessment


@transaction.atomic
def mark_in_error(*, assessment: Assessment, by: User) -> bool:
    """Only the latest can be marked, because later ones have inherited from the others."""
    patient = patients.lock(assessment.patient_id)
    if patient.standing().last() != assessment:
        return False
    patient.assessments.filter(pk=assessment.pk).update(in_error_at=timezone.now(), in_error_by=by)
    patients.refresh(patient)
    audit(by, "marked an assessment as entered in error", assessment)
    return True
