from datetime import timedelta
from typing import Any, Self

from django.db import models
from django.utils.http import content_disposition_header

from predictor.clinical.fields import Questionnaire
from predictor.clinical.questionnaires import QUESTIONNAIRES, trained_on
from predictor.clinical.retraining import DONE, Verdict
from predictor.installed import MODEL_FORMAT

from .audit import AuditEntry, kind_of
from .base import Record
from .jobs import OPEN, Job, Status

ACTIVATED = "activated a model"  # in the audit trail


class TrainedModelQuerySet(models.QuerySet["TrainedModel"]):
    def in_use(self, questionnaire: str) -> Self:
        return self.filter(questionnaire=questionnaire, active=True)

    def never_used(self) -> Self:
        """Only the audit trail knows that a model was active once it has been rolled back from.

        A shipped model does not count, since the next worker to start would store it again.
        """
        once_active = AuditEntry.objects.filter(kind=kind_of(ACTIVATED), action=ACTIVATED)
        results = TrainedModel.objects.filter(pk=models.OuterRef("pk"), result__isnull=False)
        candidates = self.filter(~models.Exists(results), shipped=False, active=False, activated_at=None)
        return candidates.exclude(pk__in=once_active.values("subject_id"))


class WithoutFile(models.Manager.from_queryset(TrainedModelQuerySet)):  # type: ignore[misc]
    def get_queryset(self) -> TrainedModelQuerySet:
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
    activated_at = models.DateTimeField(null=True)  # None again once it has been rolled back from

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
        return bool(self.metadata["format"] == MODEL_FORMAT and self.form.still_asks(self.metadata["fields"]))

    @property
    def about(self) -> dict[str, Any]:
        return dict(self.metadata["about"])

    @property
    def trained_on(self) -> str:
        return trained_on(self.about)

    @property
    def made(self) -> str:
        return "shipped with the product" if self.shipped else DONE[self.about["trained_on"]["depth"]]

    @property
    def download_headers(self) -> dict[str, Any]:
        named = content_disposition_header(True, f"{self.questionnaire}-{self}.safetensors")
        return {"Content-Type": "application/octet-stream", "Content-Disposition": named}

    def comparison(self) -> Comparison | None:
        """The latest with the model that is active now."""
        return self.comparisons.filter(against__active=True).first()


class WorkerJob(Job):
    """For the training worker, which renews the lease while it lives."""

    LEASE = timedelta(seconds=30)
    MOST_ATTEMPTS = 2

    error = models.TextField(default="")

    class Meta(Job.Meta):
        abstract = True
        ordering = ["-created_at"]


class Comparison(WorkerJob):
    """A candidate beside the model that was active. Its report is `ml.judging.judge`'s."""

    candidate = models.ForeignKey(TrainedModel, models.CASCADE, related_name="comparisons")
    against = models.ForeignKey(TrainedModel, models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=20, default="")
    report = models.JSONField(default=dict)

    class Meta(WorkerJob.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["candidate", "against"], condition=models.Q(status__in=OPEN), name="one_open_comparison"
            )
        ]

    @property
    def can_be_retried(self) -> bool:
        return self.against.active

    @property
    def refusal(self) -> str:
        """Why patients may not be given the candidate's results. Empty if they may."""
        if self.status != Status.DONE:
            return "It has not been compared with the active model yet."
        reasons = [words for verdict, words in self.report["findings"] if verdict == Verdict.WORSE]
        reasons += [
            f"It fails the check “{name}”. {found}" for name, passed, found in self.report["checks"] if not passed
        ]
        return " ".join(reasons)
