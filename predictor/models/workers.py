from datetime import timedelta

from django.db import models
from django.utils import timezone

from .base import Record

BEAT_SECONDS = 10
SILENCE = timedelta(seconds=3 * BEAT_SECONDS)


class Worker(Record):
    """One worker process, which renews its row for as long as it lives."""

    queue = models.CharField(max_length=10)
    machine = models.CharField(max_length=255)
    process = models.PositiveIntegerField()
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["queue", "created_at"]

    @property
    def is_alive(self) -> bool:
        return timezone.now() - self.seen_at < SILENCE
