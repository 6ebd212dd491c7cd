from datetime import UTC, datetime

import pytest

from predictor.clinical import advice
from predictor.clinical.findings import judge
from predictor.clinical.follow_up import recall_months
from predictor.clinical.outcome import Outcome, Prediction
from predictor.clinical.terms import Guideline
from tests.people import AT_RISK, answers

NOW = datetime(2026, 6, 15, tzinfo=UTC)
PREGNANT, KNOWN, CHILD = {"pregnant": "yes"}, {"known_diabetes": "yes"}, {"age_years": 15}
THIRST = {"thirst_or_frequent_urination": "yes"}


def outcome(chance=None, **changes):
    return Outcome(judge(answers(**changes)), Prediction(p_diabetes=chance))


# Who, a column, then a value and its urgency on each side of a limit.
@pytest.mark.parametrize(
    ("who", "column", "one", "its_urgency", "other", "other_urgency"),
    [
        ({}, "random_glucose_mg_dl", 599, "today", 600, "emergency"),
        ({}, "random_glucose_mmol_l", 33.2, "today", 33.3, "emergency"),
        ({}, "random_glucose_mg_dl", 54, "none", 53, "emergency"),
        ({}, "fasting_glucose_mmol_l", 3.0, "none", 2.9, "emergency"),
        ({}, "ogtt_2h_mg_dl", 45, "none", 300, "today"),
        ({}, "random_glucose_mmol_l", 16.6, "soon", 16.7, "today"),
        ({}, "random_glucose_mmol_l", 11.0, "routine", 11.1, "soon"),
        ({}, "random_glucose_mg_dl", 139, "none", 140, "routine"),
        ({}, "ketones_mmol_l", 1.5, "none", 1.6, "today"),
        ({}, "ketones_mmol_l", 3, "today", 3.1, "emergency"),
        ({}, "systolic_mmhg", 139, "none", 140, "routine"),
        ({}, "systolic_mmhg", 179, "routine", 180, "today"),
        ({}, "diastolic_mmhg", 119, "routine", 120, "today"),
        ({"hba1c_unreliable": "yes"}, "hba1c_mmol_mol", 85, "routine", 86, "soon"),
        ({"hba1c_unreliable": "yes"} | THIRST, "hba1c_percent", 9.9, "soon", 10, "today"),
        (THIRST, "hba1c_percent", 6.4, "soon", 6.5, "today"),
        (KNOWN, "random_glucose_mg_dl", 70, "routine", 69, "today"),
        (KNOWN, "fasting_glucose_mg_dl", 249, "routine", 250, "soon"),
        (KNOWN, "random_glucose_mg_dl", 299, "routine", 300, "today"),
        (PREGNANT, "systolic_mmhg", 139, "none", 140, "today"),
        (PREGNANT, "diastolic_mmhg", 109, "today", 110, "emergency"),
        (PREGNANT, "fasting_glucose_mmol_l", 5.0, "none", 5.1, "soon"),
        (PREGNANT | KNOWN, "random_glucose_mg_dl", 199, "soon", 200, "today"),
        (CHILD, "hba1c_percent", 5.6, "none", 5.7, "soon"),
        (CHILD, "hba1c_percent", 6.4, "soon", 6.5, "today"),
        (CHILD | KNOWN, "hba1c_percent", 8, "routine", 10, "soon"),
    ],
)
def test_urgency_changes_exactly_at_each_limit(who, column, one, its_urgency, other, other_urgency):
    assert outcome(**who, **{column: one}).urgency == its_urgency
    assert outcome(**who, **{column: other}).urgency == other_urgency


def test_a_clinic_can_use_the_who_limits():
    person = answers(hba1c_percent=5.9, fasting_glucose_mmol_l=6.0)
    assert judge(person).glycaemia == "prediabetes_range"
    assert judge(person, Guideline.WHO).glycaemia == "normal"


def test_a_bmi_of_exactly_25_scores():
    assert judge(answers(height_cm=160, weight_kg=64)).ada_score == 1


def test_the_model_adds_tests_and_never_takes_one_away():
    assert outcome(0.0399).urgency == "none"
    assert outcome(0.04).urgency == "routine"
    assert Outcome(judge(answers(AT_RISK)), Prediction(p_diabetes=0.001)).urgency == "routine"


def test_a_blood_test_outranks_the_model():
    assert outcome(0.5, hba1c_percent=5.2).urgency == "none"


@pytest.mark.parametrize(
    ("tests", "confirmation"),
    [
        ({"hba1c_percent": 7}, "needed"),
        ({"hba1c_percent": 7, "fasting_glucose_mg_dl": 130}, "two_tests"),
        ({"hba1c_percent": 7, "fasting_glucose_mg_dl": 130, "finger_prick": "yes"}, "needed"),
        ({"hba1c_percent": 7, "fasting_glucose_mg_dl": 130, "hba1c_unreliable": "yes"}, "needed"),
        ({"hba1c_percent": 7, "random_glucose_mg_dl": 210}, "needed"),
        ({"random_glucose_mg_dl": 210} | THIRST, "with_symptoms"),
        ({"random_glucose_mg_dl": 210, "finger_prick": "yes"} | THIRST, "needed"),
    ],
)
def test_what_confirms_the_diabetes_range(tests, confirmation):
    assert judge(answers(**tests)).confirmation == confirmation


@pytest.mark.parametrize(("glucose", "told_to_take_sugar"), [(60, True), (70, False), (25, False)])
def test_sugar_is_advised_only_for_a_low_glucose_whose_unit_is_sure(glucose, told_to_take_sugar):
    lines = advice.for_patient(answers(random_glucose_mg_dl=glucose), outcome(random_glucose_mg_dl=glucose), NOW).lines
    assert (advice.LOW_SUGAR in lines) == told_to_take_sugar


@pytest.mark.parametrize(
    ("who", "told"),
    [({}, False), ({"age_years": 35}, True), ({"weight_kg": 75}, False), ({"weight_kg": 75, "active": "no"}, True)],
)
def test_the_three_yearly_test_is_mentioned_to_those_it_concerns(who, told):
    lines = advice.for_patient(answers(**who), outcome(0.01, **who), NOW).lines
    assert any("every three years" in line for line in lines) == told


@pytest.mark.parametrize(
    ("who", "months"),
    [
        ({"hba1c_percent": 5.2}, 36),
        ({"hba1c_percent": 5.2, "gestational_diabetes": "yes"}, 12),
        ({"hba1c_percent": 6}, 12),
        ({}, 12),
        (KNOWN | {"hba1c_percent": 7}, 3),
        (KNOWN | {"hba1c_mmol_mol": 52}, 6),
    ],
)
def test_recall(who, months):
    assert recall_months(answers(**who), outcome(0.01, **who)) == months


@pytest.mark.parametrize(("mg_dl", "mmol_l"), [(125, 7.0), (126, 6.994)])
def test_of_two_agreeing_units_the_worse_range_counts(mg_dl, mmol_l):
    assert judge(answers(fasting_glucose_mg_dl=mg_dl, fasting_glucose_mmol_l=mmol_l)).glycaemia == "diabetes_range"


def test_low_sugar_advice_does_not_wait_for_the_model():
    assert advice.for_patient(answers(random_glucose_mg_dl=60), outcome(), NOW).lines == (advice.LOW_SUGAR,)
