"""The worklist's filters and pages. They walk one index in its own order, and then fetch a page of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from predictor.clinical.follow_up import AFTER_THE_WAIT, Step

from .clinics import Clinic, User
from .patients import Patient, PatientQuerySet
from .places import FIRST_READY, READY, heading

PAGE, MOST_COUNTED = 30, 200  # an open list asks every few seconds, so it does not count for ever
OVERDUE, RECALL_DUE = "overdue", "recall_due"  # filters, beside the steps
NOBODY = "nobody"


class Cursor(NamedTuple):
    """The last row of a page, and when its reader left the top of the list."""

    place: int
    patient: UUID
    since: datetime


class Counts(NamedTuple):
    to_do: int
    overdue: int

    @property
    def whole(self) -> bool:
        return self.to_do <= MOST_COUNTED


@dataclass(frozen=True)
class Page:
    groups: list[tuple[str, list[Patient]]]
    last: tuple[int, UUID] | None  # None on the last page
    counts: Counts  # of the whole list, on its first page

    @property
    def patients(self) -> list[Patient]:
        return [patient for _, some in self.groups for patient in some]


@dataclass(frozen=True)
class Worklist:
    """`actions.patients.catch_up` comes first, so that it is today's."""

    user: User
    clinics: Sequence[Clinic]
    q: str = ""
    step: str = ""
    band: str = ""
    severity: str = ""
    assignee: str = ""
    moved: datetime | None = None

    @cached_property
    def patients(self) -> PatientQuerySet:
        """Only a search finds those who have declined, moved or died."""
        found = Patient.objects.visible_to(self.user, self.clinics)
        found = found.matching(self.q) if self.q else found.filter(ended="")
        found = found.filter(**{name: value for name in ("band", "severity") if (value := getattr(self, name))})
        if self.assignee:
            found = found.filter(assignee=None if self.assignee == NOBODY else UUID(self.assignee))
        if self.moved:
            found = found.filter(moved_at__gt=self.moved)
        return found.filter(self._at_step()) if self.step else found

    def _at_step(self) -> Q:
        if self.step == OVERDUE:
            return READY & Q(is_overdue=True)
        if self.step == RECALL_DUE:
            return READY & Q(step=Step.CLOSED)
        if self.step in AFTER_THE_WAIT:
            return Q(step=self.step) & ~READY
        waited = [before for before, after in AFTER_THE_WAIT.items() if after == self.step]
        return Q(step=self.step) | (Q(step__in=waited) & READY)

    def page(self, after: Cursor | None = None, size: int = 0) -> Page:
        """Whoever has moved since the reader left the top is left out of later pages, so nobody comes twice."""
        listed, size = self.patients.order_by("-place", "pk"), size or PAGE
        if after:
            beyond = Q(place__lt=after.place) | Q(pk__gt=after.patient)
            listed = listed.filter(beyond, place__lte=after.place).exclude(moved_at__gt=after.since)
        rows = list(listed.values_list("place", "pk", "is_overdue")[: (size if after or self.q else MOST_COUNTED) + 1])
        people = Patient.objects.select_related("assignee").in_bulk([pk for _, pk, _ in rows[:size]])
        clinics = {clinic.pk: clinic for clinic in self.clinics}
        groups: dict[str, list[Patient]] = {}
        for place, pk, _ in rows[:size]:
            patient = people[pk]
            patient.clinic = clinics[patient.clinic_id]
            groups.setdefault("Search results" if self.q else heading(place), []).append(patient)
        to_do = [overdue for place, _, overdue in rows if place >= FIRST_READY]
        last = rows[size - 1][:2] if len(rows) > size else None
        return Page(list(groups.items()), last, Counts(len(to_do), sum(to_do)))
