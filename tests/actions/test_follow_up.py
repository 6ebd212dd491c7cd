from datetime import date, timedelta

import pytest
from dateutil.relativedelta import relativedelta

from predictor.actions import follow_up
from predictor.clinical.follow_up import Contact
from tests.people import AT_RISK, WELL

NORMAL, PREDIABETES, HIGH = ({"hba1c_percent": value} for value in ("5.2", "6.1", "7.2"))
PULSE, FASTING = {"pulse_bpm": "70"}, {"fasting_glucose_mg_dl": "150"}


@pytest.mark.parametrize(
    ("happenings", "step"),
    [
        ([], "to_contact"),
        (["told"], "to_contact"),
        (["no_answer", "call_later", PULSE], "to_contact"),
        (["booked"], "test_booked"),
        (["booked", PULSE, "no_answer"], "test_booked"),
        (["tested_elsewhere"], "test_booked"),
        (["booked", "did_not_attend"], "to_contact"),
        (["booked", {"hba1c_percent": "5.2", "hba1c_unreliable": "yes"}], "to_contact"),
        (["booked", {"unintended_weight_loss": "yes"}], "to_contact"),
        (["booked", NORMAL], "result_in"),
        (["booked", NORMAL, "told"], "closed"),
        (["booked", NORMAL, "told", PULSE], "closed"),
        ([PREDIABETES, "told"], "patient_told"),
        ([PREDIABETES, "told", "referred", PULSE], "closed"),
        ([HIGH], "confirmation_due"),
        ([HIGH, "told", "referred"], "confirmation_due"),
        ([HIGH, "booked"], "test_booked"),
        ([HIGH, "booked", "did_not_attend"], "confirmation_due"),
        ([HIGH, FASTING | {"finger_prick": "yes"}], "confirmation_due"),
        ([HIGH, FASTING], "result_in"),
        ([HIGH, FASTING, "told"], "patient_told"),
        ([HIGH, FASTING, "diagnose"], "result_in"),
        ([HIGH, FASTING, "diagnose", "told"], "closed"),
        ([HIGH, NORMAL | {"finger_prick": "yes"}, "told"], "to_contact"),
        ([HIGH, {"known_diabetes": "yes"}, "told"], "confirmation_due"),
        ([{"random_glucose_mg_dl": "80", "weight_kg": "65", "waist_cm": "80"}], "to_contact"),
        (["no_further_action"], "closed"),
        (["no_further_action", "reopened"], "to_contact"),
        (["declined", PULSE], "closed"),
        (["moved", HIGH], "confirmation_due"),
        (["died", HIGH, AT_RISK], "closed"),
        ([NORMAL, {"unintended_weight_loss": "yes"}, "told"], "to_contact"),
        ([{"known_diabetes": "yes"}, "told"], "closed"),
        ([PREDIABETES, "referred", AT_RISK], "closed"),
    ],
)
def test_a_step_moves_on_only_by_its_result_or_a_recorded_reason(person, then, happenings, step):
    assert then(person(AT_RISK), *happenings) == step


def test_a_result_that_never_comes_is_overdue_a_week_after_the_test(person, then, later, clinic):
    patient = person(AT_RISK)
    then(patient, "booked", on=clinic.today() + timedelta(10))
    later(days=17)
    assert (then(patient), patient.overdue) == ("test_booked", False)
    later(days=1)
    assert (then(patient), patient.overdue) == ("result_overdue", True)


@pytest.mark.parametrize(
    ("typed", "happenings", "months"),
    [
        (WELL, [], 12),
        (AT_RISK, [NORMAL, "told"], 36),
        (AT_RISK | {"prediabetes_history": "yes"}, [NORMAL, "told"], 12),
        (AT_RISK, [PREDIABETES, "referred"], 12),
        (AT_RISK, ["no_further_action"], 12),
        (AT_RISK, [NORMAL, "told", HIGH, "no_further_action", PULSE], 12),
        (AT_RISK | {"systolic_mmhg": "150"}, ["referred", {"systolic_mmhg": "120"}], 12),
        (WELL | {"pregnant": "yes"}, [], 12),
        (AT_RISK, [HIGH, "diagnose", "told"], 3),
        (AT_RISK, [{"hba1c_percent": "6.6"}, "diagnose", "told"], 6),
    ],
)
def test_a_recall_comes_due_by_itself_and_then_stays_open(person, then, later, clinic, typed, happenings, months):
    patient, today = person(typed), clinic.today()
    assert (then(patient, *happenings), patient.wait_until) == ("closed", today + relativedelta(months=months))
    later(days=(patient.wait_until - today).days - 2)
    assert then(patient) == "closed"
    later(days=4)
    assert (then(patient), patient.reason[:6], patient.urgency) == ("to_contact", "Recall", "routine")
    assert then(patient, "no_answer", "told", PULSE) == "to_contact"


