from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from predictor.clinical.answers import Answers
from predictor.clinical.history import History
from predictor.clinical.terms import Guideline
from predictor.clinical.urgency import urgency_of
from tests.people import WELL, checked

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)


def entry(days_ago, **typed):
    at = NOW - timedelta(days=days_ago)
    return Answers({name: replace(value, at=at) for name, value in checked({}, **typed).answers.items()})


def review(*entries):
    return History([entry(200, **WELL), *entries[:-1]], NOW).review(entries[-1], Guideline.ADA)


@pytest.mark.parametrize(
    ("name", "typed", "days"),
    [
        ("very_unwell", "yes", 1),
        ("random_glucose_mg_dl", 100, 1),
        ("ketones_mmol_l", 1, 1),
        ("unintended_weight_loss", "yes", 14),
        ("hba1c_percent", 5, 90),
        ("systolic_mmhg", 120, 90),
        ("pregnant", "yes", 274),
    ],
)
def test_each_value_holds_for_its_own_time(name, typed, days):
    assert name in History([entry(days - 0.01, **{name: typed})], NOW).held()
    assert name not in History([entry(days + 0.01, **{name: typed})], NOW).held()


def test_age_moves_on_and_the_rest_holds_until_replaced():
    held = History([entry(800, **WELL)], NOW).held()
    assert (held.number("age_years"), held.number("weight_kg")) == (30, 58)


def test_an_inherited_value_keeps_the_urgency_and_raises_no_new_alert():
    later = review(entry(0.5, random_glucose_mg_dl=320), entry(0, pulse_bpm=70))
    assert (urgency_of(later.findings.rules), later.alert) == ("today", "none")


def test_a_repeated_high_reading_is_a_new_alert():
    assert review(entry(0.5, random_glucose_mg_dl=320), entry(0, random_glucose_mg_dl=320)).alert == "today"


def test_a_new_answer_that_makes_an_old_value_urgent_is_an_alert():
    assert review(entry(2, systolic_mmhg=165), entry(0, pregnant="yes")).alert == "emergency"


def test_only_a_repeat_on_another_day_is_a_second_test():
    assert review(entry(5, hba1c_percent=7), entry(0, pulse_bpm=70)).findings.confirmation == "needed"
    assert review(entry(0.01, hba1c_percent=7), entry(0, hba1c_percent=7)).findings.confirmation == "needed"
    assert review(entry(5, hba1c_percent=7), entry(0, hba1c_percent=7)).findings.confirmation == "two_tests"


def test_finger_prick_describes_only_the_tests_that_came_with_it():
    pricked = entry(5, hba1c_percent=7, finger_prick="yes")
    assert review(pricked, entry(0, fasting_glucose_mg_dl=130, finger_prick="no")).findings.confirmation == "needed"
    assert review(pricked, entry(0, fasting_glucose_mg_dl=130, hba1c_percent=7)).findings.confirmation == "two_tests"


def test_an_old_high_result_is_for_review_and_not_for_action_now():
    old = review(entry(30, random_glucose_mg_dl=650))
    assert (old.findings.rules, old.alert) == (("old_result",), "none")
    assert review(entry(10, hba1c_percent=5.2), entry(30, random_glucose_mg_dl=650)).findings.rules == ()


def test_a_late_entry_does_not_replace_a_newer_value():
    assert review(entry(1, hba1c_percent=8), entry(40, hba1c_percent=5)).answers.number("hba1c_percent") == 8


def test_a_new_reading_is_an_alert_even_beside_an_old_one_that_meets_the_same_rule():
    assert review(entry(30, fasting_glucose_mg_dl=310), entry(0, random_glucose_mg_dl=560)).alert == "today"


@pytest.mark.parametrize(
    ("days_ago", "since", "for_review"),
    [
        (100, {"random_glucose_mg_dl": 110}, True),
        (100, {"fasting_glucose_mg_dl": 90}, False),
        (0.1, {"hba1c_percent": 5.4, "finger_prick": "yes"}, True),
        (0.1, {"hba1c_percent": 5.4}, False),
    ],
)
def test_only_a_fit_test_follows_up_a_high_one(days_ago, since, for_review):
    assert ("old_result" in review(entry(days_ago, hba1c_percent=9.5), entry(0, **since)).findings.rules) == for_review


def test_an_unreliable_hba1c_stays_unreliable():
    unreliable = entry(20, hba1c_percent=6.9, hba1c_unreliable="yes")
    assert review(unreliable, entry(0, hba1c_unreliable="no")).findings.glycaemia is None
    assert review(unreliable, entry(0, hba1c_percent=6.6, hba1c_unreliable="no")).findings.confirmation == "needed"


def test_a_finger_prick_does_not_undo_the_laboratorys_confirmation():
    laboratory = entry(0.1, hba1c_percent=7, fasting_glucose_mg_dl=140)
    pricked = entry(0, fasting_glucose_mg_dl=120, finger_prick="yes")
    assert review(laboratory, pricked).findings.confirmation == "two_tests"
