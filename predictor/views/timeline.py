"""Assessments, calls and notes as one list, newest first."""

from dataclasses import dataclass
from datetime import datetime

from predictor.clinical.catalogue import AGE, TESTS
from predictor.models import Assessment, Entry, Patient

from .values import rows

MOST_NAMED = 5


@dataclass(frozen=True)
class Line:
    at: datetime
    assessment: Assessment | None = None
    summary: str = ""
    replaced: bool = False
    entry: Entry | None = None


def brought(assessment: Assessment) -> str:
    """What was new in it."""
    if assessment.source == Assessment.Source.DIAGNOSIS:
        return ""
    shown = rows(assessment.brought, [field for field in assessment.form.fields if field.name != AGE])
    tests = rows(assessment.brought, [field for field in assessment.form.fields if field.name in TESTS])
    named = [f"{row['label']} {row['shown']}" for row in (shown if len(shown) <= MOST_NAMED else tests)]
    rest = len(shown) - len(named)
    return ", ".join([*named, f"{rest} {'more' if named else 'answers'}"] if rest else named)


def lines(patient: Patient, assessments: list[Assessment]) -> list[Line]:
    replaced = {one.replaces_id for one in assessments}
    clinical = (one for one in assessments if not one.form.research)
    found = [Line(one.created_at, one, brought(one), one.pk in replaced) for one in clinical]
    entries = patient.entries.select_related("created_by", "in_error_by", "merged")
    found += [Line(entry.created_at, entry=entry) for entry in entries]
    return sorted(found, key=lambda line: line.at)[::-1]
