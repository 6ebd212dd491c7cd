from django.db import transaction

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
def retry_or_give_up(*, result: Result) -> None:
    patient = patients.lock(result.assessment.patient_id)
    status = jobs.after_failure(result)
    if jobs.update(result, status=status) and status == Status.FAILED:
        patients.refresh(patient)
        audit(None, "gave up scoring an assessment", result.assessment)
