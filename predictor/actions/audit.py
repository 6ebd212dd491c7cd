from collections.abc import Iterable

from predictor.models import AuditEntry, User
from predictor.models.base import Record


def audit(by: User | None, action: str, subject: Record) -> None:
    audit_each(by, action, [subject])


def audit_each(by: User | None, action: str, subjects: Iterable[Record]) -> None:
    AuditEntry.objects.bulk_create(
        AuditEntry(user_id=by.pk if by else None, action=action, subject_type=type(one).__name__, subject_id=one.pk)
        for one in subjects
    )
