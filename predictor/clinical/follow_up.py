"""When a person should next be seen."""

from datetime import date, timedelta
from enum import StrEnum

from dateutil.relativedelta import relativedelta

from .answers import Answers
from .glycaemia import above_target
from .outcome import Outcome
from .terms import Band, Confirmation, Glycaemia, Path, Urgency

DAYS_TO_ACT = {Urgency.EMERGENCY: 0, Urgency.TODAY: 0, Urgency.SOON: 7, Urgency.ROUTINE: 28}


class Step(StrEnum):
    TO_CONTACT = "to_contact"
    RESULT_IN = "result_in"
    CONFIRMATION_DUE = "confirmation_due"
    CLOSED = "closed"  # nothing to do until the recall


def recall_months(answers: Answers, outcome: Outcome) -> int | None:
    found = outcome.findings
    if found.path is Path.KNOWN_DIABETES:
        return 3 if above_target(answers) else 6
    if found.glycaemia is Glycaemia.NORMAL:
        return 12 if answers.yes("prediabetes_history") or answers.yes("gestational_diabetes") else 36
    if found.glycaemia is Glycaemia.PREDIABETES or (found.glycaemia is None and outcome.band is Band.LOW):
        return 12
    return None


def next_step(answers: Answers, outcome: Outcome, assessed_on: date) -> tuple[Step, date | None]:
    found = outcome.findings
    review_only = outcome.rules == ("known_diabetes",) and above_target(answers) is not None
    if outcome.urgency is Urgency.NONE or review_only:
        months = recall_months(answers, outcome)
        return Step.CLOSED, assessed_on + relativedelta(months=months) if months else None
    due = assessed_on + timedelta(days=DAYS_TO_ACT[outcome.urgency])
    if found.confirmation is Confirmation.NEEDED:
        return Step.CONFIRMATION_DUE, due
    return Step.RESULT_IN if found.glycaemia else Step.TO_CONTACT, due
