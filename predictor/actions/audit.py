from collections.abc import Iterable
from uuid import UUID

from predictor.models import AuditEntry, User
from predictor.models.base import Record


def audit(by: User | None, action: str, subject: Record) -> None:
    audit_each(by, action, [subject])


def audit_each(by: User | None, action: str, subjects: Iterable[Record]) -> None:
    AuditEntry.objects.bulk_create(entry(by, action, type(one), one.pk) for one in subjects)


def entry(by: User | None, action: str, kind: type[Record], subject_id: UUID) -> AuditEntry:
    return AuditEntry(user_id=by.pk if by else None, action=action, subject_type=kind.__name__, subject_id=subject_id)
