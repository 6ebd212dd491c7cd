"""When a person should next be seen."""

from datetime import date, datetime, timedelta
from enum import StrEnum

from dateutil.relativedelta import relativedelta

from .answers import Answers
from .catalogue import FASTING, HBA1C, OGTT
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
        earlier = found.raised_before or answers.yes("prediabetes_history") or answers.yes("gestational_diabetes")
        return 12 if earlier else 36
    if found.glycaemia is Glycaemia.PREDIABETES or (found.glycaemia is None and outcome.band is Band.LOW):
        return 12
    return None


def next_step(answers: Answers, outcome: Outcome, since: datetime) -> tuple[Step, date | None]:
    """`since` is when the reason to act arose, in the clinic's time zone. A recall counts from its test."""
    found = outcome.findings
    review_only = outcome.rules == ("known_diabetes",) and above_target(answers) is not None
    if outcome.urgency is Urgency.NONE or review_only:
        names = (HBA1C,) if review_only else (HBA1C, FASTING, OGTT)
        tested = max((value.at for name in names if (value := answers.usable(name)) and value.at), default=since)
        months = recall_months(answers, outcome)
        return Step.CLOSED, tested.astimezone(since.tzinfo).date() + relativedelta(months=months) if months else None
    due = since.date() + timedelta(days=DAYS_TO_ACT[outcome.urgency])
    if found.confirmation is Confirmation.NEEDED:
        return Step.CONFIRMATION_DUE, due
    return Step.RESULT_IN if found.glycaemia else Step.TO_CONTACT, due
