"""Putting a record right. The original always stays in it."""

from dataclasses import replace
from functools import partial
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from diabetesapp.celery import SCORING, nudge
from predictor.clinical.answers import Answers
from predictor.clinical.history import History, Review
from predictor.clinical.urgency import urgency_of
from predictor.models import Assessment, Patient, User
from predictor.models.entries import DETAILS

from . import assessments, patients, personal_links
from .audit import audit

LABELS = {
    "name": "Name", "date_of_birth": "Date of birth", "phone": "Phone", "email": "Email",
    "record_number": "Record number", "language": "Language",
}  # fmt: skip


@transaction.atomic
def mark_in_error(*, assessment: Assessment, by: User) -> bool:
    """A research form takes with it what it put on the record."""
    return _withdraw(assessment, None, by)


@transaction.atomic
def correct(*, assessment: Assessment, entered: Answers, by: User) -> bool:
    """`entered` is all that it should have brought, dated. False if it has already been withdrawn."""
    return _withdraw(assessment, entered, by)


def _withdraw(mistake: Assessment, corrected: Answers | None, by: User) -> bool:
    """Later assessments inherited from it, so each that now comes out differently is replaced too."""
    patient = patients.lock(mistake.patient_id)
    mistake.refresh_from_db()
    if mistake.in_error_at:
        return False
    if mistake.copied_to:
        _withdraw(mistake.copied_to, None, by)
        patient.refresh_from_db()
    standing = list(patient.standing().select_related("result"))
    _strike(mistake, by)
    entries: list[Answers] = []
    diagnosed = reached = False
    for one in standing:
        reached = reached or one == mistake
        if (entered := corrected if one == mistake else one.brought) is None:
            continue
        if reached:
            history = History(entries, patient.clinic.local(one.created_at), diagnosed)
            review = history.review(entered, patient.clinic.limits)
            if one == mistake or (review.answers, review.findings) != (one.answers, one.result.outcome.findings):
                _reissue(patient, one, entered, review, by)
        entries.append(entered)
        diagnosed = diagnosed or one.source == Assessment.Source.DIAGNOSIS
    patients.refresh(patient)
    audit(by, "marked an assessment as entered in error" if corrected is None else "corrected an assessment", mistake)
    transaction.on_commit(partial(nudge, SCORING))
    return True


def _strike(assessment: Assessment, by: User) -> None:
    standing = Assessment.objects.filter(pk=assessment.pk, in_error_at=None)
    standing.update(in_error_at=timezone.now(), in_error_by=by, remind_at=None)


def _reissue(patient: Patient, original: Assessment, entered: Answers, review: Review, by: User) -> None:
    _strike(original, by)
    if original.source == Assessment.Source.REVIEW:  # it brought nothing, so its alert came from the merge
        review = replace(review, alert=min(original.alert, urgency_of(review.findings.rules), key=lambda u: u.rank))
    seen = review.alert.rank <= original.alert_rank
    sending = assessments.Request(Assessment.Source(original.source), uuid4().hex, by, consent=original.consent)
    again = assessments.add(
        patient,
        original.form,
        entered,
        review,
        sending,
        original.created_at,
        replaces=original,
        came_from_id=original.came_from_id,
        created_by=original.created_by,
        language=original.language,
        acknowledged_at=original.acknowledged_at if seen else None,
        acknowledged_by=original.acknowledged_by if seen else None,
    )
    patient.assessments.filter(copied_to=original).update(copied_to=again)


@transaction.atomic
def change_details(*, patient: Patient, details: dict[str, object], by: User) -> None:
    """What they were goes on the timeline. A new age is judged afresh."""
    patient = patients.lock(patient.pk)
    was = {name: getattr(patient, name) for name in LABELS if getattr(patient, name) != details[name]}
    for name in was:
        setattr(patient, name, details[name])
    if was:
        changes = (f"{LABELS[name]} was {value or 'empty'}." for name, value in was.items())
        patient.entries.create(kind=DETAILS, text=" ".join(changes), created_by=by)
        patient.save()
        if any(was.get(name) for name in ("phone", "email")):  # a link may have gone to a stranger
            personal_links.revoke(patient=patient, by=by)
        if "date_of_birth" in was:
            assessments.judge_again(patient, by)
        patients.refresh(patient)
        audit(by, "changed a patient's details", patient)
    if details["opted_out"] != patient.opted_out:
        personal_links.opt_out(patient=patient, out=bool(details["opted_out"]), by=by)
