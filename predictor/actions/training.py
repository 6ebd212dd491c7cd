import hashlib
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import IntegrityError, transaction

from diabetesapp.celery import TRAINING, nudge
from predictor.models import Status, TrainedModel, TrainingRun, User

from . import jobs
from .audit import audit


def start(*, questionnaire: str, recipe: str, by: User) -> TrainingRun:
    """While a questionnaire has an open run, asking again starts nothing and gives that run."""
    with suppress(IntegrityError), transaction.atomic():
        # The shipped models have seed 0, and the same seed on the same data would only repeat them.
        seed = TrainingRun.objects.count() + 1
        run = TrainingRun.objects.create(questionnaire=questionnaire, recipe=recipe, seed=seed, requested_by=by)
        audit(by, "started a training run", run)
        transaction.on_commit(partial(nudge, TRAINING))
    return TrainingRun.objects.filter(questionnaire=questionnaire).latest("created_at")


@transaction.atomic
def activate(*, model: TrainedModel, by: User) -> bool:
    """Every worker uses it from its next batch, and no stored result changes. False if this version cannot run it."""
    if not model.runs:
        return False
    rivals = TrainedModel.objects.filter(questionnaire=model.questionnaire)
    list(rivals.select_for_update().order_by("pk").values_list("pk"))  # two administrators take turns
    rivals.filter(active=True).update(active=False)
    model.active = bool(rivals.filter(pk=model.pk).update(active=True))
    audit(by, "activated a model", model)
    return True


@transaction.atomic
def store_model(*, content: bytes, metadata: dict[str, Any], shipped: bool = False) -> TrainedModel:
    """As a candidate. A newly shipped model is activated, unless the clinic is using one of its own."""
    questionnaire, recipe = metadata["about"]["questionnaire"], metadata["about"]["recipe"]
    active = TrainedModel.objects.filter(questionnaire=questionnaire, active=True)
    model, created = TrainedModel.objects.get_or_create(
        sha256=hashlib.sha256(content).hexdigest(),
        defaults={
            "questionnaire": questionnaire,
            "recipe": recipe,
            "file": content,
            "metadata": metadata,
            "shipped": shipped,
        },
    )
    if created:
        audit(None, "stored a model", model)
    if created and shipped:
        active.filter(shipped=True).update(active=False)
    if shipped and not active.exists():
        TrainedModel.objects.filter(pk=model.pk).update(active=True)
        audit(None, "activated the shipped model", model)
    return model


@transaction.atomic
def finish(*, run: TrainingRun, content: bytes, metadata: dict[str, Any]) -> None:
    if jobs.update(run):
        jobs.update(run, status=Status.DONE, progress=1, model=store_model(content=content, metadata=metadata))
        audit(None, "finished a training run", run)


@transaction.atomic
def fail(*, run: TrainingRun, error: str, retry: bool = False) -> None:
    status = jobs.after_failure(run) if retry else Status.FAILED
    if jobs.update(run, status=status, error=error if status == Status.FAILED else "", progress=0, stage=""):
        audit(None, "failed a training run" if status == Status.FAILED else "requeued a training run", run)
