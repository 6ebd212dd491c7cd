from collections.abc import Iterable, Sequence
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from predictor.models import AuditEntry, Link, Patient, User
from predictor.models.audit import kind_of
from predictor.models.base import Record

LISTED, FOUND = "saw a patient in a list", "found a patient in a search"
STILL_LOOKING = timedelta(hours=1)


def audit(by: User | None, action: str, subject: Record) -> None:
    audit_each(by, action, [subject])


def audit_each(by: User | None, action: str, subjects: Iterable[Record]) -> None:
    AuditEntry.objects.bulk_create(about(by, action, one) for one in subjects)


def audit_list(by: User, shown: Iterable[Patient], searched: bool = False) -> None:
    """A search is recorded even if it finds nobody. What was typed never is."""
    entries = [about(by, "searched for a patient", by)] if searched else []
    entries += [about(by, FOUND if searched else LISTED, patient) for patient in dict.fromkeys(shown)]
    AuditEntry.objects.bulk_create(entries)


def audit_newcomers(by: User, shown: Sequence[Patient]) -> None:
    """For a list that redraws itself: only those whom its reader has not lately been shown."""
    lately = AuditEntry.objects.about([one.pk for one in shown]).filter(at__gt=timezone.now() - STILL_LOOKING)
    seen = set(lately.filter(action__in=(LISTED, FOUND)).values_list("user_id", "patient_id"))
    audit_list(by, (one for one in shown if (by.pk, one.pk) not in seen))


def about(by: User | None, action: str, subject: Record) -> AuditEntry:
    subject = subject.subject if isinstance(subject, Link) else subject  # a link's ID is its secret
    return entry(by, action, type(subject), subject.pk, getattr(subject, "patient_id", None))


def entry(
    by: User | None, action: str, table: type[Record], subject_id: UUID, patient_id: UUID | None = None
) -> AuditEntry:
    return AuditEntry(
        user_id=by.pk if by else None,
        action=action,
        kind=kind_of(action),
        subject_type=table.__name__,
        subject_id=subject_id,
        patient_id=subject_id if table is Patient else patient_id,
    )
