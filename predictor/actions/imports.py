"""An import's life: received, previewed, corrected, confirmed, and cleared away."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from diabetesapp.celery import TRAINING, nudge
from predictor.exchange.patient_list import Choices
from predictor.models import Clinic, Import, ImportPart, RejectedRow, Status, User
from predictor.models.imports import COUNTS
from predictor.models.jobs import OPEN

from . import jobs
from .audit import audit
from .uploads import storable

FROM_THE_TOP = dict.fromkeys((*COUNTS, "alerts", "other_details"), 0)
PART_BYTES = 1_000_000


def receive(
    *, name: str, chunks: Iterable[bytes], clinic: Clinic, choices: Choices, confirmed: bool = False, by: User
) -> Import:
    job = Import.objects.create(
        clinic=clinic, created_by=by, name=name[-100:], choices=asdict(choices), confirmed=confirmed, status=Status.HELD
    )
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
        job.parts.create(content=zlib.compress(chunk, 1))
    with transaction.atomic():
        stored = Import.objects.filter(pk=job.pk)
        stored.update(sha256=digest.hexdigest())
        stored.filter(status=Status.HELD).update(status=Status.QUEUED)  # unless an erasure has cancelled it meanwhile
        audit(by, "uploaded a file to import", job)
        job.refresh_from_db()
        transaction.on_commit(partial(nudge, TRAINING))
    _clear_away(job)
    return job


def check_again(*, job: Import, choices: Choices, by: User) -> bool:
    """False, as for the next two, if it has moved on."""
    return _queue(job, Import.objects.all(), by, "changed how a file is read", choices=asdict(choices))


def confirm(*, job: Import, by: User) -> bool:
    """What `job` shows is what gets stored, even if a colleague has it open too."""
    as_seen = Import.objects.filter(finished_at=None, claim=job.claim) if not job.questions else Import.objects.none()
    return _queue(job, as_seen, by, "started an import", confirmed=True, created_by=by)


@transaction.atomic
def _queue(job: Import, among: QuerySet[Import], by: User, action: str, **changes: Any) -> bool:
    previewed = among.filter(pk=job.pk, status=Status.HELD)
    if changed := previewed.update(status=Status.QUEUED, attempts=0, **FROM_THE_TOP, **changes):
        audit(by, action, job)
        transaction.on_commit(partial(nudge, TRAINING))
    job.refresh_from_db()
    return bool(changed)


def cancel(*, job: Import, by: User | None) -> bool:
    """Rows that are in stay in."""
    with transaction.atomic():
        unfinished = Import.objects.filter(pk=job.pk, status__in=(*OPEN, Status.HELD))
        if changed := unfinished.update(status=Status.CANCELLED, finished_at=timezone.now()):
            audit(by, "cancelled an import", job)
    job.refresh_from_db()
    _clear_away(job)
    return bool(changed)


def begin(*, job: Import, **understood: Any) -> bool:
    """False, as for the next, if the job is no longer this worker's."""
    if (still_mine := jobs.update(job, **understood)) and not job.rows_done:
        _delete(job.rejects.all())  # the preview's
    return still_mine


def advance(*, job: Import, counts: Mapping[str, int]) -> bool:
    """A job that gets somewhere may be restarted any number of times."""
    return jobs.update(job, attempts=1, **{name: F(name) + count for name, count in counts.items()})


def finish(*, job: Import, stored: bool) -> None:
    with transaction.atomic():
        if jobs.update(job, status=Status.DONE if stored else Status.HELD, confirmed=stored) and stored:
            audit(None, "finished an import", job)
    job.refresh_from_db()
    _clear_away(job)


def fail(*, job: Import, error: str, retry: bool = False) -> None:
    with transaction.atomic():
        if retry and jobs.after_failure(job) != Status.FAILED:
            jobs.update(job, status=Status.QUEUED)
        elif jobs.update(job, status=Status.FAILED, error=storable(error)):
            audit(None, "failed an import", job)
    job.refresh_from_db()
    _clear_away(job)


def remove_forgotten() -> None:
    now = timezone.now()
    for job in Import.objects.filter(status=Status.HELD, created_at__lt=now - Import.UNCONFIRMED_FOR):
        cancel(job=job, by=None)
    for job in Import.objects.filter(finished_at__lt=now - Import.REJECTS_FOR).exclude(headings=[]):
        _delete(job.rejects.all())
        Import.objects.filter(pk=job.pk).update(headings=[])
    for job in Import.objects.filter(pk__in=ImportPart.objects.values("job"), finished_at__isnull=False):
        _clear_away(job)  # a process died before it could


def _clear_away(job: Import) -> None:
    """Once it has ended, all that stays of the file is the rows that an import rejected."""
    if job.finished_at:
        Import.objects.filter(pk=job.pk).update(**job.without_quotations())
        if not (job.confirmed and job.rows_done):
            _delete(job.rejects.all())
        _delete(job.parts.all(), at_a_time=10)


def _delete(rows: QuerySet[RejectedRow] | QuerySet[ImportPart], at_a_time: int = 5000) -> None:
    while some := list(rows.values_list("pk", flat=True)[:at_a_time]):
        rows.filter(pk__in=some).delete()
        if len(some) < at_a_time:
            break
        jobs.let_others_write()
