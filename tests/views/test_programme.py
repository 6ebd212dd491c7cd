from datetime import UTC, datetime

import pytest
import time_machine
from django.urls import reverse

from predictor.actions import merging
from tests.people import AT_RISK, WELL


def test_the_funnel_counts_each_person_once_at_the_furthest_stage_that_they_reached(
    later, as_nurse, person, then, nurse
):
    untested, quick, slow, twice = (person(AT_RISK) for _ in range(4))
    merging.merge(keep=untested, other=twice, by=nurse)
    person(WELL), person(WELL | {"hba1c_percent": "5"}), person(WELL | {"hba1c_percent": "6"})
    person(WELL | {"known_diabetes": "yes"}), person(WELL | {"pregnant": "yes"}), person(WELL | {"age_years": "12"})
    later(days=3)
    then(quick, {"hba1c_percent": "5.2"}, "died")
    later(days=37)
    then(slow, {"hba1c_percent": "11"}, "diagnose")

    shown = as_nurse.get(reverse("programme")).context
    assert [row[:2] for row in shown["funnel"]] == [("Screened", 6), ("At risk", 4), ("Tested", 3), ("Diagnosed", 1)]
    assert [funnel for _, funnel in shown["months"]][-1] == (6, 4, 3, 1)
    assert shown["groups"] == [("Women", [("18 to 34", (3, 1, 1, 0))]), ("Men", [("55 to 64", (3, 3, 2, 1))])]
    assert [row[1] for row in shown["bands"]] == [3, 0, 3]
    assert dict(shown["grades"])["measured"][2][:2] == ("High", 1)
    assert ([row[1] for row in shown["waits"]], shown["median_wait"], shown["untested"]) == ([1, 0, 0, 1, 0], 3, 1)
    assert "Choose a longer one" in as_nurse.get(reverse("programme"), {"months": 1}).text


def test_a_test_from_before_someone_was_at_risk_does_not_make_them_tested(later, as_nurse, person, then):
    patient = person(WELL | {"hba1c_percent": "5"})
    later(days=1200)
    then(patient, {"prediabetes_history": "yes"})
    assert [row[1] for row in as_nurse.get(reverse("programme")).context["funnel"]] == [1, 1, 0, 0]


def test_the_month_is_the_clinics_own(as_nurse, person):
    with time_machine.travel(datetime(2026, 2, 1, 5, 30, tzinfo=UTC)):  # still January in Chicago
        person(WELL)
    assert as_nurse.get(reverse("programme")).context["months"][-1] == ("Jan 2026", (1, 0, 0, 0))


def test_the_planner_picks_those_who_cannot_wait_then_the_likeliest_and_adds_up_their_chances(as_nurse, person, then):
    least, most, some = (person(AT_RISK | {"weight_kg": kg, "waist_cm": kg}) for kg in ("85", "125", "105"))
    unconfirmed = person(WELL | {"hba1c_percent": "7"})
    then(person(AT_RISK), "booked")
    person(WELL), person(AT_RISK | {"hba1c_percent": "5"})
    plan = as_nurse.get(reverse("planner"), {"tests": 3}).context["plan"]
    assert (plan.first, plan.waiting, plan.no_estimate) == ([unconfirmed, most, some], 4, 1)
    assert plan.cases == pytest.approx(most.p_diabetes + some.p_diabetes)
    assert plan.all_cases == pytest.approx(plan.cases + least.p_diabetes)
    assert plan.likely[0] <= plan.in_turn < plan.cases <= plan.likely[1] <= 2


def test_empty_pages_and_a_wrong_number_say_what_to_do(as_nurse):
    assert "print a poster" in as_nurse.get(reverse("programme")).text
    assert "Invite more people" in as_nurse.get(reverse("planner")).text
    assert "Change it and press Show" in as_nurse.get(reverse("planner"), {"tests": "-1"}).text
