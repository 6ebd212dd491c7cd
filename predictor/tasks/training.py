"""The training queue: imports, reading uploads, comparing models and retraining.

Model code is imported when a job needs it, since each job's process starts afresh.
"""

import gc
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from django.conf import settings
from django.db import DatabaseError, connection

from predictor.actions import imports, jobs, trained_models, training, uploads
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import Depth, Source
from predictor.exchange.conventions import DateOrder
from predictor.exchange.people import PeopleFile
from predictor.exchange.sheets import UnreadableFile
from predictor.ml.downloads import DataError
from predictor.ml.progress import Progress
from predictor.models import Comparison, Import, TrainingRun, Upload
from predictor.models.trained_models import WorkerJob

from . import importing
from .watching import LostClaim, Reporter

if TYPE_CHECKING:
    from predictor.ml.labelled import Labelled

MOST_UPLOADED_ROWS = 150_000
BEAT_SECONDS = 5
logger = logging.getLogger(__name__)


def prepare() -> None:
    gc.set_threshold(100_000)  # at the usual 700, collecting takes a fifth of a recalibration's time
    if hasattr(os, "nice"):
        os.nice(10)  # where cores are short, patients' results go first


def drain(kinds: Sequence[type[WorkerJob]] = (Import, Upload, Comparison, TrainingRun)) -> None:
    while (claimed := next((found for kind in kinds if (found := jobs.claim(kind, 1)) is not None), None)) is not None:
        for job in claimed:
            try:
                with _keeping_the_lease(job):
                    WORK[type(job)](job)
            except (DataError, trained_models.Refused) as error:
                _fail(job=job, error=str(error))
            except LostClaim:
                logger.info("Job %s was cancelled, or taken over by another worker", job.pk)
            except Exception:
                logger.exception("Job %s failed", job.pk)
                _fail(job=job, error="Something unexpected went wrong. The worker's log has the details.")


def reclaim() -> None:
    for kind in WORK:
        for job in jobs.abandoned(kind):
            _fail(job=job, error="The worker stopped in the middle of this, twice.", retry=True)
    uploads.remove_forgotten()
    imports.remove_forgotten()


def _fail(*, job: WorkerJob, error: str, retry: bool = False) -> None:
    if isinstance(job, Import):
        imports.fail(job=job, error=error, retry=retry)
    else:
        training.fail(job=job, error=error, retry=retry)


@contextmanager
def _keeping_the_lease(job: WorkerJob) -> Iterator[None]:
    """So that the lease can be short, however long a download or an epoch takes."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(BEAT_SECONDS):
            with suppress(DatabaseError):
                jobs.update(job)
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _read_upload(upload: Upload) -> None:
    if upload.questionnaire:
        file = _labelled(upload)
        uploads.counted(upload=upload, rows=file.rows, cases=file.cases, notes=file.notes)
        return
    from predictor.ml.loading import load
    from predictor.ml.model_file import ModelError, read_metadata

    from . import stored_models

    try:
        load(content := upload.read())
    except ModelError as error:
        raise DataError(f"Cannot use {upload.name}. {error}") from error
    stored_models.store_shipped()  # so that there is an active model to compare it with
    uploads.store_as_model(upload=upload, content=content, metadata=read_metadata(content))


def _labelled(upload: Upload) -> Labelled:
    from predictor.ml import labelled

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "upload" + Path(upload.name).suffix[:10])).write_bytes(upload.read())
        try:
            order = cast(DateOrder | None, upload.dates or None)
            file = PeopleFile(path, date.today(), order, QUESTIONNAIRES[upload.questionnaire], MOST_UPLOADED_ROWS)
        except UnreadableFile as error:
            raise DataError(f"Cannot read {upload.name}. {error}") from error
    return labelled.read(file, upload.name)


def _compare(comparison: Comparison) -> None:
    from predictor.ml.loading import load

    from . import clinic_data

    candidate, active = (load(bytes(one.file)) for one in (comparison.candidate, comparison.against))
    trained_models.finish_comparison(comparison=comparison, report=clinic_data.compare(candidate, active, None))


def _train(run: TrainingRun) -> None:
    progress = Progress(reporter := Reporter(run))
    progress.part(0, 1, "Getting ready")
    from predictor.ml import retraining
    from predictor.ml.loading import load
    from predictor.ml.model_file import read_metadata

    from . import clinic_data, stored_models

    if public := Source.PUBLIC in run.data:
        from predictor.ml import public_data

        public_data.download(run.form, settings.DATASETS, progress)
    if Source.FILE in run.data and not run.upload:
        raise DataError("The uploaded file has been removed. Upload it again.")
    reporter.start_again()
    reading = progress.part(0, 0.03, "Reading your data")
    file, clinic = _labelled(run.upload) if run.upload else None, None
    if Source.CLINIC in run.data:
        clinic = clinic_data.read(reading)
    folder = settings.DATASETS if public else None
    plan = retraining.Plan(run.form, Depth(run.depth), run.recipe, run.seed, clinic, file, folder)
    stored = stored_models.active(run.questionnaire)
    model, trial = retraining.make(plan, active := load(bytes(stored.file)), progress.part(0.03, 0.97))
    progress.part(0.97, 1, "Comparing it with the active model")
    content = model.to_bytes()
    report = clinic_data.compare(load(content), active, trial, clinic)
    training.finish(run=run, content=content, metadata=read_metadata(content), against=stored, report=report)


WORK: dict[type[WorkerJob], Callable[[Any], None]] = {
    Import: importing.run,
    Upload: _read_upload,
    Comparison: _compare,
    TrainingRun: _train,
}
