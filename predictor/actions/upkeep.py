"""What workers do for the service itself."""

import os
import socket
from uuid import UUID

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from diabetesapp import home
from predictor.models import Allowance, Worker


def report_alive(*, worker_id: UUID, queue: str) -> None:
    here = {"queue": queue, "machine": socket.gethostname(), "process": os.getpid(), "seen_at": timezone.now()}
    Worker.objects.update_or_create(pk=worker_id, defaults=here)


def report_stopped(*, worker_id: UUID) -> None:
    Worker.objects.filter(pk=worker_id).delete()


def tidy() -> None:
    SessionStore.clear_expired()
    Allowance.objects.filter(until__lt=timezone.now()).delete()
    Worker.objects.exclude(pk__in=Worker.objects.alive()).delete()
    home.tidy()
