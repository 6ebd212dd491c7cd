"""The worklist's filters, order and pages. Everything here reads the patient's row alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, Count, DateField, Expression, F, IntegerField, Q, Value, When

from predictor.clinical.follow_up import AFTER_THE_WAIT, Step
from predictor.clinical.terms import Urgency

from .clinics import Clinic, User
from .patients import Patient, PatientQuerySet

PAGE = 50
OVERDUE, RECALL_DUE = "overdue", "recall_due"  # filters, beside the steps
NOBODY = "nobody"
TIER = 10_000_000  # above any `Patient.priority`
GROUPS = {
    8: "Urgent, and not acknowledged", 6: "Urgent", 4: "Within a week", 3: "Overdue", 2: "To do",
    1: "Waiting", 0: "Nothing to do until their recall",
}  # fmt: skip


class Cursor(NamedTuple):
    """The last row of a page, and when its reader left the top of the list."""

    place: int
    patient: UUID
    since: datetime


@dataclass(frozen=True)
class Page:
    groups: list[tuple[str, list[Patient]]]
    last: tuple[int, UUID] | None  # None on the last page

    @property
    def patients(self) -> list[Patient]:
        return [patient for _, some in self.groups for patient in some]


@dataclass(frozen=True)
class Worklist:
    user: User
    clinics: Sequence[Clinic]
    now: datetime
    q: str = ""
    step: str = ""
    band: str = ""
    severity: str = ""
    assignee: str = ""
    moved: datetime | None = None

    @cached_property
    def today(self) -> Expression:
        """In each row's own clinic."""
        days = {clinic.pk: clinic.local(self.now).date() for clinic in self.clinics}
        if len(set(days.values())) > 1:
            return Case(*(When(clinic=pk, then=Value(day)) for pk, day in days.items()), output_field=DateField())
        return Value(next(iter(days.values()), self.now.date()))

    @cached_property
    def ready(self) -> Q:
        """Something can be done today. The first part lets an index narrow it down."""
        latest = max((clinic.local(self.now).date() for clinic in self.clinics), default=self.now.date())
        return Q(wait_until__lte=latest) & Q(wait_until__lte=self.today)

    @cached_property
    def patients(self) -> PatientQuerySet:
        """Only a search finds those who have declined, moved or died."""
        found = Patient.objects.visible_to(self.user).filter(clinic__in=self.clinics)
        found = found.matching(self.q) if self.q else found.filter(ended="")
        found = found.filter(**{name: value for name in ("band", "severity") if (value := getattr(self, name))})
        if self.assignee:
            found = found.filter(assignee=None if self.assignee == NOBODY else UUID(self.assignee))
        if self.moved:
            found = found.filter(moved_at__gt=self.moved)
        return found.filter(self._at_step()) if self.step else found

    def _at_step(self) -> Q:
        if self.step == OVERDUE:
            return self.ready & Q(due__lt=self.today)
        if self.step == RECALL_DUE:
            return self.ready & Q(step=Step.CLOSED)
        if self.step in AFTER_THE_WAIT:
            return Q(step=self.step) & ~self.ready
        waited = [before for before, after in AFTER_THE_WAIT.items() if after == self.step]
        return Q(step=self.step) | (Q(step__in=waited) & self.ready)

    def counts(self) -> dict[str, int]:
        overdue = Count("pk", filter=Q(due__lt=self.today))
        return self.patients.filter(self.ready).aggregate(to_do=Count("pk"), overdue=overdue)

    def page(self, after: Cursor | None = None) -> Page:
        """Whoever has moved since the reader left the top is left out of later pages, so nobody comes twice."""
        overdue = Case(When(due__lt=self.today, then=1), default=0)
        tier = Case(
            When(alert_rank__gt=0, then=F("alert_rank") + 5),
            When(~self.ready, then=Case(When(step=Step.CLOSED, then=0), default=1)),
            When(urgency_rank__gte=Urgency.TODAY.rank, then=F("urgency_rank") + 3),
            When(urgency_rank=Urgency.SOON.rank, then=overdue + 4),
            default=overdue + 2,
            output_field=IntegerField(),
        )
        listed = self.patients.annotate(place=tier * TIER + F("priority")).order_by("-place", "pk")
        if after:
            listed = listed.filter(Q(place__lt=after.place) | Q(place=after.place, pk__gt=after.patient))
            listed = listed.filter(moved_at__lte=after.since)
        keys = listed.values_list("place", "pk")
        # Most people have nothing to do, and are looked at only when the rest do not fill the page.
        # A search reads every row whatever it finds, so it goes once.
        rows = list((keys if self.q else keys.filter(self.ready))[: PAGE + 1])
        if len(rows) <= PAGE and not self.q:
            rows += keys.filter(~self.ready)[: PAGE + 1 - len(rows)]
        people = Patient.objects.select_related("assignee").in_bulk([pk for _, pk in rows[:PAGE]])
        clinics = {clinic.pk: clinic for clinic in self.clinics}
        groups: dict[str, list[Patient]] = {}
        for place, pk in rows[:PAGE]:
            patient = people[pk]
            patient.clinic = clinics[patient.clinic_id]
            title = next(title for least, title in GROUPS.items() if place // TIER >= least)
            groups.setdefault("Search results" if self.q else title, []).append(patient)
        return Page(list(groups.items()), rows[PAGE - 1] if len(rows) > PAGE else None)
