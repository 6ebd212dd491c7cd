from itertools import takewhile
from uuid import UUID

from django.db import transaction

from predictor.clinical.follow_up import Step, next_step
from predictor.clinical.outcome import Outcome, Prediction
from predictor.clinical.terms import Path, Urgency
from predictor.models import Assessment, Patient, User
from predictor.models.patients import RESEARCH_ONLY, fold

from .audit import audit


def lock(patient_id: UUID) -> Patient:
    """Writes for one patient take turns. Every one of them takes this lock first."""
    return Patient.objects.select_for_update(of=["self"]).select_related("clinic").get(pk=patient_id)


def refresh(patient: Patient) -> None:
    """Bring the columns that lists read into line with the patient's assessments."""
    born = patient.date_of_birth.isoformat() if patient.date_of_birth else ""
    patient.search_text = fold(f"{patient.name} {patient.phone.replace(' ', '')} {born} {patient.record_number}")
    standing = list(patient.standing().select_related("result").defer("result__chart"))
    unseen = (one.alert_rank for one in standing if one.number > patient.acknowledged_through)
    patient.alert_rank = max((rank for rank in unseen if rank >= Urgency.TODAY.rank), default=0)
    if standing:
        _copy_from(standing, patient)
    else:
        patient.step, patient.due, patient.urgency_rank = Step.CLOSED, None, 0
        patient.p_diabetes = patient.assessed_at = None
        patient.top_rule = patient.glycaemia = patient.scoring = ""
        patient.path = RESEARCH_ONLY if patient.research().filter(in_error_at=None).exists() else ""
        patient.severity = patient.severity_basis = ""
    patient.save()


def _copy_from(standing: list[Assessment], patient: Patient) -> None:
    *earlier, latest = standing
    outcome = latest.result.outcome
    if latest.result.is_open and outcome.findings.path is Path.SCREENING:
        # Until the new chance is in, the last one keeps their place on the list.
        outcome = Outcome(outcome.findings, Prediction(p_diabetes=patient.p_diabetes))
    grade = outcome.prediction.grade
    patient.urgency_rank, patient.top_rule = outcome.urgency.rank, next(iter(outcome.rules), "")
    # Adding an unrelated value does not restart the clock.
    same_reason = [latest, *takewhile(lambda one: patient.top_rule in one.result.outcome.rules, reversed(earlier))]
    patient.step, patient.due = next_step(latest.answers, outcome, patient.clinic.local(same_reason[-1].created_at))
    patient.path, patient.p_diabetes = outcome.findings.path, outcome.prediction.p_diabetes
    patient.glycaemia = outcome.findings.glycaemia or ""
    patient.severity, patient.severity_basis = (grade.severity, grade.basis) if grade else ("", "")
    patient.scoring, patient.assessed_at = latest.result.status, latest.created_at


@transaction.atomic
def acknowledge(*, seen: Assessment, by: User) -> None:
    """It covers the assessment that was on the screen and those before it, but none that came since."""
    patient = lock(seen.patient_id)
    patient.acknowledged_through = max(patient.acknowledged_through, seen.number)
    refresh(patient)
    audit(by, "acknowledged an urgent result", seen)
