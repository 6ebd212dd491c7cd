"""Research questionnaires in the clinic: the form, the result, the API, and activating a model."""

import uuid
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse

from predictor.actions import accounts
from predictor.clinical.crossover import MEASURED
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.terms import Urgency
from predictor.models import Assessment, AuditEntry, Patient, ResultLink, TrainingRun, User
from predictor.tasks import training as training_worker
from tests.people import AT_RISK, WELL, phone_form
from tests.research import HIGH, LOW


@pytest.fixture
def fill_in(as_nurse, clinic):
    def fill_in(patient, name, typed, days_ago=0, key=None):
        boxes = {RESEARCH[name].by_name[n].stem if n in RESEARCH[name].by_name else n: v for n, v in typed.items()}
        boxes = {f"{field.stem}_unit": field.units[0].suffix for field in RESEARCH[name].fields if field.units} | boxes
        boxes |= {"key": key or uuid.uuid4().hex, "measured_on": clinic.today() - timedelta(days=days_ago)}
        page = as_nurse.post(reverse("add_research", args=[patient.pk, name]), boxes, follow=True)
        patient.refresh_from_db()
        return page

    return fill_in


def api_for(user):
    client = Client(headers={"Authorization": f"Token {accounts.issue_token(user=user)}"})
    return lambda path, body=None: (
        client.get(f"/api/v1/{path}") if body is None else client.post(f"/api/v1/{path}", body, "application/json")
    )


@pytest.mark.parametrize("name", RESEARCH)
def test_staff_get_a_stored_prediction_with_its_chart_and_the_api_gets_the_same(
    name, assess, fill_in, score, nurse, as_nurse
):
    patient, api = assess(WELL).patient, api_for(nurse)
    page = fill_in(patient, name, {n: "female" if v == "F" else v for n, v in HIGH[name].items()})
    sent = api("assessments/", {"patient": {"name": "New"}, "questionnaire": name, "answers": HIGH[name]}).json()
    score()
    shown, stored = as_nurse.get(page.request["PATH_INFO"]).text, patient.research().get().result
    result = api(f"assessments/{sent['id']}/").json()["result"]

    assert all(
        words in shown for words in ("Research only", RESEARCH[name].population, stored.chart, str(stored.model))
    )
    assert ("severity grade" in shown, "gate 0." in shown) == (name == "lifestyle", name == "lab_panel")
    assert (sent["research"], result["risk_band"], result["path"]) == (True, None, None)
    assert result["p_diabetes"] == stored.outcome.prediction.p_diabetes > 0.5
    assert (result["p_prediabetes"] is not None) == (name == "lab_panel")
    assert RESEARCH[name].population in result["trained_on"]
    assert ">Research<" in api(f"assessments/{sent['id']}/chart.svg").text
    assert RESEARCH[name].population in as_nurse.get(reverse("model_card", args=[stored.model_id])).text
    for url in (reverse("worklist"), reverse("patient", args=[sent["patient"]])):
        assert "New" in as_nurse.get(url).text


def test_a_research_result_changes_nothing_on_the_worklist_and_never_reaches_the_patient(
    clinic, fill_in, score, as_nurse
):
    browser = Client()
    link = browser.post(clinic.form_path, phone_form()).url
    score()
    patient, row = Patient.objects.get(), Patient.objects.values().get()
    fill_in(patient, "lifestyle", HIGH["lifestyle"])
    score()

    assert Patient.objects.values().get() | {"revision": row["revision"]} == row
    assert "research" not in browser.get(link).text.lower()
    assert "staff only" in as_nurse.post(reverse("share", args=[patient.research().get().pk]), follow=True).text
    assert ResultLink.objects.get().assessment.questionnaire == "screening"


@pytest.mark.parametrize(
    ("name", "change", "urgency", "alert"),
    [
        ("pima", {"Glucose": "320"}, "today", "today"),
        ("pima", {"Glucose": "35", "Glucose_unit": "mmol_l"}, "emergency", "emergency"),
        ("lab_panel", {"Gender": "female", "HbA1c": "6.5"}, "soon", None),
        ("checkup", {"fasting_glucose_mg_dl": "110"}, "routine", None),
        ("checkup", {"systolic_mmhg": "190"}, "today", "today"),
    ],
)
def test_a_measurement_on_a_research_form_raises_the_urgency_that_the_rules_give_it(
    assess, fill_in, name, change, urgency, alert
):
    patient = assess(WELL).patient
    page = fill_in(patient, name, LOW[name] | change)  # with no worker
    assert (patient.urgency, patient.alert) == (urgency, alert)
    assert "is now on the record" in page.text
    assert patient.standing().last().entered.keys() <= MEASURED


