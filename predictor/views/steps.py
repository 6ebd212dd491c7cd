"""Template filters that put a patient's follow-up into words."""

from django import template

from predictor.clinical.follow_up import ENDINGS, RECALL_FORM, RECALL_REVIEW, RECALL_TEST, Contact, Step
from predictor.clinical.outcome import Outcome
from predictor.clinical.terms import Urgency
from predictor.clinical.urgency import RULES
from predictor.models import Patient

from .tags import day, word

register = template.Library()

RECALLED_FOR = {RECALL_TEST: "a blood test", RECALL_FORM: "a new form", RECALL_REVIEW: "a diabetes review"}
GOING_ON = (Contact.BOOKED, Contact.NO_ANSWER, Contact.CALL_LATER, Contact.DID_NOT_ATTEND, Contact.TESTED_ELSEWHERE)


@register.filter
def why(patient: Patient) -> str:
    if patient.ended:
        return f"{word(patient.ended)}, and off every list"
    if patient.current_step is not Step.CLOSED:
        return f"Earlier: {patient.reason}" if patient.rule_is_earlier else patient.reason
    if patient.top_rule:
        return f"Nothing to do until {RECALLED_FOR[patient.top_rule]} is due"
    return "Nothing to follow up" if patient.path else "All was entered in error"


@register.filter
def when(patient: Patient) -> str:
    if not patient.due:
        return ""
    missed = patient.last_contact in (Contact.NO_ANSWER, Contact.DID_NOT_ATTEND, Contact.TESTED_ELSEWHERE)
    last = f"{word(patient.last_contact).lower()}, " if missed and patient.current_step is not Step.CLOSED else ""
    if not patient.waiting:
        late = "since" if patient.current_step is Step.RESULT_OVERDUE else "overdue since"
        return f"{last}{late if patient.overdue else 'by'} {day(patient.due)}"
    if patient.step == Step.CLOSED:
        return f"recall on {day(patient.wait_until)}"
    if patient.step == Step.TEST_BOOKED and not patient.overdue:
        return f"{last}result by {day(patient.due)}"
    return f"{last}call on {day(patient.wait_until)}"


@register.filter
def outcomes(patient: Patient) -> list[tuple[Contact, ...]]:
    """In rows: those that keep a step going, those that finish one, and those that end all follow-up."""
    if patient.ended:
        return [(Contact.REOPENED,)]
    if patient.current_step is Step.CLOSED:
        return [(Contact.BOOKED, Contact.REFERRED, Contact.REOPENED), ENDINGS]
    finishing = (Contact.TOLD, Contact.REFERRED, Contact.NO_FURTHER_ACTION)
    to_tell = patient.step in (Step.RESULT_IN, Step.PATIENT_TOLD) or patient.urgency_rank >= Urgency.TODAY.rank
    return [finishing, GOING_ON, ENDINGS] if to_tell else [GOING_ON, finishing, ENDINGS]


@register.filter
def urgent_reasons(outcome: Outcome) -> str:
    return "; ".join(RULES[code].reason for code in outcome.rules if RULES[code].urgency.rank >= Urgency.TODAY.rank)
