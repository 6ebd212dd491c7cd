"""The audit trail. It can only be added to."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, NoReturn, Self
from uuid import UUID

from django.db import models
from django.utils import timezone


class Kind(models.TextChoices):
    VIEWED = "viewed"
    CHANGED = "changed"
    EXPORTED = "exported"
    ERASED = "erased"
    SIGN_IN = "sign-in", "Sign-in and passwords"


# The first that is found in an action's words decides, and anything else is a change.
KINDS = {
    Kind.ERASED: r"^erased",
    Kind.EXPORTED: r"^(exported|downloaded|made a backup)",
    Kind.SIGN_IN: r"\b(sign|password|second factor|recovery code|API token|wrong date of birth|was refused)",
    Kind.VIEWED: r"^(viewed|opened|saw|found|searched)",
}


@cache
def kind_of(action: str) -> Kind:
    return next((kind for kind, words in KINDS.items() if re.search(words, action)), Kind.CHANGED)


class Unalterable(Exception):
    """An audit entry is never changed or deleted."""


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def update(self, **changes: Any) -> NoReturn:
        raise Unalterable

    def delete(self) -> NoReturn:
        raise Unalterable

    def about(self, patient_ids: Collection[UUID]) -> Self:
        return self.filter(patient_id__in=patient_ids)

    def before(self, entry: AuditEntry) -> Self:
        return self.filter(models.Q(at__lt=entry.at) | models.Q(pk__lt=entry.pk), at__lte=entry.at)

    def newest(self, most: int) -> list[AuditEntry]:
        return list(self.order_by("-at", "-pk")[:most])

    def newest_of(self, kinds: Iterable[str], most: int) -> list[AuditEntry]:
        """A kind at a time, so that each query reads only the end of an index."""
        found = (entry for kind in kinds for entry in self.filter(kind=kind).newest(most))
        return sorted(found, key=lambda entry: (entry.at, entry.pk), reverse=True)[:most]


class AuditEntry(models.Model):
    """IDs only, and no foreign keys: it holds no name or answer, and outlives what it speaks of."""

    at = models.DateTimeField(default=timezone.now)
    user_id = models.UUIDField(null=True)  # None: a patient, a worker or the command line
    action = models.CharField(max_length=60)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.CHANGED.value)  # stored so that it has an index
    subject_type = models.CharField(max_length=20)
    subject_id = models.UUIDField()
    patient_id = models.UUIDField(null=True)  # whose record the subject is, or is part of

    objects = AuditQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["patient_id"], name="audit_patient", condition=models.Q(patient_id__isnull=False)),
            models.Index(fields=["user_id", "kind", "at"], name="audit_user"),
            models.Index(fields=["kind", "at"], name="audit_kind"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject_id}"

    def save(self, **options: Any) -> None:
        if self.pk is not None:
            raise Unalterable
        self.kind = kind_of(self.action)
        super().save(**options)

    def delete(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Unalterable
