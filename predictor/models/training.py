import zlib
from datetime import timedelta

from django.db import models
from django.utils import timezone

from predictor.clinical.fields import Questionnaire
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import OFFERS, Depth, Source

from .clinics import User
from .jobs import OPEN, Status
from .trained_models import TrainedModel, WorkerJob


class WithoutContent(models.Manager["Upload"]):
    def get_queryset(self) -> models.QuerySet[Upload]:
        return super().get_queryset().defer("content")


class Upload(WorkerJob):
    """A labelled file or a model file, and the job of reading it. Its content goes as soon as nothing needs it."""

    KEPT = timedelta(days=1)

    name = models.CharField(max_length=100)
    content = models.BinaryField()  # compressed, which keeps the web process small and the write short
    questionnaire = models.CharField(max_length=20, default="")  # empty for a model file, which names its own
    dates = models.CharField(max_length=3, default="")
    rows = models.PositiveIntegerField(default=0)
    cases = models.PositiveIntegerField(default=0)
    notes = models.JSONField(default=list)  # what was left out
    model = models.ForeignKey(TrainedModel, models.CASCADE, null=True, related_name="+")

    objects = WithoutContent()

    def __str__(self) -> str:
        return str(self.pk)

    def read(self) -> bytes:
        return zlib.decompress(self.content)


class TrainingRun(WorkerJob):
    questionnaire = models.CharField(max_length=20)
    recipe = models.CharField(max_length=20)
    depth = models.CharField(max_length=12, default=Depth.AFRESH.value)
    data = models.JSONField(default=list)  # each a `Source`
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="runs")
    seed = models.PositiveIntegerField()
    requested_by = models.ForeignKey(User, models.PROTECT)
    stage = models.CharField(max_length=100, default="")
    progress = models.FloatField(default=0)
    expected_at = models.DateTimeField(null=True)  # its end
    curves = models.JSONField(default=list)  # [stage, each epoch's losses] for each fit
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)

    class Meta(WorkerJob.Meta):
        constraints = [
            models.UniqueConstraint(fields=["questionnaire"], condition=models.Q(status__in=OPEN), name="one_open_run")
        ]

    @property
    def form(self) -> Questionnaire:
        return QUESTIONNAIRES[self.questionnaire]

    @property
    def title(self) -> str:
        return OFFERS[Depth(self.depth)].title

    @property
    def can_be_retried(self) -> bool:
        return Source.FILE not in self.data  # its file was deleted when it failed

    @property
    def seconds_left(self) -> int | None:
        if self.status != Status.RUNNING or not self.expected_at:
            return None
        return max(1, round((self.expected_at - timezone.now()).total_seconds()))
