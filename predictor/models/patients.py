from collections.abc import Collection
from datetime import date, datetime
from typing import TYPE_CHECKING, Self

from django.db import models

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.follow_up import AFTER_THE_WAIT, REASONS, Step
from predictor.clinical.history import History
from predictor.clinical.reading import number_key
from predictor.clinical.terms import Urgency
from predictor.clinical.validator import age_on

from . import search
from .base import Record
from .clinics import Clinic, User

if TYPE_CHECKING:
    from .assessments import AssessmentQuerySet

URGENCIES = list(Urgency)
RESEARCH_ONLY = "research_only"  # in place of a path
MERGED = "merged"  # in place of an ending
# The worklist's order, and then all that it filters by, so that it never reads a row which it will not show.
LIST_INDEX = [
    "-place", "id", "clinic", "ended", "is_overdue", "step", "band", "severity", "assignee", "moved_at", "search_text",
]  # fmt: skip


class PatientQuerySet(models.QuerySet["Patient"]):
    def visible_to(self, user: User, among: Collection[Clinic] | None = None) -> Self:
        """The one place that decides which patients, and so which assessments, someone may see."""
        return self.filter(clinic__in=[clinic for clinic in user.own_clinics if among is None or clinic in among])

    def own(self, field: str = "patient") -> models.Exists:
        """A condition on another table's rows. With `patient__in`, SQLite would read every patient to find one row."""
        return models.Exists(self.filter(pk=models.OuterRef(field)))

    def matching(self, typed: str) -> Self:
        return self.filter(search.condition(typed)).exclude(ended=MERGED)

    def numbered(self, *record_numbers: str) -> Self:
        """However they are spelled. Merged records are among them."""
        return self.filter(number_key__in={number_key(number) for number in record_numbers if number})

    def alerted(self) -> Self:
        return self.filter(alert_rank__gt=0)


