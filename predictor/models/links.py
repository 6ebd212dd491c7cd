"""Links that a patient opens without signing in. Each one's ID is its secret."""

from datetime import date, timedelta
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from .assessments import Assessment
from .base import Record
from .patients import Patient


class Link(Record):
    """It asks for a date of birth, and locks after a few wrong ones."""

    LIFE = timedelta(days=30)
    MOST_WRONG_TRIES = 5

    expires_at = models.DateTimeField()
    revoked = models.BooleanField(default=False)
    wrong_tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def subject(self) -> Record:
        raise NotImplementedError

    @property
    def person(self) -> Patient:
        raise NotImplementedError

    def opens_with(self, date_of_birth: date) -> bool:
        """After a merge, the kept record's date opens it too."""
        return date_of_birth in (self.person.date_of_birth, self.person.current.date_of_birth)

    @property
    def works(self) -> bool:
        return not self.revoked and self.wrong_tries < self.MOST_WRONG_TRIES and timezone.now() < self.expires_at


class ResultLink(Link):
    """Opens one assessment to its patient. One browser at a time holds it open."""

    OPEN_FOR = timedelta(minutes=30)

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="links")
    browser_key = models.CharField(max_length=64, default="")
    open_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"link to {self.assessment_id}"

    @property
    def subject(self) -> Record:
        return self.assessment

    @property
    def person(self) -> Patient:
        return self.assessment.person

    @property
    def path(self) -> str:
        return reverse("result", args=[self.pk])

    @property
    def works(self) -> bool:
        return super().works and self.assessment.stands

    def is_open_to(self, browser_key: str) -> bool:
        in_time = self.open_until is not None and timezone.now() < self.open_until
        return self.works and in_time and constant_time_compare(browser_key, self.browser_key)


class PersonalLinkQuerySet(models.QuerySet["PersonalLink"]):
    def leading_to(self, patient: Patient) -> Self:
        """With those of the records that were merged into theirs."""
        return self.filter(patient__in=[patient, *patient.aliases.all()])


class PersonalLink(Link):
    """Opens an empty form whose answers go on one patient's record. It works once."""

    class Email(models.TextChoices):
        QUEUED = "queued"
        SENT = "sent"
        REFUSED = "refused"

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="personal_links")
    used = models.BooleanField(default=False)
    email = models.CharField(max_length=10, choices=Email, default="")
    email_after = models.DateTimeField(null=True)  # set only while one is queued
    site = models.CharField(max_length=200, default="")  # the address that the email gives

    objects = PersonalLinkQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["email_after"], condition=models.Q(email="queued"), name="links_to_email")]

    def __str__(self) -> str:
        return f"link for {self.patient_id}"

    @property
    def subject(self) -> Record:
        return self.patient

    @property
    def person(self) -> Patient:
        return self.patient

    @property
    def path(self) -> str:
        return reverse("personal_form", args=[self.pk])

    @property
    def works(self) -> bool:
        return super().works and not self.used

    def pass_for(self, form_key: str) -> str:
        """Shows that the date of birth was given. It travels in the form, so one left overnight can still be sent."""
        return salted_hmac("personal link", f"{self.pk} {form_key}", algorithm="sha256").hexdigest()
