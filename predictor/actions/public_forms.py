"""Anyone may send a clinic's form, so each address has an allowance."""

from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.db import transaction

from predictor.clinical.answers import Answers
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.terms import Urgency
from predictor.models import Allowance, Assessment, Patient

from .assessments import Request, submit

PERIOD = timedelta(minutes=10)


@transaction.atomic
def submit_within_limit(*, patient: Patient, answers: Answers, request: Request, address: str) -> Assessment | None:
    """For a new patient. None past the limit. Only a form that is stored counts."""
    urgent = urgency_despite_problems(answers, patient.clinic.limits) in (Urgency.TODAY, Urgency.EMERGENCY)
    whose = f"{'urgent' if urgent else 'ordinary'} forms {patient.clinic_id} {_network(address)}"
    if Allowance.is_used_up(whose, most=settings.FORMS_PER_ADDRESS):
        return request.already_stored()
    assessment = submit(patient=patient, answers=answers, request=request)
    if assessment.patient_id != patient.pk:  # the same form, sent twice at once
        return assessment
    # Last, since it locks a row until the commit, and everyone in one waiting room shares that row.
    if Allowance.take_one(whose, most=settings.FORMS_PER_ADDRESS, within=PERIOD):
        return assessment
    transaction.set_rollback(True)
    return None


def _network(address: str) -> str:
    """One IPv6 customer has a whole /64. Addresses that cannot be read share an allowance."""
    try:
        sender = ip_address(address.strip("[]"))
    except ValueError:
        return ""
    if isinstance(sender, IPv6Address):
        return str(sender.ipv4_mapped or IPv6Network((int(sender), 64), strict=False))
    return str(sender)
