"""Scores what is waiting: the model, the severity grade, LIME and the chart."""

import logging
from functools import lru_cache
from itertools import groupby
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.utils import translation

from predictor import chart
from predictor.actions import jobs, results
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.outcome import Outcome
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.ml import explain  # noqa: F401  Loaded now, so that the first patient does not wait for it.
from predictor.ml.loading import AnyModel, load
from predictor.models import Result, TrainedModel

from . import stored_models

BATCH = 32
logger = logging.getLogger(__name__)


def prepare() -> None:
    stored_models.store_shipped()
    _active(SCREENING.name)


def drain() -> None:
    while (claimed := jobs.claim(Result, BATCH)) is not None:
        # In reverse order of name, patients' own forms come first.
        waiting = claimed.select_related("assessment").order_by("-assessment__questionnaire", "created_at")
        for _, batch in groupby(waiting, lambda result: result.assessment.questionnaire):
            _score_apart_on_failure(list(batch))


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
    questionnaire = batch[0].assessment.form
    stored, model = _active(questionnaire.name)
    cases = [(result.assessment.answers, result.outcome.findings) for result in batch]
    for result, (answers, findings), prediction in zip(batch, cases, model.predict(cases, explain=True), strict=True):
        svg = ""
        if prediction.explanation and prediction.p_diabetes is not None:
            with translation.override(result.assessment.language):
                svg = chart.draw(prediction.explanation, prediction.p_diabetes, answers, questionnaire)
        results.store(result=result, outcome=Outcome(findings, prediction), chart=svg, model=stored)


def _active(questionnaire: str) -> tuple[TrainedModel, AnyModel]:
    stored = TrainedModel.objects.in_use(questionnaire).only("pk").get()
    return stored, _load(stored.pk)


@lru_cache(maxsize=len(QUESTIONNAIRES))
def _load(model_id: UUID) -> AnyModel:
    return load(bytes(TrainedModel.objects.get(pk=model_id).file))
