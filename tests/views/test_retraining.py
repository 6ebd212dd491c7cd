"""The administrator's pages and calls, with the training worker's part done in this process."""

import io
import re
import uuid

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from predictor import installed
from predictor.actions import accounts, jobs, trained_models, uploads
from predictor.actions import training as training_actions
from predictor.ml import nhanes_files
from predictor.ml.model import Model
from predictor.ml.model_file import read_metadata
from predictor.models import AuditEntry, Clinic, Comparison, Result, TrainedModel, TrainingRun, Upload, User
from predictor.tasks import training, watching
from tests.clinics import as_csv, observed_over_expected, shuffled, simulate, store
from tests.people import AT_RISK, labelled_csv

SHIPPED = installed.shipped("screening").read_bytes()


@pytest.fixture
def admin(as_administrator, score):
    return as_administrator


@pytest.fixture
def api(admin, nurse):
    client = Client(headers={"Authorization": f"Token {accounts.issue_token(user=nurse)}"})

    def api(path, body=None, content_type="application/json"):
        return client.get(f"/api/v1/{path}") if body is None else client.post(f"/api/v1/{path}", body, content_type)

    api.client = client
    return api


@pytest.fixture
def send(admin):
    """Uploads a file, lets the worker read it, and gives the page that follows."""

    def send(content, name="people.csv", questionnaire="screening"):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        sent = admin.post(reverse("upload"), {"file": file, "questionnaire": questionnaire})
        training.drain()
        return admin.get(sent.url).text

    return send


@pytest.fixture
def candidate(api):
    def candidate(**choices):
        run = api("training-runs/", choices).json()
        training.drain()
        run = api(f"training-runs/{run['id']}/").json()
        assert run["status"] == "done", run
        return TrainedModel.objects.get(pk=run["model"])

    return candidate


def as_rendered(page):
    """What the Start button sends if nothing is touched."""
    form = re.findall(r'<input type="(hidden|\w+)"[^>]*? name="(\w+)" value="([^"]*)"( checked)?', page)
    sent = {}
    for kind, name, value, checked in form:
        if kind == "hidden" or checked:
            sent.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in sent.items()}


def active():
    return TrainedModel.objects.in_use("screening").get()


def test_one_button_fits_a_biased_clinic_and_the_monitor_asked_for_it(admin, api, assess, score):
    store(simulate(tested=400, odds=4))
    shipped, monitor = active(), api("models/monitor/").json()
    assert (monitor["tested"], monitor["chances_too"]) == (400, "low")
    assert "Under 40" in [one["trait"] for one in monitor["differences"]]
    assert all("Recalibration would help" in admin.get(reverse(page)).text for page in ("models", "monitor"))

    page = admin.get(reverse("retrain")).text
    assert f"400 rows, {monitor['found']} cases" in page
    assert "33,817 rows, 1,438 cases" in page
    assert "Where the tested differ most" in page
    address = admin.post(reverse("retrain"), as_rendered(page)).url
    training.drain()
    assert admin.post(reverse("retrain"), as_rendered(page)).url == address  # the second click came late
    run = TrainingRun.objects.get()
    assert (run.status, run.depth, run.data, active()) == ("done", "recalibrate", ["clinic"], shipped)

    comparison = admin.get(reverse("model", args=[run.model_id]))
    moved = comparison.context["moved"]
    assert f"Better than {shipped}" in comparison.text
    assert (moved["up"] > moved["of"] / 3, moved["down"]) == (True, 0)
    assert "It was then recalibrated on 400 people" in admin.get(reverse("model_card", args=[run.model_id])).text

    before = list(Result.objects.values_list("numbers", "model"))
    admin.post(reverse("activate", args=[run.model_id]))
    assert "Recalibration would help" not in admin.get(reverse("models")).text
    admin.post(reverse("activate", args=[shipped.pk]))
    assert (active(), list(Result.objects.values_list("numbers", "model"))) == (shipped, before)
    assert "Roll back to" not in admin.get(reverse("models")).text
    trail = AuditEntry.objects.filter(subject_type="TrainedModel").exclude(user_id=None).order_by("pk")
    assert [(entry.action, entry.subject_id) for entry in trail] == [
        ("activated a model", run.model_id),
        ("rolled back to a model", shipped.pk),
    ]


@pytest.mark.parametrize(
    ("clinic_is", "off"),
    [({"odds": 0.9}, None), ({"odds": 0.55}, None), ({"odds": 0.4, "both_tests": True}, "high")],
    ids=["as predicted", "one test misses half", "healthier"],
)
def test_the_monitor_gives_a_notice_only_when_the_tests_show_a_reason(api, clinic_is, off):
    store(simulate(tested=900, rates=(0.5, 0.7, 0.9, 1, 1), **clinic_is))
    assert api("models/monitor/").json()["chances_too"] == off


