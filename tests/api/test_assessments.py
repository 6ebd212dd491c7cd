from datetime import date
from uuid import uuid4

import pytest

from predictor.actions import accounts, patients
from predictor.models import Assessment, Clinic
from tests.people import AT_RISK, WELL, checked, phone_form

URL = "/api/v1/assessments/"
ADA = {"name": "Ada Example"}


@pytest.fixture
def post(api):
    def post(answers, patient=ADA, key="", **more):
        body = {"patient": patient, "answers": answers, **more}
        return api.post(URL, body, "application/json", headers={"Idempotency-Key": key})

    return post


def test_an_assessment_is_accepted_with_its_urgency_then_scored_and_charted(api, post, score):
    sent = post(AT_RISK | {"weight_kg": 104.0, "very_unwell": True, "smoking": None})
    assert sent.status_code == 202
    assert (sent.json()["status"], sent.json()["urgency"], sent.json()["result"]) == ("queued", "emergency", None)
    assert api.get(f"{sent['Location']}chart.svg").status_code == 404
    score()
    done = api.get(sent["Location"]).json()
    assert (done["status"], done["result"]["risk_band"], done["result"]["ada_score"]) == ("done", "high", 9)
    assert done["result"]["reason_1"] == done["result"]["explanation"]["factors"][0]["factor"]
    assert "high_blood_pressure" in done["result"]["severity_from"]
    changes = [one["change"] for one in done["result"]["comparisons"]]
    assert changes == ["weight_5_percent_less", "weight_10_percent_less", "active"]
    chart = api.get(f"{sent['Location']}chart.svg", headers={"Accept": "image/svg+xml"})
    assert chart["Content-Type"].startswith("image/svg+xml")
    assert chart.text == Assessment.objects.get().result.chart


def test_a_known_patient_inherits_their_answers(post):
    patient = post(WELL | {"thirst_or_frequent_urination": "yes"}).json()["patient"]
    assert post({"random_glucose_mmol_l": 11.1}, patient).json()["urgency"] == "today"


@pytest.mark.parametrize("place", ["patient", "answers"])
def test_a_date_of_birth_stands_in_for_the_age(post, place):
    born = {"date_of_birth": "1960-02-29"}
    post(WELL | {"age_years": None} | (born if place == "answers" else {}), ADA | (born if place == "patient" else {}))
    assessment = Assessment.objects.get()
    assert assessment.answers.number("age_years") == assessment.patient.age > 60


def test_the_api_and_the_form_refuse_in_the_validators_words(post, client, clinic):
    message = checked(height_cm="16.5").problems[0].message()
    assert post(WELL | {"height_cm": 16.5}).json()["answers"] == {"height_cm": [message]}
    assert message in client.post(clinic.form_path, phone_form(height="16.5")).text


@pytest.mark.parametrize(("answers", "patient"), [({"height_cm": 16.5}, ADA), ({}, {"name": ""})])
def test_a_refused_request_still_reports_an_emergency(post, answers, patient):
    refused = post(WELL | answers | {"very_unwell": "yes"}, patient)
    assert (refused.status_code, refused.json()["urgency"]) == (400, "emergency")


def test_an_idempotency_key_gives_one_assessment_and_cannot_be_reused(post):
    assert post(WELL, key="k").json()["id"] == post(WELL, key="k").json()["id"]
    assert post(AT_RISK, key="k").status_code == 422
    assert Assessment.objects.count() == 1


def test_someone_in_two_clinics_must_say_which(post, nurse):
    other = Clinic.objects.create(name="Vale Clinic", time_zone="UTC", emergency_number="112")
    assert post(WELL, clinic=str(other.pk)).status_code == 404
    nurse.clinics.add(other)
    assert "Vale Clinic" in post(WELL).json()["clinic"][0]
    assert post(WELL, clinic=str(other.pk)).json()["clinic"] == str(other.pk)


def test_a_record_number_belongs_to_one_patient(post):
    first = post(WELL, ADA | {"record_number": "A1"}).json()
    assert first["patient"] in post(WELL, ADA | {"record_number": "A1"}).json()["patient"]["record_number"][0]


@pytest.mark.parametrize(
    "body",
    [
        "[]",
        "null",
        "{",
        '{"patient": 5, "answers": []}',
        '{"patient": {"name": "a"}, "answers": {"\\ud800": [1], "sex": {}}}',
    ],
)
def test_a_malformed_body_is_a_400(api, body):
    assert api.post(URL, body, "application/json").status_code == 400


def test_a_revoked_token_stops_working(post, nurse):
    accounts.revoke_tokens(user=nurse)
    assert post(WELL).status_code == 401


def test_a_token_ends_with_a_password_reset_or_a_new_invitation(post, nurse):
    assert post(WELL).status_code == 202
    accounts.set_password(user=nurse, password="quite another phrase")
    assert post(WELL).status_code == 401
    accounts.issue_token(user=nurse)
    accounts.invite(user=nurse, by=nurse)
    assert not nurse.auth_token_set.exists()


def test_a_json_number_with_three_decimals_is_not_in_doubt_but_such_text_is(post):
    assert [post(WELL | {"alt_u_l": alt}).status_code for alt in (9.125, "9.125")] == [202, 400]


def test_a_patient_who_is_erased_during_a_call_answers_404(post, assess, monkeypatch):
    patient, lock = assess(WELL).patient, patients.lock
    monkeypatch.setattr(patients, "lock", lambda pk: lock(uuid4()))
    assert post({"pulse_bpm": 70}, str(patient.pk)).status_code == 404


def test_a_refused_request_still_knows_a_child(post):
    child = {"name": "Bo", "date_of_birth": f"{date.today().year - 11}-01-01", "phone": "none"}
    assert post({"thirst_or_frequent_urination": "yes"}, child).json()["urgency"] == "today"


def test_urgency_is_not_none_until_the_model_has_spoken(api, post, score):
    sent = post(WELL)
    assert sent.json()["urgency"] is None
    score()
    assert api.get(sent["Location"]).json()["urgency"] == "none"


def test_a_refusal_judges_the_answers_with_what_the_record_holds(api, assess):
    patient = assess(WELL | {"pregnant": "yes"}).patient
    body = {"patient": patient.pk, "answers": {"systolic_mmhg": 165, "diastolic_mmhg": 100}, "measured_on": "today"}
    refused = api.post("/api/v1/assessments/", body, "application/json")
    assert (refused.status_code, refused.json()["urgency"]) == (400, "emergency")
