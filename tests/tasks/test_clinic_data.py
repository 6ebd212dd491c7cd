"""Which of a record's tests and answers a model learns from."""

from datetime import timedelta

import pytest

from predictor.actions import corrections, merging
from predictor.actions.assessments import Request, dated, submit
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import CHECKUP
from predictor.clinical.validator import validate
from predictor.models import Patient, monitoring
from predictor.tasks import clinic_data
from tests.people import AT_RISK, WELL, answers


def rows(*names):
    """Of each training row, these values as typed. The patients' own columns must tell the same story."""
    subjects = [one for one in clinic_data.read().subjects if one.answers.path == "screening"]
    counted, first = monitoring.selection(Patient.objects.all()), [one for one in subjects if one.weight]
    assert (counted.rows, counted.tested.people) == (len(subjects), len(first))
    assert counted.cases == sum(one.has_diabetes for one in first)
    return [tuple(one.answers.choice(name) for name in names) for one in subjects]


def test_answers_given_with_or_after_a_result_are_not_used_to_predict_it(person, then):
    patient = person(AT_RISK | {"prediabetes_history": "no"})
    told = patient.p_diabetes
    then(patient, {"hba1c_percent": "6.8", "prediabetes_history": "yes", "known_diabetes": "yes", "pulse_bpm": "88"})
    then(patient, {"general_health": "poor", "weight_kg": "95"})
    assert rows("hba1c_percent", "prediabetes_history", "general_health", "weight_kg", "pulse_bpm") == [
        ("6.8", "no", None, "104", "88")
    ]
    assert (patient.chance_before, patient.found) == (told, True)


def test_a_backdated_test_is_predicted_from_what_was_known_that_day(later, person, then, clinic):
    patient = person(AT_RISK)
    later(days=10)
    then(patient, {"weight_kg": "99", "prediabetes_history": "yes"})
    later(days=200)
    then(patient, {"hba1c_percent": "6.0"}, measured_on=clinic.today() - timedelta(days=205))
    assert rows("weight_kg", "prediabetes_history") == [("104", None)]


@pytest.mark.parametrize(("known", "expected"), [("no", [("61", None)]), ("yes", [])])
def test_an_old_test_that_comes_with_the_first_form_counts_unless_they_have_diabetes(assess, clinic, known, expected):
    old = clinic.today() - timedelta(days=400)
    patient = assess(AT_RISK | {"hba1c_percent": "7.5", "known_diabetes": known}, measured_on=old).patient
    assert rows("age_years", "family_diabetes") == expected
    assert Patient.objects.get(pk=patient.pk).chance_before is None


def test_a_confirmation_is_no_second_case_and_a_recall_measures_nothing(later, person, then):
    patient = person(AT_RISK)
    then(patient, {"hba1c_percent": "6.1"}, {"pulse_bpm": "70"})
    for days, values in (
        (365, {"hba1c_percent": "6.4"}),
        (7, {"fasting_glucose_mg_dl": "131", "hba1c_percent": "6.6"}),
    ):
        later(days=days)
        then(patient, values)
    later(days=120)
    then(patient, {"hba1c_percent": "7.0"}, "diagnose")
    assert rows("age_years", "hba1c_percent", "fasting_glucose_mg_dl") == [("62", "6.1", None), ("63", "6.4", "131")]
    first, recall = clinic_data.read().subjects[:2]
    assert (first.weight, recall.weight, first.id) == (1, 0, recall.id)


def test_the_reading_and_symptom_that_led_to_a_test_still_count_weeks_later(later, person, then):
    patient = person(WELL | {"thirst_or_frequent_urination": "yes", "random_glucose_mg_dl": "170"})
    later(days=30)
    then(patient, {"hba1c_percent": "6.6", "random_glucose_mg_dl": "210"})
    assert rows("thirst_or_frequent_urination", "random_glucose_mg_dl") == [("yes", "170")]


@pytest.mark.parametrize(
    "values",
    [
        {"hba1c_percent": "7", "hba1c_unreliable": "yes"},
        {"fasting_glucose_mg_dl": "30"},
        {"ogtt_2h_mg_dl": "250"},
        {"hba1c_percent": "7", "pregnant": "yes"},
        {"hba1c_percent": "7", "age_years": "16"},
        {"hba1c_percent": "7", "known_diabetes": "yes"},
    ],
    ids=str,
)
def test_an_unusable_test_or_another_path_labels_nobody(assess, values):
    assess(WELL | values)
    assert rows() == []


def test_mistakes_and_erased_patients_are_left_out_and_a_correction_counts_once(person, then, nurse, clinic):
    mistaken, corrected, erased = (person(AT_RISK, name=name) for name in "ABC")
    for patient in (mistaken, corrected, erased):
        then(patient, {"hba1c_percent": "9.5"})
    assert len(rows()) == 3
    corrections.mark_in_error(assessment=mistaken.standing().last(), by=nurse)
    right = dated(SCREENING, {"hba1c_percent": answers(hba1c_percent=5.9)["hba1c_percent"]}, None, clinic.now())
    corrections.correct(assessment=corrected.standing().last(), entered=right, by=nurse)
    erased.delete()
    assert rows("hba1c_percent") == [("5.9",)]


def test_merged_records_are_one_person(person, then, nurse):
    kept, other = person(AT_RISK), person(AT_RISK)
    then(kept, {"hba1c_percent": "6.9"})
    then(other, {"hba1c_percent": "7.1"})
    assert len(rows()) == 2
    merging.merge(keep=kept, other=other, by=nurse)
    assert rows("hba1c_percent") == [("6.9",)]
    assert len(clinic_data.read().screened) == 1


def test_a_worrying_value_from_a_research_form_labels_nobody(person, then, nurse, clinic):
    patient = person(AT_RISK)
    typed = {name: AT_RISK[name] for name in ("age_years", "height_cm", "weight_kg")} | {"fasting_glucose_mg_dl": "260"}
    checked = validate(typed, today=clinic.today(), questionnaire=CHECKUP)
    sent = submit(patient=patient, answers=checked.answers, request=Request("staff", "k", nurse), questionnaire=CHECKUP)
    assert "fasting_glucose_mg_dl" in sent.copied_to.brought
    assert rows() == []
    then(patient, {"hba1c_percent": "8"})  # ordered because of it, so it stands for nobody else
    assert rows("hba1c_percent", "fasting_glucose_mg_dl") == [("8", None)]
    assert patient.found is None


def test_an_old_result_copied_in_later_does_not_hide_the_real_one(person, then, clinic):
    patient = person(AT_RISK)
    then(patient, {"hba1c_percent": "7.5"})
    then(patient, {"hba1c_percent": "5.4"}, measured_on=clinic.today() - timedelta(days=60))
    assert (rows("hba1c_percent"), patient.found) == ([("7.5",)], True)
