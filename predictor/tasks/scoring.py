"""Scores what is waiting: the model, the severity grade, LIME and the chart."""

import faulthandler
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils import translation

from predictor import chart
from predictor.actions import jobs, results
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.outcome import Outcome
from predictor.ml import explain  # noqa: F401  Loaded now, so that the first patient does not wait for it.
from predictor.models import Result, Status

from . import stored_models

BATCH = 32
WHILE_QUIET = 16  # a patient who comes meanwhile waits for no more than these
GATHER_SECONDS = 0.06  # after a batch, so that a steady stream is scored a few at a time, which is much less work
STANDARD_ERROR = 2
logger = logging.getLogger(__name__)


def prepare() -> None:
    stored_models.store_shipped()
    stored_models.loaded(SCREENING.name)


def drain() -> None:
    while (claimed := jobs.claim(Result, BATCH)) is not None:
        if _score_all(claimed) < BATCH:
            time.sleep(GATHER_SECONDS)


def explain_a_few() -> bool:
    """Of the imported results. False if none waits."""
    if (claimed := jobs.claim(Result, WHILE_QUIET, Status.HELD)) is not None:
        _score_all(claimed)
    return claimed is not None


def _score_all(claimed: QuerySet[Result]) -> int:
    # In reverse order of name, patients' own forms come first.
    waiting = claimed.select_related("assessment").order_by("-assessment__questionnaire", "created_at")
    for _, batch in groupby(waiting, lambda result: (result.assessment.questionnaire, result.model_id)):
        _score_apart_on_failure(list(batch))
    return len(waiting)


def reclaim() -> None:
    for result in jobs.abandoned(Result).select_related("assessment"):
        results.retry_or_give_up(result=result)


def _score_apart_on_failure(batch: list[Result]) -> None:
    try:
        _score(batch)
    except OperationalError, InterfaceError:
        raise  # The database's trouble, not these assessments'. Their leases will run out.
    except Exception:
        if len(batch) == 1:
            logger.exception("Could not score assessment %s", batch[0].assessment_id)
            results.retry_or_give_up(result=batch[0])
        else:
            for result in batch:
                _score_apart_on_failure([result])


@contextmanager
def _within_the_lease() -> Iterator[None]:
    """Native code that hangs cannot be interrupted. So the process ends, with a traceback, and is replaced."""
    faulthandler.dump_traceback_later(Result.LEASE.total_seconds(), exit=True, file=STANDARD_ERROR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _score(batch: list[Result]) -> None:
    """An imported result has its chance already, and the model that gave it explains it."""
    questionnaire, earlier = batch[0].assessment.form, batch[0].model_id
    stored, model = stored_models.loaded(questionnaire.name, earlier)
    cases = [(result.assessment.answers, result.outcome.findings) for result in batch]
    with _within_the_lease():
        predictions = model.predict(cases, explain=True)
    scored = []
    for result, (answers, findings), prediction in zip(batch, cases, predictions, strict=True):
        svg = ""
        if prediction.explanation and prediction.p_diabetes is not None:
            with translation.override(result.assessment.language):
                svg = chart.draw(prediction.explanation, prediction.p_diabetes, answers, questionnaire)
        scored.append((result, Outcome(findings, prediction), svg))
    if earlier:
        results.add_explanations(scored)
    else:
        results.store(scored, stored)
