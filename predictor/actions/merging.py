"""Making one record of two."""

from django.conf import settings
from django.db import transaction
from django.db.models import F

from predictor.models import Patient, User
from predictor.models.entries import MERGE

from . import assessments, patients
from .audit import audit


@transaction.atomic
def merge(*, keep: Patient, other: Patient, by: User) -> bool:
    """Everything moves to `keep`, but `other` holds on to its own details. False if either is merged already."""
    locked = {pk: patients.lock(pk) for pk in sorted((keep.pk, other.pk))}
    if keep == other or keep.clinic_id != other.clinic_id or any(pk != one.pk for pk, one in locked.items()):
        return False
    keep, other = locked[keep.pk], locked[other.pk]
    known = {rule for one in (keep, other) if (last := one.standing().last()) for rule in last.result.outcome.rules}

    for happenings in (other.assessments, other.entries):
        happenings.filter(came_from=None).update(came_from=other)
    other.assessments.update(patient=keep, number=F("number") + keep.assessments.count())
    other.entries.update(patient=keep)
    other.aliases.update(merged_into=keep)
    keep.entries.create(kind=MERGE, merged=other, created_by=by)

    for name in ("date_of_birth", "phone", "email", "assignee_id", "opted_out", "diagnosed_on"):
        setattr(keep, name, getattr(keep, name) or getattr(other, name))
    if keep.language == settings.LANGUAGE_CODE:  # the default, which nobody may have chosen
        keep.language = other.language
    if not keep.record_number:  # no two rows may hold the same one
        keep.record_number, other.record_number = other.record_number, ""
    other.merged_into = keep
    patients.refresh(other)
    assessments.judge_again(keep, by, known)
    patients.refresh(keep)
    audit(by, "merged a record into another", other)
    audit(by, "merged another record into this", keep)
    return True
