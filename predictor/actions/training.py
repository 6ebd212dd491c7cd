"""A training run, from the button to its candidate."""

from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from diabetesapp.celery import TRAINING, nudge
from predictor.models import Comparison, Status, TrainedModel, TrainingRun, Upload, User
from predictor.models.jobs import OPEN
from predictor.models.trained_models import WorkerJob

from . import jobs, trained_models
from .audit import audit
from .trained_models import Refused
from .uploads import storable


def start(
    *, questionnaire: str, by: User, key: UUID | None = None, upload: Upload | None = None, **choices: Any
) -> TrainingRun:
    """Sending the same `key` again, or asking while the questionnaire has an open run, gives that run."""
    same = TrainingRun.objects.filter(Q(pk=(key := key or uuid4())) | Q(questionnaire=questionnaire, status__in=OPEN))
    if run := same.order_by("created_at").first():
        return run
    try:
        with transaction.atomic():
            if upload and not Upload.objects.filter(pk=upload.pk).select_for_update().values_list("pk"):
                raise Refused("The uploaded file has just been replaced or removed.")
            # The shipped models have seed 0, and the same seed on the same data would only repeat them.
            choices |= {"seed": TrainingRun.objects.count() + 1, "upload": upload, "requested_by": by}
            run = TrainingRun.objects.create(pk=key, questionnaire=questionnaire, **choices)
            audit(by, "started a training run", run)
            transaction.on_commit(partial(nudge, TRAINING))
            return run
    except IntegrityError:  # the other click won
        return same.order_by("created_at").first() or TrainingRun.objects.filter(questionnaire=questionnaire)[0]


@transaction.atomic
def cancel(*, run: TrainingRun, by: User) -> None:
    """Its worker finds that it has lost the claim, and stops."""
    still_open = TrainingRun.objects.filter(pk=run.pk, status__in=OPEN)
    if still_open.update(status=Status.CANCELLED, finished_at=timezone.now()):
        _drop_upload(run)
        audit(by, "cancelled a training run", run)
    run.refresh_from_db()


@transaction.atomic
def finish(
    *, run: TrainingRun, content: bytes, metadata: dict[str, Any], against: TrainedModel, report: dict[str, Any]
) -> None:
    if jobs.update(run):
        model = trained_models.store_compared(content=content, metadata=metadata, against=against, report=report)
        jobs.update(run, status=Status.DONE, progress=1, stage="", model=model, recipe=model.recipe)
        _drop_upload(run)
        audit(None, "finished a training run", run)


@transaction.atomic
def fail(*, job: WorkerJob, error: str, retry: bool = False) -> None:
    failed, error = not retry or jobs.after_failure(job) == Status.FAILED, storable(error)
    changes: dict[str, Any] = {"status": Status.FAILED, "error": error} if failed else {"status": Status.QUEUED}
    if isinstance(job, TrainingRun):
        changes |= {"progress": 0, "stage": "", "curves": [], "expected_at": None}
    if isinstance(job, Upload) and failed:
        changes["content"] = b""
    if jobs.update(job, **changes):
        if failed and isinstance(job, TrainingRun):
            _drop_upload(job)
        audit(None, "failed a training job" if failed else "restarted a training job", job)


def retry(*, job: TrainingRun | Comparison, by: User) -> bool:
    """False if it has not failed, or the same work is under way."""
    with suppress(IntegrityError), transaction.atomic():
        if job.can_be_retried and jobs.queue_again(job, error=""):
            audit(by, "retried a training job", job)
            transaction.on_commit(partial(nudge, TRAINING))
            return True
    return False


def _drop_upload(run: TrainingRun) -> None:
    Upload.objects.filter(runs=run).delete()
