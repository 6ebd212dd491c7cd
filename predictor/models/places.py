"""The worklist's order. A patient's place is their tier and then their priority, as one number."""

from datetime import date, timedelta
from enum import IntEnum
from typing import NamedTuple

from django.db.models import Q

from predictor.clinical.follow_up import Step
from predictor.clinical.terms import Urgency

PER_URGENCY = 1_000_000
PER_TIER = 10 * PER_URGENCY


class Tier(IntEnum):
    CLOSED = 0
    WAITING = 1
    TO_DO = 2
    OVERDUE = 3
    SOON = 4
    SOON_AND_OVERDUE = 5
    URGENT = 6
    NOT_ACKNOWLEDGED = 7


HEADINGS = (
    "Nothing to do until their recall", "Waiting", "To do", "Overdue", "Within a week", "Within a week", "Urgent",
    "Urgent, and not acknowledged",
)  # fmt: skip
FIRST_READY = Tier.TO_DO * PER_TIER
READY = Q(place__gte=FIRST_READY)  # something can be done today


class Standing(NamedTuple):
    tier: Tier
    overdue: bool
    until: date  # the day on which the calendar next changes it


def priority(urgency: Urgency, p_diabetes: float | None) -> int:
    return urgency.rank * PER_URGENCY + round((p_diabetes or 0) * (PER_URGENCY - 1))


def heading(place: int) -> str:
    return HEADINGS[place // PER_TIER]


def standing(
    today: date, step: str, wait_until: date, due: date | None, urgency_rank: int, alert_rank: int
) -> Standing:
    late_from = due + timedelta(1) if due else date.max
    overdue = late_from <= today
    if alert_rank:
        tier = Tier.NOT_ACKNOWLEDGED
    elif wait_until > today:
        tier = Tier.CLOSED if step == Step.CLOSED else Tier.WAITING
    elif urgency_rank >= Urgency.TODAY.rank:
        tier = Tier.URGENT
    else:
        tier = Tier((Tier.SOON if urgency_rank == Urgency.SOON.rank else Tier.TO_DO) + overdue)
    return Standing(tier, overdue, min((day for day in (wait_until, late_from) if day > today), default=date.max))
