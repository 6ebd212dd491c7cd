from datetime import timedelta
from typing import ClassVar

from django.db import models

from .base import Record


class Status(models.TextChoices):
    QUEUED = "queued"
    HELD = "held"  # an import waits for someone's word, and an imported result's explanation for a quiet moment
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (Status.QUEUED, Status.RUNNING)


class Job(Record):
    """Work for a worker. Whoever holds the claim owns it, until the lease runs out."""

    LEASE: ClassVar[timedelta]
    MOST_ATTEMPTS: ClassVar[int]

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    claim = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["status", "created_at"], name="%(class)s_status")]

    @property
    def is_open(self) -> bool:
        return self.status in OPEN
