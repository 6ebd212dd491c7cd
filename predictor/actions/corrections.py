"""Putting a record right. The original always stays in it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from diabetesapp.celery import SCORING, nudge
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE
from predictor.clinical.history import History, Review
from predictor.clinical.terms import Urgency
from predictor.clinical.urgency import urgency_of
from predictor.models import Assessment, Patient, User
from predictor.models.entries import DETAILS

from . import assessments, patients, personal_links
from .audit import audit
from .casenotes import Casenotes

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
    patient = patients.lock(mistake.patient_id)
    mistake.refresh_from_db()
    if mistake.in_error_at:
        return False
    if mistake.form.research:
        _strike(mistake, by, timezone.now())
    _rework(patient, {mistake.copied_to or mistake: corrected}, by)
    audit(by, "marked an assessment as entered in error" if corrected is None else "corrected an assessment", mistake)
    return True


def _rework(patient: Patient, changes: Mapping[Assessment, Answers | None], by: User) -> None:
    """Later assessments inherited from these, so each that now comes out differently is replaced too."""
    record, entries = Casenotes.of(patient), list[Answers]()
    now, diagnosed, reached = timezone.now(), False, False
    for one in record.standing:
        reached, entered = reached or one in changes, changes.get(one, one.brought)
        if entered is None or (one.source == Assessment.Source.REVIEW and not entries):
            _strike(one, by, now)
            continue
        if reached:
            history = History(entries, patient.clinic.local(one.created_at), diagnosed)
            review = history.review(entered, patient.clinic.limits)
            if one in changes or (review.answers, review.findings) != (one.answers, one.result.outcome.findings):
                _strike(one, by, now)
                _reissue(record, one, entered, review, by)
        entries.append(entered)
        diagnosed = diagnosed or one.source == Assessment.Source.DIAGNOSIS
    patients.refresh(patient)
    transaction.on_commit(partial(nudge, SCORING))


def _strike(assessment: Assessment, by: User, now: datetime) -> None:
    Assessment.objects.filter(pk=assessment.pk).update(in_error_at=now, in_error_by=by, remind_at=None)


def _reissue(record: Casenotes, original: Assessment, entered: Answers, review: Review, by: User) -> None:
    if original.source == Assessment.Source.REVIEW:  # it brought nothing, so its alert came from the merge
        review = replace(review, alert=min(original.alert, urgency_of(review.findings.rules), key=lambda u: u.rank))
    new_rules = set(review.findings.rules) - set(original.result.outcome.rules)
    seen = review.alert.rank <= original.alert_rank and urgency_of(new_rules).rank < Urgency.TODAY.rank
    sending = assessments.Request(Assessment.Source(original.source), uuid4().hex, by, consent=original.consent)
    again = assessments.add(
        record,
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
    record.patient.assessments.filter(copied_to=original).update(copied_to=again)


def _with_right_ages(patient: Patient) -> Iterator[tuple[Assessment, Answers]]:
    for one in patient.standing():
        age = assessments.with_age(patient, Answers(), one.created_at).get(AGE)
        if age and age.standard != one.answers.number(AGE):
            yield one, Answers(one.brought | {AGE: replace(age, at=one.created_at)})


@transaction.atomic
def change_details(*, patient: Patient, details: dict[str, object], by: User) -> None:
    """What they were goes on the timeline. A new date of birth corrects the age in every assessment."""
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
        _rework(patient, dict(_with_right_ages(patient)) if "date_of_birth" in was else {}, by)
        audit(by, "changed a patient's details", patient)
    if details["opted_out"] != patient.opted_out:
        personal_links.opt_out(patient=patient, out=bool(details["opted_out"]), by=by)
