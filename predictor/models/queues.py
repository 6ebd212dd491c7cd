"""How the workers and their queues are doing."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from diabetesapp.celery import SCORING, TRAINING

from .assessments import Result
from .imports import Import
from .jobs import Job, Status
from .trained_models import Comparison
from .training import TrainingRun, Upload
from .workers import Worker

KINDS: dict[str, tuple[type[Job], ...]] = {SCORING: (Result,), TRAINING: (Import, Upload, Comparison, TrainingRun)}
LONG_FOR_A_PATIENT = timedelta(minutes=1)
FAILURES_SHOW_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Queue:
    name: str
    workers: list[Worker]
    waiting: int
    running: int
    age: timedelta | None  # of the oldest job that waits

    @property
    def trouble(self) -> str:
        """Jobs wait behind a long import as a matter of course, so only scoring can be late."""
        if not self.workers:
            return f"No {self.name} worker is running."
        if self.name == SCORING and self.age and self.age > LONG_FOR_A_PATIENT:
            return "An assessment has waited over a minute for its result."
        return ""


def queues() -> list[Queue]:
    found, workers = [], list(Worker.objects.alive())
    for name, kinds in KINDS.items():
        jobs = [kind._default_manager for kind in kinds]
        waiting = [one.filter(status=Status.QUEUED).aggregate(n=Count("*"), since=Min("created_at")) for one in jobs]
        since = min((one["since"] for one in waiting if one["n"]), default=None)
        running = sum(one.filter(status=Status.RUNNING).count() for one in jobs)
        own = [worker for worker in workers if worker.queue == name]
        found.append(Queue(name, own, sum(one["n"] for one in waiting), running, since and timezone.now() - since))
    return found


def failed_results() -> QuerySet[Result]:
    """However old they are, since someone is still without a result."""
    failed = Result.objects.filter(status=Status.FAILED, assessment__in_error_at=None)
    return failed.select_related("assessment__patient__clinic").order_by("-finished_at")


def failed_lately[J: Job](kind: type[J]) -> QuerySet[J]:
    failed = kind._default_manager.filter(status=Status.FAILED, finished_at__gt=timezone.now() - FAILURES_SHOW_FOR)
    return failed.order_by("-finished_at")
