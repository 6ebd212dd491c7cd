from datetime import datetime, timedelta
from typing import Self

from django.db import models

from predictor.clinical.terms import Urgency

from .clinics import Clinic, User
from .jobs import Status
from .patients import URGENCIES
from .trained_models import WorkerJob

COUNTS = ("new_patients", "updated", "unchanged", "rejected")  # each row is one of these


class ImportQuerySet(models.QuerySet["Import"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(clinic__in=user.own_clinics).exclude(sha256="").select_related("clinic", "created_by")


class Import(WorkerJob):
    """A clinic's file. A worker goes through it for a preview, and again to store it once it is `confirmed`."""

    UNCONFIRMED_FOR, REJECTS_FOR = timedelta(days=1), timedelta(days=7)

    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="imports")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")  # then, whoever confirmed it
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64, default="")  # empty until all of it has arrived
    choices = models.JSONField(default=dict)  # a `patient_list.Choices`
    confirmed = models.BooleanField(default=False)
    # What the worker made of it.
    columns = models.JSONField(default=list)  # see `PatientList.described`
    questions = models.JSONField(default=list)
    unclear_dates = models.TextField(default="")
    undated = models.JSONField(default=list)  # the labels of values that are taken as measured today
    headings = models.JSONField(default=list)  # above the rejected rows
    rows = models.PositiveIntegerField(default=0)
    # These change in the transaction that stores the rows, so a restart carries on from them.
    new_patients = models.PositiveIntegerField(default=0)
    updated = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    rejected = models.PositiveIntegerField(default=0)
    alerts = models.PositiveIntegerField(default=0)
    other_details = models.PositiveIntegerField(default=0)  # rows whose phone or email is unusable, or not the record's

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def rows_done(self) -> int:
        return sum(getattr(self, name) for name in COUNTS)

    @property
    def progress(self) -> float:
        return self.rows_done / self.rows if self.rows else 0

    @property
    def to_store(self) -> int:
        return self.new_patients + self.updated

    @property
    def in_preview(self) -> bool:
        return self.status == Status.HELD

    @property
    def rejects_until(self) -> datetime | None:
        return self.finished_at + self.REJECTS_FOR if self.finished_at else None

    def without_quotations(self) -> dict[str, object]:
        """New values for the columns that may quote the file's cells."""
        columns = [column | {"examples": [], "question": ""} for column in self.columns]
        return {"columns": columns, "questions": [], "unclear_dates": ""}


class ImportPart(models.Model):
    """A piece of the file, compressed. Pieces keep the web process small, and each write short."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)


class RejectedRow(models.Model):
    job = models.ForeignKey(Import, models.CASCADE, related_name="rejects", db_index=False)
    line = models.PositiveIntegerField()
    cells = models.JSONField()
    problem = models.TextField()
    urgency_rank = models.PositiveSmallIntegerField()  # of its valid values, if that is `soon` or worse

    class Meta:
        ordering = ["-urgency_rank", "line"]
        indexes = [models.Index(fields=["job", "-urgency_rank", "line"], name="worst_first")]

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def urgency(self) -> Urgency | None:
        return URGENCIES[self.urgency_rank] if self.urgency_rank else None
