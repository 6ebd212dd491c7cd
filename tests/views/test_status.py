from datetime import timedelta
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from predictor.actions import backups, jobs, training, upkeep
from predictor.models import Allowance, Assessment, AuditEntry, Clinic, Patient, Result, TrainingRun, Worker
from tests.people import WELL


@pytest.fixture
def workers(db):
    for queue in ("scoring", "training"):
        upkeep.report_alive(worker_id=uuid4(), queue=queue)


@pytest.fixture
def fail(assess, score):
    """An assessment that could not be scored, and now could be."""

    def fail(patient=None):
        one = assess(WELL, patient)
        Assessment.objects.filter(pk=one.pk).update(held=one.held | {"sex": one.held["sex"] | {"typed": "?"}})
        score()
        Assessment.objects.filter(pk=one.pk).update(held=one.held)
        return one

    return fail


def test_health_needs_no_database(client):
    assert client.get("/health/").status_code == 200


def test_it_is_ready_only_on_a_database_that_is_up_to_date(db, client):
    assert client.get("/ready/").status_code == 200
    MigrationRecorder(connection).migration_qs.filter(app="sessions").delete()
    assert client.get("/ready/").status_code == 503


def test_silent_workers_and_a_long_wait_are_troubles(later, as_administrator, workers, assess):
    assess(WELL)
    assert "Everything is working" in as_administrator.get("/status/").text
    call_command("status", worker="scoring")
    call_command("status", stdout=(printed := StringIO()))
    assert "scoring: workers 1, running 0, waiting 1" in printed.getvalue()
    later(seconds=150)
    page = as_administrator.get("/status/").text
    assert all(words in page for words in ("No scoring worker", "No training worker", "2\xa0minutes"))
    for options in ({}, {"worker": "scoring"}):
        with pytest.raises(CommandError, match="No scoring worker"):
            call_command("status", stdout=StringIO(), **options)
    upkeep.report_alive(worker_id=uuid4(), queue="scoring")
    assert "waited over a minute" in as_administrator.get("/status/").text


def test_it_says_when_the_last_backup_was_made(later, as_administrator):
    assert "Never" in as_administrator.get("/status/").text
    backups.record(backups.MADE, uuid4())
    later(hours=50)
    assert "2\xa0days ago" in as_administrator.get("/status/").text


def test_another_machines_worker_does_not_make_this_one_healthy(workers):
    Worker.objects.update(machine="elsewhere")
    with pytest.raises(CommandError, match="on this machine"):
        call_command("status", worker="scoring")


def test_an_administrator_retries_one_or_all_without_seeing_who(as_administrator, fail, score):
    elsewhere = Clinic.objects.create(name="Dale Clinic", time_zone="UTC")
    first, _, other = fail(), fail(), fail(Patient(clinic=elsewhere, name="Bo Elsewhere"))
    page = as_administrator.get("/status/").text
    assert "3 assessments could not be scored" in page
    assert (f"/assessments/{first.pk}/" in page, f"/assessments/{other.pk}/" in page) == (True, False)
    assert "Elsewhere" not in page
    for expected in ("Trying it again", "Nothing was retried"):
        assert expected in as_administrator.post("/status/retry/", {"job": first.result.pk}, follow=True).text
    assert "Trying 2 assessments again" in as_administrator.post("/status/retry/", follow=True).text
    score()
    assert set(Patient.objects.values_list("scoring", flat=True)) == {"done"}
    assert AuditEntry.objects.filter(action="retried scoring an assessment").count() == 3
    assert as_administrator.post("/status/retry/", {"job": "nonsense"}).status_code == 404


def test_a_clinician_retries_from_the_record(as_nurse, fail, score):
    one = fail()
    assert f"/assessments/{one.pk}/retry/" in as_nurse.get(f"/patients/{one.patient_id}/").text
    assert "on its way" in as_nurse.post(f"/assessments/{one.pk}/retry/", follow=True).text
    score()
    assert Result.objects.get().status == "done"


@pytest.mark.parametrize(("data", "status"), [(["clinic"], "queued"), (["file"], "failed")])
def test_a_failed_retraining_is_retried_unless_its_file_is_gone(as_administrator, nurse, data, status):
    run = training.start(questionnaire="screening", by=nurse, recipe="cgru", data=data)
    training.fail(job=jobs.claim(TrainingRun, 1).get(), error="The disk was full.")
    page = as_administrator.get("/status/").text
    assert ("The disk was full." in page, f'value="{run.pk}"' in page) == (True, status == "queued")
    as_administrator.post("/status/retry/", {"job": run.pk})
    assert TrainingRun.objects.get().status == status


def test_tidying_removes_only_what_has_run_out(later, workers):
    for key, minutes in (("old", 1), ("new", 10)):
        Allowance.objects.create(key=key, used=1, until=timezone.now() + timedelta(minutes=minutes))
    later(minutes=2)
    upkeep.report_alive(worker_id=(living := uuid4()), queue="scoring")
    upkeep.tidy()
    assert (Allowance.objects.get().key, Worker.objects.get().pk) == ("new", living)
