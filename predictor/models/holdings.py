"""What there is to train on, counted before anything runs."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from django.db.models import Count, Q

from predictor.clinical.fields import Questionnaire
from predictor.clinical.retraining import FINE_TUNE_FROM, Depth, Source, shortfall

from . import monitoring
from .jobs import Status
from .patients import Patient
from .trained_models import TrainedModel
from .training import Upload


class Held(NamedTuple):
    rows: int
    cases: int


@dataclass(frozen=True)
class Holdings:
    questionnaire: Questionnaire
    active: TrainedModel | None
    selection: monitoring.Selection | None  # of every clinic, since one model serves them all
    upload: Upload | None  # the latest, even if it is unread or unreadable
    counts: dict[Source, Held]
    new: Held | None  # of the clinics' people, where the active model has learned from the earlier ones

    @classmethod
    def of(cls, questionnaire: Questionnaire) -> Self:
        selection = None if questionnaire.research else monitoring.selection(Patient.objects.all())
        upload, counts = Upload.objects.filter(questionnaire=questionnaire.name).first(), {}
        if selection:
            counts[Source.CLINIC] = Held(selection.tested.people, selection.cases)
        if upload and upload.status == Status.DONE:
            counts[Source.FILE] = Held(upload.rows, upload.cases)
        # The shipped model was trained on all of it, so it need not be here to be counted.
        stored = TrainedModel.objects.filter(questionnaire=questionnaire.name)
        if shipped := stored.filter(shipped=True).order_by("created_at").last():
            counts[Source.PUBLIC] = Held(*(shipped.about["trained_on"][name] for name in ("people", "cases")))
        new, active = None, TrainedModel.objects.in_use(questionnaire.name).first()
        if active and (read_at := active.about.get("read_at")):
            since = Patient.objects.filter(found_at__gt=datetime.fromtimestamp(read_at, UTC))
            new = Held(**since.aggregate(rows=Count("pk"), cases=Count("pk", filter=Q(found=True))))
        return cls(questionnaire, active, selection, upload, counts, new)

    @property
    def own(self) -> list[Source]:
        return [source for source, held in self.counts.items() if held.rows and source is not Source.PUBLIC]

    def total(self, depth: Depth, sources: list[Source]) -> Held:
        counts = self.counts | ({Source.CLINIC: self.new} if self.new and depth is not Depth.AFRESH else {})
        held = [counts.get(source, Held(0, 0)) for source in sources]
        return Held(sum(one.rows for one in held), sum(one.cases for one in held))

    def shortfall(self, depth: Depth, sources: list[Source]) -> str:
        why = "" if Source.PUBLIC in sources else shortfall(depth, *self.total(depth, sources))
        fewer = self.total(depth, sources) != self.total(Depth.AFRESH, sources)
        return why + " Those whom the active model has learned from do not count." * bool(why and fewer)

    def advised(self, sources: list[Source]) -> Depth:
        if Source.PUBLIC in sources:
            return Depth.AFRESH
        deeper = self.total(Depth.FINE_TUNE, sources).cases >= FINE_TUNE_FROM and not self.shortfall(
            Depth.FINE_TUNE, sources
        )
        return Depth.FINE_TUNE if deeper else Depth.RECALIBRATE
