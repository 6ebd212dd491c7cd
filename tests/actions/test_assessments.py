from datetime import UTC, date, datetime, timedelta

from predictor.actions import follow_up
from predictor.actions.assessments import Request, submit
from predictor.clinical.questionnaires import CHECKUP
from predictor.clinical.validator import validate
from predictor.models import Assessment, AuditEntry, Patient
from tests.people import AT_RISK, WELL, answers


def row(assessment):
    return Patient.objects.get(pk=assessment.patient_id)


def test_a_milder_result_does_not_clear_an_unacknowledged_emergency(assess, nurse):
    first = assess(WELL | {"very_unwell": "yes"})
    second = assess({"very_unwell": "no"}, first.patient)
    assert (row(first).urgency, row(first).alert) == ("emergency", "emergency")
    follow_up.acknowledge(patient=first.patient, seen=second.number, by=nurse)
    assert (row(first).urgency, row(first).alert) == ("emergency", None)


def test_acknowledging_does_not_cover_what_came_in_since_the_page_was_opened(assess, nurse):
    seen = assess(WELL | {"systolic_mmhg": "190"})
    assess({"ketones_mmol_l": "4"}, seen.patient)
    follow_up.acknowledge(patient=seen.patient, seen=seen.number, by=nurse)
    assert row(seen).alert == "emergency"


def test_an_inherited_value_does_not_ring_again(assess, nurse):
    first = assess(WELL | {"systolic_mmhg": "190"})
    follow_up.acknowledge(patient=first.patient, seen=first.number, by=nurse)
    assess({"pulse_bpm": "70"}, first.patient)
    assert (row(first).urgency, row(first).alert) == ("today", None)


def test_a_patient_keeps_their_place_while_a_new_result_is_scored(assess, score):
    first = assess(AT_RISK)
    score()
    before = row(first).p_diabetes
    assess({"random_glucose_mg_dl": "180"}, first.patient)
    assert row(first).p_diabetes == before
    score()
    assert row(first).p_diabetes > before


def test_due_dates_follow_the_clinics_day_and_not_utcs(assess):
    late_evening_in_chicago = datetime(2026, 1, 2, 5, 30, tzinfo=UTC)
    assert row(assess(WELL | {"systolic_mmhg": "190"}, at=late_evening_in_chicago)).due == date(2026, 1, 1)


def test_yesterdays_reading_still_counts_and_last_weeks_is_for_review(assess, clinic):
    for days, urgency in ((1, "today"), (7, "soon")):
        day = clinic.today() - timedelta(days=days)
        assert row(assess(WELL | {"random_glucose_mg_dl": "320"}, measured_on=day)).urgency == urgency


def test_writes_are_audited_by_id(assess, score, nurse):
    assessment = assess(WELL)
    score()
    entries = AuditEntry.objects.filter(subject_id=assessment.pk).order_by("pk").values_list("user_id", "action")
    assert list(entries) == [(nurse.pk, "submitted an assessment"), (None, "scored an assessment")]


def test_being_very_unwell_is_not_backdated_with_an_earlier_test(assess, clinic):
    patient, last_week = assess(WELL | {"very_unwell": "no"}).patient, clinic.today() - timedelta(days=7)
    assert (
        row(assess({"hba1c_percent": "5.4", "very_unwell": "yes"}, patient, measured_on=last_week)).alert == "emergency"
    )


def test_an_unrelated_value_does_not_restart_the_due_date(assess, clinic):
    first = assess(WELL | {"hba1c_percent": "8"}, at=clinic.now() - timedelta(days=40))
    due = row(first).due
    assert row(assess({"pulse_bpm": "70"}, first.patient)).due == due < clinic.today()


def test_a_recall_counts_from_the_test_and_remembers_earlier_ones(assess, then):
    first = assess(WELL | {"hba1c_percent": "6.2"}, at=datetime(2025, 3, 1, 18, tzinfo=UTC))
    entered = datetime(2026, 1, 20, 18, tzinfo=UTC)
    assess({"hba1c_percent": "5.4"}, first.patient, measured_on=date(2026, 1, 5), at=entered)
    then(first.patient, "told", at=entered)
    assert row(first).wait_until == date(2027, 1, 5)


def test_a_submission_reads_the_record_once_however_long_it_is(assess, nurse, django_assert_num_queries):
    patient = assess(WELL).patient
    for pulse in (60, 70, 80):
        request = Request(Assessment.Source.STAFF, f"key {pulse}", nurse)
        with django_assert_num_queries(9):  # a savepoint's two, the lock, two reads and four writes
            submit(patient=patient, answers=answers(pulse_bpm=pulse), request=request)


def test_a_backdated_assessment_takes_its_place_by_its_time(assess, clinic):
    patient = assess(WELL | {"hba1c_percent": "5.2"}).patient
    earlier = assess({"hba1c_percent": "6.1"}, patient, at=clinic.now() - timedelta(days=20))
    assert (earlier.number, row(earlier).glycaemia) == (2, "normal")


def test_a_research_forms_copy_keeps_a_worse_reason_whose_value_has_lapsed(assess, clinic, nurse):
    patient = assess(WELL | {"unintended_weight_loss": "yes"}, at=clinic.now() - timedelta(days=20)).patient
    trial = validate({"fasting_glucose_mg_dl": "105"}, today=clinic.today(), questionnaire=CHECKUP).answers
    request = Request(Assessment.Source.STAFF, "a key", nurse)
    copy = submit(patient=patient, answers=trial, request=request, questionnaire=CHECKUP).copied_to
    assert (copy.answers.symptoms, copy.result.outcome.urgency, copy.alert) == (0, "soon", "routine")
