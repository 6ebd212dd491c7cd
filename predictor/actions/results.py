import logging
from collections.abc import Iterable, Sequence
from functools import partial

from django.db import transaction
from django.utils import timezone

from diabetesapp.celery import SCORING, nudge
from predictor.clinical.outcome import Outcome
from predictor.models import Patient, Result, Status, TrainedModel, User

from . import jobs, patients
from .audit import audit, audit_each

logger = logging.getLogger(__name__)


@transaction.atomic
def store(scored: Sequence[tuple[Result, Outcome, str]], model: TrainedModel) -> None:
    """Each with its chart. They share most queries, so a worker that falls behind gets quicker."""
    locked = patients.lock_all({result.assessment.patient_id for result, _, _ in scored})
    done = [
        result.assessment
        for result, outcome, chart in scored
        if jobs.update(result, status=Status.DONE, numbers=outcome.to_json(), chart=chart, model=model)
    ]
    patients.refresh_results(locked)
    audit_each(None, "scored an assessment", done)


@transaction.atomic
def add_explanations(explained: Iterable[tuple[Result, Outcome, str]]) -> None:
    """To imported results, each with its chart. Their chances are the same, so no list changes."""
    for result, outcome, chart in explained:
        jobs.update(result, status=Status.DONE, numbers=outcome.to_json(), chart=chart, awaited_by=None)


def hurry(result: Result) -> None:
    """Someone is looking at it, so its explanation waits for a quiet moment no longer."""
    if result.status == Status.HELD:
        Result.objects.filter(pk=result.pk, status=Status.HELD).update(status=Status.QUEUED)
        nudge(SCORING)


@transaction.atomic
def retry_or_give_up(*, result: Result) -> None:
    patient, status = _lock(result), jobs.after_failure(result)
    if patient and jobs.update(result, status=status, awaited_by=None) and status == Status.FAILED:
        _show(patient, status)
        audit(None, "gave up scoring an assessment", result.assessment)


@transaction.atomic
def retry(*, result: Result, by: User) -> bool:
    """One that was given up. False if someone else has retried it."""
    if not ((patient := _lock(result)) and jobs.queue_again(result)):
        return False
    _show(patient, Status.QUEUED)
    audit(by, "retried scoring an assessment", result.assessment)
    transaction.on_commit(partial(nudge, SCORING))
    return True


def _lock(result: Result) -> Patient | None:
    """None if they have been erased meanwhile."""
    try:
        return patients.lock(result.assessment.patient_id)
    except Patient.DoesNotExist:
        return None


def _show(patient: Patient, status: Status) -> None:
    """On the lists, even if what stops the scoring is that the record cannot be worked out."""
    try:
        with transaction.atomic():
            patients.refresh(patient)
    except Exception:
        logger.exception("Could not work out the record of patient %s", patient.pk)
        Patient.objects.filter(pk=patient.pk).update(scoring=status, moved_at=timezone.now())
