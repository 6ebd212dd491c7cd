from django.db import models
from django.utils import timezone


class AuditEntry(models.Model):
    """IDs only, and no foreign keys: it holds no name or answer, and outlives what it speaks of."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    user_id = models.UUIDField(null=True)  # None: a patient, a worker or the command line
    action = models.CharField(max_length=60)
    subject_type = models.CharField(max_length=20)
    subject_id = models.UUIDField(db_index=True)
    patient_id = models.UUIDField(null=True)  # whose record the subject is, or is part of

    class Meta:
        indexes = [
            models.Index(fields=["patient_id"], name="audit_patient", condition=models.Q(patient_id__isnull=False)),
            models.Index(fields=["user_id", "id"], name="audit_user"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject_id}"
