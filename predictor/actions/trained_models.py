"""Storing models, comparing them, choosing the one that scores, and deleting unused ones."""

import hashlib
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from diabetesapp.celery import TRAINING, nudge
from predictor.clinical.retraining import Verdict
from predictor.models import Comparison, Status, TrainedModel, TrainingRun, User
from predictor.models.jobs import OPEN
from predictor.models.trained_models import ACTIVATED

from . import jobs
from .audit import audit

CANNOT_RUN = "This version cannot run it. Train it again."


class Refused(Exception):
    """The message says why."""


@transaction.atomic
def store(*, content: bytes, metadata: dict[str, Any], shipped: bool = False) -> TrainedModel:
    """As a candidate. A newly shipped model is activated, unless the clinic is using one of its own."""
    questionnaire, recipe = metadata["about"]["questionnaire"], metadata["about"]["recipe"]
    details = {"questionnaire": questionnaire, "recipe": recipe, "file": content, "metadata": metadata}
    model, created = TrainedModel.objects.get_or_create(
        sha256=hashlib.sha256(content).hexdigest(), defaults=details | {"shipped": shipped}
    )
    if created:
        audit(None, "stored a model", model)
    if shipped:
        now = _lock(questionnaire)
        if not now or not now.runs or (created and now.shipped):
            _switch_to(model)
            audit(None, "activated the shipped model", model)
    return model


def activate(*, model: TrainedModel, by: User) -> None:
    """Every worker uses it from its next batch, and no stored result changes.

    Going back to one that the active model followed needs no comparison, so nothing stands in a rollback's way.
    """
    if not model.runs:
        raise Refused(CANNOT_RUN)
    with transaction.atomic():
        now = _lock(model.questionnaire)
        try:
            model.refresh_from_db(fields=["active", "activated_at"])
        except TrainedModel.DoesNotExist:
            raise Refused("It has just been deleted.") from None
        if now == model:
            return
        comparison = model.comparisons.filter(against=now, status=Status.DONE).first()
        if model.activated_at or model.form.research or (comparison and not comparison.refusal):
            audit(by, "rolled back to a model" if model.activated_at else ACTIVATED, model)
            _switch_to(model)
            return
    if comparison:
        raise Refused(comparison.refusal)
    compare(model=model, by=by)
    raise Refused("It has not been compared with the model that is active now. That has begun, so try again shortly.")


def _lock(questionnaire: str) -> TrainedModel | None:
    """Two administrators take turns. Gives the active model."""
    list(TrainedModel.objects.filter(questionnaire=questionnaire).select_for_update().order_by("pk").values_list("pk"))
    return TrainedModel.objects.in_use(questionnaire).first()


def _switch_to(model: TrainedModel) -> None:
    TrainedModel.objects.in_use(model.questionnaire).update(active=False)
    if model.activated_at:  # those that it is rolled back past are candidates again
        later = TrainedModel.objects.filter(questionnaire=model.questionnaire, activated_at__gt=model.activated_at)
        later.update(activated_at=None)
    model.active, model.activated_at = True, timezone.now()
    model.save(update_fields=["active", "activated_at"])


def compare(*, model: TrainedModel, by: User | None) -> None:
    """Queues it, unless it is queued already."""
    if not model.runs:
        raise Refused(CANNOT_RUN)
    if not (now := TrainedModel.objects.in_use(model.questionnaire).first()) or now == model:
        raise Refused("There is no other active model to compare it with.")
    with suppress(IntegrityError), transaction.atomic():
        audit(by, "asked for a comparison", model.comparisons.create(against=now))
        transaction.on_commit(partial(nudge, TRAINING))


@transaction.atomic
def store_compared(
    *, content: bytes, metadata: dict[str, Any], against: TrainedModel, report: dict[str, Any]
) -> TrainedModel:
    if (model := store(content=content, metadata=metadata)) != against:
        model.comparisons.create(against=against, finished_at=timezone.now(), **_concluded(model, report))
    return model


@transaction.atomic
def finish_comparison(*, comparison: Comparison, report: dict[str, Any]) -> None:
    if jobs.update(comparison, **_concluded(comparison.candidate, report)):
        audit(None, "compared a model", comparison)


def _concluded(model: TrainedModel, report: dict[str, Any]) -> dict[str, Any]:
    """A later comparison often has fewer people to go on, so asking again cannot wash out a verdict of worse."""
    last = model.comparisons.filter(status=Status.DONE).first()
    if last and last.verdict == Verdict.WORSE and report["verdict"] == Verdict.UNCLEAR:
        stands = Verdict.WORSE, f"It was found worse beside {last.against}, and nothing since shows it to be better."
        report = report | {"verdict": Verdict.WORSE, "findings": [stands, *report["findings"]]}
    return {"status": Status.DONE, "verdict": report["verdict"], "report": report}


@transaction.atomic
def delete(*, model: TrainedModel, by: User) -> None:
    """Its file and comparisons go. The run that made it stays."""
    _lock(model.questionnaire)
    if not TrainedModel.objects.never_used().filter(pk=model.pk).exists():
        raise Refused("Only a candidate of your own that has never been active can be deleted.")
    if model.comparisons.filter(status__in=OPEN).exists():
        raise Refused("It is being compared. Try again when that has finished.")
    audit(by, "deleted a model", model)
    TrainingRun.objects.filter(model=model).update(model=None)
    TrainedModel.objects.filter(pk=model.pk).delete()


def download(*, model: TrainedModel, by: User) -> bytes:
    audit(by, "downloaded a model", model)
    return bytes(model.file)
