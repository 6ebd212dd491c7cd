import re
import uuid
from datetime import timedelta

import pytest
from django.urls import reverse

from predictor.actions import corrections, follow_up
from predictor.models import Clinic, Patient
from tests.people import AT_RISK, WELL

NEW = {
    "key": "a page", "name": "José García", "born_day": "3", "born_month": "4", "born_year": "1961", "language": "es",
    "record_number": "R1", "sex": "male", "height": "172", "weight": "104", "consent": "on",
}  # fmt: skip


@pytest.fixture
def correct(as_nurse, score):
    """Sends the correction form as it opens, with these boxes changed."""

    def correct(assessment, **changes):
        url = reverse("correct", args=[assessment.pk])
        form = as_nurse.get(url).context["form"]
        boxes = {name: value for question in form.questions for name, value in question.inputs.items()}
        page = as_nurse.post(url, boxes | form.initial | {"key": "a page"} | changes, follow=True)
        score()
        return page

    return correct


@pytest.fixture
def contact(as_nurse):
    def contact(patient, **given):
        form = {"key": uuid.uuid4(), "seen": patient.assessments.count()} | given
        return as_nurse.post(reverse("contact", args=[patient.pk]), form, follow=True).text

    return contact


def test_the_timeline_has_assessments_calls_and_notes_newest_first_and_as_text(as_nurse, person, then):
    patient = person(AT_RISK)
    then(patient, "booked", {"hba1c_percent": "6.1"})
    page = as_nurse.post(reverse("note", args=[patient.pk]), {"key": uuid.uuid4(), "text": "<b>Hi</b>"}, follow=True)
    lines = [line.entry.kind if line.entry else line.summary for line in page.context["timeline"]]
    assert lines == ["note", "HbA1c 6.1 %", "booked", "8 answers"]
    assert "&lt;b&gt;Hi" in page.text
    for one in patient.standing():
        assert one.result.chart in as_nurse.get(reverse("assessment", args=[one.pk])).text


def test_trends_draw_each_measurement_once_against_the_clinics_limits(as_nurse, person, then, clinic):
    Clinic.objects.update(lab_units="molar", guideline="who")
    patient = person(AT_RISK | {"hba1c_percent": "6.1", "systolic_mmhg": "150", "diastolic_mmhg": "95"})
    then(patient, {"hba1c_mmol_mol": "40", "weight_lb": "220"}, measured_on=clinic.today() - timedelta(200))
    then(patient, {"pulse_bpm": "70"})
    trends = {
        trend.plot.title: trend for trend in as_nurse.get(reverse("patient", args=[patient.pk])).context["trends"]
    }
    assert [(round(point.amounts[0]), point.shown) for point in trends["HbA1c"].points] == [
        (40, "40 mmol/mol"), (43, "6.1 %"),
    ]  # fmt: skip
    limits = {title: [label for _, label, _ in trend.plot.limits] for title, trend in trends.items()}
    assert limits == {
        "Chance of diabetes": ["Raised from 4", "High from 15"],
        "HbA1c": ["Prediabetes from 42", "Diabetes from 48"],
        "Weight": ["Overweight from 74", "Obese from 89"],
        "Blood pressure": ["Diastolic high from 90", "Systolic high from 140"],
    }
    assert [len(trends[title].points) for title in ("Weight", "Blood pressure")] == [2, 1]


def test_a_correction_keeps_the_original_and_reaches_what_inherited_from_it(as_nurse, person, then, correct):
    patient = person(WELL)
    then(patient, {"random_glucose_mg_dl": "900"}, {"pulse_bpm": "70"})
    mistake = patient.standing()[1]
    correct(mistake, random_glucose="90")
    assert (then(patient), patient.alert) == ("closed", None)
    assert [one.answers.number("random_glucose_mg_dl") for one in patient.standing()] == [None, 90, 90]
    kept = patient.assessments.get(pk=mistake.pk)
    assert (kept.entered, kept.replaced_by.created_at) == (mistake.entered, mistake.created_at)
    assert "already been corrected" in as_nurse.get(reverse("correct", args=[mistake.pk]), follow=True).text


def test_a_correction_that_changes_the_advice_reopens_a_closed_step_and_one_that_does_not_leaves_it(
    person, then, correct
):
    patient = person(AT_RISK)
    then(patient, {"hba1c_percent": "5.2"}, "told")
    correct(patient.standing().first(), weight="103")
    assert then(patient) == "closed"
    correct(patient.standing().last(), hba1c="8.2")
    assert then(patient) == "confirmation_due"


@pytest.mark.parametrize(
    ("story", "step"),
    [
        ([{"random_glucose_mg_dl": "700"}, "told", {"hba1c_percent": "7.2"}, "booked"], "test_booked"),
        ([{"hba1c_percent": "5.2"}, "told"], "closed"),
        (["died"], "closed"),
    ],
)
def test_correcting_an_early_form_leaves_later_calls_in_force(person, then, correct, story, step):
    patient = person(AT_RISK)
    then(patient, *story)
    correct(patient.standing().first(), prediabetes_history="yes")
    assert (then(patient), patient.alert) == (step, None)


def test_a_closure_that_rested_on_a_withdrawn_result_does_not_stand(person, then, nurse):
    patient = person(AT_RISK)
    then(patient, {"hba1c_percent": "6.1"}, "told", "referred")
    corrections.mark_in_error(assessment=patient.standing().last(), by=nurse)
    assert (then(patient), patient.needs_a_test) == ("to_contact", True)
    assert then(patient, "no_further_action") == "closed"