def test_the_rules_know_from_the_record_that_she_is_pregnant(assess, fill_in):
    patient = assess(WELL | {"pregnant": "yes"}).patient
    fill_in(patient, "checkup", LOW["checkup"] | {"fasting_glucose_mg_dl": "95"})
    assert patient.top_rule == "pregnant_fasting_92"


@pytest.mark.parametrize("trial", ["4.8", "6.0", "6.6"])
def test_a_milder_value_on_a_research_form_never_replaces_a_high_one(assess, fill_in, trial):
    patient = assess(WELL | {"hba1c_percent": "11", "systolic_mmhg": "185"}).patient
    page = fill_in(patient, "lab_panel", LOW["lab_panel"] | {"Gender": "female", "HbA1c": trial})
    assert (patient.urgency, patient.standing().count()) == ("today", 1)
    assert "The record has not changed" in page.text


@pytest.mark.parametrize(
    ("earlier", "days_ago", "glucose", "rule", "alert"),
    [
        ({"thirst_or_frequent_urination": "yes"}, 20, "105", "symptom", "none"),
        ({"fasting_glucose_mg_dl": "650"}, 30, "310", "glucose_600", "today"),
    ],
)
def test_a_research_form_never_lowers_the_urgency(assess, fill_in, clinic, earlier, days_ago, glucose, rule, alert):
    patient = assess(WELL | earlier, at=clinic.now() - timedelta(days=days_ago)).patient
    fill_in(patient, "checkup", LOW["checkup"] | {"fasting_glucose_mg_dl": glucose})
    assert (patient.top_rule, patient.overdue, patient.standing().count()) == (rule, True, 2)
    assert patient.standing().last().alert_rank >= Urgency(alert).rank


def test_the_api_checks_a_research_age_against_the_patient_and_a_refusal_still_warns(assess, nurse):
    def send(patient, **changes):
        body = {"patient": patient, "questionnaire": "pima", "answers": LOW["pima"] | changes}
        return api_for(nurse)("assessments/", body).json()

    older, child = {"name": "A", "date_of_birth": "1950-01-01"}, str(assess(WELL | {"age_years": "15"}).patient_id)
    assert "does not agree with the date of birth" in send(older)["answers"]["Age"][0]
    assert send(older, Age=None)["status"] == "queued"
    assert send(child, Glucose=250) == {
        "answers": {"answers": ["This questionnaire is for adults."]},
        "urgency": "today",
    }
    assert send({"name": "B"}, fasting_glucose_mg_dl=650)["urgency"] == "emergency"


def test_a_normal_value_on_a_research_form_does_not_take_an_untested_person_off_the_list(assess, fill_in):
    patient = assess(AT_RISK).patient
    fill_in(patient, "checkup", LOW["checkup"] | {"systolic_mmhg": "150"})
    assert (patient.step, patient.glycaemia) == ("to_contact", "")


def test_the_form_starts_from_the_record_and_a_copied_result_is_not_a_second_test(assess, fill_in, as_nurse, clinic):
    typed = WELL | {"height_cm": "", "height_ft_in": "5 5", "hba1c_mmol_mol": "53"}
    patient = assess(typed, measured_on=clinic.today() - timedelta(days=9)).patient

    def start_of(name):
        questions = as_nurse.get(reverse("add_research", args=[patient.pk, name])).context["form"].questions
        return {box: text for question in questions if question.text for box, text in question.inputs.items()}

    assert start_of("lifestyle") == {"BMI": "21.3", "BMI_unit": "kg_m2", "Sex": "female", "Age": "2"}
    assert start_of("checkup").items() >= {"height": "5", "height_part": "5", "height_unit": "ft_in"}.items()
    fill_in(patient, "lab_panel", LOW["lab_panel"] | start_of("lab_panel"))
    assert (patient.research().count(), patient.standing().count()) == (1, 1)


def test_a_value_just_past_a_limit_is_not_mistaken_for_the_recorded_one_in_another_unit(assess, fill_in):
    patient = assess(WELL | {"fasting_glucose_mg_dl": "125"}).patient
    fill_in(patient, "checkup", LOW["checkup"] | {"fasting_glucose_mg_dl": "7.0", "fasting_glucose_unit": "mmol_l"})
    assert patient.urgency == "soon"


