"""Gives out a list as a spreadsheet. Each patient's audit row is written before their row is sent."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db import transaction

from predictor.clinical.catalogue import AGE
from predictor.exchange import export, writing
from predictor.exchange.headers import ABOUT_A_REJECT
from predictor.exchange.writing import Cell
from predictor.models import Assessment, Import, Patient, Result, User
from predictor.models.bulk import Rows
from predictor.models.worklist import Worklist

from . import audit

BATCH, ID_BYTES = 500, 16
SHOWN = (
    *export.IDENTIFYING, "clinic", "language", "opted_out", "ended", "step", "wait_until", "due", "urgency_rank",
    "alert_rank", "diagnosed_on",
)  # fmt: skip


def worklist(*, listed: Worklist, kind: str, identifying: bool, history: bool) -> Iterator[bytes]:
    """Who is in it is settled now, so nobody is missed or repeated for moving up the list meanwhile."""
    ids = bytearray()
    for pk in listed.patients.order_by("-place", "pk").values_list("pk", flat=True).iterator():
        ids += pk.bytes
    names = "with" if identifying else "without"
    audit.audit_each(listed.user, f"exported a list, {names} identifying columns", listed.clinics)

    def rows() -> Iterator[list[Cell]]:
        for start in range(0, len(ids), BATCH * ID_BYTES):
            some = bytes(ids[start : start + BATCH * ID_BYTES])
            wanted = [UUID(bytes=some[n : n + ID_BYTES]) for n in range(0, len(some), ID_BYTES)]
            action = f"exported a patient, {names} identifying columns"
            trail = Rows([audit.entry(listed.user, action, Patient, pk) for pk in wanted])
            with transaction.atomic():
                trail.write()
            yield from _rows(listed, wanted, identifying, history)

    return writing.write(kind, export.headings(identifying), rows(), export.AS_TEXT)


def _rows(listed: Worklist, wanted: list[UUID], identifying: bool, history: bool) -> Iterator[list[Cell]]:
    people = Patient.objects.only(*SHOWN).in_bulk(wanted)
    brought: defaultdict[UUID, list[tuple[UUID, Any]]] = defaultdict(list)
    standing = Assessment.objects.standing().filter(patient__in=wanted).order_by("patient", "created_at", "number")
    for patient_id, pk, entered in standing.values_list("patient", "pk", "entered"):
        brought[patient_id].append((pk, entered))
    shown = [pk for some in brought.values() for pk, _ in (some if history else some[-1:])]
    numbers = dict(Result.objects.filter(assessment__in=shown).values_list("assessment", "numbers"))
    clinics = {clinic.pk: (clinic, clinic.now()) for clinic in listed.clinics}
    for patient in filter(None, map(people.get, wanted)):
        (patient.clinic, now), entries = clinics[patient.clinic_id], brought[patient.pk]
        if not history or not entries:
            values = export.newest((entered for _, entered in entries), patient.diagnosed_on is not None)
            entries = [(entries[-1][0] if entries else patient.pk, values)]
        who = [getattr(patient, name) or None for name in export.IDENTIFYING] if identifying else []
        who += [str(patient.pk), patient.language, "yes" if patient.opted_out else "no"]
        follow_up = [patient.clinic.name, patient.current_step, patient.listed_urgency, patient.due]
        entries = [entry for entry in entries if entry[1].keys() - {AGE}] or entries
        for pk, values in entries:
            # On the last row alone, since an import takes a later form as a return to the list.
            ended = patient.ended if pk == entries[-1][0] and patient.ended else None
            yield [*who, ended, *follow_up, *export.result_cells(numbers.get(pk)), *export.value_cells(values, now)]


def rejected_rows(*, job: Import, kind: str, by: User) -> Iterator[bytes]:
    audit.audit(by, "downloaded an import's rejected rows", job)
    rejects = job.rejects.order_by("line").iterator(BATCH)
    rows = ([row.line, row.problem, row.urgency, *row.cells] for row in rejects)
    return writing.write(kind, [*ABOUT_A_REJECT, *job.headings], rows)
