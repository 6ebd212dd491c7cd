from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.utils import timezone

from predictor.actions import jobs, results
from predictor.clinical.factors import in_100
from predictor.ml.model import SHIPPED
from predictor.ml.model_file import read_metadata
from predictor.models import Assessment, Result, TrainedModel
from predictor.tasks import scoring
from tests.people import AT_RISK, WELL


def expire_leases():
    Result.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_result_keeps_its_model_its_numbers_and_a_chart_in_words(assess, score):
    assess(AT_RISK)
    score()
    result = Result.objects.get()
    assert (result.status, result.model) == ("done", TrainedModel.objects.get(questionnaire="screening"))
    words = ElementTree.fromstring(result.chart).find("{*}desc").text
    assert "Diabetes in close family, adds about" in words
    assert words.endswith(f"{in_100(result.outcome.prediction.p_diabetes)}.")


def test_two_workers_never_claim_the_same_job(assess):
    for _ in range(3):
        assess(WELL)
    first, second = set(jobs.claim(Result, 2)), set(jobs.claim(Result, 2))
    assert (len(first), len(second), first & second, jobs.claim(Result, 2)) == (2, 1, set(), None)


def test_a_dead_workers_job_is_scored_by_another_and_its_late_answer_ignored(assess, score):
    assess(AT_RISK)
    (held_by_the_dead,) = jobs.claim(Result, 1)
    scoring.reclaim()
    assert Result.objects.get().status == "running"
    expire_leases()
    scoring.reclaim()
    score()
    results.store([(held_by_the_dead, held_by_the_dead.outcome, "")], TrainedModel.objects.first())
    assert Result.objects.get().chart.startswith("<svg")


def test_a_job_that_keeps_killing_its_worker_is_given_up(assess):
    assess(WELL)
    for _ in range(Result.MOST_ATTEMPTS):
        assert jobs.claim(Result, 1)
        expire_leases()
        scoring.reclaim()
    assert Result.objects.get().status == "failed"


def test_one_that_always_fails_is_shown_to_staff_and_holds_up_nobody(assess, score, as_nurse):
    before, broken, after = assess(WELL), assess(WELL), assess(WELL)
    Assessment.objects.filter(pk=broken.pk).update(held=broken.held | {"sex": broken.held["sex"] | {"typed": "?"}})
    score()
    statuses = [Result.objects.get(assessment=assessment).status for assessment in (before, broken, after)]
    assert statuses == ["done", "failed", "done"]
    assert "Scoring failed" in as_nurse.get("/").text


def test_so_does_one_whose_whole_record_is_unreadable(assess, score, as_nurse):
    broken, after = assess(WELL), assess(WELL)
    Result.objects.filter(assessment=broken).update(numbers={})
    score()
    assert [Result.objects.get(assessment=one).status for one in (broken, after)] == ["failed", "done"]
    assert "Scoring failed" in as_nurse.get("/").text


def test_someone_erased_while_they_are_scored_holds_up_nobody(assess, score, caplog):
    gone, after = assess(WELL), assess(WELL)
    batch = list(jobs.claim(Result, 2).select_related("assessment").order_by("created_at"))
    gone.patient.delete()
    scoring._score_apart_on_failure(batch)
    assert (Result.objects.get(status="done").assessment, caplog.text) == (after, "")


def test_a_model_that_hangs_ends_its_worker(service):
    hang = """
import datetime, time
from predictor.tasks import scoring
scoring.Result.LEASE = datetime.timedelta(seconds=0.1)
with scoring._within_the_lease():
    time.sleep(60)
"""
    ended = service.run("shell", "--no-imports", "-c", hang)
    assert (ended.returncode, ended.stderr.startswith("Timeout")) == (1, True)


@pytest.mark.parametrize("was_shipped", [True, False])
def test_a_newly_shipped_model_replaces_the_last_shipped_one_but_not_a_clinics_own(db, was_shipped):
    stored = {"file": SHIPPED.read_bytes(), "metadata": read_metadata(SHIPPED.read_bytes())}
    old = TrainedModel.objects.create(questionnaire="screening", sha256="0", shipped=was_shipped, active=True, **stored)
    scoring.prepare()
    assert (TrainedModel.objects.get(questionnaire="screening", active=True) != old) == was_shipped