def test_shuffled_labels_are_refused_everywhere_and_asking_again_does_not_help(admin, api, send, candidate):
    assert "400 rows" in send(as_csv(shuffled(simulate(tested=400, odds=4))))
    model, shipped = candidate(data=["file"]), active()
    page = admin.get(reverse("model", args=[model.pk])).text
    assert all(words in page for words in ("Worse than", "It cannot be activated", "right person"))
    assert 'id="activate"' not in page
    assert "was not activated" in admin.post(reverse("activate", args=[model.pk]), follow=True).text
    assert api(f"models/{model.pk}/compare/", {}).status_code == 202
    training.drain()
    assert api(f"models/{model.pk}/activate/", {}).status_code == 409
    assert (active(), Upload.objects.count()) == (shipped, 0)


@pytest.mark.parametrize("own_patients", [True, False])
def test_a_case_control_file_cannot_inflate_everyones_chance(api, send, candidate, own_patients):
    if own_patients:
        store(simulate(tested=400, odds=1, seed=1))
    tested = [person for person in simulate(tested=2000, odds=1) if person.tests]
    cases, others = ([person for person in tested if person.has_diabetes == side] for side in (True, False))
    send(as_csv(cases + others[: len(cases)]))
    model = candidate(data=["file"], depth="recalibrate")
    refusal = api(f"models/{model.pk}/activate/", {}).json()["detail"]
    assert "case-control" in refusal
    assert ("Among the clinics' own patients" in refusal) == own_patients


def test_a_clinics_first_patient_neither_skews_a_file_nor_shows_in_the_model(send, candidate, person, then):
    then(person(AT_RISK | {"thirst_or_frequent_urination": "yes"}), {"hba1c_percent": "9"})
    send(as_csv(people := simulate(tested=800)))
    model = candidate(data=["clinic", "file"], depth="recalibrate")
    assert 0.8 < observed_over_expected(Model.from_bytes(bytes(model.file)), people) < 1.2
    assert 0.3 < model.about["population"]["Male"] < 0.7


def test_after_fine_tuning_only_new_patients_count_towards_the_next(admin, api, candidate):
    store(simulate(tested=500, odds=4))
    api(f"models/{candidate(depth='fine-tune').pk}/activate/", {})
    assert "has learned from do not count" in api("training-runs/", {"depth": "recalibrate"}).json()["depth"][0]
    assert as_rendered(admin.get(reverse("retrain")).text)["data"] == ["clinic", "public"]


def test_a_verdict_of_worse_outlasts_a_vaguer_comparison(admin, nurse):
    model = TrainedModel.objects.create(questionnaire="screening", sha256="1", metadata=active().metadata)
    for verdict, stands in (("worse", "worse"), ("no_clear_difference", "worse"), ("better", "better")):
        trained_models.compare(model=model, by=nurse)
        report = {"verdict": verdict, "findings": [(verdict, "So it is.")], "checks": []}
        trained_models.finish_comparison(comparison=jobs.claim(Comparison, 1).get(), report=report)
        assert (model.comparison().verdict, bool(model.comparison().refusal)) == (stands, stands == "worse")


def test_a_candidate_is_compared_again_once_another_model_is_active(api, candidate):
    store(simulate(tested=400, odds=4))
    first, second = candidate(depth="recalibrate"), candidate(depth="recalibrate")
    assert api(f"models/{first.pk}/activate/", {}).json()["active"]
    assert "has not been compared" in api(f"models/{second.pk}/activate/", {}).json()["detail"]
    training.drain()
    comparison = api(f"models/{second.pk}/").json()["comparison"]
    assert (comparison["against"], comparison["verdict"]) == (str(first.pk), "no_clear_difference")
    assert api(f"models/{second.pk}/activate/", {}).json()["active"]


def with_hba1c(change):
    people = pd.read_csv(io.StringIO(labelled_csv(300, 1)))
    return people.assign(hba1c_percent=change(people)).to_csv(index=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (labelled_csv(60, 1), "needs at least 30 cases"),
        (with_hba1c(lambda people: 5.2), "None of these 300 people is in the diabetes range"),
        (with_hba1c(lambda people: 7.5), "All of these 300 people are in the diabetes range"),
        (labelled_csv(40, 1) + 60 * ("\n" + labelled_csv(40, 1).partition("\n")[2]), "needs at least 30 cases"),
        (labelled_csv(600, 1).replace("\n", ",id\n", 1).replace("\n", ",7\n").replace("id,7", "id") + ",7", "30 cases"),
    ],
    ids=["too few", "no cases", "only cases", "repeated rows", "one id"],
)
def test_data_that_cannot_teach_is_refused_before_anything_runs(admin, api, send, content, message):
    page = send(content)
    assert re.search(r'value="recalibrate" disabled', page)
    sent = admin.post(reverse("retrain"), {"key": uuid.uuid4(), "data": "file", "depth": "recalibrate"})
    assert message in sent.text
    assert message in api("training-runs/", {"data": ["file"]}).json()["depth"][0]
    assert not TrainingRun.objects.exists()


