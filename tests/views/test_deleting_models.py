import pytest
from django.urls import reverse

from predictor.actions import trained_models
from predictor.models import AuditEntry, Comparison, Result, TrainedModel, TrainingRun, Upload
from tests.people import AT_RISK


@pytest.fixture
def active(score):
    return TrainedModel.objects.in_use("pima").get()


@pytest.fixture
def candidate(active):
    return TrainedModel.objects.create(questionnaire="pima", recipe="logistic", sha256="1", metadata=active.metadata)


def test_an_unused_candidate_is_deleted_after_a_question_and_its_run_stays(as_administrator, nurse, candidate, active):
    run = TrainingRun.objects.create(questionnaire="pima", seed=0, requested_by=nurse, status="done", model=candidate)
    Upload.objects.create(model=candidate, status="done")
    candidate.comparisons.create(against=active, status="failed")
    address = reverse("delete_model", args=[candidate.pk])
    assert address in as_administrator.get(reverse("models")).text
    assert "cannot be undone" in as_administrator.get(address).text
    assert f"Deleted {candidate}" in as_administrator.post(address, follow=True).text
    assert not any(rows.exists() for rows in (TrainedModel.objects.filter(shipped=False), Comparison.objects))
    assert AuditEntry.objects.get(action="deleted a model", user_id=nurse.pk).subject_id == candidate.pk
    assert "Its candidate was deleted" in as_administrator.get(reverse("run", args=[run.pk])).text
    with pytest.raises(trained_models.Refused, match="deleted"):
        trained_models.activate(model=candidate, by=nurse)


@pytest.mark.parametrize("it", ["is active", "was rolled back from", "has a result", "is shipped", "is being compared"])
def test_any_other_model_is_kept(it, as_administrator, nurse, candidate, active, assess):
    if it in ("is active", "was rolled back from"):
        trained_models.activate(model=candidate, by=nurse)
    if it == "was rolled back from":
        trained_models.activate(model=active, by=nurse)
    elif it == "has a result":
        Result.objects.filter(assessment=assess(AT_RISK)).update(model=candidate)
    elif it == "is shipped":
        TrainedModel.objects.update(shipped=True)
    elif it == "is being compared":
        trained_models.compare(model=candidate, by=nurse)
    page = as_administrator.post(address := reverse("delete_model", args=[candidate.pk]), follow=True).text
    assert ("was not deleted" in page, address in page) == (True, it == "is being compared")
    assert TrainedModel.objects.filter(pk=candidate.pk).exists()
