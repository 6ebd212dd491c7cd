"""Scores what is waiting: the CGRU, the severity grade, LIME and the chart."""

import logging
from functools import lru_cache
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.utils import translation

from predictor.actions import jobs, results, training
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.outcome import Outcome
from predictor.ml import explain  # noqa: F401  Loaded now, so that the first patient does not wait for it.
from predictor.ml.model import SHIPPED, Model, read_metadata
from predictor.models import Result, TrainedModel

from . import chart

BATCH = 32
logger = logging.getLogger(__name__)


def prepare() -> None:
    content = SHIPPED.read_bytes()
    training.store_model(content=content, metadata=read_metadata(content), shipped=True)
    _active()


def drain() -> None:
    while (claimed := jobs.claim(Result, BATCH)) is not None:
        if batch := list(claimed.select_related("assessment").order_by("created_at")):
            _score_apart_on_failure(batch)


def reclaim() -> None:
    for result in jobs.abandoned(Result).select_related("assessment"):
        results.retry_or_give_up(result=result)


def _score_apart_on_failure(batch: list[Result]) -> None:
    try:
        _score(batch)
    except (OperationalError, InterfaceError):
        raise  # The database's trouble, not these assessments'. Their leases will run out.
    except Exception:
        if len(batch) == 1:
            logger.exception("Could not score assessment %s", batch[0].assessment_id)
            results.retry_or_give_up(result=batch[0])
        else:
            for result in batch:
                _score_apart_on_failure([result])


def _score(batch: list[Result]) -> None:
    stored, model = _active()
    cases = [(result.assessment.answers, result.outcome.findings) for result in batch]
    for result, (answers, findings), prediction in zip(batch, cases, model.predict(cases, explain=True), strict=True):
        svg = ""
        if prediction.explanation and prediction.p_diabetes is not None:
            with translation.override(result.assessment.language):
                svg = chart.draw(prediction.explanation, prediction.p_diabetes, answers)
        results.store(result=result, outcome=Outcome(findings, prediction), chart=svg, model=stored)


def _active() -> tuple[TrainedModel, Model]:
    stored = TrainedModel.objects.only("pk").get(questionnaire=SCREENING.name, active=True)
    return stored, _load(stored.pk)


@lru_cache(maxsize=1)
def _load(model_id: UUID) -> Model:
    return Model.from_bytes(bytes(TrainedModel.objects.get(pk=model_id).file))
