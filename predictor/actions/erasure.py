"""Erases a person from every table. The audit trail keeps their ID, which then leads nowhere."""

import logging
from contextlib import suppress

from django.db import OperationalError, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from diabetesapp import home
from predictor.models import (
    Assessment,
    Entry,
    Import,
    ImportPart,
    Patient,
    RejectedRow,
    Status,
    TrainingRun,
    Upload,
    User,
)
from predictor.models.jobs import OPEN

from . import patients, traces
from .audit import audit, audit_each

logger = logging.getLogger(__name__)

ERASED = "erased a patient"
NAME_REMOVED = "A file whose name was erased"
ERROR_REMOVED = "The reason was erased, because it may have named someone."
LARGEST_REWRITTEN = 200_000_000  # bytes of SQLite. Every write waits while the file is rewritten
READERS_WAIT_MS = 3000


def open_imports(patient: Patient) -> QuerySet[Import]:
    """Their files cannot be searched without a worker, so any of them may hold the person."""
    return Import.objects.filter(clinic=patient.clinic_id, finished_at=None)


def labelled_uploads() -> QuerySet[Upload]:
    return Upload.objects.exclude(questionnaire="")


def runs_on_uploads() -> QuerySet[TrainingRun]:
    return TrainingRun.objects.filter(upload__isnull=False, status__in=OPEN)


def erase(*, patient: Patient, by: User | None) -> None:
    """With every record that is merged with theirs. It does nothing for someone who is erased already."""
    imports = Import.objects.filter(clinic=patient.clinic_id)
    # Reading every rejected row can take seconds, so it is done before any lock is held.
    settled = list(imports.exclude(finished_at=None).values_list("pk", flat=True))
    if not (before := _records(patient)):
        return
    rejects = _rejects(traces.Traces(before), imports.filter(pk__in=settled))
    if connection.vendor == "sqlite":
        _pragma("secure_delete = ON")
    with suppress(Patient.DoesNotExist), transaction.atomic():
        records = _records(patients.lock(patient.pk))
        person = traces.Traces(records)
        if _revisions(records) != _revisions(before):
            settled = []
        _cancel_imports(patient, by)
        rejects += _rejects(person, imports.exclude(pk__in=settled))
        RejectedRow.objects.filter(pk__in=rejects).delete()
        _scrub_imports(person, imports)
        _delete_uploads(person, by)
        audit_each(by, ERASED, records)
        _delete_records(records)
        transaction.on_commit(_delete_automatic_copies, robust=True)
        transaction.on_commit(_leave_no_bytes, robust=True)


def drop_every_upload() -> None:
    """After a restore, for someone whom only a file may hold. Their details are gone, so no file can be searched."""
    Import.objects.filter(finished_at=None).update(status=Status.CANCELLED, finished_at=timezone.now())
    for job in Import.objects.all():
        Import.objects.filter(pk=job.pk).update(**job.without_quotations())
    runs_on_uploads().update(status=Status.CANCELLED, finished_at=timezone.now())
    for rows in (ImportPart.objects.all(), RejectedRow.objects.all(), labelled_uploads()):
        rows.delete()


def _records(patient: Patient) -> list[Patient]:
    """As they are stored now."""
    if not (stored := Patient.objects.filter(pk=patient.pk).first()):
        return []
    return [stored.current, *stored.current.aliases.all()]


def _revisions(records: list[Patient]) -> set[tuple[object, int]]:
    return {(one.pk, one.revision) for one in records}


def _rejects(person: traces.Traces, jobs: QuerySet[Import]) -> list[int]:
    return [row.pk for row, holds in traces.rejected_rows(jobs) if person.may_be_in(row, holds)]


def _cancel_imports(patient: Patient, by: User | None) -> None:
    """A worker that has one finds that it has lost its claim, and stores no more of it."""
    jobs = list(open_imports(patient).select_for_update())
    Import.objects.filter(pk__in=[job.pk for job in jobs]).update(status=Status.CANCELLED, finished_at=timezone.now())
    audit_each(by, "cancelled an import", jobs)
    RejectedRow.objects.filter(job__in=[job for job in jobs if not (job.confirmed and job.rows_done)]).delete()
    ImportPart.objects.filter(job__clinic=patient.clinic_id, job__finished_at__isnull=False).delete()


def _scrub_imports(person: traces.Traces, jobs: QuerySet[Import]) -> None:
    for job in jobs.exclude(finished_at=None):
        kept, columns = job.without_quotations(), job.columns
        # In a file with no header, someone's row is taken for one.
        if person.is_named_in([*job.headings, *(one["heading"] for one in columns), *job.choices.get("columns", ())]):
            kept |= {"columns": [], "headings": [], "choices": {}}
            job.rejects.all().delete()
        if person.mentioned_in(job.name):
            kept["name"] = NAME_REMOVED
        if person.mentioned_in(job.error):
            kept["error"] = ERROR_REMOVED
        if any(getattr(job, name) != value for name, value in kept.items()):
            Import.objects.filter(pk=job.pk).update(**kept)


def _delete_uploads(person: traces.Traces, by: User | None) -> None:
    uploads = list(labelled_uploads().select_for_update())  # a run that is starting takes this lock too
    audit_each(by, "cancelled a training run", runs_on_uploads())
    runs_on_uploads().update(status=Status.CANCELLED, finished_at=timezone.now())
    for upload in uploads:
        audit(by, "removed an uploaded file", upload)
        upload.delete()
    quoting = [pk for pk, error in TrainingRun.objects.values_list("pk", "error") if person.mentioned_in(error)]
    TrainingRun.objects.filter(pk__in=quoting).update(error=ERROR_REMOVED)


def _delete_records(records: list[Patient]) -> None:
    """In the order that the protecting keys allow. Results, links and duplicates go with what they belong to."""
    theirs = Q(patient__in=records) | Q(came_from__in=records)
    Entry.objects.filter(theirs).delete()
    Assessment.objects.filter(theirs).delete()
    for record in reversed(records):
        Patient.objects.filter(pk=record.pk).delete()


def _delete_automatic_copies() -> None:
    for beginning in (home.BEFORE_UPGRADE, home.BEFORE_RESTORE):
        for copy in home.folder().glob(f"{beginning}*"):
            copy.unlink(missing_ok=True)


def _leave_no_bytes() -> None:
    """`secure_delete` zeroes a row, but not the copies left in pages that it was moved out of, or in the log."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    if _pragma("page_count") * _pragma("page_size") <= LARGEST_REWRITTEN:
        try:
            with connection.cursor() as cursor:
                cursor.execute("VACUUM")
        except OperationalError as error:
            logger.warning("The database file was not rewritten after an erasure: %s", error)
    usual = _pragma("busy_timeout")
    _pragma(f"busy_timeout = {READERS_WAIT_MS}")  # writers wait for as long as the checkpoint does
    try:
        if _pragma("wal_checkpoint(TRUNCATE)"):
            logger.warning("The database's log was in use after an erasure, so it holds erased rows until it is reused")
    finally:
        _pragma(f"busy_timeout = {usual}")


def _pragma(words: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {words}")
        return int(cursor.fetchone()[0])
