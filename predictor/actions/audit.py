from predictor.models import AuditEntry, User
from predictor.models.base import Record


def audit(by: User | None, action: str, subject: Record) -> None:
    AuditEntry.objects.create(
        user_id=by.pk if by else None, action=action, subject_type=type(subject).__name__, subject_id=subject.pk
    )
