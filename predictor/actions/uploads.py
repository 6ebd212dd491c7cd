"""Files that an administrator sends: labelled people, or a model. A worker reads them."""

import zlib
from collections.abc import Iterable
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


def receive(*, name: str, chunks: Iterable[bytes], questionnaire: str = "", dates: str = "", by: User) -> Upload:
    """A labelled file takes the place of the questionnaire's last."""
    packer = zlib.compressobj(1)
    content = b"".join(map(packer.compress, chunks)) + packer.flush()
    with transaction.atomic():
        if questionnaire:
            _delete_unless_in_use(Upload.objects.filter(questionnaire=questionnaire))
        upload = Upload.objects.create(name=name[-100:], content=content, questionnaire=questionnaire, dates=dates)
        audit(by, "uploaded a labelled file" if questionnaire else "uploaded a model file", upload)
        transaction.on_commit(partial(nudge, TRAINING))
    return upload


@transaction.atomic
def remove(*, upload: Upload, by: User) -> bool:
    """False while a run is using it."""
    if removed := _delete_unless_in_use(Upload.objects.filter(pk=upload.pk)):
        audit(by, "removed an uploaded file", upload)
    return removed


def remove_forgotten() -> None:
    if (old := Upload.objects.filter(created_at__lt=timezone.now() - Upload.KEPT)).exists():
        _delete_unless_in_use(old)


@transaction.atomic
def _delete_unless_in_use(some: QuerySet[Upload]) -> bool:
    locked = list(some.select_for_update().values_list("pk", flat=True))  # a run that is starting takes this lock too
    return bool(Upload.objects.filter(pk__in=locked).exclude(runs__status__in=OPEN).delete()[0])


def storable(message: str) -> str:
    """It may quote a file, and PostgreSQL stores no NUL."""
    return message.replace("\0", "")


def counted(*, upload: Upload, rows: int, cases: int, notes: list[str]) -> None:
    jobs.update(upload, status=Status.DONE, rows=rows, cases=cases, notes=list(map(storable, notes)))


@transaction.atomic
def store_as_model(*, upload: Upload, content: bytes, metadata: dict[str, Any]) -> None:
    if jobs.update(upload):
        model = trained_models.store(content=content, metadata=metadata)
        jobs.update(upload, status=Status.DONE, model=model, content=b"")
        if not model.active and not model.comparison():
            trained_models.compare(model=model, by=None)
