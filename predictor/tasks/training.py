"""Runs the retraining that an administrator asked for."""

import logging

from django.conf import settings

from predictor.actions import jobs, training
from predictor.models import TrainingRun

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
    from predictor.ml import nhanes, nhanes_files
    from predictor.ml.model import read_metadata
    from predictor.ml.training import train

    def report(stage: str, progress: float) -> None:
        if not jobs.update(run, stage=stage, progress=progress):
            raise LostClaim

    cycles = list(nhanes_files.CYCLES)
    try:
        files = nhanes_files.all_files()
        nhanes_files.download(settings.DATASETS, files, lambda file: report(f"Downloading NHANES: {file.name}", 0))
        report("Reading NHANES", 0.02)
        subjects = nhanes.load(settings.DATASETS, cycles)
        model = train(
            subjects, nhanes_files.describe(cycles), run.seed, lambda done: report("Training", 0.1 + 0.89 * done)
        )
    except nhanes_files.DataError as error:
        training.fail(run=run, error=str(error))
    else:
        content = model.to_bytes()
        training.finish(run=run, content=content, metadata=read_metadata(content))
