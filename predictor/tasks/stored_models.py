"""The models in the database, for workers and commands."""

from functools import lru_cache
from uuid import UUID

from predictor import installed
from predictor.actions import trained_models
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.ml.loading import AnyModel, load
from predictor.ml.model_file import read_metadata
from predictor.models import TrainedModel


def store_shipped() -> None:
    for name in QUESTIONNAIRES:
        content = installed.shipped(name).read_bytes()
        trained_models.store(content=content, metadata=read_metadata(content), shipped=True)


def active(questionnaire: str) -> TrainedModel:
    """Even if no scoring worker has started since the product was installed or upgraded."""
    store_shipped()
    return TrainedModel.objects.in_use(questionnaire).get()


def loaded(questionnaire: str, model_id: UUID | None = None) -> tuple[TrainedModel, AnyModel]:
    """The one named, or else the active one."""
    found = TrainedModel.objects.filter(pk=model_id) if model_id else TrainedModel.objects.in_use(questionnaire)
    stored = found.only("pk").get()
    return stored, _load(stored.pk)


@lru_cache(maxsize=len(QUESTIONNAIRES))
def _load(model_id: UUID) -> AnyModel:
    return load(bytes(TrainedModel.objects.get(pk=model_id).file))