def test_a_result_corrected_to_above_target_is_passed_on_again(person, then, correct):
    patient = person(WELL | {"known_diabetes": "yes", "hba1c_percent": "6.5"})
    then(patient, "told")
    correct(patient.standing().get(), hba1c="9.5")
    assert then(patient) == "result_in"


def test_a_correction_to_another_urgent_rule_rings_again_and_one_within_it_does_not(person, then, correct, nurse):
    patient = person(WELL | {"random_glucose_mg_dl": "320"})
    follow_up.acknowledge(patient=patient, seen=1, by=nurse)
    for glucose, alert in (("330", None), ("630", "emergency"), ("45", "emergency")):
        correct(patient.standing().get(), random_glucose=glucose)
        then(patient)
        assert patient.alert == alert
        then(patient, "told")


def test_values_that_a_correction_does_not_touch_keep_their_digits_unit_and_date(later, assess, correct, clinic):
    typed = {"age_years": "50", "sex": "f", "height_m": "1.655", "weight_st_lb": "12 4", "finger_prick": "yes"}
    first = assess(typed | {"fasting_glucose_mmol_l": "7,0"}, measured_on=clinic.today() - timedelta(5))
    later(days=2)
    correct(first, pulse="70")
    again = first.patient.standing().get().entered
    assert (again.pop("pulse_bpm")["typed"], again) == ("70", first.entered)


def test_an_early_mistake_can_be_withdrawn_and_a_diagnosis_too(person, then, nurse, score):
    patient = person(AT_RISK)
    then(patient, {"hba1c_percent": "9"}, "diagnose", {"pulse_bpm": "70"})
    for position in (2, 1):
        assert corrections.mark_in_error(assessment=patient.standing()[position], by=nurse)
    score()
    assert (then(patient), patient.path, patient.diagnosed_on, patient.glycaemia) == (
        "to_contact",
        "screening",
        None,
        "",
    )
    assert patient.standing().last().answers.number("pulse_bpm") == 70


def test_changed_details_keep_the_old_ones_and_a_new_age_is_judged_afresh(as_nurse, person, then):
    patient = person(WELL, phone="555 0101")
    page = as_nurse.post(reverse("details", args=[patient.pk]), NEW | {"born_year": "1941"}, follow=True).text
    assert "Name was Ada Example." in page
    assert "Phone was 555 0101." in page
    patient.refresh_from_db()
    assert (patient.standing().get().answers.number("age_years"), patient.age_band) == (patient.age, 75)
    assert list(Patient.objects.matching("jose 3/4/1941")) == [patient]


def test_saving_the_details_page_as_it_opens_changes_nothing(as_nurse, person):
    patient = person(WELL, phone="555 0101", email="ada@example.org", record_number="R7")
    url, before = reverse("details", args=[patient.pk]), list(Patient.objects.values())
    boxes = dict(re.findall(r'<input[^>]* name="(\w+)"[^>]* value="([^"]*)"', as_nurse.get(url).text))
    assert as_nurse.post(url, boxes | {"language": "en"}).status_code == 302
    assert (list(Patient.objects.values()), patient.entries.count()) == (before, 0)


def test_staff_add_a_patient_on_one_page_once_and_a_taken_record_number_is_refused(as_nurse, clinic):
    url, form = reverse("new_patient", args=[clinic.pk]), NEW | {"measured_on": clinic.today(), "hba1c": "7.1"}
    refused = as_nurse.post(url, form | {"consent": "", "name": "", "height": "1.7", "very_unwell": "yes"}).text
    assert all(
        words in refused for words in ("Tick the box", "Enter the patient", "too low", "<b>Emergency.</b>", "7.1")
    )
    assert len({as_nurse.post(url, form).url for _ in range(2)}) == 1
    patient = Patient.objects.get()
    assert (patient.language, patient.record_number, patient.current_step) == ("es", "R1", "confirmation_due")
    assert "on the record of José García" in as_nurse.post(url, form | {"key": "another", "name": "Al"}).text


def test_closing_needs_a_reason_and_a_page_that_is_out_of_date_records_nothing(person, then, contact):
    patient = person(AT_RISK)
    assert "Say why" in contact(patient, outcome="no_further_action")
    assert "cannot be in the past" in contact(patient, outcome="call_later", on="2020-01-01")
    overtaken = contact(patient, outcome="declined", seen=0, text="Not now")
    assert ("something new has come in" in overtaken, "Not now" in overtaken) == (True, True)
    assert not patient.entries.exists()
    contact(patient, outcome="no_further_action", text="Under the hospital")
    assert then(patient) == "closed"


def test_an_unconfirmed_diagnosis_needs_its_grounds(as_nurse, person, then, nurse):
    patient = person(AT_RISK | {"hba1c_percent": "7"})
    url = reverse("diagnose", args=[patient.pk])
    assert "does not confirm diabetes" in as_nurse.post(url, {"seen": 1}).text
    as_nurse.post(url, {"seen": 1, "grounds": "Hospital letter", "told": "on"})
    assert (then(patient), patient.standing().last().created_by) == ("closed", nurse)
    assert patient.diagnosed_on


def test_a_printout_is_in_the_patients_language_and_a_referral_has_every_test(as_nurse, person, then):
    patient = person(AT_RISK, language="es")
    page = as_nurse.get(reverse("printout", args=[patient.standing().get().pk])).text
    assert all(words in page for words in ("Ada Example", "1 de enero de", "Un hombre típico"))
    then(patient, {"hba1c_percent": "7.1"}, {"fasting_glucose_mmol_l": "8.2"})
    page = as_nurse.get(reverse("referral", args=[patient.pk])).text
    assert all(words in page for words in ("7.1 %", "8.2 mmol/L", "not a diagnosis", "Two results"))
