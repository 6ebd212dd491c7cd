"""How far a person has come through the programme."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum

from .ada import TEST_FROM
from .catalogue import AGE
from .events import Assessed
from .follow_up import NEEDS_A_DECISION, NEEDS_A_TEST, NOT_SCORED
from .terms import Band, Path

AGE_BANDS = (18, 35, 45, 55, 65, 75)  # each from this age


class Stage(IntEnum):
    """Someone at one stage counts in all those before it."""

    NOT_SCREENED = 0  # a child, pregnant, or with diabetes already
    SCREENED = 1
    AT_RISK = 2
    TESTED = 3
    DIAGNOSED = 4


@dataclass(frozen=True)
class Journey:
    stage: Stage = Stage.NOT_SCREENED
    month: date | None = None  # in which they were first screened, as its first day
    age_band: int = 0  # at that time
    first_band: str = ""
    sex: str = ""
    days_to_test: int | None = None  # from being found at risk. None if the test came first, or has not come


def journey(events: Sequence[Assessed]) -> Journey:
    screenings = [e for e in events if e.answers.path is Path.SCREENING and e.answers.enough_to_screen]
    if not screenings:
        return Journey()
    first, stage, days = screenings[0], Stage.SCREENED, None
    if flagged := next(filter(_at_risk, screenings), None):
        since = screenings[screenings.index(flagged) :]
        stage = Stage.TESTED if any(event.outcome.findings.glycaemia for event in since) else Stage.AT_RISK
        tested = next((event.tested_on for event in since if event.tested_on), None)
        if tested and tested >= flagged.day and not flagged.outcome.findings.glycaemia:
            days = (tested - flagged.day).days
    if any(event.diagnosis for event in events):
        stage = Stage.DIAGNOSED
    band = max(age for age in AGE_BANDS if age <= first.answers[AGE].standard)
    risk = next((event.outcome.band for event in screenings if event.outcome.band), "")
    return Journey(stage, first.day.replace(day=1), band, risk, screenings[-1].answers["sex"].typed, days)


def _at_risk(event: Assessed) -> bool:
    """A test was advised, or would have been had there not been one already, or one came back high."""
    advised = event.outcome.band in (Band.RAISED, Band.HIGH) or (event.outcome.findings.ada_score or 0) >= TEST_FROM
    return advised or bool(event.rules & (NEEDS_A_TEST | NEEDS_A_DECISION) - {NOT_SCORED})