def test_a_finger_prick_on_a_research_form_confirms_nothing(assess, fill_in):
    patient = assess(WELL | {"hba1c_percent": "7"}).patient
    fill_in(patient, "checkup", HIGH["checkup"] | {"finger_prick": "yes"})
    assert (patient.standing().count(), patient.step) == (2, "confirmation_due")


def test_an_old_high_value_is_for_review_and_no_alert(assess, fill_in):
    patient = assess(WELL).patient
    fill_in(patient, "pima", LOW["pima"] | {"Glucose": "320"}, days_ago=200)
    assert (patient.top_rule, patient.alert) == ("old_result", None)


def test_a_refused_form_keeps_what_was_typed_and_still_warns(assess, fill_in):
    patient = assess(WELL).patient
    page = fill_in(patient, "pima", LOW["pima"] | {"Glucose": "650", "Insulin": "0"}).text
    assert all(words in page for words in ("0 is not possible", 'value="650"', "<b>Emergency.</b>"))
    assert "Only 2 of the 8 questions" in fill_in(patient, "pima", {"Age": "30", "BMI": "25"}).text
    assert "for adults" in fill_in(assess(WELL | {"age_years": "15"}).patient, "pima", LOW["pima"]).text
    assert not Assessment.objects.filter(questionnaire="pima").exists()


def test_a_double_click_stores_one_and_a_mistake_takes_its_copy_with_it(person, fill_in, as_nurse):
    patient = person(WELL)
    for _ in range(2):
        fill_in(patient, "pima", LOW["pima"] | {"Glucose": "320"}, key="same")
    assert patient.assessments.count() == 3
    as_nurse.post(reverse("mark_in_error", args=[patient.research().get().pk]))
    patient.refresh_from_db()
    assert (patient.urgency, patient.alert, patient.standing().count()) == ("none", None, 1)


def test_a_new_patient_from_a_research_call_is_on_the_worklist_without_a_made_up_chance(nurse, score, as_nurse):
    api, body = api_for(nurse), {"patient": {"name": "New", "phone": "555 0100"}, "questionnaire": "pima"}
    refused = api("assessments/", body | {"answers": LOW["pima"] | {"Glucose": 650, "Pulse": 70}})
    sent = api("assessments/", body | {"answers": LOW["pima"] | {"Glucose": 650}}).json()
    score()
    patient = Patient.objects.get()
    assert (refused.status_code, refused.json()["urgency"], sent["urgency"]) == (400, "emergency", "emergency")
    assert (patient.alert, patient.p_diabetes, patient.scoring) == ("emergency", None, "done")
    assert "Needs age, sex, height and weight" in as_nurse.get(reverse("assessment", args=[sent["copied_to"]])).text


@pytest.fixture
def administrator(clinic):
    return accounts.add_staff(user=User(username="admin", is_administrator=True), clinics=[clinic], by=None)


def test_a_trained_recipe_is_activated_and_scores_the_next_form_but_no_stored_one(
    administrator, score, settings, datasets
):
    settings.DATASETS, api = datasets, api_for(administrator)

    def assess():
        sent = api("assessments/", {"patient": {"name": "A"}, "questionnaire": "pima", "answers": HIGH["pima"]}).json()
        score()
        return api(f"assessments/{sent['id']}/").json()

    before = assess()
    first, again = (api("training-runs/", {"questionnaire": "pima", "recipe": "logistic"}).json() for _ in range(2))
    assert api("training-runs/", {"questionnaire": "pima", "recipe": "cgru"}).status_code == 409
    assert list(api("training-runs/", {"questionnaire": ["x"], "recipe": "magic"}).json()) == [
        "questionnaire",
        "recipe",
    ]
    training_worker.drain()
    run = api(f"training-runs/{first['id']}/").json()
    assert (again["id"], run["status"], TrainingRun.objects.count()) == (first["id"], "done", 1)
    assert assess()["model"] == before["model"]

    assert api(f"models/{run['model']}/activate/", {}).json()["active"]
    after = assess()
    assert (after["model"], after["result"]["p_diabetes"] != before["result"]["p_diabetes"]) == (run["model"], True)
    assert api(f"assessments/{before['id']}/").json() == before
    active = {one["questionnaire"]: one["recipe"] for one in api("models/").json()["results"] if one["active"]}
    assert (len(active), active["pima"]) == (5, "logistic")
    assert AuditEntry.objects.filter(action="activated a model").count() == 1
