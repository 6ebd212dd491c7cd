from collections.abc import Iterable

from django.db import transaction

from diabetesapp.celery import SCORING, nudge
from predictor.clinical.outcome import Outcome
from predictor.models import Result, Status, TrainedModel

from . import jobs, patients
from .audit import audit


@transaction.atomic
def store(*, result: Result, outcome: Outcome, chart: str, model: TrainedModel) -> None:
    patient = patients.lock(result.assessment.patient_id)
    if jobs.update(result, status=Status.DONE, numbers=outcome.to_json(), chart=chart, model=model):
        patients.refresh(patient)
        audit(None, "scored an assessment", result.assessment)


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
    patient = patients.lock(result.assessment.patient_id)
    status = jobs.after_failure(result)
    if jobs.update(result, status=status, awaited_by=None) and status == Status.FAILED:
        patients.refresh(patient)
        audit(None, "gave up scoring an assessment", result.assessment)
