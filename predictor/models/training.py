from datetime import timedelta

from django.db import models

from predictor.clinical.fields import Questionnaire
from predictor.clinical.questionnaires import QUESTIONNAIRES, trained_on
from predictor.installed import MODEL_FORMAT

from .base import Record
from .clinics import User
from .jobs import OPEN, Job


class WithoutFile(models.Manager["TrainedModel"]):
    def get_queryset(self) -> models.QuerySet["TrainedModel"]:
        return super().get_queryset().defer("file")


class TrainedModel(Record):
    """The file lives here, so that workers on other machines need share no disk."""

    questionnaire = models.CharField(max_length=20)
    recipe = models.CharField(max_length=20)
    sha256 = models.CharField(max_length=64, unique=True)
    file = models.BinaryField()
    metadata = models.JSONField()  # a copy of the file's, for pages
    shipped = models.BooleanField(default=False)
    active = models.BooleanField(default=False)

    objects = WithoutFile()

    class Meta:
        ordering = ["-active", "-created_at"]
        constraints = [
            models.UniqueConstraint(fields=["questionnaire"], condition=models.Q(active=True), name="one_active_model")
        ]

    def __str__(self) -> str:
        return f"{self.recipe}-{self.sha256[:8]}"

    @property
    def form(self) -> Questionnaire:
        return QUESTIONNAIRES[self.questionnaire]

    @property
    def runs(self) -> bool:
        """False for one that an earlier version stored and this one cannot read."""
        return bool(self.metadata["format"] == MODEL_FORMAT and self.metadata["fields"] == self.form.signature)

    @property
    def trained_on(self) -> str:
        return trained_on(self.metadata["about"])


class TrainingRun(Job):
    LEASE = timedelta(minutes=2)
    MOST_ATTEMPTS = 2

    questionnaire = models.CharField(max_length=20)
    recipe = models.CharField(max_length=20)
    seed = models.PositiveIntegerField()
    requested_by = models.ForeignKey(User, models.PROTECT)
    stage = models.CharField(max_length=100, default="")
    progress = models.FloatField(default=0)
    error = models.TextField(default="")
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)

    class Meta(Job.Meta):
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(fields=["questionnaire"], condition=models.Q(status__in=OPEN), name="one_open_run")
        ]
