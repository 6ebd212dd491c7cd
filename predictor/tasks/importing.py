"""Goes through an import's file, for its preview or to store it."""

import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from django.db import transaction

from predictor.actions import imports
from predictor.actions.assessments import Request
from predictor.actions.batches import Batch, Overtaken
from predictor.clinical.catalogue import SCREENING
from predictor.exchange.patient_list import Choices, PatientList
from predictor.exchange.sheets import UnreadableFile
from predictor.forms import arrivals
from predictor.ml.downloads import DataError
from predictor.models import Assessment, AuditEntry, Import, Patient, RejectedRow, Result
from predictor.models.bulk import Rows, renew_statistics

from .watching import LostClaim

BATCH = 500  # rows to a transaction
MANY = 2000  # rows
MOST_TRIES = 5  # for one person, whose record keeps changing
Person = list[int]  # the indices of their rows


def run(job: Import) -> None:
    file = _open(job)
    understood = {name: getattr(file, name) for name in ("questions", "unclear_dates", "undated")}
    understood |= {"columns": file.described(), "rows": len(file.table.rows)}
    if not imports.begin(job=job, headings=[] if file.questions else file.headings_to_return(), **understood):
        raise LostClaim
    if not file.questions:
        if job.confirmed:
            from . import stored_models

            stored_models.store_shipped()
        for people in _batches(file.by_person(), job.rows_done):
            _in_halves_if_overtaken(job, file, people)
    imports.finish(job=job, stored=job.confirmed and not file.questions)
    if job.confirmed and job.rows_done >= MANY:
        renew_statistics(Patient, Assessment, Result, AuditEntry)


def _open(job: Import) -> PatientList:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "upload" + Path(job.name).suffix[:10])).open("wb") as file:
            parts = job.parts.order_by("pk").values_list("content", flat=True)
            file.writelines(map(zlib.decompress, parts.iterator(chunk_size=5)))
        try:
            return PatientList(path, job.clinic.today(), Choices(**job.choices))
        except UnreadableFile as error:
            raise DataError(f"Cannot read {job.name}. {error}") from error


def _batches(people: list[Person], rows_done: int) -> Iterator[list[Person]]:
    """Nobody's rows are split between two, so a preview needs no memory of earlier batches."""
    batch, rows = [], 0
    for person in people:
        if rows_done > 0:
            rows_done -= len(person)
            continue
        batch.append(person)
        if (rows := rows + len(person)) >= BATCH:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _in_halves_if_overtaken(job: Import, file: PatientList, people: Sequence[Person], tries: int = 1) -> None:
    try:
        _take(job, file, people)
    except Overtaken:
        if tries == MOST_TRIES:
            raise
        for half in filter(None, (people[: len(people) // 2], people[len(people) // 2 :])):
            _in_halves_if_overtaken(job, file, half, tries + (len(people) == 1))


def _take(job: Import, file: PatientList, people: Sequence[Person]) -> None:
    batch = Batch(job.clinic, Request(Assessment.Source.IMPORT, "", job.created_by, job.sha256))
    verdicts = arrivals.take([arrival for person in people for arrival in file.arrivals(person)], batch)
    counts = Counter(verdict.kind for verdict in verdicts)
    counts["alerts"] = sum(assessment.rings for assessment in batch.assessments)
    counts["other_details"] = sum(verdict.other_details for verdict in verdicts)
    rejects = Rows([
        RejectedRow(
            job=job,
            line=file.table.lines[index],
            cells=file.cells_to_return(index),
            problem=file.in_words(verdict.problems),
            urgency_rank=verdict.urgency.rank if verdict.urgency else 0,
        )
        for index, verdict in zip((index for person in people for index in person), verdicts, strict=True)
        if verdict.problems
    ])  # fmt: skip
    with _storing(job, batch) if job.confirmed else transaction.atomic():
        if not imports.advance(job=job, counts=counts):
            raise LostClaim
        rejects.write()


def _storing(job: Import, batch: Batch) -> AbstractContextManager[None]:
    from . import stored_models

    stored, model = stored_models.loaded(SCREENING.name)
    batch.score(partial(model.predict, explain=False), stored, job)
    return batch.storing()
