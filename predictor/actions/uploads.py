"""Files that an administrator sends: labelled people, or a model. A worker reads them."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from diabetesapp.celery import TRAINING, nudge
from predictor.models import Status, Upload, User
from predictor.models.jobs import OPEN

from . import jobs, trained_models
from .audit import audit


@transaction.atomic
def receive(*, name: str, content: bytes, questionnaire: str = "", dates: str = "", by: User) -> Upload:
    """A labelled file takes the place of the questionnaire's last."""
    if questionnaire:
        _unused().filter(questionnaire=questionnaire).delete()
    upload = Upload.objects.create(name=name[-100:], content=content, questionnaire=questionnaire, dates=dates)
    audit(by, "uploaded a labelled file" if questionnaire else "uploaded a model file", upload)
    transaction.on_commit(partial(nudge, TRAINING))
    return upload


@transaction.atomic
def remove(*, upload: Upload, by: User) -> bool:
    """False while a run is using it."""
    if removed := bool(_unused().filter(pk=upload.pk).delete()[0]):
        audit(by, "removed an uploaded file", upload)
    return removed


def remove_forgotten() -> None:
    if (old := _unused().filter(created_at__lt=timezone.now() - Upload.KEPT)).exists():
        old.delete()


def _unused() -> QuerySet[Upload]:
    return Upload.objects.exclude(runs__status__in=OPEN)


def counted(*, upload: Upload, rows: int, cases: int, notes: list[str]) -> None:
    jobs.update(upload, status=Status.DONE, rows=rows, cases=cases, notes=notes)


@transaction.atomic
def store_as_model(*, upload: Upload, content: bytes, metadata: dict[str, Any]) -> None:
    if jobs.update(upload):
        model = trained_models.store(content=content, metadata=metadata)
        jobs.update(upload, status=Status.DONE, model=model, content=b"")
        if not model.active and not model.comparison():
            trained_models.compare(model=model, by=None)
