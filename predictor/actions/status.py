"""The state of the whole service, for its status page and the `status` command. It names no patient."""

import shutil
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import connection

from diabetesapp import home
from diabetesapp.celery import broker_answers
from predictor.models import AuditEntry
from predictor.models.audit import Kind
from predictor.models.queues import Queue, failed_results, queues

from .backups import MADE

LITTLE_ROOM = 500_000_000  # bytes: an import at its limit needs about this much


@dataclass(frozen=True)
class ServiceStatus:
    queues: list[Queue]
    failed: int  # assessments
    database: str
    broker: str
    broker_answers: bool
    free_bytes: int | None  # beside the embedded database. PostgreSQL does not tell
    backed_up_at: datetime | None

    @property
    def troubles(self) -> list[str]:
        found = [queue.trouble for queue in self.queues if queue.trouble]
        if self.failed:
            found.append(f"{self.failed:,} assessment{'s' * (self.failed > 1)} could not be scored.")
        if not self.broker_answers:
            found.append("Redis does not answer. Nothing is lost, but results take up to two seconds longer.")
        if self.free_bytes is not None and self.free_bytes < LITTLE_ROOM:
            found.append("The disk is nearly full. Once it is, no form can be saved.")
        return found


def read() -> ServiceStatus:
    backups = AuditEntry.objects.filter(kind=Kind.EXPORTED, user_id=None, action=MADE)
    return ServiceStatus(
        queues=queues(),
        failed=failed_results().count(),
        database=connection.display_name,
        broker="Redis" if settings.REDIS_URL else "Embedded",
        broker_answers=broker_answers(),
        free_bytes=shutil.disk_usage(home.folder()).free if connection.vendor == "sqlite" else None,
        backed_up_at=backups.order_by("-at").values_list("at", flat=True).first(),
    )
