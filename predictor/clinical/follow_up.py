"""The words and tables of follow-up. `progress` applies them, and docs/follow-up.md mirrors them."""

from enum import StrEnum

from .answers import Answers
from .glycaemia import above_target
from .outcome import Outcome
from .terms import Band, Glycaemia, Path, Urgency
from .urgency import MODEL_RISK, OLD_RESULT, RULES, Rule


class Step(StrEnum):
    TO_CONTACT = "to_contact"
    TEST_BOOKED = "test_booked"
    RESULT_OVERDUE = "result_overdue"
    RESULT_IN = "result_in"
    CONFIRMATION_DUE = "confirmation_due"
    PATIENT_TOLD = "patient_told"  # and a diagnosis or a referral is still to be decided
    CLOSED = "closed"


# What a step turns into when its wait is over. Nothing is written, so it needs no worker.
AFTER_THE_WAIT = {Step.TEST_BOOKED: Step.RESULT_OVERDUE, Step.CLOSED: Step.TO_CONTACT}


class Contact(StrEnum):
    """How a call or a visit ended. Stored entries hold these values."""

    BOOKED = "booked"
    NO_ANSWER = "no_answer"
    CALL_LATER = "call_later"
    DID_NOT_ATTEND = "did_not_attend"
    TESTED_ELSEWHERE = "tested_elsewhere"
    TOLD = "told"
    REFERRED = "referred"
    NO_FURTHER_ACTION = "no_further_action"
    DECLINED = "declined"
    MOVED = "moved"
    DIED = "died"
    REOPENED = "reopened"


ENDINGS = (Contact.DECLINED, Contact.MOVED, Contact.DIED)
SETTLING = (Contact.TOLD, Contact.NO_FURTHER_ACTION, *ENDINGS)  # these answer an urgent result

DAYS_TO_ACT = {Urgency.EMERGENCY: 0, Urgency.TODAY: 0, Urgency.SOON: 7, Urgency.ROUTINE: 28, Urgency.NONE: 14}
DAYS_FOR_A_RESULT = 7
USUAL_RECALL_MONTHS = 12  # where no rule gives one
# How many days off a test or the next call is, when no date is given: for `soon` or worse, and for the rest.
USUAL_DAYS = {
    Contact.BOOKED: (0, 7),
    Contact.TESTED_ELSEWHERE: (0, 7),
    Contact.NO_ANSWER: (1, 2),
    Contact.CALL_LATER: (1, 7),
}

RECALL_TEST, RECALL_FORM, RECALL_REVIEW = RECALLS = ("recall_test", "recall_form", "recall_review")
TO_TELL, NOT_SCORED, TEST_ASKED_FOR, REOPENED = "to_tell", "not_scored", "test_asked_for", "reopened"
SYMPTOM, DIABETES_RANGE, PREDIABETES_RANGE = "symptom", "diabetes_range", "prediabetes_range"

# Why a step can be open, worst first.
REASONS = RULES | {
    NOT_SCORED: Rule(Urgency.ROUTINE, "No chance has been worked out", None),
    RECALL_TEST: Rule(Urgency.ROUTINE, "Recall: a blood test is due", None),
    RECALL_REVIEW: Rule(Urgency.ROUTINE, "Recall: a diabetes review is due", None),
    RECALL_FORM: Rule(Urgency.ROUTINE, "Recall: a new form is due", None),
    TEST_ASKED_FOR: Rule(Urgency.ROUTINE, "Staff asked for a blood test", None),
    REOPENED: Rule(Urgency.ROUTINE, "Staff reopened the follow-up", None),
    TO_TELL: Rule(Urgency.NONE, "A blood result to pass on", None),
}
AT_RISK = {MODEL_RISK, "ada_score", "earlier_high_sugar", "other_reason"}
UNTESTED = AT_RISK | {"random_140", "unreliable_hba1c", NOT_SCORED}  # any test that holds answers these
NEEDS_A_TEST = UNTESTED | {SYMPTOM, "random_200", OLD_RESULT, RECALL_TEST, TEST_ASKED_FOR}
NEEDS_A_DECISION = {DIABETES_RANGE, PREDIABETES_RANGE}  # telling the patient is not the end of these
SCREENING_ONLY = UNTESTED | {RECALL_TEST, RECALL_FORM}
SETTLED_BY_DIAGNOSIS = NEEDS_A_DECISION | {"random_200", OLD_RESULT}
NOT_ABOUT_SUGAR = {"pressure_140", "pregnant_with_diabetes"}


def had_high_sugar(answers: Answers) -> bool:
    return answers.yes("prediabetes_history") or answers.yes("gestational_diabetes")


def recall_months(answers: Answers, outcome: Outcome) -> int | None:
    found = outcome.findings
    if found.path is Path.KNOWN_DIABETES:
        return 3 if above_target(answers) else 6
    if found.glycaemia is Glycaemia.NORMAL:
        return 12 if found.raised_before or had_high_sugar(answers) else 36
    if found.glycaemia is Glycaemia.PREDIABETES or (found.glycaemia is None and outcome.band is Band.LOW):
        return 12
    return None
