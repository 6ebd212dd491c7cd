import re
from datetime import date, datetime
from typing import TYPE_CHECKING, Self

from anyascii import anyascii
from django.db import models

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.follow_up import Step
from predictor.clinical.history import History
from predictor.clinical.outcome import band_of
from predictor.clinical.terms import Band, Urgency
from predictor.clinical.urgency import RULES
from predictor.clinical.validator import age_on

from .base import Record
from .clinics import Clinic, User

if TYPE_CHECKING:
    from .assessments import AssessmentQuerySet

URGENCIES = list(Urgency)
RESEARCH_ONLY = "research_only"  # in place of a path


def fold(text: str) -> str:
    """For searching: no accents, case or punctuation."""
    return re.sub(r"[^a-z0-9\s]", "", anyascii(text).lower())


class PatientQuerySet(models.QuerySet["Patient"]):
    def visible_to(self, user: User) -> Self:
        """The one place that decides which patients, and so which assessments, someone may see."""
        return self.filter(clinic__in=user.clinics.values("pk"))

    def matching(self, words: str) -> Self:
        return self.filter(*(models.Q(search_text__contains=word) for word in fold(words).split()[:8]))

    def by_priority(self) -> Self:
        risk = models.F("p_diabetes").desc(nulls_last=True)
        return self.filter(merged_into=None).order_by("-alert_rank", "-urgency_rank", risk, "-assessed_at", "pk")


class Patient(Record):
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="patients")
    name = models.CharField(max_length=120)
    date_of_birth = models.DateField(null=True, blank=True)
    phone = models.CharField(max_length=30, blank=True)
    record_number = models.CharField(max_length=40, blank=True)
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True)
    acknowledged_through = models.PositiveIntegerField(default=0)  # an assessment's number

    # Lists read these and nothing else. Only `actions.patients.refresh` writes them.
    search_text = models.TextField(default="")
    step = models.CharField(max_length=20, default=Step.TO_CONTACT.value)
    due = models.DateField(null=True)
    urgency_rank = models.PositiveSmallIntegerField(default=0)
    alert_rank = models.PositiveSmallIntegerField(default=0)  # the worst urgency that nobody has acknowledged
    top_rule = models.CharField(max_length=40, default="")
    path = models.CharField(max_length=20, default="")
    p_diabetes = models.FloatField(null=True)
    glycaemia = models.CharField(max_length=20, default="")
    severity = models.CharField(max_length=10, default="")
    severity_basis = models.CharField(max_length=12, default="")
    scoring = models.CharField(max_length=10, default="")  # the status of the latest result
    assessed_at = models.DateTimeField(null=True)

    objects = PatientQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["clinic", "record_number"], condition=~models.Q(record_number=""), name="one_record_number"
            )
        ]
        indexes = [models.Index(fields=["clinic", "-alert_rank", "-urgency_rank"], name="worklist")]

    def __str__(self) -> str:
        return str(self.pk)  # never the name, which would find its way into logs

    @property
    def urgency(self) -> Urgency:
        return URGENCIES[self.urgency_rank]

    @property
    def alert(self) -> Urgency | None:
        return URGENCIES[self.alert_rank] if self.alert_rank else None

    @property
    def reason(self) -> str:
        return RULES[self.top_rule].reason if self.top_rule else ""

    @property
    def band(self) -> Band | None:
        return band_of(self.p_diabetes)

    @property
    def age(self) -> int | None:
        return age_on(self.clinic.today(), self.date_of_birth) if self.date_of_birth else None

    @property
    def overdue(self) -> bool:
        return (self.due or date.max) < self.clinic.today()

    def standing(self) -> "AssessmentQuerySet":
        """The clinical record, oldest first: no mistakes, and no research forms."""
        return self.assessments.filter(in_error_at=None, questionnaire=SCREENING.name).order_by("number")

    def research(self) -> "AssessmentQuerySet":
        return self.assessments.exclude(questionnaire=SCREENING.name).order_by("-number")

    def history(self, now: datetime) -> History:
        entries = [] if self._state.adding else self.standing().values_list("entered", flat=True)
        return History(map(Answers.from_json, entries), self.clinic.local(now))
