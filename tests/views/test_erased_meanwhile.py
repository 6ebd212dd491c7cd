"""A patient is erased while a member of staff's request about them is under way."""

from itertools import count
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.urls import get_resolver, reverse

from predictor.actions import erasure, follow_up
from predictor.models import Patient, Result
from tests.people import AT_RISK

WRITES = (
    "add_results", "contact", "note", "acknowledge", "assign", "diagnose", "details", "merge", "invite_one",
    "export_patient", "undo", "correct", "mark_in_error", "retry_scoring", "share", "revoke",
)  # fmt: skip
SENT = {"key": uuid4(), "seen": 1, "text": "A note", "grounds": "Symptoms", "outcome": "booked", "language": "en"}
SENT |= {"name": "Ada Sample", "hba1c": "6.1", "weight": "90"}


def erasing_before(chosen, patient):
    """Erases them just before one of the request's writes, where it has no transaction open."""
    depth, gaps = len(connection.atomic_blocks), count()

    def execute(run, sql, *others):
        is_a_gap = len(connection.atomic_blocks) == depth and sql.startswith(("SAVEPOINT", "INSERT", "UPDATE"))
        if is_a_gap and not execute.erased and next(gaps) == chosen:
            execute.erased = True
            erasure.erase(patient=patient, by=None)
        return run(sql, *others)

    execute.erased = False
    return execute


@pytest.mark.parametrize("name", WRITES)
def test_a_write_gives_no_error_page_and_brings_nobody_back(name, as_nurse, nurse, person, clinic):
    patient, other = person(AT_RISK | {"very_unwell": "yes"}), person(AT_RISK, "Bea Other")
    assessment = patient.assessments.get()
    Result.objects.update(status="failed")
    values = {"patient_id": patient.pk, "other_id": other.pk, "assessment_id": assessment.pk, "seen": 1}
    values["entry_id"] = follow_up.add_note(patient=patient, text="A mistake", by=nurse).pk
    [pattern] = (one.pattern for one in get_resolver().url_patterns if one.name == name)
    address = reverse(name, kwargs={key: values[key] for key in pattern.converters})
    sent = SENT | {"keep": patient.pk, "assignee": nurse.pk, "measured_on": clinic.today()}
    if name == "correct":
        sent = {
            box: text for one in as_nurse.get(address).context["form"].questions for box, text in one.inputs.items()
        } | sent
    for gap in count():
        with transaction.atomic():
            with connection.execute_wrapper(race := erasing_before(gap, patient)):
                response = as_nurse.post(address, sent)
            if not race.erased:
                assert response.status_code == (200 if name == "export_patient" else 302)
                break
            assert response.status_code in (200, 302, 404)
            connection.check_constraints()
            assert not Patient.objects.filter(pk=patient.pk).exists()
            transaction.set_rollback(True)