@pytest.mark.parametrize(
    ("name", "content", "questionnaire", "message"),
    [
        ("list.csv", "name,phone\nAda,1\n", "screening", "no header row"),
        ("list.xlsx", "not a workbook", "screening", "not a spreadsheet"),
        ("list.csv", "age_years,sex,height_cm,weight_kg\n50,f,160,70\n", "screening", "Name the column hba1c_percent"),
        ("list.csv", labelled_csv(5, 1), "pima", "Cannot read list.csv"),
        ("list.csv", "age_years,sex,height_cm,weight_kg,a\0\n50,\0,160,70,1\n", "screening", "Ignored columns: a"),
        ("list.csv", "", "screening", "That file is empty"),
        ("<b>.csv", SHIPPED, "screening", "Cannot read &lt;b&gt;.csv"),
        ("model", SHIPPED[:-100] + bytes(100), "", "It is damaged, or is not a diabetesapp model"),
        ("model", safetensors.numpy.save({"weight": np.ones(3)}), "", "is not a diabetesapp model"),
        ("model", SHIPPED.replace(b'format\\": 3', b'format\\": 9'), "", "It has format 9"),
    ],
    ids=[
        "no people",
        "no workbook",
        "no tests",
        "other form",
        "NUL",
        "empty",
        "model as data",
        "damaged",
        "foreign",
        "newer",
    ],
)
def test_a_wrong_file_gets_a_clear_message_and_is_not_kept(send, name, content, questionnaire, message):
    assert message in send(content, name, questionnaire)
    assert not any(bytes(upload.content) for upload in Upload.objects.all())
    assert not TrainedModel.objects.filter(shipped=False).exists()


def test_only_an_upload_may_be_large_and_only_up_to_its_limit(settings, send, api):
    assert "150,000 rows" in send("age_years,sex,height_cm,weight_kg\n" + "50,female,160.5,70.5\n" * 150_001)
    assert api("assessments/", {"answers": "x" * 3_000_000}).status_code == 413
    settings.MOST_UPLOAD_BYTES = 100
    assert "over the limit" in send(labelled_csv(10, 1))


def test_a_forgotten_upload_is_deleted_after_a_day_unless_a_run_needs_it(later, send, api, nurse):
    send(labelled_csv(600, 1))
    run = api("training-runs/", {"data": ["file"]}).json()
    uploads.receive(name="other.csv", chunks=[], questionnaire="screening", by=nurse)
    later(days=1, minutes=1)
    uploads.remove_forgotten()
    assert Upload.objects.get().name == "people.csv"
    assert api(f"training-runs/{run['id']}/cancel/", {}).json()["status"] == "cancelled"
    assert not Upload.objects.exists()


def test_a_downloaded_model_is_uploaded_compared_and_activated_elsewhere(api, send, candidate, assess, score):
    send(as_csv(simulate(tested=400, odds=4, seed=1)))
    model = candidate(data=["file"], depth="recalibrate")
    content = api(f"models/{model.pk}/file/").content
    TrainingRun.objects.all().delete()
    model.delete()

    store(simulate(tested=300, odds=4, seed=2))
    upload = api.client.post("/api/v1/training-uploads/", {"file": SimpleUploadedFile("m.safetensors", content)}).json()
    training.drain()
    stored = api(f"training-uploads/{upload['id']}/").json()["model"]
    comparison = api(f"models/{stored}/").json()["comparison"]
    assert (comparison["verdict"], comparison["basis"]) == ("better", "unseen_rows")
    api(f"models/{stored}/activate/", {})
    sent = assess(AT_RISK)
    score()
    assert str(Result.objects.get(assessment=sent).model_id) == stored


def test_cancel_stops_the_worker_and_stores_nothing(api, send, monkeypatch, nurse):
    send(labelled_csv(900, 1))
    run, stages, report = (
        api("training-runs/", {"data": ["file"], "depth": "fine-tune"}).json(),
        [],
        watching.Reporter.__call__,
    )

    def cancelling(self, stage, done, losses):
        stages.append(stage)
        if stage == "Fold 3 of 5":
            shown = api(f"training-runs/{run['id']}/").json()
            assert (shown["seconds_left"] > 0, len(shown["losses"][0]["points"][0])) == (True, 2)
            training_actions.cancel(run=self.run, by=nurse)
        report(self, stage, done, losses)

    monkeypatch.setattr(watching.Reporter, "__call__", cancelling)
    training.drain()
    assert (stages[-1], TrainingRun.objects.get().status) == ("Fold 3 of 5", "cancelled")
    assert not TrainedModel.objects.filter(shipped=False).exists()


