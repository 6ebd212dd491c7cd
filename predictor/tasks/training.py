"""Runs the retraining that an administrator asked for."""

import logging
import time

from django.conf import settings

from predictor.actions import jobs, training
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.ml.downloads import DataError
from predictor.models import TrainingRun

REPORT_SECONDS = 0.5
logger = logging.getLogger(__name__)


class LostClaim(Exception):
    """The lease ran out, and the run is another worker's now."""


def prepare() -> None:
    """Nothing: torch is loaded when a run needs it, so that an idle worker stays small."""


def drain() -> None:
    while (claimed := jobs.claim(TrainingRun, 1)) is not None:
        for run in claimed:
            try:
                _train(run)
            except LostClaim:
                logger.warning("Training run %s was taken over by another worker", run.pk)
            except Exception:
                logger.exception("Training run %s failed", run.pk)
                training.fail(run=run, error="Something unexpected went wrong. The worker's log has the details.")


def reclaim() -> None:
    for run in jobs.abandoned(TrainingRun):
        training.fail(run=run, error="The worker stopped in the middle of this run, twice.", retry=True)


def _train(run: TrainingRun) -> None:
    from predictor.ml import nhanes, nhanes_files, public_data, research_training
    from predictor.ml import training as screening_training
    from predictor.ml.model_file import read_metadata

    questionnaire, folder, reported = QUESTIONNAIRES[run.questionnaire], settings.DATASETS, 0.0

    def report(stage: str, progress: float) -> None:
        if not jobs.update(run, stage=stage, progress=progress):
            raise LostClaim

    def progress(done: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_SECONDS:  # an epoch on a small file takes milliseconds
            report("Training", 0.1 + 0.89 * done)
            reported = time.monotonic()

    try:
        public_data.download(questionnaire, folder, lambda name: report(f"Downloading {name}", 0))
        report("Reading the data", 0.02)
        if questionnaire.research:
            data = public_data.load(questionnaire, folder)
            content = research_training.train(data, run.recipe, run.seed, progress).to_bytes()
        else:
            cycles = list(nhanes_files.CYCLES)
            subjects, source = nhanes.load(folder, cycles), nhanes_files.describe(cycles)
            content = screening_training.train(subjects, source, run.recipe, run.seed, progress).to_bytes()
    except DataError as error:
        training.fail(run=run, error=str(error))
    else:
        training.finish(run=run, content=content, metadata=read_metadata(content))
