from datetime import timedelta
from functools import cached_property
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from predictor.clinical.answers import Answers
from predictor.clinical.fields import Questionnaire
from predictor.clinical.outcome import Outcome
from predictor.clinical.questionnaires import QUESTIONNAIRES

from .base import Record
from .clinics import User
from .jobs import Job
from .patients import Patient
from .training import TrainedModel


class AssessmentQuerySet(models.QuerySet["Assessment"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(patient__in=Patient.objects.visible_to(user)).select_related("patient__clinic", "result")


class Assessment(Record):
    """Never edited: more answers make a new one, and a mistake is marked as entered in error."""

    class Source(models.TextChoices):
        PHONE = "phone", "Patient's form"
        STAFF = "staff", "Added by staff"
        API = "api", "Sent through the API"
        RESEARCH = "research", "From a research form"

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="assessments")
    number = models.PositiveIntegerField()  # 1, 2, 3 for each patient
    questionnaire = models.CharField(max_length=20)
    source = models.CharField(max_length=10, choices=Source)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    language = models.CharField(max_length=10)
    consent = models.TextField(default="")  # the words that the patient agreed to
    entered = models.JSONField()  # the values that came with it, even those too old to count
    held = models.JSONField()  # the values that it was judged on, new or inherited
    alert_rank = models.PositiveSmallIntegerField()  # the urgency that its new values raised
    # A request sent twice makes one assessment. The digest tells a repeat from a reused key.
    request_key = models.CharField(max_length=64, unique=True)
    request_digest = models.CharField(max_length=64, default="")
    # For a research form: the ordinary assessment that put its worrying measurements on the record.
    copied_to = models.OneToOneField("self", models.SET_NULL, null=True, related_name="+")
    in_error_at = models.DateTimeField(null=True)
    in_error_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    objects = AssessmentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["patient", "number"], name="one_assessment_number")]

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def form(self) -> Questionnaire:
        return QUESTIONNAIRES[self.questionnaire]

    @cached_property
    def answers(self) -> Answers:
        return Answers.from_json(self.held, self.form)


class Result(Job):
    """It starts with the rules' findings, as the job that a worker completes."""

    LEASE = timedelta(seconds=20)
    MOST_ATTEMPTS = 3

    assessment = models.OneToOneField(Assessment, models.CASCADE, related_name="result")
    numbers = models.JSONField()
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)
    chart = models.TextField(default="")  # SVG

    @property
    def outcome(self) -> Outcome:
        return Outcome.from_json(self.numbers)


class ResultLink(Record):
    """Opens one assessment to its patient. One browser at a time holds it open."""

    LIFE = timedelta(days=30)
    OPEN_FOR = timedelta(minutes=30)
    MOST_WRONG_TRIES = 5

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="links")
    expires_at = models.DateTimeField()
    revoked = models.BooleanField(default=False)
    wrong_tries = models.PositiveSmallIntegerField(default=0)
    browser_key = models.CharField(max_length=64, default="")
    open_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"link to {self.assessment_id}"

    @property
    def path(self) -> str:
        return reverse("result", args=[self.pk])

    @property
    def works(self) -> bool:
        ended = self.revoked or self.wrong_tries >= self.MOST_WRONG_TRIES or self.assessment.in_error_at
        return not ended and not self.assessment.form.research and timezone.now() < self.expires_at

    def is_open_to(self, browser_key: str) -> bool:
        in_time = self.open_until is not None and timezone.now() < self.open_until
        return self.works and in_time and constant_time_compare(browser_key, self.browser_key)