def test_a_run_whose_worker_dies_is_restarted_once_and_then_fails(later, admin, api):
    run = api("training-runs/", {}).json()
    assert api("training-runs/", {}).json()["id"] == run["id"]
    for words in ("the run was restarted", "stopped in the middle of this, twice"):
        jobs.claim(TrainingRun, 1)
        later(seconds=31)
        training.reclaim()
        assert words in admin.get(reverse("run", args=[run["id"]])).text
    assert TrainingRun.objects.get().status == "failed"


def test_missing_public_data_is_downloaded_with_progress_or_the_page_says_where_to_put_it(
    admin, api, settings, tmp_path, monkeypatch
):
    settings.DATASETS, stages = tmp_path, []
    assert f"put a copy at {tmp_path / 'nhanes'}" in admin.get(reverse("retrain")).text
    assert f"save it as {tmp_path / 'lmch.csv'}" in admin.get(reverse("retrain"), {"questionnaire": "lab_panel"}).text

    def spoilt_download(url, path, checked):
        stages.append(TrainingRun.objects.get().stage)
        path.parent.mkdir(exist_ok=True)
        path.write_text("spoilt")

    monkeypatch.setattr(nhanes_files, "fetch", spoilt_download)
    run = api("training-runs/", {}).json()
    training.drain()
    assert stages[1] == f"Downloading NHANES, file 2 of {len(nhanes_files.all_files())}"
    assert "DEMO_B.xpt.gz is damaged" in admin.get(reverse("run", args=[run["id"]])).text


@pytest.mark.parametrize(
    ("body", "key", "message"),
    [
        ({"data": ["clinic", "public"], "depth": "fine-tune"}, "depth", "only your own data"),
        ({"data": ["clinic"], "questionnaire": "pima"}, "data", "only the screening model"),
        ({"data": ["file"]}, "data", "No labelled file is ready"),
        ({"depth": "recalibrate"}, "depth", "This data has 0 and 0"),
        ({"deep": "recalibrate"}, "deep", "no such key"),
    ],
)
def test_choices_that_do_not_go_together_are_refused_by_field(api, body, key, message):
    assert message in api("training-runs/", body).json()[key][0]


@pytest.mark.parametrize("choices", [{"depth": "recalibrate"}, {"depth": "fine-tune"}, {"recipe": "logistic"}], ids=str)
def test_a_research_model_is_fitted_to_a_file_at_any_depth(admin, send, candidate, choices, settings, datasets):
    settings.DATASETS, random = datasets, np.random.default_rng(0)
    glucose, bmi = random.normal(120, 28, 700).clip(60).round(), random.normal(32, 6, 700).clip(18).round(1)
    outcome = random.random(700) < 1 / (1 + np.exp(-(glucose - 105) / 22 - (bmi - 32) / 12))
    people = pd.DataFrame({"Glucose": glucose, "BMI": bmi, "Age": random.integers(21, 70, 700), "Outcome": 1 * outcome})
    usual = {"Pregnancies": 2, "BloodPressure": 72, "SkinThickness": 29, "Insulin": "", "DiabetesPedigreeFunction": 0.4}
    assert "700 rows" in send(people.assign(**usual).to_csv(index=False), questionnaire="pima")
    model = candidate(questionnaire="pima", data=["file", *["public"] * ("recipe" in choices)], **choices)
    own, earlier = (side["observed_over_expected"][0] for side in model.comparison().report["sides"])
    assert (own == pytest.approx(1, abs=0.15), earlier > 1.4) == (True, True)
    assert "Better than" in admin.get(reverse("model", args=[model.pk])).text
    assert "the file people.csv" in admin.get(reverse("model_card", args=[model.pk])).text


def test_the_monitor_narrows_only_to_the_administrators_own_clinics(admin, clinic):
    store(simulate(tested=40))
    own, other = (Clinic.objects.create(name=name, time_zone="UTC", emergency_number="112") for name in "AB")
    User.objects.get().clinics.add(own)
    pages = [admin.get(reverse("monitor"), {"clinic": one}) for one in ("", clinic.pk, own.pk, other.pk)]
    assert [page.context["outcomes"].whole.tested for page in pages] == [40, 40, 0, 40]


def test_a_model_that_this_version_cannot_run_is_never_active(admin):
    shipped = active()
    old = TrainedModel.objects.create(questionnaire="screening", sha256="1", metadata=shipped.metadata | {"format": 1})
    assert "cannot run" in admin.post(reverse("activate", args=[old.pk]), follow=True).text
    TrainedModel.objects.filter(pk=shipped.pk).update(active=False)
    TrainedModel.objects.filter(pk=old.pk).update(active=True)  # as after an upgrade
    trained_models.store(content=SHIPPED, metadata=read_metadata(SHIPPED), shipped=True)
    assert active() == shipped
