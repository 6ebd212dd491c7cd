"""Claims and leases. The database decides who owns a job."""

import time
import uuid
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from predictor.models import Job, Status


def claim[J: Job](kind: type[J], most: int, status: Status = Status.QUEUED) -> QuerySet[J] | None:
    """Take the oldest waiting jobs. None when nothing waits.

    A job that has been tried before comes last and alone, so that it cannot hold up or bring down others.
    """
    jobs = kind._default_manager
    waiting = jobs.filter(status=status).order_by("created_at").values_list("pk", "attempts")
    if not (oldest := list(waiting[:most])):
        return None
    if any(attempts for _, attempts in oldest):
        oldest = list(waiting.filter(attempts=0)[:most]) or oldest[:1]
    wanted = [pk for pk, _ in oldest]
    mine = uuid.uuid4()
    # Two workers may want the same rows. The condition lets only one of them have each.
    jobs.filter(pk__in=wanted, status=status).update(
        status=Status.RUNNING, claim=mine, attempts=F("attempts") + 1, lease_until=timezone.now() + kind.LEASE
    )
    return jobs.filter(pk__in=wanted, claim=mine)


def update(job: Job, **changes: Any) -> bool:
    """Change a job and renew its lease. False, with nothing changed, if it now belongs to someone else."""
    now = timezone.now()
    finished = now if changes.get("status") in (Status.DONE, Status.FAILED) else None
    still_mine = type(job)._default_manager.filter(pk=job.pk, claim=job.claim, status=Status.RUNNING)
    return bool(still_mine.update(lease_until=now + job.LEASE, finished_at=finished, **changes))


def queue_again(job: Job, **changes: Any) -> bool:
    """One that has failed gets all its attempts anew."""
    failed = type(job)._default_manager.filter(pk=job.pk, status=Status.FAILED)
    return bool(failed.update(status=Status.QUEUED, attempts=0, finished_at=None, **changes))


def let_others_write() -> None:
    """Between the transactions of a long job. SQLite's write lock is not fair, and a patient may be waiting for it."""
    time.sleep(0.05)


def after_failure(job: Job) -> Status:
    return Status.FAILED if job.attempts >= job.MOST_ATTEMPTS else Status.QUEUED


def abandoned[J: Job](kind: type[J]) -> QuerySet[J]:
    return kind._default_manager.filter(status=Status.RUNNING, lease_until__lt=timezone.now())
