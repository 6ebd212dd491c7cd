"""A patient's rows as the events that follow-up reads."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from predictor.clinical.events import Assessed, Contacted, Event, Merged, in_order
from predictor.clinical.revisions import revision
from predictor.models import Assessment, Entry, Patient

Source = Assessment.Source


def of(patient: Patient, assessments: list[Assessment], recorded: Iterable[Entry]) -> list[Event]:
    """`assessments` are all their clinical ones, oldest first, with those that have been withdrawn."""
    events = {one: _assessed(patient, one) for one in assessments}
    entries = list(_entries(patient, recorded))
    standing = [event for one, event in events.items() if not one.in_error_at]
    merges = [entry for entry in entries if isinstance(entry, Merged)]
    withdrawn_at = {one.pk: one.in_error_at for one in assessments}

    def stood_until(one: Assessment, moment: datetime) -> bool:
        issued = withdrawn_at[one.replaces_id] if one.replaces_id else one.created_at
        return issued is not None and issued < moment <= (one.in_error_at or moment)

    revisions = []
    for moment, record in {one.in_error_at: one.came_from_id for one in assessments if one.in_error_at}.items():
        stories = [event for one, event in events.items() if stood_until(one, moment)], standing
        believed, true = (in_order(e for e in (*story, *merges) if e.at <= moment) for story in stories)
        revisions.append(revision(patient.clinic.local(moment), record, believed, true))
    return in_order([*standing, *entries, *revisions])


def _assessed(patient: Patient, one: Assessment) -> Assessed:
    return Assessed(
        patient.clinic.local(one.created_at),
        one.came_from_id,
        one.answers,
        one.result.outcome,
        one.alert,
        diagnosis=one.source == Source.DIAGNOSIS,
        by_patient=one.source in (Source.PHONE, Source.LINK),
        imported=one.source == Source.IMPORT,
        from_research=one.source == Source.RESEARCH,
    )


def _entries(patient: Patient, recorded: Iterable[Entry]) -> Iterator[Event]:
    for entry in (one for one in recorded if not one.in_error_at):
        at = patient.clinic.local(entry.created_at)
        if entry.contact:
            yield Contacted(at, entry.came_from_id, entry.contact, entry.on)
        elif entry.merged_id:
            yield Merged(at, entry.came_from_id, entry.merged_id)
