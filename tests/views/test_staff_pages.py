import re
import uuid

import pytest
from django.urls import reverse

from predictor.models import Patient
from tests.people import AT_RISK, WELL, phone_form


@pytest.fixture
def add(as_nurse, clinic):
    def add(patient, **values):
        form = {"key": uuid.uuid4().hex, "measured_on": clinic.today()} | values
        return as_nurse.post(reverse("add_results", args=[patient.pk]), form, follow=True)

    return add


def test_thirst_then_a_glucose_of_210_is_today_and_a_blood_pressure_loses_neither(client, clinic, add, score):
    client.post(clinic.form_path, phone_form(thirst_or_frequent_urination="yes"))
    patient = Patient.objects.get()
    assert patient.urgency == "soon"
    assert add(patient, random_glucose="210").context["outcome"].urgency == "today"
    add(patient, systolic="122", diastolic="78")
    score()
    latest = patient.standing().last()
    assert latest.answers.yes("thirst_or_frequent_urination")
    assert (latest.answers.number("random_glucose_mg_dl"), latest.answers.number("systolic_mmhg")) == (210, 122)
    assert (latest.number, latest.result.outcome.urgency, Patient.objects.get().urgency) == (3, "today", "today")


def test_a_value_keeps_its_digits_and_unit_through_later_saves(assess, add):
    patient = assess(WELL).patient
    add(patient, fasting_glucose="7.0", fasting_glucose_unit="mmol_l")
    page = add(patient, pulse="70")
    assert "7.0 mmol/L" in page.text
    assert page.context["outcome"].findings.glycaemia == "diabetes_range"


def test_a_glucose_that_may_be_in_the_other_unit_is_asked_about(assess, add):
    patient = assess(WELL).patient
    asked = add(patient, random_glucose="25")
    assert "Which unit is it?" in asked.text
    assert patient.assessments.count() == 1
    query = next(question.query for question in asked.context["form"].questions if question.query)
    assert "Take something sugary" in add(patient, random_glucose="25", random_glucose_sure=query).text


def test_a_refused_form_still_shows_the_emergency(assess, add):
    page = add(assess(WELL).patient, random_glucose="700", systolic="80", diastolic="120").text
    assert "Are they swapped?" in page
    assert "<b>Emergency.</b>" in page


def test_a_double_click_saves_once_and_a_corrected_value_is_not_lost(assess, add):
    patient = assess(WELL).patient
    for pulse in ("70", "70", "75"):
        add(patient, key="one page", pulse=pulse)
    assert [a.answers.number("pulse_bpm") for a in patient.standing()] == [None, 70, 75]


@pytest.mark.parametrize(("values", "message"), [({}, "at least one"), ({"measured_on": "2999-01-01"}, "future")])
def test_an_empty_or_future_entry_is_refused(assess, add, values, message):
    assert message in add(assess(WELL).patient, **values).text


def test_the_reading_is_asked_first_and_moves_the_patient_up_an_open_worklist(assess, as_nurse, add, score):
    assess(AT_RISK, name="First Example")
    second = assess(AT_RISK | {"age_years": "45"}, name="Second Example").patient
    score()
    before = as_nurse.get("/").context
    unchanged = {"List-Version": before["version"]}
    assert [patient.name for patient in before["page"].patients] == ["First Example", "Second Example"]
    assert as_nurse.get("/", headers=unchanged).status_code == 204

    form = as_nurse.get(reverse("add_results", args=[second.pk])).text
    assert re.search(r'<input id="id_(\w+)" name', form)[1] == "random_glucose"
    add(second, random_glucose="135")
    score()
    after = as_nurse.get("/", headers=unchanged).context
    assert [patient.name for patient in after["page"].patients] == ["Second Example", "First Example"]


def test_the_record_says_which_values_set_the_grade(assess, as_nurse, score):
    patient = assess(WELL | {"known_diabetes": "yes", "hba1c_percent": "6.1", "systolic_mmhg": "175"}).patient
    score()
    rows = as_nurse.get(reverse("patient", args=[patient.pk])).context["graded_on"]
    assert [(row["label"], row["shown"], row["part"]) for row in rows] == [
        ("Systolic pressure", "175 mmHg", "pushes it up"),
        ("HbA1c", "6.1 %", "does not push it up"),
        ("Creatinine", "", "could change it"),
    ]
