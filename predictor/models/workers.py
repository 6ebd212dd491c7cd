from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from .base import Record

BEAT_SECONDS = 10
SILENCE = timedelta(seconds=3 * BEAT_SECONDS)


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> Self:
        return self.filter(seen_at__gt=timezone.now() - SILENCE)


class Worker(Record):
    """One worker process, which renews its row for as long as it lives."""

    queue = models.CharField(max_length=10)
    machine = models.CharField(max_length=255)
    process = models.PositiveIntegerField()
    seen_at = models.DateTimeField(default=timezone.now)

    objects = WorkerQuerySet.as_manager()

    class Meta:
        ordering = ["queue", "created_at"]
