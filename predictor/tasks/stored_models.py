"""The models in the database, for workers and commands."""

from predictor import installed
from predictor.actions import trained_models
from predictor.clinical.questionnaires import QUESTIONNAIRES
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
