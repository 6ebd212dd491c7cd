"""What there is to train on, counted before anything runs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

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
    selection: monitoring.Selection | None  # of every clinic, since one model serves them all
    upload: Upload | None  # the latest, even if it is unread or unreadable
    counts: dict[Source, Held]

    @classmethod
    def of(cls, questionnaire: Questionnaire) -> Self:
        selection = None if questionnaire.research else monitoring.selection(Patient.objects.all())
        upload, counts = Upload.objects.filter(questionnaire=questionnaire.name).first(), {}
        if selection:
            counts[Source.CLINIC] = Held(selection.tested.people, selection.cases)
        if upload and upload.status == Status.DONE:
            counts[Source.FILE] = Held(upload.rows, upload.cases)
        # The shipped model was trained on all of it, so it need not be here to be counted.
        if (
            shipped := TrainedModel.objects.filter(questionnaire=questionnaire.name, shipped=True)
            .order_by("created_at")
            .last()
        ):
            counts[Source.PUBLIC] = Held(*(shipped.about["trained_on"][name] for name in ("people", "cases")))
        return cls(questionnaire, selection, upload, counts)

    @property
    def own(self) -> list[Source]:
        return [source for source, held in self.counts.items() if held.rows and source is not Source.PUBLIC]

    def total(self, sources: list[Source]) -> Held:
        held = [self.counts.get(source, Held(0, 0)) for source in sources]
        return Held(sum(one.rows for one in held), sum(one.cases for one in held))

    def shortfall(self, depth: Depth, sources: list[Source]) -> str:
        return "" if Source.PUBLIC in sources else shortfall(depth, *self.total(sources))

    def advised(self, sources: list[Source]) -> Depth:
        if Source.PUBLIC in sources:
            return Depth.AFRESH
        deeper = self.total(sources).cases >= FINE_TUNE_FROM and not self.shortfall(Depth.FINE_TUNE, sources)
        return Depth.FINE_TUNE if deeper else Depth.RECALIBRATE
