"""One patient's record in memory, so that a write reads it once."""

from bisect import insort
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self
from uuid import UUID

from predictor.clinical.history import History
from predictor.models import Assessment, Entry, Patient


@dataclass
class Casenotes:
    """Both lists are oldest first, and hold what has been withdrawn too."""

    patient: Patient
    assessments: list[Assessment] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def of(cls, patient: Patient) -> Self:
        return cls(patient, list(patient.assessments.with_outcomes()), list(patient.entries.in_brief()))

    @classmethod
    def of_each(cls, some: Collection[Patient]) -> dict[UUID, Self]:
        """By ID, with two queries in all."""
        records = {patient.pk: cls(patient) for patient in some}
        for assessment in Assessment.objects.filter(patient__in=list(records)).with_outcomes():
            records[assessment.patient_id].assessments.append(assessment)
        for entry in Entry.objects.filter(patient__in=list(records)).in_brief():
            records[entry.patient_id].entries.append(entry)
        return records

    @property
    def standing(self) -> list[Assessment]:
        return [one for one in self.assessments if one.stands]

    def history(self, now: datetime) -> History:
        entries = (one.brought for one in self.standing)
        return History(entries, self.patient.clinic.local(now), self.patient.diagnosed_on is not None)

    def add(self, assessment: Assessment) -> None:
        """It takes the next number, and its place by its time, which may be in the past."""
        assessment.number = len(self.assessments) + 1
        insort(self.assessments, assessment, key=lambda one: one.created_at.timestamp())
