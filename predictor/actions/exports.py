"""Gives out a list as a spreadsheet. Each patient's audit row is written before their row is sent."""

from collections import defaultdict
from collections.abc import Iterator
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
    people = {patient.pk: patient for patient in Patient.objects.only(*SHOWN).filter(pk__in=wanted)}
    standing = Assessment.objects.standing().filter(patient__in=wanted).order_by("patient", "created_at", "number")
    # As text, since most results are not needed, and orjson reads the rest in a third of the time.
    texts = (Cast(name, TextField()) for name in ("entered", "result__numbers"))
    brought: defaultdict[UUID, list[tuple[export.Stored, str]]] = defaultdict(list)
    for patient_id, entered, numbers in standing.values_list("patient", *texts):
        brought[patient_id].append((orjson.loads(entered), numbers))
    clinics = {clinic.pk: (clinic, clinic.now()) for clinic in listed.clinics}
    for patient in filter(None, map(people.get, wanted)):
        (patient.clinic, now), entries = clinics[patient.clinic_id], brought[patient.pk] or [({}, "null")]
        if history:
            entries = [entry for entry in entries if entry[0].keys() - {AGE}] or entries
        else:
            entries = [(export.newest((values for values, _ in entries), bool(patient.diagnosed_on)), entries[-1][1])]
        who = [getattr(patient, name) or None for name in export.IDENTIFYING] if identifying else []
        who += [str(patient.pk), patient.language, "yes" if patient.opted_out else "no"]
        follow_up = [patient.clinic.name, patient.current_step, patient.listed_urgency, patient.due]
        for place, (values, numbers) in enumerate(entries, 1):
            # On the last row alone, since an import takes a later form as a return to the list.
            ended = patient.ended if place == len(entries) and patient.ended else None
            result = export.result_cells(orjson.loads(numbers))
            yield [*who, ended, *follow_up, *result, *export.value_cells(values, now)]


def rejected_rows(*, job: Import, kind: str, by: User) -> Iterator[bytes]:
    audit.audit(by, "downloaded an import's rejected rows", job)
    rejects = job.rejects.order_by("line").iterator(BATCH)
    rows: writing.Rows = ([row.line, row.problem, row.urgency, *row.cells] for row in rejects)
    return writing.write(kind, [*ABOUT_A_REJECT, *job.headings], rows, ["problem", *job.headings])
