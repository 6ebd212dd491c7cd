"""Gives out a list as a spreadsheet. Each patient's audit row is written before their row is sent."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from predictor.clinical.catalogue import AGE
from predictor.exchange import export, writing
from predictor.exchange.headers import ABOUT_A_REJECT
from predictor.exchange.writing import Cell
from predictor.models import Assessment, Import, Patient, User
from predictor.models.bulk import Rows
from predictor.models.worklist import Worklist

from . import audit

BATCH, AUDITED_AT_ONCE, ID_BYTES = 500, 5000, 16
OWN = ("pk", "language", "opted_out", "ended", "due", "diagnosed_on")
SHARED = ("clinic_id", "step", "wait_until", "urgency_rank", "alert_rank")  # by many patients


def worklist(*, listed: Worklist, kind: str, identifying: bool, history: bool) -> Iterator[bytes]:
    """Who is in it is settled now, so nobody is missed or repeated for moving up the list meanwhile."""
    ids = bytearray()
    for pk in listed.patients.order_by("-place", "pk").values_list("pk", flat=True).iterator():
        ids += pk.bytes
    names = "with" if identifying else "without"
    audit.audit_each(listed.user, f"exported a list, {names} identifying columns", listed.clinics)

    def rows() -> Iterator[list[Cell]]:
        for start in range(0, len(ids), AUDITED_AT_ONCE * ID_BYTES):
            some = bytes(ids[start : start + AUDITED_AT_ONCE * ID_BYTES])
            wanted = [UUID(bytes=some[n : n + ID_BYTES]) for n in range(0, len(some), ID_BYTES)]
            entry = audit.entry(listed.user, f"exported a patient, {names} identifying columns", Patient, wanted[0])
            trail = Rows([entry]).for_each(("subject_id", "patient_id"), wanted)
            with transaction.atomic():
                trail.write()
            for first in range(0, len(wanted), BATCH):
                yield from _rows(listed, wanted[first : first + BATCH], identifying, history)

    return writing.write(kind, export.headings(identifying), rows(), export.AS_TEXT)


def _rows(listed: Worklist, wanted: list[UUID], identifying: bool, history: bool) -> Iterator[list[Cell]]:
    """From tuples and from JSON as text. Model instances and Django's decoding would double the time."""
    columns = (*OWN, *SHARED, *(export.IDENTIFYING if identifying else ()))
    people = {person[0]: person for person in Patient.objects.filter(pk__in=wanted).values_list(*columns)}
    standing = Assessment.objects.standing().filter(patient__in=wanted).order_by("patient", "created_at", "number")
    texts = (Cast(name, TextField()) for name in ("entered", "result__numbers"))
    brought: defaultdict[UUID, list[tuple[str, str]]] = defaultdict(list)
    for patient_id, entered, numbers in standing.values_list("patient", *texts):
        brought[patient_id].append((entered, numbers))
    clinics = {clinic.pk: clinic for clinic in listed.clinics}

    @lru_cache
    def follow_up(*shared: Any) -> tuple[list[Cell], datetime]:
        patient = Patient(**dict(zip(SHARED, shared, strict=True)))
        patient.clinic = clinic = clinics[patient.clinic_id]
        return [clinic.name, patient.current_step, patient.listed_urgency], clinic.now()

    for pk, language, opted_out, ended, due, diagnosed_on, *rest in filter(None, map(people.get, wanted)):
        step, now = follow_up(*rest[: len(SHARED)])
        who = [*(cell or None for cell in rest[len(SHARED) :]), str(pk), language, "yes" if opted_out else "no"]
        entries = [(orjson.loads(entered), numbers) for entered, numbers in brought[pk]] or [({}, "null")]
        if diagnosed_on:
            entries = [(export.as_diagnosed(values), numbers) for values, numbers in entries]
        if history:
            entries = [entry for entry in entries if entry[0].keys() - {AGE}] or entries
        else:
            entries = [(export.newest([values for values, _ in entries]), entries[-1][1])]
        for values, numbers in entries:
            result = export.result_cells(orjson.loads(numbers))
            yield [*who, ended or None, *step, due, *result, *export.value_cells(values, now)]


def rejected_rows(*, job: Import, kind: str, by: User) -> Iterator[bytes]:
    audit.audit(by, "downloaded an import's rejected rows", job)
    rejects = job.rejects.order_by("line").iterator(BATCH)
    rows: writing.Rows = ([row.line, row.problem, row.urgency, *row.cells] for row in rejects)
    return writing.write(kind, [*ABOUT_A_REJECT, *job.headings], rows, ["problem", *job.headings])
