"""What a correction brings to light. Calls that were recorded before it were about something else."""

from collections.abc import Hashable, Sequence
from datetime import datetime

from .events import Assessed, Event, Revised
from .follow_up import DIABETES_RANGE, RECALLS, TO_TELL
from .glycaemia import above_target
from .progress import follow


def revision(at: datetime, record: Hashable, believed: Sequence[Event], true: Sequence[Event]) -> Revised:
    """Each story is the assessments and merges up to `at`: as they stood just before it, and as they stand now."""
    before, after = follow(believed, record), follow(true, record)
    unseen = after.reasons.keys() - before.reasons.keys() - set(RECALLS)
    if after.unconfirmed and not before.unconfirmed:
        unseen.add(DIABETES_RANGE)
    if _results(true) - _results(believed):
        unseen.add(TO_TELL)
    return Revised(at, record, frozenset(unseen))


def _results(story: Sequence[Event]) -> set[tuple[object, ...]]:
    """What there was to tell of each blood test."""
    tests = (event for event in story if isinstance(event, Assessed) and event.tested_on)
    return {
        (test.at, test.outcome.findings.glycaemia or above_target(test.answers), test.answers.path) for test in tests
    }