def test_a_test_that_has_stopped_holding_keeps_its_recall(person, then, later):
    patient = person(AT_RISK)
    then(patient, NORMAL, "told")
    recall = patient.wait_until
    later(days=200)
    assert (then(patient, PULSE), patient.wait_until) == ("closed", recall)
    then(patient, {"prediabetes_history": "yes"})
    assert patient.wait_until.year == recall.year - 2


def test_a_new_form_answers_a_recall_for_a_form_but_not_one_for_a_test(person, then, later):
    formed, tested = person(WELL), person(WELL | NORMAL, name="Tested Example")
    then(tested, "told")
    later(days=1100)
    again = WELL | {"age_years": "31"}
    assert (then(formed, again), then(tested, again)) == ("closed", "to_contact")


def test_a_weight_is_not_a_new_form(person, then, later):
    patient = person(WELL)
    later(days=370)
    assert then(patient, {"weight_kg": "59"}) == "to_contact"


def test_a_recall_that_comes_due_while_a_step_is_open_is_not_put_off(person, then, later):
    patient = person(AT_RISK | PREDIABETES)
    later(days=380)
    assert (then(patient, "told", "referred"), patient.top_rule) == ("to_contact", "recall_test")


def test_a_test_from_before_a_symptom_does_not_answer_it(person, then, clinic):
    patient = person(WELL | {"unintended_weight_loss": "yes"})
    then(patient, "booked")
    then(patient, NORMAL, measured_on=clinic.today() - timedelta(80))
    assert (then(patient, "told"), patient.urgency) == ("test_booked", "soon")


def test_nothing_but_reopening_is_recorded_for_someone_who_has_died(person, then):
    patient = person(AT_RISK)
    with pytest.raises(follow_up.Overtaken):
        then(patient, "died", "booked")
    assert (patient.entries.count(), then(patient, "reopened")) == (1, "to_contact")


def test_a_symptom_stays_open_after_it_has_stopped_holding(person, then, later):
    patient = person(WELL | {"unintended_weight_loss": "yes"})
    later(days=20)
    then(patient, PULSE, "told")
    assert (patient.urgency, patient.overdue, patient.rule_is_earlier) == ("soon", True, True)
    assert then(patient, NORMAL, "told") == "closed"


@pytest.mark.parametrize("happening", ["no_answer", "call_later", "booked", "referred", {"very_unwell": "no"}, NORMAL])
def test_an_emergency_does_not_wait_until_someone_has_been_seen(person, then, happening):
    patient = person(WELL | {"very_unwell": "yes"})
    then(patient, happening)
    assert (patient.alert, patient.urgency, patient.waiting) == ("emergency", "emergency", False)
    then(patient, "told", PULSE)
    assert (patient.alert, patient.urgency_rank < 3) == (None, True)


def test_two_symptoms_still_need_a_test_once_the_urgency_is_dealt_with(person, then):
    patient = person(WELL | {"unintended_weight_loss": "yes", "thirst_or_frequent_urination": "yes"})
    assert (then(patient, "told"), patient.urgency, patient.needs_a_test) == ("to_contact", "soon", True)


def test_an_urgent_value_rings_even_for_someone_recorded_as_dead(person, then, nurse):
    patient = person(AT_RISK)
    then(patient, "died", {"random_glucose_mg_dl": "700"})
    assert patient.alert == "emergency"
    follow_up.acknowledge(patient=patient, seen=2, by=nurse)
    assert (then(patient), patient.urgency) == ("to_contact", "emergency")


def test_no_answer_waits_two_days_and_leaves_the_due_date_alone(person, then, clinic):
    patient = person(AT_RISK)
    due = patient.due
    then(patient, "no_answer")
    assert (patient.wait_until, patient.due) == (clinic.today() + timedelta(2), due)


def test_an_outcome_is_refused_if_a_result_came_in_after_the_page_was_drawn(person, then, nurse):
    patient = person(AT_RISK | NORMAL)
    then(patient, HIGH)
    with pytest.raises(follow_up.Overtaken):
        follow_up.record(patient=patient, outcome=Contact.NO_FURTHER_ACTION, by=nurse, seen=1)
    assert then(patient) == "confirmation_due"


def test_undoing_an_outcome_brings_back_the_step_and_the_alert(person, then, nurse):
    patient = person(WELL | {"very_unwell": "yes"})
    then(patient, "died")
    assert (patient.alert, patient.wait_until) == (None, date.max)
    follow_up.undo(entry=patient.entries.get(), by=nurse)
    assert (then(patient), patient.alert, patient.entries.get().in_error_by) == ("to_contact", "emergency", nurse)
    assert patient.assessments.get().remind_at


def test_results_never_diagnose_and_no_later_answer_undoes_a_diagnosis(person, then, clinic):
    patient = person(AT_RISK | HIGH | FASTING)
    assert (patient.diagnosed_on, patient.path) == (None, "screening")
    then(patient, "diagnose", AT_RISK | {"known_diabetes": "no"})
    assert (patient.diagnosed_on, patient.path) == (clinic.today(), "known_diabetes")