class Patient(Record):
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="patients", db_index=False)
    name = models.CharField(max_length=120)
    date_of_birth = models.DateField(null=True, blank=True)
    phone = models.CharField(max_length=30, blank=True)
    email = models.EmailField(blank=True, default="")
    record_number = models.CharField(max_length=40, blank=True)
    language = models.CharField(max_length=10, default="en")  # for messages and printouts
    opted_out = models.BooleanField(default=False)  # of texts and emails
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    # A merged record keeps its name and details, and everything else moves.
    merged_into = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="aliases", db_index=False
    )

    revision = models.PositiveIntegerField(default=0)  # rises with each change, so an import can work with no lock

    # Lists read these and nothing else. `actions.patients.refresh` writes them, and `catch_up` keeps
    # `place`, `is_overdue` and `place_until` in step with the calendar.
    search_text = models.TextField(default="")
    name_key = models.TextField(default="")
    number_key = models.TextField(default="")
    step = models.CharField(max_length=20, default=Step.CLOSED.value)  # see `current_step`
    wait_until = models.DateField(default=date.max)  # there is nothing to do before this day
    due = models.DateField(null=True)
    ended = models.CharField(max_length=10, default="")  # why they are off every list
    last_contact = models.CharField(max_length=20, default="")
    urgency_rank = models.PositiveSmallIntegerField(default=0)  # of the open step
    alert_rank = models.PositiveSmallIntegerField(default=0)  # the worst urgency that nobody has acknowledged
    priority = models.PositiveIntegerField(default=0)  # by urgency, then by chance
    place = models.PositiveIntegerField(default=0)  # see `places`
    is_overdue = models.BooleanField(default=False)
    place_until = models.DateField(default=date.max)
    moved_at = models.DateTimeField(null=True)  # when their place or step last changed
    top_rule = models.CharField(max_length=40, default="")
    rule_is_earlier = models.BooleanField(default=False)  # the latest assessment no longer gives it
    needs_a_test = models.BooleanField(default=False)
    path = models.CharField(max_length=20, default="")
    p_diabetes = models.FloatField(null=True)
    band = models.CharField(max_length=10, default="")
    glycaemia = models.CharField(max_length=20, default="")
    severity = models.CharField(max_length=10, default="")
    severity_basis = models.CharField(max_length=12, default="")
    scoring = models.CharField(max_length=10, default="")  # the status of the latest result
    diagnosed_on = models.DateField(null=True)
    stage = models.PositiveSmallIntegerField(default=0)  # this and the next five are a `funnel.Journey`
    month = models.DateField(null=True)
    age_band = models.PositiveSmallIntegerField(default=0)
    first_band = models.CharField(max_length=10, default="")
    sex = models.CharField(max_length=10, default="")
    days_to_test = models.PositiveIntegerField(null=True)
    # What they can teach a model, from `labels.lesson`. All but the rows are about the time before their first test.
    stratum = models.PositiveSmallIntegerField(null=True)  # None if they were never screened
    traits = models.PositiveIntegerField(default=0)
    chance_before = models.FloatField(null=True)
    model_before = models.UUIDField(null=True)  # the one that gave that chance
    found = models.BooleanField(null=True)  # diabetes, by that test
    found_at = models.DateTimeField(null=True)  # when it was entered
    finds = models.FloatField(default=1)  # see `sampling.finds`
    labelled_rows = models.PositiveSmallIntegerField(default=0)

    objects = PatientQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["clinic", "record_number"], condition=~models.Q(record_number=""), name="one_record_number"
            )
        ]
        # No full index starts with the clinic: SQLite would take that for the way to find a few rows.
        indexes = [
            models.Index(fields=["place_until", "clinic"], name="catching_up"),
            models.Index(fields=["moved_at"], name="moved"),
            models.Index(fields=["created_at"], name="newest_patients"),
            models.Index(fields=LIST_INDEX, name="worklist"),
            models.Index(fields=["clinic", "alert_rank"], condition=models.Q(alert_rank__gt=0), name="alerts"),
            models.Index(fields=["date_of_birth", "clinic"], name="same_birth_date"),
            models.Index(fields=["name_key", "clinic"], name="same_name"),
            models.Index(fields=["number_key", "clinic"], name="same_number"),
            models.Index(fields=["merged_into"], condition=models.Q(merged_into__isnull=False), name="aliases"),
        ]

    def __str__(self) -> str:
        return str(self.pk)  # never the name, which would find its way into logs

    @property
    def urgency(self) -> Urgency:
        return Urgency.ROUTINE if self.step == Step.CLOSED and not self.waiting else URGENCIES[self.urgency_rank]

    @property
    def alert(self) -> Urgency | None:
        return URGENCIES[self.alert_rank] if self.alert_rank else None

    @property
    def listed_urgency(self) -> Urgency:
        return self.alert or self.urgency

    @property
    def reason(self) -> str:
        return REASONS[self.top_rule].reason if self.top_rule else ""

    @property
    def age(self) -> int | None:
        return age_on(self.clinic.today(), self.date_of_birth) if self.date_of_birth else None

    @property
    def waiting(self) -> bool:
        return self.wait_until > self.clinic.today()

    @property
    def current_step(self) -> Step:
        step = Step(self.step)
        return step if self.waiting else AFTER_THE_WAIT.get(step, step)

    @property
    def overdue(self) -> bool:
        return (self.due or date.max) < self.clinic.today()

    @property
    def current(self) -> Patient:
        return self.merged_into or self

    def standing(self) -> AssessmentQuerySet:
        """The clinical record, oldest first."""
        return self.assessments.standing().order_by("created_at", "number")

    def research(self) -> AssessmentQuerySet:
        return self.assessments.exclude(questionnaire=SCREENING.name).order_by("-created_at", "-number")

    def history(self, now: datetime) -> History:
        entries = [] if self._state.adding else self.standing().values_list("entered", flat=True)
        return History(map(Answers.from_json, entries), self.clinic.local(now), self.diagnosed_on is not None)


class DuplicateQuerySet(models.QuerySet["Duplicate"]):
    def offered_for(self, *people: Patient) -> Self:
        return self.filter(models.Q(earlier__in=people) | models.Q(later__in=people), dismissed=False)


class Duplicate(Record):
    """Two records that may be one person's."""

    earlier = models.ForeignKey(Patient, models.CASCADE, related_name="+")
    later = models.ForeignKey(Patient, models.CASCADE, related_name="+")
    dismissed = models.BooleanField(default=False)

    objects = DuplicateQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["earlier", "later"], name="one_pair")]

    def __str__(self) -> str:
        return str(self.pk)
