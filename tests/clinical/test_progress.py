"""Whatever happens, and in whatever order."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from predictor.clinical.answers import Answers
from predictor.clinical.events import Assessed, Contacted
from predictor.clinical.follow_up import Contact, Step
from predictor.clinical.history import History
from predictor.clinical.outcome import Outcome, Prediction
from predictor.clinical.progress import follow
from predictor.clinical.terms import Guideline, Urgency
from tests.people import AT_RISK, WELL, checked

NO_TEST = [
    WELL, AT_RISK, {"pulse_bpm": 70}, {"weight_kg": 60}, {"very_unwell": "yes"}, {"very_unwell": "no"},
    {"unintended_weight_loss": "yes"}, {"unintended_weight_loss": "no"}, {"known_diabetes": "yes"},
    {"known_diabetes": "no"}, {"random_glucose_mg_dl": 90}, {"ketones_mmol_l": 2}, {"pregnant": "no"},
]  # fmt: skip
TESTS = [{"hba1c_percent": value} for value in (5, 6, 7, 11)] + [{"fasting_glucose_mg_dl": 130}, {"systolic_mmhg": 150}]
TESTS += [{"systolic_mmhg": 120}]
KEEP_IT_OPEN = [Contact.BOOKED, Contact.NO_ANSWER, Contact.CALL_LATER, Contact.DID_NOT_ATTEND, Contact.TESTED_ELSEWHERE]


def happenings(*kinds):
    return st.lists(st.tuples(st.sampled_from([0, 1, 20, 100, 400]), st.sampled_from(kinds)), max_size=7)


def events(story):
    now, entries, found = datetime(2026, 6, 15, tzinfo=UTC), [], []
    for days, what in story:
        now += timedelta(days=days, minutes=1)
        if isinstance(what, Contact):
            found.append(Contacted(now, None, what))
            continue
        new = Answers({name: replace(value, at=now) for name, value in checked({}, **what).answers.items()})
        review = History(entries, now).review(new, Guideline.ADA)
        chance = (0.2 if review.answers.bmi > 30 else 0.01) if review.answers.path == "screening" else None
        found.append(Assessed(now, None, review.answers, Outcome(review.findings, Prediction(chance)), review.alert))
        entries.append(new)
    return found


@settings(max_examples=400)
@given(happenings(*NO_TEST, *TESTS, *Contact, *[Contact.TOLD, Contact.REFERRED, Contact.NO_FURTHER_ACTION] * 3))
def test_an_adult_has_an_open_step_a_recall_or_a_recorded_ending(story):
    happened = events([(0, AT_RISK), *story])
    progress = follow(happened)
    start, due = progress.dates
    assert progress.ended or (progress.reason and due and start < happened[-1].day + timedelta(days=3 * 366))
    assert not progress.ended or (start, progress.step) == (date.max, Step.CLOSED)


@settings(max_examples=300)
@given(st.sampled_from([AT_RISK, WELL | {"hba1c_percent": 7}]), happenings(*NO_TEST, *KEEP_IT_OPEN, Contact.TOLD))
def test_no_answers_or_calls_close_a_step_that_needs_a_blood_test(first, story):
    told_of_diabetes = first is AT_RISK and any(what == {"known_diabetes": "yes"} for _, what in story)
    assert told_of_diabetes or follow(events([(0, first), *story])).step is not Step.CLOSED


@given(happenings(*NO_TEST, *TESTS, *KEEP_IT_OPEN, Contact.REFERRED))
def test_no_result_lowers_an_emergency(story):
    progress = follow(events([(0, WELL | {"very_unwell": "yes"}), *story]))
    assert (progress.urgency, progress.dates[0]) == (Urgency.EMERGENCY, date.min)
