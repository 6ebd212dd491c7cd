from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self

from django.db import models

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Questionnaire
from predictor.clinical.labels import Visit
from predictor.clinical.outcome import Outcome
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.terms import Urgency

from .base import Record
from .clinics import User
from .imports import Import
from .jobs import Job, Status
from .patients import URGENCIES, Patient
from .trained_models import TrainedModel

if TYPE_CHECKING:
    from .links import ResultLink


class AssessmentQuerySet(models.QuerySet["Assessment"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(Patient.objects.visible_to(user).own()).select_related("patient__clinic", "result")

    def standing(self) -> Self:
        """No mistakes, and no research forms."""
        return self.filter(in_error_at=None, questionnaire=SCREENING.name)

    def with_outcomes(self) -> Self:
        """Oldest first."""
        return self.select_related("result").defer("result__chart").order_by("created_at", "number")

    def ringing(self) -> Self:
        return self.filter(alert_rank__gte=Urgency.TODAY.rank, acknowledged_at=None, in_error_at=None)


class Happening(Record):
    """Something on a patient's timeline."""

    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    came_from = models.ForeignKey(Patient, models.PROTECT, null=True, related_name="+")  # before a merge
    in_error_at = models.DateTimeField(null=True)
    in_error_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        abstract = True


class Assessment(Happening):
    """Never edited: more answers make a new one, and a mistake is marked as entered in error."""

    class Source(models.TextChoices):
        PHONE = "phone", "Patient's form"
        STAFF = "staff", "Added by staff"
        API = "api", "Sent through the API"
        IMPORT = "import", "Imported from a file"
        FHIR = "fhir", "Sent by a record system"
        RESEARCH = "research", "From a research form"
        LINK = "link", "Patient's form, by personal link"
        DIAGNOSIS = "diagnosis", "Diabetes diagnosed"
        REVIEW = "review", "Both records judged together"  # after a merge

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="assessments")
    number = models.PositiveIntegerField()  # 1, 2, 3 for each patient
    questionnaire = models.CharField(max_length=20)
    source = models.CharField(max_length=10, choices=Source)
    language = models.CharField(max_length=10)
    consent = models.TextField(default="")  # the words that the patient agreed to
    entered = models.JSONField()  # the values that came with it, even those too old to count
    held = models.JSONField()  # the values that it was judged on, new or inherited
    alert_rank = models.PositiveSmallIntegerField()  # the urgency that its new values raised
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    remind_at = models.DateTimeField(null=True)  # while an alert is open: when the duty clinician is next emailed
    # A request sent twice makes one assessment. The digest tells a repeat from a reused key.
    request_key = models.CharField(max_length=64, unique=True)
    request_digest = models.CharField(max_length=64, default="")
    # For a research form: the ordinary assessment that put its worrying measurements on the record.
    copied_to = models.OneToOneField("self", models.SET_NULL, null=True, related_name="+")
    # For a correction, or one judged again because of it: the original, whose time it takes.
    replaces = models.OneToOneField("self", models.RESTRICT, null=True, related_name="replaced_by")

    objects = AssessmentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["patient", "number"], name="one_assessment_number")]
        indexes = [
            models.Index(fields=["remind_at"], condition=models.Q(remind_at__isnull=False), name="reminders"),
            models.Index(fields=["created_at"], name="newest_assessments"),
        ]

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def form(self) -> Questionnaire:
        return QUESTIONNAIRES[self.questionnaire]

    @property
    def person(self) -> Patient:
        """Whose name and date of birth it was made under."""
        return self.came_from or self.patient

    @property
    def alert(self) -> Urgency:
        return URGENCIES[self.alert_rank]

    @property
    def stands(self) -> bool:
        """Whether it is in `Patient.standing`."""
        return not self.in_error_at and not self.form.research

    @property
    def can_be_corrected(self) -> bool:
        return self.stands and self.source not in (self.Source.DIAGNOSIS, self.Source.REVIEW)

    @property
    def rings(self) -> bool:
        return self.alert_rank >= Urgency.TODAY.rank and not self.acknowledged_at and not self.in_error_at

    @property
    def visit(self) -> Visit:
        return as_visit(self.created_at, self.brought, self.source)

    @cached_property
    def first_link(self) -> ResultLink:
        """Of one that a patient sent: the link that they were given."""
        return self.links.earliest("created_at")

    @cached_property
    def brought(self) -> Answers:
        return Answers.from_json(self.entered, self.form)

    @cached_property
    def answers(self) -> Answers:
        return Answers.from_json(self.held, self.form)


def as_visit(at: datetime, brought: Answers, source: str) -> Visit:
    return Visit(at, brought, source == Assessment.Source.DIAGNOSIS, source == Assessment.Source.RESEARCH)


class Result(Job):
    """It starts with the rules' findings, as the job that a worker completes."""

    LEASE = timedelta(seconds=20)
    MOST_ATTEMPTS = 3

    assessment = models.OneToOneField(Assessment, models.CASCADE, related_name="result")
    numbers = models.JSONField()
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)
    chart = models.TextField(default="")  # SVG
    # An import stores the chance, and leaves the explanation to the scoring worker. This is empty once that is in.
    awaited_by = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="unexplained", db_index=False)

    class Meta(Job.Meta):
        indexes = [
            *Job.Meta.indexes,
            models.Index(fields=["awaited_by"], condition=models.Q(awaited_by__isnull=False), name="unexplained"),
        ]

    @property
    def is_open(self) -> bool:
        return self.status not in (Status.DONE, Status.FAILED)

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome.from_json(self.numbers)

    def record(self, outcome: Outcome) -> None:
        self.outcome, self.numbers = outcome, outcome.to_json()
