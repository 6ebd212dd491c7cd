from datetime import date

import pytest
from django.test import Client
from django.urls import reverse

from predictor.actions import accounts, corrections, duplicates, follow_up, links, merging
from predictor.models import Assessment, Clinic, Duplicate, Patient
from tests.people import AT_RISK, WELL, phone_form

BORN = date(1961, 4, 3)


@pytest.fixture
def merge(nurse, score):
    def merge(keep, other):
        assert merging.merge(keep=keep, other=other, by=nurse)
        score()
        keep.refresh_from_db()
        return keep

    return merge


@pytest.mark.parametrize(
    ("name", "born", "phone", "likely"),
    [
        ("jose garcia", BORN, "", True),
        ("GARCÍA, José", BORN, "", True),
        ("José Luis García Pérez", BORN, "", True),
        ("Jose Garzia", BORN, "", True),
        ("José García", date(1961, 3, 4), "", True),
        ("José García", date(1916, 4, 3), "+1 555 010 0123", True),
        ("José García", None, "555-010-0123", True),
        ("Marta García", BORN, "555 010 0123", False),  # a twin
        ("José García", date(1990, 7, 20), "555 010 0123", False),  # a son
        ("José García", None, "", False),
    ],
)
def test_likely_duplicates_are_offered_and_families_are_not(person, name, born, phone, likely):
    person(WELL, "José García", date_of_birth=BORN, phone="555 010 0123")
    person(WELL, name, date_of_birth=born, phone=phone)
    assert Duplicate.objects.count() == likely


def test_a_dismissed_pair_stays_dismissed_and_clinics_stay_apart(person, nurse):
    elsewhere = Clinic.objects.create(name="Vale Clinic", time_zone="UTC", emergency_number="112")
    one, other, away = person(WELL), person(WELL), person(WELL, clinic=elsewhere)
    duplicates.dismiss(one=other, other=one, by=nurse)
    duplicates.look_for(one)
    assert list(Duplicate.objects.values_list("dismissed", flat=True)) == [True]
    assert not merging.merge(keep=one, other=away, by=nurse)


def test_a_merge_loses_nothing(person, then, merge, nurse, as_nurse):
    keep = person(AT_RISK, "José García", phone="555 0101", record_number="A1")
    other = person(AT_RISK, "Pepe Garcia", phone="555 0202", record_number="B2", email="p@example.org", opted_out=True)
    then(other, "booked", {"hba1c_percent": "7.4"})
    follow_up.add_note(patient=other, text="Prefers mornings", by=nurse)
    stored = set(Assessment.objects.values_list("pk", "result__chart"))

    merge(keep, other)
    assert stored < set(keep.assessments.values_list("pk", "result__chart"))
    assert (keep.current_step, keep.glycaemia) == ("confirmation_due", "diabetes_range")
    assert (keep.phone, keep.email, keep.opted_out) == ("555 0101", "p@example.org", True)
    page = as_nurse.get(reverse("patient", args=[other.pk]), follow=True).text
    assert all(words in page for words in ("José García", "Pepe Garcia", "555 0202", "B2", "Prefers mornings", "7.4"))
    assert [list(Patient.objects.matching(words)) for words in ("pepe", "5550202", "b2", "a1")] == [[keep]] * 4
    assert as_nurse.get("/").context["page"].patients == [keep]
    assert not Duplicate.objects.exists()


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("outcome", ["no_further_action", "declined", "booked"])
def test_what_was_recorded_about_one_record_closes_nothing_on_the_other(person, then, merge, later, flip, outcome):
    unseen, called = person(WELL | {"unintended_weight_loss": "yes"}), person(WELL)
    later(days=20)
    then(called, outcome)
    merged = merge(*((called, unseen) if flip else (unseen, called)))
    assert (merged.current_step, merged.urgency, merged.ended) == ("to_contact", "soon", "")
    assert then(merged, "no_further_action") == "closed"


def test_alerts_keep_their_state_through_a_chain_of_merges(person, then, merge, nurse):
    seen, unseen, calm = (person(WELL | more) for more in ({"very_unwell": "yes"}, {"systolic_mmhg": "190"}, {}))
    then(seen, "told")
    merged = merge(calm, merge(seen, unseen))
    assert (merged.alert, merged.urgency, merged.aliases.count()) == ("today", "today", 2)


def test_two_records_that_are_urgent_only_together_raise_an_alert(person, merge):
    assert merge(person(WELL | {"pregnant": "yes"}), person(WELL | {"systolic_mmhg": "165"})).alert == "emergency"


def test_a_diagnosis_settles_the_screening_of_a_duplicate_whose_language_is_kept(person, then, merge):
    diagnosed = person(AT_RISK | {"hba1c_percent": "8"})
    then(diagnosed, "diagnose", "told")
    merged = merge(diagnosed, person(AT_RISK | {"known_diabetes": "no", "hba1c_percent": "7.2"}, language="es"))
    assert (then(merged, "told"), merged.path, merged.language) == ("closed", "known_diabetes", "es")


def test_a_death_survives_a_merge_with_an_older_form(person, then, merge):
    old, dead = person(AT_RISK), person(AT_RISK)
    then(dead, "died")
    assert merge(old, dead).ended == "died"


def test_a_result_link_opens_its_one_assessment_after_a_merge(client, clinic, person, merge, score):
    keep = person(AT_RISK | {"hba1c_percent": "9.1"}, "Someone Else")
    form = phone_form()
    path = client.post(clinic.form_path, form).url
    score()
    merge(keep, Patient.objects.exclude(pk=keep.pk).get())
    page = Client().post(path, {name: form[name] for name in form if "born" in name}, follow=True).text
    assert ("Ada Example" in page, "Someone Else" in page, "9.1" in page) == (True, False, False)


def test_a_result_in_the_queue_and_a_script_with_the_old_id_reach_the_merged_record(assess, merge, nurse, score):
    keep, other = assess(AT_RISK).patient, assess(AT_RISK).patient
    merge(keep, other)
    api = Client(headers={"Authorization": f"Token {accounts.issue_token(user=nurse)}"})
    sent = api.post("/api/v1/assessments/", {"patient": other.pk, "answers": {"pulse_bpm": 70}}, "application/json")
    assert (sent.json()["patient"], keep.scoring) == (str(keep.pk), "done")


def test_a_value_from_the_other_record_can_be_withdrawn_after_the_merge(person, then, merge, nurse):
    keep, other = person(WELL), person(WELL)
    then(other, {"hba1c_percent": "9"})
    mistake = other.standing().last()
    link = links.create(assessment=mistake, by=nurse)
    assert merge(keep, other).glycaemia == "diabetes_range"
    corrections.mark_in_error(assessment=mistake, by=nurse)
    link.refresh_from_db()
    assert (then(keep, {"pulse_bpm": "70"}), keep.glycaemia, link.works) == ("closed", "", False)
